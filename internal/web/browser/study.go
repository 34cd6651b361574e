package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/profiler"
	"github.com/chromedp/cdproto/runtime"

	"github.com/rote/rote/internal/skip"
)

//go:embed study.js
var studyScript string

// prepareStudy sets up a tab whose visit is studied, or omits scripts.
func prepareStudy(v Visit, prepare func(method string, params any)) {
	source := studyScript
	if v.Omit != nil {
		globals, _ := json.Marshal(v.Omit.Globals) // plain strings
		source += fmt.Sprintf(`window[Symbol.for("rote.study")]?.watch(%s);`, globals)
	}
	prepare(page.CommandAddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
	if v.Study {
		prepare(profiler.CommandEnable, cdp.Empty{})
		prepare(profiler.CommandStartPreciseCoverage, cdp.Empty{})
	}
}

// study returns what the scripts of the tab's document have done, or nil if that cannot be told.
func (t *tab) study(ctx context.Context, d document) (*skip.Load, error) {
	var declared struct {
		Names []string `json:"names"`
	}
	var load *skip.Load
	err := t.call(ctx, runtime.CommandGlobalLexicalScopeNames, cdp.Empty{}, &declared)
	if err == nil {
		const report = `function (declared) { return window[Symbol.for("rote.study")].report(declared ?? []) }`
		err = t.run(ctx, t.main, &load, report, declared.Names)
	}
	if v := t.window.visit; err == nil && load != nil {
		if load.URL = t.redacted(d.url); v.Study {
			load.Ran, err = t.functionsRun(ctx)
		}
		if err == nil && v.Study && v.Omit == nil {
			load.Requests, err = t.studiedRequests(ctx, d)
			if load.Requests == nil {
				return nil, err
			}
		}
	}
	if refused(err) {
		return nil, nil //nolint:nilnil // the page is read all the same
	}
	return load, err
}

// functionsRun names the functions that have run, by their script. A name and a length outlast a page's own data, which
// may move them.
func (t *tab) functionsRun(ctx context.Context) (map[string][]string, error) {
	var coverage struct {
		Scripts []struct {
			URL       string `json:"url"`
			Functions []struct {
				Name   string `json:"functionName"`
				Ranges []struct {
					Start int `json:"startOffset"`
					End   int `json:"endOffset"`
					Count int `json:"count"`
				} `json:"ranges"`
			} `json:"functions"`
		} `json:"result"`
	}
	err := t.call(ctx, profiler.CommandTakePreciseCoverage, cdp.Empty{}, &coverage)
	ran := map[string][]string{}
	for _, script := range coverage.Scripts {
		for _, f := range script.Functions {
			// The one that begins a script is the script itself.
			if len(f.Ranges) > 0 && f.Ranges[0].Count > 0 && strings.HasPrefix(script.URL, "http") &&
				(f.Ranges[0].Start > 0 || f.Name != "") {
				address := t.redacted(script.URL)
				ran[address] = append(ran[address], fmt.Sprint(f.Name, " ", f.Ranges[0].End-f.Ranges[0].Start))
			}
		}
	}
	return ran, err
}

// studiedRequests returns those of the document and of the frames that can reach into it, or nil if there are too many.
func (t *tab) studiedRequests(ctx context.Context, d document) (requests []skip.Request, err error) {
	events := t.recordedEvents()
	if len(events) > maxRecorded {
		return nil, nil
	}
	for _, e := range events {
		r := skip.Request{Kind: skip.Opening, Method: e.Request.Method, URL: t.redacted(e.Request.URL)}
		switch e.Type {
		case "Script":
			r.Kind = skip.Script
		case "Stylesheet":
			r.Kind = skip.Style
		case "XHR", "Fetch":
			r.Kind = skip.Data
		}
		if r.Kind != skip.Opening && strings.HasPrefix(e.Document, "http") && origin(e.Document) != origin(d.url) {
			continue
		}
		r.By = append(r.By, t.redacted(e.Initiator.URL))
		for _, frame := range e.Initiator.Stack.CallFrames {
			r.By = append(r.By, t.redacted(frame.URL))
		}
		if r.Kind != skip.Opening && e.Response.Status != 0 && e.Response.Status != http.StatusNoContent {
			if r.Reply, err = t.body(ctx, e.ID); err != nil {
				return nil, err
			}
		}
		requests = append(requests, r)
	}
	return requests, nil
}

// noteScript notes whether a script that has been requested is another site's. The caller holds t.mu.
func (t *tab) noteScript(address string) {
	if !t.traffic.foreign && strings.HasPrefix(address, "http") {
		t.traffic.foreign = skip.PartyOf(address) != skip.PartyOf(t.shown.url)
	}
}
