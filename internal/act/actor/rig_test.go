package actor_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// The tests drive whole jobs through the queue, the worker and Chromium. Only the model is a stand-in.

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "rote-test")
	if err != nil {
		panic(err)
	}
	server := httptest.NewTLSServer(nil)
	roots := filepath.Join(dir, "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		panic(err)
	}
	server.Close()
	os.Setenv("SSL_CERT_FILE", roots)
	code := m.Run()
	os.RemoveAll(dir)
	os.Exit(code)
}

// A rig is a worker with its own database and model.
type rig struct {
	db      *pgxpool.Pool
	queue   *queue.Queue
	worker  *worker.Worker
	vault   *vault.Vault
	model   *llmtest.Server
	uploads string
	log     lockedText
}

type lockedText struct {
	sync.Mutex
	strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.Builder.Write(p)
}

// A prompt is a question to the model, with ways to answer it.
type prompt struct{ llmtest.Request }

// ref returns the number of the first line that matches, from a place that matches after on.
func (p prompt) ref(line string, after ...string) int {
	found := regexp.MustCompile(`(?s)Outline:.*?` + strings.Join(after, ".*?") + `.*?\[(\d+)\] ` + line).FindStringSubmatch(p.User)
	if found == nil {
		return 0
	}
	n, _ := strconv.Atoi(found[1])
	return n
}

func (p prompt) do(method page.Method, line, value string, after ...string) page.Choice {
	if ref := p.ref(line, after...); ref > 0 {
		return page.Choice{Actions: []page.Chosen{{Ref: ref, Method: method, Value: value}}, Done: true}
	}
	return page.Choice{Reason: "no " + line}
}

// answers maps the start of an instruction to what the model makes of it.
type answers map[string]func(prompt) any

// judge is a model that understands two answers, and makes one up for a third.
func judge(texts string) map[string]string {
	for words, meaning := range map[string]string{"It was saved": "saved", "We cannot take it": "refused"} {
		if strings.Contains(texts, words) {
			return map[string]string{"outcome": meaning, "quote": words}
		}
	}
	if strings.Contains(texts, "Hm") {
		return map[string]string{"outcome": "saved", "quote": "All is well"}
	}
	return map[string]string{"outcome": "unknown"}
}

func newRig(t *testing.T, script answers) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{uploads: t.TempDir()}
	r.db, _ = testenv.Database(t)
	rdb, _ := testenv.Redis(t)
	r.model = llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		if q.Name == "outcome" {
			return llmtest.JSON(judge(q.User))
		}
		for start, answer := range script {
			if strings.HasPrefix(q.Line("Instruction")+q.Line("Extract"), start) {
				return llmtest.JSON(answer(prompt{q}))
			}
		}
		t.Errorf("the model was asked:\n%s", q.User)
		return llmtest.Error(http.StatusBadRequest, "no answer")
	})
	s := settings.Home.With(settings.UploadDir.With(r.model.Settings(), r.uploads), t.TempDir())
	var err error
	r.worker, err = worker.New(worker.Config{DB: r.db, Redis: rdb, Settings: s, Log: zerolog.New(&r.log)})
	check(t, err)
	t.Cleanup(r.worker.Close)
	r.queue, r.vault = queue.New(r.db), vault.New(r.db, s)
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// calls counts the questions that are not about outcomes.
func (r *rig) calls() int { return len(r.model.Requests()) - r.outcomeCalls() }

func (r *rig) outcomeCalls() int {
	return len(slices.DeleteFunc(r.model.Requests(), func(q llmtest.Request) bool { return q.Name != "outcome" }))
}

// A site serves pages, and keeps a ledger of the forms that reach it.
type site struct {
	*httptest.Server

	mu     sync.Mutex
	pages  map[string]any // markup, or a handler
	ledger []string
}

