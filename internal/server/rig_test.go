package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/notify/events"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/tokens"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/internal/worker"
)

type object = map[string]any

// hostile would run or show an element in a page that took it for markup.
const hostile = `</textarea></title>"'><img id=planted src=x onerror=window.planted=1><script>window.planted=1</script>`

// A shop has products at /p/N, and a form at /form.
type shop struct {
	// closed makes /p/13 answer 404.
	closed atomic.Bool
	// misread makes the model take the old price for the price.
	misread atomic.Bool
	posts   atomic.Int64
}

func productName(n int) string {
	if n == 666 {
		return hostile
	}
	return fmt.Sprintf("%s Kettle %d", []string{"Cedar", "Birch", "Maple"}[n%3], n)
}

func price(n int) float64 { return float64(n) + 10.5 }

const markup = 1000

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	n, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/p/"))
	switch {
	case err == nil && (n != 13 || !s.closed.Load()):
		fmt.Fprintf(w, `<!doctype html><title>Shop</title><main><h1>%s</h1><p class="was"><s>$%.2f</s></p><p class="now"><b>$%.2f</b></p></main>`,
			html.EscapeString(productName(n)), price(n)+markup, price(n))
	case r.URL.Path == "/form":
		fmt.Fprint(w, `<!doctype html><title>Form</title><form method=post action=/save enctype=multipart/form-data>
			<label>Name <input name=name></label><label>Scan <input type=file name=scan></label><button>Save</button></form>`)
	case r.URL.Path == "/save":
		if s.posts.Add(1); r.FormValue("name") == "silent" {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, `<!doctype html><title>Saved</title><p>It was added.</p>`)
	default:
		http.NotFound(w, r)
	}
}

// answer is the model. It reads products rightly unless told otherwise, and takes any instruction for an upload.
func (s *shop) answer(q llmtest.Request) llmtest.Reply {
	if q.Name == "act" {
		for line := range strings.Lines(q.User) {
			var ref int
			if _, err := fmt.Sscanf(strings.TrimSpace(line), "[%d]", &ref); err == nil && strings.Contains(line, `"Scan"`) {
				return llmtest.JSON(object{"actions": []object{{"ref": ref, "method": "upload", "value": "{{file}}"}}, "done": true})
			}
		}
	}
	if strings.Contains(q.Line("Extract"), "wish") {
		return llmtest.JSON(object{"found": true, "data": object{"list": false, "fields": []object{
			{"name": "name", "type": "string", "many": false}, {"name": "price", "type": "number", "many": false, "description": "What one pays now"},
		}}})
	}
	_, number, _ := strings.Cut(q.Line("Page URL"), "/p/")
	n, _ := strconv.Atoi(number)
	data := object{"name": productName(n), "price": price(n)}
	if s.misread.Load() {
		data["price"] = price(n) + markup
	}
	return llmtest.JSON(object{"found": true, "data": data})
}

// A rig is a dashboard with servers of its own, and a shop to work on.
type rig struct {
	testing.TB

	db     *pgxpool.Pool
	redis  *redis.Client
	shop   *shop
	origin string // of the shop
	url    string // of the dashboard
	token  string
	// model answers for the workers. It is the shop's, unless a test gives another.
	model func(llmtest.Request) llmtest.Reply
}

// failOnError fails the test for each line that is logged.
type failOnError struct{ testing.TB }

func (f failOnError) Write(line []byte) (int, error) {
	f.Errorf("logged: %s", line)
	return len(line), nil
}

func newRig(tb testing.TB) *rig {
	tb.Helper()
	r := &rig{TB: tb, shop: new(shop), token: tokens.NewSecret()}
	r.model = r.shop.answer
	r.db, _ = testenv.Database(tb)
	r.redis, _ = testenv.Redis(tb)
	r.origin = r.serve(r.shop)
	all := settings.AllowHosts.With(settings.Home.With(settings.Settings{}, tb.TempDir()), []string{"127.0.0.1"})
	all = settings.ModelPrice.With(all, &settings.Price{Currency: "$", Prompt: 1000, Completion: 4000})
	a := app.New(r.db, r.redis, settings.Browser.With(all, chromium(tb)), zerolog.New(failOnError{tb}))
	r.Cleanup(a.StopTeaching)
	r.url = r.serve(New(a, health.New(a), r.token))
	return r
}

