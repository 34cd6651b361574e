package cli

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// with returns the rig with some settings changed.
func (r *rig) with(env ...string) *rig {
	changed := *r
	changed.env = slices.Concat(r.env, env)
	return &changed
}

// receiptTask writes a task that sends a form and downloads its receipt. The site calls saving for each form.
func (r *rig) receiptTask(saving func()) string {
	site := http.NewServeMux()
	site.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><form method=post><label>Name <input name=name></label><button>Save</button></form>`)
	})
	site.HandleFunc("POST /", func(w http.ResponseWriter, q *http.Request) {
		saving()
		fmt.Fprintf(w, `<!doctype html>It was added. <a href="/receipt?name=%s">Receipt</a>`, q.FormValue("name"))
	})
	site.HandleFunc("GET /receipt", func(w http.ResponseWriter, q *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="receipt.csv"`)
		fmt.Fprintf(w, "Payer,Amount\n%s,12\n", q.FormValue("name"))
	})
	return r.write("add.yaml", `url: `+r.serve(site)+`
steps:
  - {fill: Name, value: "{{name}}"}
  - {click: Save, commit: true, expect: was added}
  - download: Receipt
  - {extract: Its lines, from: download, as: lines, schema: {type: array, items: {properties: {payer: {type: string}}}}}
`)
}

// keepsFilesIn takes files through their life in a place, and leaves it as the rig's. objects counts what it holds.
func (r *rig) keepsFilesIn(place string, objects func() int) {
	r.Helper()
	want := func(inside, outside int) {
		r.Helper()
		if in, out := r.count("rote.files WHERE data IS NOT NULL"), objects()-1; in != inside || out != outside { // less the note
			r.Fatalf("%d files in Postgres and %d outside, want %d and %d", in, out, inside, outside)
		}
	}
	_, err := r.db.Exec(r.Context(), `INSERT INTO rote.batches (name, task, finished_at) VALUES ('old', '{}', now());
		INSERT INTO rote.files (batch_id, job_id, kind, name, data)
		VALUES (1, 1000000001, 'download', '../../old', 'from before'), (1, 1000000001, 'download', 'empty', '')`)
	r.check(err)
	unset, elsewhere := r.with(), r.with("ROTE_FILES="+r.TempDir())
	r.env = append(r.env, "ROTE_FILES="+place)
	var saved atomic.Int32
	add := r.receiptTask(func() { saved.Add(1) })

	r.wantText(r.rote("run", add, "--set", "name=Acme", "--files", "out"), `"lines":[{"payer":"Acme"}]`)
	r.wantText(r.read("out/2000000001/receipt.csv"), "Acme,12")
	want(2, 1)
	r.wantText(&r.command("files", "move").exits(0).stderr, "Moved 2 files")
	want(0, 3)

	r.wantText(&unset.command("results", "2", "--files", "none").exits(2).stderr, "receipt.csv", "has no ROTE_FILES", strings.TrimRight(place, "/"))
	r.wantText(&elsewhere.command("explain", "2000000001", "--files", "none").exits(2).stderr, "another place")
	r.wantText(&elsewhere.command("worker").exits(2).stderr, "another place", "rote files switch")
	if elsewhere.command("run", add, "--set", "name=Bolt").exits(2); saved.Load() != 1 || r.count("rote.batches") != 2 {
		r.Error("a run with the wrong place has queued or sent its form")
	}

	r.wantText(&r.command("files", "move", "--back").exits(0).stderr, "Moved 3 files")
	want(3, -1)
	unset.rote("explain", "2000000001", "--files", "back")
	r.wantText(r.read("back/2000000001/receipt.csv"), "Acme,12")
	r.rote("files", "move")

	r.wantText(&unset.command("prune", "--older-than", "1ms").exits(0).stderr, "still holds 3 old files")
	want(0, 3)
	r.wantText(&r.command("prune", "--older-than", "1ms").exits(0).stderr, "Removed 3 files")
	want(0, 0)
}

