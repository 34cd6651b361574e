package pageload

import (
	"net/http"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

func TestChoosingTheEngine(t *testing.T) {
	for what, c := range map[string]struct {
		change        func(*Target)
		fetch, render bool
	}{
		"by default":               {func(*Target) {}, true, true},
		"render: always":           {func(p *Target) { p.Task.Render = task.RenderAlways }, false, true},
		"render: never":            {func(p *Target) { p.Task.Render = task.RenderNever }, true, false},
		"a lazy list":              {func(p *Target) { p.Task.Scroll = true }, false, true},
		"a page that steps led to": {func(p *Target) { p.Given, p.Task.Render = true, task.RenderNever }, false, true},
		"a page that was refused":  {func(p *Target) { p.refused = true }, false, true},
		"a page with a body":       {func(p *Target) { p.Task.Method, p.URL = "POST", "https://a.example/#!post" }, true, false},
		"two refusals":             {func(p *Target) { note(p, true, true) }, true, true},
		"three in a row":           {func(p *Target) { note(p, true, true, true) }, false, true},
		"three, not in a row":      {func(p *Target) { note(p, true, true, false, true) }, true, true},
	} {
		p := &Target{Task: &task.Task{Render: task.RenderAuto}, Refusals: &Refusals{}}
		p.Job = &queue.Job{Task: p.Task}
		if c.change(p); p.MayFetch() != c.fetch || p.MayRender() != c.render {
			t.Errorf("%s: may fetch is %t, and may render %t", what, p.MayFetch(), p.MayRender())
		}
	}
}

func note(p *Target, refusals ...bool) {
	for _, refused := range refusals {
		p.Refusals.Note(refused)
	}
}

func TestWhatAStatusMeans(t *testing.T) {
	for status, want := range map[int]struct {
		code              fault.Code
		retry, tryBrowser bool
	}{
		400: {fault.BadStatus, false, true},
		401: {fault.LoginWall, false, true},
		403: {fault.Blocked, false, true},
		404: {fault.NotFound, false, false},
		408: {fault.BadStatus, true, false},
		410: {fault.NotFound, false, false},
		500: {fault.BadStatus, true, false},
	} {
		err := statusFault(status, nil)
		if f := fault.From(err); f.Code != want.code || f.Transient != want.retry || isRefusal(err) != want.tryBrowser {
			t.Errorf("%d gave %+v, and a refusal: %t", status, f, isRefusal(err))
		}
	}
	if err := statusFault(500, http.Header{"Cf-Mitigated": {"challenge"}}); !fault.Is(err, fault.Blocked) {
		t.Errorf("a challenge gave %v", err)
	}
	if err := statusFault(204, nil); err != nil {
		t.Errorf("204 gave %v", err)
	}
}
