package actor_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/store/queue"
)

func TestARowFindsNothingOfTheRowBeforeIt(t *testing.T) {
	r := newRig(t, nil)
	for name, script := range map[string]string{"plain": "", "with a handler": `onsubmit="this.elements.name.value += sessionStorage.n ?? ''; sessionStorage.n = 1"`} {
		t.Run(name, func(t *testing.T) {
			var loads atomic.Int32
			s := newSite(t, map[string]any{"/": func(w http.ResponseWriter, q *http.Request) {
				w.Header().Set("Cache-Control", "max-age=600")
				w.Header().Set("Set-Cookie", "row=earlier")
				fmt.Fprintf(w, `<!doctype html><form method=post action=/save %s><input type=hidden name=load value="%d%s">`,
					script, loads.Add(1), q.Header.Get("Cookie"))
				fmt.Fprint(w, nameField+save)
			}})
			what := s.task(t, `steps: [{fill: Name, value: "{{name}}"}, {click: Save, commit: true, expect: was saved}]`)
			batch := r.enqueue(t, what, `{"name":"A"}`, `{"name":"B"}`, `{"name":"C"}`)
			check(t, r.queue.WorkBatch(t.Context(), batch, r.worker.Handle, queue.Options{BrowserConcurrency: 1}))
			s.want(t, "load=1 name=A", "load=2 name=B", "load=3 name=C")
		})
	}
}
