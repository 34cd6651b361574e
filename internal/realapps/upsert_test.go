//go:build apps

// Package realapps holds rote against applications that others wrote. In each, a task is recorded that updates a record
// if it exists and otherwise creates it. That task then runs for a whole spreadsheet, with no model, and its worker is
// killed on the way. `make test-apps` runs these tests.
package realapps

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/internal/testenv/screen"
	"github.com/rote/rote/jobs"
)

const (
	userName, password = "clerk", "correct-horse-7"
	// atOnce is how many rows a worker has in its browser, and so the most that its death can leave in doubt.
	atOnce = 4
)

// An application is one that is running, with its records from before.
type application struct {
	*front

	// start is the address at which the work begins.
	start   string
	columns []string
	// enter is what a person does for a row, from the sign-in, if any, to the application's word that it is saved.
	enter func(s *screen.Screen, row record, exists bool)
	// stored reads all records from the application's own database.
	stored func() []record
}

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "rote-apps")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "rote")
	if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/rote").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	m.Run()
}

// An installation runs rote's commands as processes, with servers of their own and no model.
type installation struct {
	t   *testing.T
	dir string
	env []string
}

func install(t *testing.T) *installation {
	_, postgres := testenv.Database(t)
	_, redis := testenv.Redis(t)
	dir := t.TempDir()
	return &installation{t, dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "ROTE_HOME=" + dir, "ROTE_DATABASE_URL=" + postgres, "ROTE_REDIS_URL=" + redis,
		"ROTE_ALLOW_HOSTS=127.0.0.1", "ROTE_MODEL_PLACES=none",
	}}
}

func (in *installation) rote(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(in.t.Context(), binary, args...)
	cmd.Dir, cmd.Env = in.dir, in.env
	return cmd
}

func (in *installation) startWorker() *os.Process {
	cmd := in.rote("worker", "--browser-concurrency", strconv.Itoa(atOnce))
	background(in.t, cmd)
	return cmd.Process
}

// upsert records the task, runs it, and holds the application's database against the rows.
func upsert(t *testing.T, app application, s sheet) {
	in := install(t)
	var rows bytes.Buffer
	writer := csv.NewWriter(&rows)
	for _, row := range append([]record{app.columns}, s.rows...) {
		must(t, writer.Write(row))
	}
	writer.Flush()
	must(t, os.WriteFile(filepath.Join(in.dir, "rows.csv"), rows.Bytes(), 0o600))

	desk := screen.Start(t)
	in.record(desk, func() { app.enter(desk, s.rows[0], true) }, app.start, "--out", "task.yaml")
	in.record(desk, func() { app.enter(desk, s.rows[1], false) }, "--add", "task.yaml", "--row", "2")
	recorded, err := os.ReadFile(filepath.Join(in.dir, "task.yaml"))
	must(t, err)
	t.Logf("the recorded task:\n%s", recorded)

	began := time.Now()
	results := in.runAndKill(app, len(s.rows)/2+1)
	t.Logf("the batch took %v", time.Since(began).Round(time.Second))
	in.check(app, s, results)
}

// record runs `rote record` while a person works in its browser.
func (in *installation) record(desk *screen.Screen, work func(), args ...string) {
	var said bytes.Buffer
	cmd := in.rote(append([]string{"record", "--inputs", "rows.csv"}, args...)...)
	cmd.Env, cmd.Stderr = slices.Concat(cmd.Env, desk.Env()), &said
	must(in.t, cmd.Start())
	work()
	desk.Finish()
	err := cmd.Wait()
	in.t.Logf("rote record said:\n%s", &said)
	must(in.t, err)
}

// typeDate enters a day into the browser's own date field, which begins with the month.
func typeDate(s *screen.Screen, selector, day string) {
	s.Click(selector)
	s.Press("Left", "Left")
	s.Type(day[5:7] + day[8:] + day[:4])
}

// runAndKill runs the batch. It kills the worker at the worst moment: the application has saved that many records, and
// has yet to say so of the last. Another worker then takes over.
func (in *installation) runAndKill(app application, saves int) (results []jobs.Result) {
	t := in.t
	batch := output(t, in.rote("enqueue", "task.yaml", "--inputs", "rows.csv", "--skip-sent"))
	first, killed := in.startWorker(), make(chan error, 1)
	kill := sync.OnceFunc(func() { killed <- first.Kill() })
	app.onSave(func(saved int) {
		if saved >= saves {
			kill()
		}
	})
	var lines bytes.Buffer
	wait, finished := in.rote("results", batch, "--wait", "--input-order"), make(chan error, 1)
	wait.Stdout = &lines
	go func() { finished <- wait.Run() }()
	select {
	case err := <-killed:
		must(t, err)
		in.startWorker()
		<-finished // its exit status only says that a row is in doubt
	case err := <-finished:
		t.Errorf("the batch ended before its worker was killed: %v", err)
	}
	for line := range strings.Lines(lines.String()) {
		var result jobs.Result
		must(t, json.Unmarshal([]byte(line), &result))
		results = append(results, result)
	}
	return results
}

func (in *installation) check(app application, s sheet, results []jobs.Result) {
	t := in.t
	if len(results) != len(s.rows) {
		t.Fatalf("%d rows have %d results", len(s.rows), len(results))
	}
	stored := app.stored()
	before, after := byKey(s.before), byKey(stored)
	counts, savedInDoubt := map[jobs.State]int{}, 0
	for i, row := range s.rows {
		result, key := results[i], row.key()
		saved := same(after[key], []record{row})
		counts[result.Status]++
		switch {
		case result.Status == jobs.Succeeded && saved:
		case result.Status == jobs.InDoubt && saved:
			savedInDoubt++
			fallthrough
		case result.Status == jobs.InDoubt && same(after[key], before[key]):
			t.Logf("%s is in doubt: %s", key, result.Error.Message)
		default:
			explained, _ := in.rote("explain", fmt.Sprint(result.ID)).CombinedOutput()
			t.Errorf("%q is %s, and the application holds %q\n%s", row, result.Status, after[key], explained)
		}
		if sent := app.savesOf(key); sent > 1 || result.ModelCalls > 0 {
			t.Errorf("%s was sent %d times, with %d model calls", key, sent, result.ModelCalls)
		}
		delete(before, key)
		delete(after, key)
	}
	for key := range byKey(slices.Concat(stored, s.before)) {
		if !same(before[key], after[key]) {
			t.Errorf("%s is in no row, but has changed from %q to %q", key, before[key], after[key])
		}
	}
	if doubts := counts[jobs.InDoubt]; doubts == 0 || doubts > atOnce {
		t.Errorf("%d rows are in doubt; the kill explains from 1 to %d", doubts, atOnce)
	}
	t.Logf("%d succeeded, %d in doubt (%d of them saved), %d failed; the database holds %d records, %d of them in no row",
		counts[jobs.Succeeded], counts[jobs.InDoubt], savedInDoubt, counts[jobs.Failed], len(stored), len(after))
}

func byKey(records []record) map[string][]record {
	found := map[string][]record{}
	for _, r := range records {
		found[r.key()] = append(found[r.key()], r)
	}
	return found
}

func same(a, b []record) bool { return slices.EqualFunc(a, b, slices.Equal) }
