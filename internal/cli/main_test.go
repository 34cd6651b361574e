package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
)

// The test binary doubles as rote, so that tests drive real processes without another link.
func TestMain(m *testing.M) {
	llmtest.BeLlama()
	if os.Getenv("BE_ROTE") != "" {
		if os.Getenv("WITH_TINY_MODEL") != "" {
			listTinyModel()
		}
		os.Exit(Main())
	}
	os.Exit(m.Run())
}

// A rig is a user's folder and settings, with a Postgres and a Redis of their own.
type rig struct {
	*testing.T

	db  *pgxpool.Pool
	dir string
	env []string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t, dir: t.TempDir()}
	var databaseURL string
	r.db, databaseURL = testenv.Database(t)
	_, redisURL := testenv.Redis(t)
	r.env = []string{
		"BE_ROTE=1", "PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "ROTE_BROWSER=" + os.Getenv("ROTE_BROWSER"), "TZ=UTC",
		"ROTE_HOME=" + r.dir, "ROTE_ALLOW_HOSTS=127.0.0.1", "ROTE_DATABASE_URL=" + databaseURL, "ROTE_REDIS_URL=" + redisURL,
		"ROTE_MODEL_EXAM=off", "ROTE_MODEL_PLACES=none",
	}
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) serve(site http.Handler) (origin string) {
	server := httptest.NewServer(site)
	r.Cleanup(server.Close)
	return server.URL
}

// useModel sets up a model that answers with what data gives for a page's URL.
func (r *rig) useModel(data func(url string) any) *llmtest.Server {
	server := llmtest.New(r, func(q llmtest.Request) llmtest.Reply {
		found := data(q.Line("Page URL"))
		return llmtest.JSON(map[string]any{"found": found != nil, "data": found})
	})
	r.env = append(r.env, "OPENAI_BASE_URL="+server.URL)
	return server
}

func (r *rig) write(name, text string) string {
	r.Helper()
	r.check(os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
	return name
}

func (r *rig) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(text)
}

// A transcript is a process's output, which can be read while it grows.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

type process struct {
	*exec.Cmd

	rig            *rig
	stdout, stderr transcript
}

func (r *rig) command(args ...string) *process {
	self, err := os.Executable()
	r.check(err)
	p := &process{Cmd: exec.CommandContext(r.Context(), self, args...), rig: r}
	p.Dir, p.Env, p.Stdout, p.Stderr, p.WaitDelay = r.dir, r.env, &p.stdout, &p.stderr, time.Minute
	p.Cancel = func() error { return p.Process.Signal(syscall.SIGTERM) }
	return p
}

// start starts a command, which is stopped when the test ends.
func (r *rig) start(args ...string) *process {
	r.Helper()
	p := r.command(args...)
	r.check(p.Start())
	r.Cleanup(func() { _ = p.Wait() })
	return p
}

// exits waits for the process, and fails the test unless it ends with the status.
func (p *process) exits(status int) *process {
	p.rig.Helper()
	if p.Process == nil {
		p.rig.check(p.Start())
	}
	if err := p.Wait(); p.ProcessState.ExitCode() != status {
		p.rig.Fatalf("rote %s: %v, want status %d\n%.2000s\n%s", p.Args[1:], err, status, &p.stdout, &p.stderr)
	}
	return p
}

// rote runs a command that must succeed, and returns its stdout.
func (r *rig) rote(args ...string) string {
	r.Helper()
	return strings.TrimSpace(r.command(args...).exits(0).stdout.String())
}

func (r *rig) setSecret(name, value string) {
	r.Helper()
	set := r.command("secrets", "set", name, "--host", "127.0.0.1")
	set.Stdin = strings.NewReader(value)
	set.exits(0)
}

func (r *rig) results(lines string) (results []jobs.Result) {
	r.Helper()
	for line := range strings.Lines(lines) {
		results = append(results, jobs.Result{})
		r.check(json.Unmarshal([]byte(line), &results[len(results)-1]))
	}
	return results
}

func (r *rig) count(query string) (n int) {
	r.Helper()
	r.check(r.db.QueryRow(r.Context(), "SELECT count(*) FROM "+query).Scan(&n))
	return n
}

func (r *rig) await(what string, happened func() bool) {
	r.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("gave up waiting for " + what)
		}
	}
}

func (r *rig) wantText(got any, wants ...string) {
	r.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			r.Errorf("no %q in:\n%s", want, text)
		}
	}
}