func newSite(t *testing.T, pages map[string]any) *site {
	t.Helper()
	s := &site{pages: pages}
	s.Server = httptest.NewUnstartedServer(s)
	if pages["tls"] != nil {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	page := s.pages[r.Method+" "+r.URL.Path]
	if r.Method != http.MethodGet {
		s.ledger = append(s.ledger, formOf(r))
	} else if page == nil {
		page = s.pages[r.URL.Path]
	}
	s.mu.Unlock()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	switch page := page.(type) {
	case string:
		fmt.Fprint(w, "<!doctype html>"+page)
	case func(http.ResponseWriter, *http.Request):
		page(w, r)
	default:
		if r.Method == http.MethodGet {
			http.NotFound(w, r)
		} else {
			fmt.Fprint(w, "<p>It was saved.")
		}
	}
}

func formOf(r *http.Request) string {
	_ = r.ParseMultipartForm(1 << 20)
	var fields []string
	for name, values := range r.PostForm {
		fields = append(fields, name+"="+strings.Join(values, "+"))
	}
	if r.MultipartForm != nil {
		for name, files := range r.MultipartForm.File {
			f, _ := files[0].Open()
			data, _ := io.ReadAll(f)
			fields = append(fields, fmt.Sprintf("%s=%s:%s", name, files[0].Filename, data))
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, " ")
}

func (s *site) set(path string, page any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = page
}

// want checks the forms that have come since the last call, in any order.
func (s *site) want(t *testing.T, forms ...string) {
	t.Helper()
	if got := s.take(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(forms))) {
		t.Errorf("the site got %q, want %q", got, forms)
	}
}

func (s *site) take() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	got := s.ledger
	s.ledger = nil
	return got
}

func (s *site) task(t *testing.T, yaml string) *task.Task {
	t.Helper()
	yaml = strings.NewReplacer("\t", "", "SITE", s.URL).Replace(yaml)
	if !strings.Contains(yaml, "\nurl:") {
		yaml = "url: " + s.URL + "/\n" + yaml
	}
	parsed, err := task.Parse("task.yaml", []byte("name: test\nrate: unlimited\nretries: 0\n"+yaml))
	check(t, err)
	return parsed
}

func (r *rig) enqueue(t *testing.T, what *task.Task, rows ...string) int64 {
	t.Helper()
	if len(rows) == 0 {
		rows = []string{"{}"}
	}
	var parsed []task.Row
	for _, row := range rows {
		parsed = append(parsed, task.Row(row))
	}
	receipt, err := r.queue.Enqueue(t.Context(), what, what.Group(jobs.Rows(parsed...)), jobs.Options{Resend: true})
	check(t, err)
	return receipt.Batch
}

// work runs a batch until it is finished or paused.
func (r *rig) work(t *testing.T, batch int64) (results []jobs.Result) {
	t.Helper()
	check(t, r.queue.Run(t.Context(), batch, r.worker.Handle, queue.Options{}, jobs.Query{InputOrder: true}, func(result jobs.Result) error {
		results = append(results, result)
		return nil
	}))
	return results
}

// succeed runs rows that must all succeed.
func (r *rig) succeed(t *testing.T, what *task.Task, rows ...string) []jobs.Result {
	t.Helper()
	results := r.work(t, r.enqueue(t, what, rows...))
	if len(results) == 0 {
		t.Fatal("no job finished")
	}
	for _, result := range results {
		if result.Status != jobs.Succeeded {
			t.Fatalf("%s: %+v\n%s", result.Status, result.Error, r.text(t, `SELECT trace::text FROM rote.attempts WHERE job_id = $1`, result.ID))
		}
	}
	return results
}

// fail runs one row that must end in a state, with a code and with words in its message.
func (r *rig) fail(t *testing.T, what *task.Task, row string, state jobs.State, code fault.Code, words string) jobs.Result {
	t.Helper()
	result := r.work(t, r.enqueue(t, what, row))[0]
	if result.Status != state || result.Error.Code != string(code) || !strings.Contains(result.Error.Message, words) {
		t.Errorf("got %s, %+v; want %s, %s with %q\n%s", result.Status, result.Error, state, code, words,
			r.text(t, `SELECT trace::text FROM rote.attempts WHERE job_id = $1`, result.ID))
	}
	return result
}

func (r *rig) text(t *testing.T, query string, args ...any) (text string) {
	t.Helper()
	check(t, r.db.QueryRow(t.Context(), `SELECT coalesce(string_agg(x::text, E'\n'), '') FROM (`+query+`) q (x)`, args...).Scan(&text))
	return text
}

func wantJSON(t *testing.T, got json.RawMessage, want string) {
	t.Helper()
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

const (
	save     = `<button>Save</button></form>`
	saveStep = "\n- {click: Save, commit: true, expect: was saved}"
)
