package actor_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
)

// A drawnSite has a way of sending, a language and a fate for each row, all drawn at random. It keeps a ledger of what it saved.
type drawnSite struct {
	way   string
	words wording
	// marks and expects say what the task's last step has, and confirms whether the task has a confirm page.
	marks, expects, confirms bool
	// lag is how long the site takes to answer, and an optimistic page to send.
	lag   time.Duration
	fates map[string]fate
	// interrupt is called at each request.
	interrupt func()

	mu     sync.Mutex
	ledger map[string][]string
}

type wording struct{ expect, saved, refused string }

var (
	ways     = []string{"form", "script", "optimistic", "wizard", "get"}
	wordings = []wording{
		{"saved", "It was saved.", "The record could not be saved."},
		{"gespeichert", "Der Eintrag wurde gespeichert.", "Der Eintrag wurde nicht gespeichert."},
		{"enregistré", "Le fournisseur a été enregistré.", "Le fournisseur n'a pas été enregistré."},
		{"保存", "保存しました。", "保存できませんでした。"},
	}
)

type fate int

const (
	taken fate = iota
	refusedInWords
	refusedByStatus
	takenWithError
	takenWithoutAnswer
	lostWithError
	fates
)

func (d *drawnSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	const fields = `<label>Name <input name=name></label><label>Amount <input name=amount></label>`
	const send = `fetch('/save', {method: 'POST', body: new URLSearchParams(new FormData(e.target))}).then(r => r.text())`
	script := func(code string) string {
		return `<form>` + fields + `<button>OK</button></form><p id=said></p><script>document.forms[0].onsubmit = async e => { e.preventDefault(); ` + code + ` }</script>`
	}
	switch name := r.FormValue("name"); r.URL.Path {
	case "/":
		d.interrupt()
		fmt.Fprint(w, map[string]string{
			"form":       `<form method=post action=/save>` + fields + `<button>OK</button></form>`,
			"get":        `<form action=/save>` + fields + `<button>OK</button></form>`,
			"wizard":     `<form method=post action=/draft>` + fields + `<button>Next</button></form>`,
			"script":     script(`said.textContent = await ` + send),
			"optimistic": script(fmt.Sprintf(`said.textContent = %q; setTimeout(async () => said.textContent = await %s, %d)`, d.words.saved, send, 2*d.lag.Milliseconds())),
		}[d.way])
	case "/draft":
		d.interrupt()
		fmt.Fprintf(w, `<form method=post action=/save><input type=hidden name=name value="%s"><input type=hidden name=amount value="%s"><button>OK</button></form>`, name, r.FormValue("amount"))
	case "/save":
		d.save(w, name, r.FormValue("amount"))
	case "/list":
		// It echoes the search, and has yet to hear of every other record.
		if fmt.Fprintf(w, "<h1>%s?</h1>", name); len(d.saved(name)) > 0 && name[len(name)-1]%2 == 0 {
			fmt.Fprint(w, "<ul><li>", name)
		}
	}
}

func (d *drawnSite) save(w http.ResponseWriter, name, amount string) {
	fate := d.fates[name]
	if fate == taken || fate == takenWithError || fate == takenWithoutAnswer {
		d.mu.Lock()
		d.ledger[name] = append(d.ledger[name], amount)
		d.mu.Unlock()
	}
	d.interrupt()
	time.Sleep(d.lag)
	switch fate {
	case taken:
		fmt.Fprint(w, d.words.saved)
	case refusedByStatus:
		status(http.StatusUnprocessableEntity, d.words.refused)(w, nil)
	case refusedInWords:
		fmt.Fprint(w, d.words.refused)
	case takenWithoutAnswer:
		panic(http.ErrAbortHandler)
	default:
		status(http.StatusBadGateway, "Bad gateway")(w, nil)
	}
}

func (d *drawnSite) saved(name string) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.ledger[name])
}

func (d *drawnSite) task() string {
	text := "step_timeout: 4s\nsteps:" + fillName + "\n- {fill: Amount, value: '{{amount}}'}"
	if d.way == "wizard" {
		text += "\n- click: Next"
	}
	if text += fmt.Sprintf("\n- click: OK\n  commit: %t", d.marks); d.expects {
		text += "\n  expect: " + d.words.expect
	}
	if d.confirms {
		text += "\nconfirm: {url: 'SITE/list?name={{name}}', text: '{{name}}'}"
	}
	return text
}