func (r *rig) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	r.Cleanup(server.Close)
	return server.URL
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// work starts a worker, which may upload from uploadDir.
func (r *rig) work(uploadDir string) {
	r.workWith(settings.UploadDir.With(llmtest.New(r, r.model).Settings(), uploadDir))
}

func (r *rig) workWithoutModel() {
	r.workWith(settings.AllowHosts.With(settings.Home.With(settings.Settings{}, r.TempDir()), []string{"127.0.0.1"}))
}

func (r *rig) workWith(all settings.Settings) {
	w, err := worker.New(worker.Config{DB: r.db, Redis: r.redis, Settings: settings.Browser.With(all, chromium(r))})
	r.check(err)
	done := make(chan error)
	go func() {
		done <- queue.New(r.db).Work(r.Context(), r.redis, w.Handle, queue.Options{Report: w.Report, Grace: time.Second})
	}()
	r.Cleanup(func() {
		<-done
		w.Close()
	})
}

func (r *rig) productTask() string {
	return "name: kettles\nurl: " + r.origin + "/p/{{n}}\nrate: unlimited\nrender: never\n" +
		"schema: {type: object, required: [name, price], properties: {name: {type: string}, price: {type: number}}}\n"
}

func (r *rig) formTask() string {
	return "name: suppliers\nurl: " + r.origin + "/form\nrate: unlimited\nsteps:\n" +
		"- {fill: {role: textbox, name: Name}, value: '{{name}}'}\n- {click: {role: button, name: Save}, commit: true, expect: {text: was added}}\n"
}

// farOff is a cron line that is months from its next tick, so that no schedule falls due during a test.
var farOff = fmt.Sprintf("0 0 1 %d *", (int(time.Now().Month())+5)%12+1)

func products(from, to int) (rows []object) {
	for n := from; n <= to; n++ {
		rows = append(rows, object{"n": n})
	}
	return rows
}

type reply struct {
	status int
	header http.Header
	text   string
}

func (r reply) get(path string) gjson.Result { return gjson.Get(r.text, path) }

// send makes a request with the rig's token, unless headers, which come in pairs, replace it.
// A body that is not a string is sent as JSON.
func (r *rig) send(route string, body any, headers ...string) reply {
	r.Helper()
	method, path, _ := strings.Cut(route, " ")
	var content []byte
	if text, ok := body.(string); ok {
		content = []byte(text)
	} else if body != nil {
		content, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(context.WithoutCancel(r.Context()), method, r.url+path, bytes.NewReader(content))
	r.check(err)
	request.Header.Set("Authorization", "Bearer "+r.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	r.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	r.check(err)
	return reply{response.StatusCode, response.Header, string(text)}
}

// api calls a route that must succeed.
func (r *rig) api(route string, body any, headers ...string) reply {
	r.Helper()
	got := r.send(strings.Replace(route, " ", " /api/v1", 1), body, headers...)
	if got.status >= http.StatusMultipleChoices {
		r.Fatalf("%s: %d %s", route, got.status, got.text)
	}
	return got
}

// refused calls a route that must fail with the code, and returns the message.
func (r *rig) refused(code, route string, body any, headers ...string) string {
	r.Helper()
	got := r.send(strings.Replace(route, " ", " /api/v1", 1), body, headers...)
	if got.status < http.StatusBadRequest || got.get("error.code").Str != code || got.get("error.message").Str == "" {
		r.Errorf("%s: %d %.300s, want %s", route, got.status, got.text, code)
	}
	return got.get("error.message").Str
}

func (r *rig) enqueue(task string, rows ...object) (batch string) {
	r.Helper()
	return r.api("POST /batches", object{"task": task, "rows": rows}).get("batch").Str
}

// settled waits until no job of a batch is queued or running, and returns its jobs.
func (r *rig) settled(batch string) []gjson.Result {
	r.Helper()
	r.await("batch "+batch, func() bool {
		b := r.api("GET /batches/"+batch, nil)
		return b.get("queued").Int()+b.get("running").Int() == 0
	})
	return r.api("GET /batches/"+batch+"/jobs?limit=1000", nil).get("items").Array()
}

func (r *rig) await(what string, happened func() bool) {
	r.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("gave up waiting for " + what)
		}
	}
}

func (r *rig) wantText(got string, wants ...string) {
	r.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			r.Errorf("no %q in:\n%.3000s", want, got)
		}
	}
}

// compare does a worker's chore of comparing finished runs with earlier ones.
func (r *rig) compare() { r.check(events.Due(r.Context(), r.db, 0)) }