func TestFilesInAFolder(t *testing.T) {
	t.Parallel()
	r, place := newRig(t), filepath.Join(t.TempDir(), "files")
	r.keepsFilesIn(place, func() (n int) {
		r.check(filepath.Walk(place, func(path string, info fs.FileInfo, err error) error {
			if r.check(err); info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			if !info.IsDir() {
				n++
			}
			return nil
		}))
		return n
	})
	noBrowser := "ROTE_BROWSER=" + r.dir + "/none"
	for env, want := range map[string]string{"TZ=UTC": "files:ok", "ROTE_FILES=": "files:warning", "ROTE_FILES=" + r.dir: "files:failed"} {
		verdicts, _ := r.examined(1, noBrowser, env)
		r.wantText(verdicts, want)
	}
	for _, bad := range []string{"s3://id:hush@bucket/files", "gs://hush/files", "s3://", "~/hush"} {
		said := r.with("ROTE_FILES=" + bad).command("worker").exits(2).stderr.String()
		if r.wantText(said, "ROTE_FILES: must be a folder"); strings.Contains(said, "hush") {
			t.Errorf("a secret is shown: %s", said)
		}
	}
}

// A mockStore speaks just enough S3.
type mockStore struct {
	mu      sync.Mutex
	objects map[string][]byte
	full    atomic.Bool
}

func (m *mockStore) ServeHTTP(w http.ResponseWriter, q *http.Request) {
	body, _ := io.ReadAll(q.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch data, found := m.objects[q.URL.Path]; {
	case q.Method == http.MethodPut && m.full.Load():
		w.WriteHeader(http.StatusInsufficientStorage)
		fmt.Fprint(w, "<Error><Code>Full</Code><Message>The store is full.</Message></Error>")
	case q.Method == http.MethodPut:
		m.objects[q.URL.Path] = body
	case q.Method == http.MethodDelete:
		delete(m.objects, q.URL.Path)
		w.WriteHeader(http.StatusNoContent)
	case !found:
		w.WriteHeader(http.StatusNotFound)
	default:
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		_, _ = w.Write(data)
	}
}

func (m *mockStore) count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.objects)
}

func TestAFullStoreChangesNoJob(t *testing.T) {
	t.Parallel()
	r, store := newRig(t), &mockStore{objects: map[string][]byte{}}
	unset := r.with()
	r = r.with("ROTE_FILES=s3://reports/files", "AWS_ENDPOINT_URL="+r.serve(store), "AWS_REGION=eu-north-1",
		"AWS_ACCESS_KEY_ID=id", "AWS_SECRET_ACCESS_KEY=key")
	var saved atomic.Int32
	add := r.receiptTask(func() { saved.Add(1); store.full.Store(true) })
	run := r.command("run", add, "--set", "name=Acme", "--files", "out").exits(0)
	r.wantText(&run.stderr, "files stay in Postgres", "The store is full")
	r.wantText(r.read("out/1000000001/receipt.csv"), "Acme,12")
	r.wantText(&r.command("worker").exits(2).stderr, "ROTE_FILES", "The store is full")

	store.full.Store(false)
	_, err := r.db.Exec(t.Context(), `UPDATE rote.files SET moving_until = now()`) // a minute later
	r.check(err)
	r.start("worker")
	r.await("the worker to move the file", func() bool { return r.count("rote.files WHERE data IS NULL") == 1 })
	if saved.Load() != 1 || store.count() != 2 {
		t.Errorf("%d forms were sent, and the store has %d objects", saved.Load(), store.count())
	}

	token := r.rote("token", "create", "reader", "--read-only")
	for server, want := range map[*rig]string{r: "Acme,12", unset: "this process has no ROTE_FILES"} {
		dashboard := server.start("dashboard", "--listen", "127.0.0.1:0")
		origin, _, _ := strings.Cut(r.awaitMatch(&dashboard.stdout, `http://127\.0\.0\.1:\d+/\?token`), "/?")
		r.wantText(r.fetch(http.DefaultClient, origin+"/api/v1/jobs/1000000001", token), `"size":21`)
		r.wantText(r.fetch(http.DefaultClient, origin+"/api/v1/jobs/1000000001/files/1", token), want)
		r.check(dashboard.Process.Signal(syscall.SIGTERM))
	}

	_, err = r.db.Exec(t.Context(), `DELETE FROM rote.files`)
	r.check(err)
	r.await("the worker to remove the object", func() bool { return store.count() == 1 })
}