// Each way of sending is drawn twice: for a site that takes every row, and for one that does as it likes while
// its runs are cut short. A person resolves by the ledger when a batch is paused, and retries what has failed.
func TestStatusesAgreeWithTheLedger(t *testing.T) {
	const seed, rows = 13, 4
	r := newRig(t, nil)
	var mu sync.Mutex
	var offered, succeeded, interruptions int
	for n := range 2 * len(ways) {
		random, behaves := rand.New(rand.NewPCG(seed, uint64(n))), n < len(ways)
		d := &drawnSite{
			way: ways[n%len(ways)], words: wordings[random.IntN(len(wordings))], lag: time.Duration(random.IntN(700)) * time.Millisecond,
			marks: random.IntN(3) > 0, expects: random.IntN(3) > 0, confirms: random.IntN(3) == 0, fates: map[string]fate{}, ledger: map[string][]string{},
		}
		var inputs []string
		for i := range rows {
			name := fmt.Sprintf("Depot %c%d", 'A'+n, i)
			if inputs = append(inputs, fmt.Sprintf(`{"name":%q,"amount":"%d.50"}`, name, 10+i)); !behaves {
				d.fates[name] = fate(random.IntN(int(fates)))
			}
		}
		// The run is stopped at these requests to the site, counted from the first.
		stops := map[int]bool{1 + random.IntN(2*rows): !behaves, 1 + random.IntN(3*rows): !behaves}
		t.Run(fmt.Sprint(n, " ", d.way), func(t *testing.T) {
			t.Parallel()
			var stop context.CancelFunc
			requests := 0
			d.interrupt = func() {
				mu.Lock()
				defer mu.Unlock()
				if requests++; stops[requests] {
					interruptions++
					stop()
				}
			}
			server := httptest.NewServer(d)
			defer server.Close()
			what := (&site{Server: server}).task(t, d.task())
			batch := r.enqueue(t, what, inputs...)
			results := r.finish(t, d, batch, func() context.Context {
				mu.Lock()
				defer mu.Unlock()
				var ctx context.Context
				ctx, stop = context.WithCancel(t.Context())
				return ctx
			})
			mu.Lock()
			defer mu.Unlock()
			if behaves {
				offered, succeeded = offered+rows, succeeded+strings.Count(statuses(results), "succeeded")
			}
		})
	}
	t.Cleanup(func() {
		t.Logf("%d of %d rows of well-behaved sites succeeded; %d runs were interrupted", succeeded, offered, interruptions)
		if succeeded*10 < offered*9 || interruptions < len(ways) {
			t.Error("too few")
		}
	})
}

// finish runs a batch to its end, retries its failed jobs once, and holds the results against the ledger after every run.
func (r *rig) finish(t *testing.T, d *drawnSite, batch int64, begin func() context.Context) (results []jobs.Result) {
	t.Helper()
	for retried, runs := false, 0; ; runs++ {
		results = nil
		check(t, r.queue.Run(begin(), batch, r.worker.Handle, queue.Options{Grace: time.Millisecond}, jobs.Query{}, func(result jobs.Result) error {
			results = append(results, result)
			return nil
		}))
		now, err := r.queue.Status(t.Context(), batch)
		check(t, err)
		for _, result := range results {
			name, _ := result.Input.Text("name")
			amount, _ := result.Input.Text("amount")
			saved := d.saved(name)
			if once := slices.Equal(saved, []string{amount}); len(saved) > 0 && (!once || result.Status == jobs.Failed) || result.Status == jobs.Succeeded && !once {
				t.Fatalf("%s is %s (%+v), and was saved as %q by %+v", name, result.Status, result.Error, saved, d)
			}
			if now.PauseReason != "" && result.Status == jobs.InDoubt && strings.Contains(result.Error.Message, "resolve the job") {
				_, err := r.queue.Resolve(t.Context(), queue.Target(result.ID), len(saved) > 0)
				check(t, err)
			}
		}
		switch {
		case runs > 12:
			t.Fatalf("the batch does not end: %+v", now)
		case now.FinishedAt.IsZero():
			_, err = r.queue.Resume(t.Context(), queue.Target(batch))
		case retried:
			return results
		default:
			retried = true
			_, err = r.queue.Retry(t.Context(), queue.Target(batch), queue.Selection{})
		}
		check(t, err)
	}
}
