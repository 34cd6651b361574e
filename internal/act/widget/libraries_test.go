//go:build widgets

package widget_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A form is one job on a page of testdata.
type form struct {
	// page is such as "antd?show=country,due", which names a library and the fields that its form has.
	page, steps string
	// sent is what the server must receive. Without it, the job must fail with the words of refused, and send nothing.
	sent, refused string
}

// TestLibraries runs whole jobs, with one worker and so one browser, on pages built from the libraries' npm packages.
func TestLibraries(t *testing.T) { runForms(t, build(t), forms) }

func runForms(t *testing.T, bundles string, forms map[string]form) {
	db, _ := testenv.Database(t)
	rdb, _ := testenv.Redis(t)
	model := llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		t.Errorf("the model was asked:\n%s", q.User)
		return llmtest.Error(http.StatusBadRequest, "no answer")
	})
	w, err := worker.New(worker.Config{DB: db, Redis: rdb, Settings: settings.Home.With(model.Settings(), t.TempDir()), Log: zerolog.Nop()})
	check(t, err)
	t.Cleanup(w.Close)
	for name, f := range forms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f.run(t, db, w, bundles)
		})
	}
}

func (f form) run(t *testing.T, db *pgxpool.Pool, w *worker.Worker, bundles string) {
	s := &site{bundles: bundles}
	server := httptest.NewServer(s)
	defer server.Close()
	yaml := fmt.Sprintf("name: test\nrate: unlimited\nretries: 0\nurl: %s/%s\nsteps:\n%s\n- {click: Save, commit: true, expect: was saved}",
		server.URL, f.page, strings.ReplaceAll(f.steps, "\t", ""))
	what, err := task.Parse("task.yaml", []byte(yaml))
	check(t, err)
	q := queue.New(db)
	receipt, err := q.Enqueue(t.Context(), what, what.Group(jobs.Rows(task.Row("{}"))), jobs.Options{Resend: true})
	check(t, err)
	var result jobs.Result
	check(t, q.Run(t.Context(), receipt.Batch, w.Handle, queue.Options{}, jobs.Query{}, func(r jobs.Result) error {
		result = r
		return nil
	}))
	s.mu.Lock()
	defer s.mu.Unlock()
	right := result.Status == jobs.Succeeded
	if f.sent == "" {
		right = result.Status == jobs.Failed && result.Error.Code == string(fault.ValueRefused) && strings.Contains(result.Error.Message, f.refused)
	}
	if got := strings.Join(s.received, "\n"); !right || got != f.sent {
		var trace string
		check(t, db.QueryRow(t.Context(), `SELECT trace::text FROM rote.attempts WHERE job_id = $1`, result.ID).Scan(&trace))
		t.Errorf("%s: %+v\nreceived %s\n    want %s%s\n%s", result.Status, result.Error, got, f.sent, f.refused, trace)
	}
}

// A site serves a library's page, answers searches for cities, and keeps what is saved.
type site struct {
	bundles  string
	mu       sync.Mutex
	received []string
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case r.Method == http.MethodPost:
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.received = append(s.received, string(body))
	case path == "/cities":
		found := []map[string]string{}
		for _, city := range []string{"New York Mills", "New York", "York", "Newark", "Oslo"} {
			if strings.Contains(strings.ToLower(city), strings.ToLower(r.FormValue("q"))) {
				found = append(found, map[string]string{"label": city, "value": strings.ToLower(city)})
			}
		}
		_ = json.NewEncoder(w).Encode(found)
	case filepath.Ext(path) != "":
		http.FileServer(http.Dir(s.bundles)).ServeHTTP(w, r)
	default:
		fmt.Fprintf(w, `<!doctype html><meta charset=utf-8><link rel=stylesheet href=%[1]s.css><div id=root></div><script src=%[1]s.js></script>`, path)
	}
}

// build returns the folder with a bundle for each page. The packages and the bundles are kept outside the tree, each
// under the hash of what it is made from.
func build(t *testing.T) string {
	cache, err := os.UserCacheDir()
	check(t, err)
	sources, err := filepath.Glob("testdata/*.jsx")
	check(t, err)
	packages := filepath.Join(cache, "rote-test", "widgets-"+hash(t, "testdata/package-lock.json"))
	pages := filepath.Join(packages, "pages-"+hash(t, sources...))
	once(t, packages, []string{"testdata/package.json", "testdata/package-lock.json"}, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	esbuild := []string{"../node_modules/.bin/esbuild", "--bundle", "--minify", "--jsx=automatic", "--outdir=.", "--log-level=error",
		`--define:process.env.NODE_ENV="production"`}
	entries := map[string]bool{}
	for _, f := range forms {
		if name, _, _ := strings.Cut(f.page, "?"); !entries[name] {
			entries[name], esbuild = true, append(esbuild, name+".jsx")
		}
	}
	once(t, pages, sources, esbuild...)
	return pages
}

// once makes a folder by running a command among copies of some files, unless that has been done.
func once(t *testing.T, dir string, files []string, command ...string) {
	if _, err := os.Stat(dir); err == nil {
		return
	}
	check(t, os.MkdirAll(filepath.Dir(dir), 0o755))
	work, err := os.MkdirTemp(filepath.Dir(dir), "partial")
	check(t, err)
	defer os.RemoveAll(work)
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(work, filepath.Base(file)), data, 0o644))
	}
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = work
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command[0], err, out)
	}
	check(t, os.Rename(work, dir))
}

func hash(t *testing.T, files ...string) string {
	sum := sha256.New()
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		sum.Write(data)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
