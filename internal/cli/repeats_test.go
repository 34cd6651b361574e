package cli

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/internal/testenv"
)

const addSteps = `[{"fill": {"label": "Name"}, "value": "{{name}}"}, {"click": "Save", "commit": true, "expect": "was added"}]`

// addForm serves a form, and writes add.yaml for it. saved runs with each name that the site is sent.
func (r *rig) addForm(saved func(name string)) (origin string) {
	origin = r.serve(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if q.Method != http.MethodPost {
			fmt.Fprint(w, `<!doctype html><form method=post><label>Name <input name=name></label><button>Save</button></form>`)
			return
		}
		saved(q.FormValue("name"))
		fmt.Fprint(w, `<!doctype html><p>The supplier was added.</p>`)
	}))
	r.write("add.yaml", "url: "+origin+"\nrate: unlimited\nsteps: "+addSteps)
	return origin
}

func TestTheSameCommandTwiceSendsNothingTwice(t *testing.T) {
	t.Parallel()
	r, got, interrupted := newRig(t), new(transcript), make(chan struct{})
	r.addForm(func(name string) {
		fmt.Fprintln(got, name)
		<-interrupted
	})
	command := []string{"run", "add.yaml", "-i", r.write("rows.csv", "name\nAlder\nBirch\n"), "--browser-concurrency", "1"}
	first := r.start(command...)
	r.await("the first form", func() bool { return got.String() != "" })
	r.check(first.Process.Signal(os.Interrupt))
	r.await("the stop", func() bool { return strings.Contains(first.stderr.String(), "Stopping") })
	close(interrupted)
	first.exits(2)

	second := r.command(command...).exits(0)
	if r.wantText(&second.stderr, "Batch 1 has the same task and rows"); len(r.results(second.stdout.String())) != 2 {
		t.Errorf("the second run printed %s", &second.stdout)
	}
	r.write("rows.csv", "name\nAlder\nBirch\nCedar\n")
	r.wantText(&r.command(command...).exits(2).stderr, "already sent 2 of the 3 rows", "--skip-sent", "--resend")
	r.wantText(r.rote(append(command, "--skip-sent")...), `"source":"duplicate"`)
	r.rote("run", "add.yaml", "--set", "name=Alder", "--resend")
	if names := strings.Fields(got.String()); !slices.Equal(names, []string{"Alder", "Birch", "Cedar", "Alder"}) {
		t.Errorf("the site got %q", names)
	}
}

func TestAnAgentThatRepeatsItselfSendsNothingTwice(t *testing.T) {
	t.Parallel()
	r, got := newRig(t), new(transcript)
	act := fmt.Sprintf(`{"url": %q, "steps": %s, "values": {"name": "Alder"}%%s}`, r.addForm(func(name string) { fmt.Fprintln(got, name) }), addSteps)
	a := r.agent()
	a.call("act", false, act, "")
	r.wantText(a.call("act", true, act, ""), "already sent 1 of the 1 rows", "skip_sent")
	r.wantText(a.call("act", false, act, `, "skip_sent": true`).Get("jobs.0.source"), "duplicate")
	if a.call("act", false, act, `, "resend": true`); got.String() != "Alder\nAlder\n" {
		t.Errorf("the site got %q", got)
	}
}

func TestADumpLoadedByHandHoldsFormsBack(t *testing.T) {
	t.Parallel()
	r, got := newRig(t), new(transcript)
	r.addForm(func(name string) { fmt.Fprintln(got, name) })
	r.rote("enqueue", "add.yaml", "--set", "name=Alder")
	_, restored := testenv.EmptyDatabase(t)
	plain := strings.NewReplacer("&pool_max_conns=12", "")
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `pg_dump --schema=rote --format=custom "$0" | pg_restore --dbname="$1"`,
		plain.Replace(r.db.Config().ConnString()), plain.Replace(restored)).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	r.env = append(r.env, "ROTE_DATABASE_URL="+restored)
	if r.wantText(&r.command("run", "--resume", "1").exits(2).stderr, "restored from a backup", "rote resume 1"); got.String() != "" {
		t.Errorf("the site got %q", got)
	}
	r.rote("resume", "--after-restore", "1")
	if r.rote("run", "--resume", "1"); got.String() != "Alder\n" {
		t.Errorf("after the word, the site got %q", got)
	}
}

func TestApprovalLooksForWorkersOfTheBatchsQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addForm(func(name string) { t.Errorf("%s was sent with no worker", name) })
	r.write("add.yaml", r.read("add.yaml")+"\napprove: true")
	batch := r.rote("enqueue", "add.yaml", "--set", "name=Alder", "--queue", "office")
	run := r.start("run", "--resume", batch)
	r.await("the preview", func() bool { return r.count("rote.jobs WHERE state = 'waiting'") == 1 })
	r.check(run.Process.Signal(os.Interrupt))
	run.exits(2)
	r.wantText(&r.command("approve", batch).exits(0).stderr, "rote worker --queue office")
}
