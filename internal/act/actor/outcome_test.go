package actor_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
)

func names(names ...string) (rows []string) {
	for _, name := range names {
		rows = append(rows, fmt.Sprintf(`{"name":%q}`, name))
	}
	return rows
}

func statuses(results []jobs.Result) (text string) {
	for _, result := range results {
		text += string(result.Status) + " "
	}
	return strings.TrimSpace(text)
}

// answering answers a form by the first letter of its name, which it puts in place of NAME.
func answering(texts map[byte]string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.ReplaceAll(texts[r.FormValue("name")[0]], "NAME", r.FormValue("name")))
	}
}

const unexpecting = "steps:" + fillName + "\n- {click: Save, commit: true}"

func TestTheModelJudgesEachKindOfOutcomeOnce(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": nameForm, "POST /": answering(map[byte]string{
		'A': "<p>NAME: It was saved as no. 17", 'B': "<p>We cannot take it, NAME", 'C': "<p>Hm",
	})})
	add := s.task(t, unexpecting)
	if got := r.work(t, r.enqueue(t, add, names("Acme", "Bolt", "Alder 2", "Birch")...)); statuses(got) != "succeeded failed succeeded failed" ||
		!strings.Contains(got[3].Error.Message, "We cannot take it, Birch") || r.outcomeCalls() != 2 {
		t.Errorf("after %d calls: %s, %+v", r.outcomeCalls(), statuses(got), got[3].Error)
	}
	if strings.Contains(fmt.Sprint(r.model.Requests()), "Acme") {
		t.Error("a row's value reached the model")
	}
	// The model says that it was saved, in words that the page does not have.
	r.fail(t, add, `{"name":"Cedar"}`, jobs.InDoubt, fault.UnknownOutcome, `answered with "Hm"`)
}

func TestAPersonTeachesAnOutcomeAfterOneRow(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": nameForm, "POST /": answering(map[byte]string{'A': "<p>Tallennettu: NAME", 'B': "<p>Varattu: NAME"})})
	batch := r.enqueue(t, s.task(t, unexpecting), names("Acme", "Alder", "Aspen")...)
	r.work(t, batch)
	if paused := r.text(t, `SELECT paused FROM rote.batches`); len(s.take()) != 1 || !strings.Contains(paused, `"Tallennettu: A`) {
		t.Fatalf("it did not pause after one row: %q", paused)
	}
	resolve := func(batch int64, done bool) {
		if n, err := r.queue.Resolve(t.Context(), queue.Target(batch), done); n != 1 || err != nil {
			t.Fatalf("resolved %d jobs: %v", n, err)
		}
	}
	resolve(batch, true)
	if got := statuses(r.work(t, batch)); got != "succeeded succeeded succeeded" || len(s.take()) != 2 {
		t.Errorf("once it was taught: %s", got)
	}

	unknown := r.fail(t, s.task(t, unexpecting), `{"name":"Bolt"}`, jobs.InDoubt, fault.UnknownOutcome, "resolve the job")
	_, err := r.queue.ResolveOnce(t.Context(), queue.Target(unknown.ID), false)
	check(t, err)
	resolve(r.fail(t, s.task(t, unexpecting), `{"name":"Birch"}`, jobs.InDoubt, fault.UnknownOutcome, "Varattu").Batch, false)
	r.fail(t, s.task(t, unexpecting), `{"name":"Beech"}`, jobs.Failed, fault.Rejected, "Varattu: Beech")
}

func TestAConfirmPageMustShowTheRecordItself(t *testing.T) {
	r := newRig(t, nil)
	for name, c := range map[string]struct {
		page, hit string
		want      bool
	}{
		"a hit under an echo":   {"<h1>Haku: QUERY</h1><ul>HIT</ul>", "<li>Acme", true},
		"a hit in place of one": {"<p>HIT", "Acme", true},
		"an echo":               {"<h1>Haku: QUERY</h1><ul>HIT</ul>", "", false},
		"a longer name":         {"<ul>HIT</ul>", "<li>Acme Holdings", false},
		"a denial":              {"<p>HIT", "No results for Acme", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/find": func(w http.ResponseWriter, req *http.Request) {
				q := req.FormValue("q")
				fmt.Fprint(w, strings.NewReplacer("QUERY", q, "HIT", map[bool]string{true: c.hit}[q == "Acme"]).Replace(c.page))
			}})
			job := &queue.Job{Task: s.task(t, "confirm: {url: 'SITE/find?q={{name}}', text: '{{name}}'}\nsteps:"+saveStep), Input: []byte(acme), URL: s.URL}
			if got, err := r.worker.Confirm(t.Context(), job); got != c.want || err != nil {
				t.Errorf("got %t, %v", got, err)
			}
		})
	}
}

func TestAbsenceTellsOnlyOnAPageThatWorksAndHasCaughtUp(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": nameForm, "/find": "Closed for maintenance", "POST /": func(w http.ResponseWriter, req *http.Request) {
		if req.FormValue("name") == "Bolt" {
			hangUp(w, req)
		}
		fmt.Fprint(w, "It was saved")
	}})
	batch := r.enqueue(t, s.task(t, "confirm: {url: 'SITE/find?q={{name}}', text: '{{name}}'}\nsteps:"+fillName+saveStep), names("Acme", "Bolt")...)
	r.work(t, batch)
	look := func(page any, age string) int {
		s.set("/find", page)
		_, err := r.db.Exec(t.Context(), `UPDATE rote.jobs SET finished_at = now() - $1::interval`, age)
		check(t, err)
		counts, err := r.worker.ResolveDoubts(t.Context(), queue.Target(batch))
		check(t, err)
		return counts.NotDone + counts.Done
	}
	working := func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprint(w, map[bool]string{true: "<li>Acme", false: "Nothing"}[req.FormValue("q") == "Acme"])
	}
	if look(working, "1 minute") != 0 || look("Closed for maintenance", "1 hour") != 0 {
		t.Fatal("it was settled too soon, or by a page that shows nothing")
	}
	if look(working, "1 hour"); statuses(r.work(t, batch)) != "succeeded failed" {
		t.Error("it was not settled")
	}
}
