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

func TestAConfirmPageSettlesNoJobThatIsHalfDone(t *testing.T) {
	r := newRig(t, nil)
	const confirm = "confirm: {url: SITE/list, text: '{{name}}'}\nsteps: "
	for name, c := range map[string]struct {
		steps string
		saved any
	}{
		"lost after the first of two":        {`[{click: Save}, {click: Finish}]`, hangUp},
		"lost after the first of two marked": {`[{click: Save, commit: true}, {click: Finish, commit: true}]`, hangUp},
		"the second is refused": {
			`[{click: Save, commit: true, expect: Again}, {click: Save, commit: true, expect: Done, reject: Locked}]`,
			func(w http.ResponseWriter, req *http.Request) {
				fmt.Fprint(w, map[bool]string{false: `Again<form method=post action="/?again">` + save, true: "Locked"}[req.URL.RawQuery != ""])
			},
		},
	} {
		s := newSite(t, map[string]any{"/": plainForm, "POST /": c.saved, "/list": "Acme"})
		job := r.work(t, r.enqueue(t, s.task(t, confirm+c.steps), acme))[0]
		counts, err := r.worker.ResolveDoubts(t.Context(), queue.Target(job.Batch))
		check(t, err)
		_, err = r.db.Exec(t.Context(), `UPDATE rote.jobs SET error_code = 'worker_lost' WHERE id = $1`, job.ID)
		check(t, err)
		check(t, r.worker.ConfirmAbandoned(t.Context(), []string{"default"}))
		if got := r.work(t, job.Batch)[0]; got.Status != jobs.InDoubt || counts.Unknown != 1 {
			t.Errorf("%s: the job is %s, after %+v", name, got.Status, counts)
		}
		if !strings.Contains(c.steps, "commit: true") {
			continue // without a record, only marks tell how many steps send
		}
		_, err = r.db.Exec(t.Context(), `DELETE FROM rote.intents`) // as for a job of version 0.1
		check(t, err)
		if counts, err = r.worker.ResolveDoubts(t.Context(), queue.Target(job.Batch)); err != nil || counts.Unknown != 1 {
			t.Errorf("%s, with no record: %+v, %v", name, counts, err)
		}
	}
}

func TestAConfirmPageFailsNoJobThatHadSavedAPart(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{
		"/": `<form method=post action=/line><label>Name <input name=name></label><button>Add</button></form>`,
		"POST /line": func(w http.ResponseWriter, req *http.Request) {
			fmt.Fprintf(w, `<form method=post action=/book><input type=hidden name=name value=%s>`+save, req.FormValue("name"))
		},
		"POST /book": func(w http.ResponseWriter, req *http.Request) {
			if req.FormValue("name") == "Bolt" {
				hangUp(w, req)
			}
			fmt.Fprint(w, "It was saved")
		},
		"/find": func(w http.ResponseWriter, req *http.Request) {
			fmt.Fprint(w, map[bool]string{true: "<li>Acme", false: "Nothing"}[req.FormValue("q") == "Acme"])
		},
	})
	const steps = "confirm: {url: 'SITE/find?q={{name}}', text: '{{name}}'}\nsteps:" + fillName + "\n\t\t- click: Add" + saveStep
	batch := r.enqueue(t, s.task(t, steps), names("Acme", "Bolt")...)
	r.work(t, batch)
	_, err := r.db.Exec(t.Context(), `UPDATE rote.jobs SET finished_at = now() - interval '1 hour'`)
	check(t, err)
	_, err = r.worker.ResolveDoubts(t.Context(), queue.Target(batch))
	if got := statuses(r.work(t, batch)); err != nil || got != "succeeded in_doubt" {
		t.Errorf("the jobs are %s, %v", got, err)
	}
}

func TestARefusalThatIsJudgedAfterALaterSaveLeavesADoubt(t *testing.T) {
	r := newRig(t, nil)
	const form = `<form method=post><label>Name <input name=name></label>` + save
	s := newSite(t, map[string]any{"/": form, "POST /": func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprint(w, map[bool]string{true: "<p>Listattu</p>", false: "<p>Tallennettu</p>"}[req.FormValue("name") == "Acme"], form)
	}})
	adds := s.task(t, `steps: [{for_each: names, steps: [{fill: Name, value: "{{item}}"}, {click: Save}]}, {read: {css: p}, as: said}]`)
	first := r.fail(t, adds, `{"names":["Acme"]}`, jobs.InDoubt, fault.UnknownOutcome, "Listattu")
	_, err := r.queue.Resolve(t.Context(), queue.Target(first.ID), false)
	check(t, err)
	r.fail(t, adds, `{"names":["Acme","Bolt"]}`, jobs.InDoubt, fault.Rejected, "Listattu")
}
