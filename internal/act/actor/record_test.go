package actor_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
)

func TestARowThatFailsAmongGoodOnesHasAPictureOfEachStep(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<form method=post>` + nameField + save, "/next": `<button>Send it</button>`})
	batch := r.enqueue(t, s.task(t, `steps:
- {fill: Name, value: "{{name}}"}
- {click: Help, if: No such text}
- {click: Save, commit: true, expect: was saved}
- goto: /next
- {hover: "{{button}}", timeout: 200ms}`), `{"name":"Alder","button":"Send it"}`, `{"name":"Birch","button":"Send"}`)
	check(t, r.queue.WorkBatch(t.Context(), batch, r.worker.Handle, queue.Options{BrowserConcurrency: 1}))
	s.want(t, "name=Alder", "name=Birch")
	list, err := files.List(t.Context(), r.db, batch, 0)
	if check(t, err); len(list) != 2 || r.work(t, batch)[1].Status != jobs.InDoubt {
		t.Fatalf("got the files %+v", list)
	}
	file, err := files.New(r.db, nil).Read(t.Context(), list[1].ID)
	check(t, err)
	parts := strings.Split(regexp.MustCompile(`base64,[^"]*`).ReplaceAllString(string(file.Data), ""), "<h2>")
	// The last step is tried again on the reloaded page.
	if len(parts) != 7 || !strings.Contains(parts[0], "the nearest are button &#34;Send it&#34;") {
		t.Fatalf("got %s", parts)
	}
	for i, part := range parts[1:] {
		if !strings.Contains(part, "<img") || !strings.Contains(part, "Outline") || strings.Contains(part, "dry run") != (i < 3) {
			t.Errorf("step %d: %s", i+1, part)
		}
	}
}

func TestTakingPicturesAfterAFailureSendsNothing(t *testing.T) {
	r := newRig(t, nil)
	for _, marks := range [][2]string{{"repeatable: true\n", ""}, {"", ", repeatable: true"}} {
		s := newSite(t, map[string]any{"/": `<form method=post>` + nameField + save})
		what := s.task(t, marks[0]+`steps: [{fill: Name, value: "{{name}}"}, {click: Save`+marks[1]+`},
  {hover: "{{text}}", timeout: 200ms}, {read_url: true, as: url}]`)
		batch := r.enqueue(t, what, `{"name":"Alder","text":"It was saved."}`, `{"name":"Birch","text":"Nothing"}`)
		check(t, r.queue.WorkBatch(t.Context(), batch, r.worker.Handle, queue.Options{BrowserConcurrency: 1}))
		// The step's own recovery goes back once, and sends the repeatable form again.
		if got := s.take(); len(got) != 3 || r.work(t, batch)[1].Status != jobs.Failed {
			t.Errorf("%q: the site got %q", marks, got)
		}
	}
}
