package cli

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestSteppingThroughARowKeepsItFromWorkersAndSecretsFromTheScreen(t *testing.T) {
	t.Parallel()
	r, got := newRig(t), new(transcript)
	site := r.serve(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if q.Method == http.MethodPost {
			fmt.Fprintln(got, q.FormValue("name"))
			fmt.Fprint(w, `<!doctype html><p>It was added.`)
			return
		}
		fmt.Fprint(w, `<!doctype html><form method=post><label>Name <input name=name></label><label>Token <input name=token></label>
			<label>PIN <input name=pin type=password></label><button>Save</button></form>`)
	}))
	r.setSecret("token", "planted-token")
	r.write("add.yaml", "url: "+site+`
steps:
  - {fill: Name, value: "{{name}}"}
  - {fill: Token, value: "{{secret.token}}"}
  - {fill: PIN, value: "{{pin}}"}
  - {click: Save, commit: true, expect: was added}`)
	command := []string{"run", "add.yaml", "--step", "-i", r.write("rows.csv", "name,pin\nAlder,planted-pin\nBirch,planted-pin\n")}
	r.start("worker")
	r.await("the worker", func() bool { return r.count("rote.workers") == 1 })

	first := r.command(command...)
	first.Stdin = strings.NewReader("\n\n\nq\n")
	said := first.exits(2).stderr.String()
	r.wantText(said, `Row 1 of add, step 1: fill "Name" with "Alder"`, "{{secret.token}}", "pin (not shown)", `step 4: click "Save" (the commit)`)
	if strings.Contains(said, "planted") || r.count("rote.jobs WHERE state = 'queued'") != 2 {
		t.Errorf("a secret was shown, or a row is not waiting:\n%s", said)
	}

	second := r.command(command...)
	keys, err := second.StdinPipe()
	r.check(err)
	r.check(second.Start())
	r.await("the question", func() bool { return strings.Contains(second.stderr.String(), "Enter goes on") })
	time.Sleep(time.Second) // in which the worker would have looked for jobs four times
	if r.wantSent(got, ""); r.count("rote.jobs WHERE attempt > 0") != 1 {
		t.Error("the second row has been started")
	}
	_, err = io.WriteString(keys, "c\n")
	r.check(err)
	second.exits(0)
	r.wantSent(got, "Alder Birch")

	r.wantText(&r.command("run", "add.yaml", "--show", "--set", "name=C", "--set", "pin=1").exits(2).stderr, "no screen")
}
