package app

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/app/review"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A Review is what a person needs to decide whether a batch's results can be trusted.
type Review struct {
	Results  int64 `json:"results" doc:"How many the batch has, suspect ones too."`
	LookedAt int64 `json:"looked_at"`
	Sampled  bool  `json:"sampled" doc:"Set if that is not all of them. Every figure but those of audits is then of the sample."`
	review.Findings
	CutShort  int64              `json:"cut_short" doc:"Results whose list is incomplete."`
	Filtered  int64              `json:"filtered" doc:"Results whose record the task's filter left out."`
	Ways      []Way              `json:"ways" doc:"How the results were read, most first."`
	Recipes   []views.UsedRecipe `json:"recipes" doc:"The five that read most."`
	Audits    views.Audits       `json:"audits"`
	TakenBack []views.TakeBack   `json:"taken_back" doc:"When those recipes' results lost their trust, newest first."`
}

// A Way counts the results that came about alike. Its words are those of a result line.
type Way struct {
	Source string `json:"source"`
	Engine string `json:"engine,omitempty"`
	Kept   string `json:"kept,omitempty"`
	Count  int64  `json:"count"`
}

func (w Way) String() string {
	if w.Kept != "" {
		return "kept: " + views.WhyKept(w.Kept)
	}
	how := map[string]string{
		"replay": "replayed", "model": "done with the model", "resolved": "resolved by a person",
		"duplicate": "passed over, as an earlier job had sent the row", "": "done as the task says",
		"steps": "done as the task says", "recorded": "done by a person while recording", "markdown": "read as Markdown",
		"confirmed": "found at the site by the task's own check",
	}[w.Source]
	return cmp.Or(how, w.Source) + map[string]string{"http": " over plain HTTP", "browser": " in the browser"}[w.Engine]
}

// Replayed reports whether any result came from a recipe, and so could be audited.
func (r *Review) Replayed() bool {
	return len(r.Recipes) > 0 && slices.ContainsFunc(r.Ways, func(w Way) bool { return w.Source == "replay" })
}

// Unaudited says that none of the batch's pages was audited, and why. It is empty if some were.
func (r *Review) Unaudited() string {
	switch {
	case r.Audits.Passed+r.Audits.Failed > 0:
		return ""
	case slices.ContainsFunc(r.Recipes, func(u views.UsedRecipe) bool { return u.Forgotten }):
		return "No audit of this batch is on record. Its recipe has been forgotten, and any audits went with it."
	case !r.Replayed():
		return "No page of this batch was audited. Only pages that a recipe replays are."
	}
	return "No page of this batch was audited, so nothing has checked the replayed values a second time. " +
		"Audits come at a recipe's 25th replay and then more rarely, and need a model, or a browser to compare with."
}

// Review looks at a sample of a batch's results, which in a small batch is all of them. With all set it looks
// at every one, in time that grows with the batch.
func (a *App) Review(ctx context.Context, batch int64, all bool) (*Review, error) {
	t, err := a.Task(ctx, batch)
	if err != nil {
		return nil, err
	}
	sample, err := a.Sample(ctx, batch)
	if err != nil {
		return nil, err
	}
	var usual []review.Result
	for _, g := range sample.Readings {
		if g.HasRecord() {
			usual = append(usual, review.Result{Data: g.Data})
		}
	}
	r, reviewer := &Review{Results: sample.Of, Ways: []Way{}}, review.New(t.ResultShape(), usual)
	ways, recipes := map[Way]int64{}, map[int64]int64{}
	add := func(g views.Reading) {
		r.LookedAt++
		ways[wayOf(g)]++
		recipes[g.Recipe]++
		if g.HasRecord() {
			reviewer.Add(review.Result{Job: g.Job, URL: g.URL, Suspect: g.Suspect, Data: g.Data})
		} else if string(g.Data) == "null" && len(t.Filter) > 0 {
			r.Filtered++
		}
		if g.Incomplete && g.Source != string(jobs.Skipped) {
			r.CutShort++
		}
	}
	if all && sample.Partial() {
		err = a.EachReading(ctx, batch, add)
		r.Results = r.LookedAt
	} else {
		for _, g := range sample.Readings {
			add(g)
		}
		r.Results, r.Sampled = max(r.Results, r.LookedAt), sample.Partial()
	}
	if err != nil {
		return nil, err
	}
	r.Findings = reviewer.Findings()
	for i, f := range r.Fields {
		r.Fields[i].Origin = originOf(t, f.Path)
	}
	for w, n := range ways {
		w.Count = n
		r.Ways = append(r.Ways, w)
	}
	slices.SortFunc(r.Ways, func(x, y Way) int {
		return cmp.Or(cmp.Compare(y.Count, x.Count), cmp.Compare(x.String(), y.String()))
	})
	return r, cmp.Or(a.citeElements(ctx, r.Citations()), a.addTrust(ctx, r, batch, recipes))
}

func wayOf(g views.Reading) Way {
	if g.Kept != "" && g.Kept != jobs.KeptJudged {
		return Way{Source: g.Source, Kept: g.Kept}
	}
	return Way{Source: g.Source, Engine: g.Engine}
}

// originOf says how a field that is not learned comes by its values.
func originOf(t *task.Task, path string) string {
	names := strings.FieldsFunc(strings.ReplaceAll(path, "[]", ""), func(r rune) bool { return r == '.' })
	pin := t.RootPin()
	for _, name := range names {
		if slices.ContainsFunc(t.Compute, func(f task.Formula) bool { return f.Name == name }) {
			return "computed"
		}
		if pin != nil {
			pin = pin.Fields[name]
		}
	}
	switch {
	case pin != nil:
		return "pinned"
	case len(names) > 0 && slices.Contains(t.Judge, names[0]):
		return "judged"
	}
	return ""
}

func (a *App) citeElements(ctx context.Context, citations []*review.Citation) error {
	ids := make([]int64, len(citations))
	for i, c := range citations {
		ids[i] = c.Job
	}
	elements, err := a.Elements(ctx, ids)
	for _, c := range citations {
		// The first record's element says nothing of a later record that has no value.
		if held := elements[c.Job]; string(c.Value) != "null" {
			c.Element = cmp.Or(held[c.Path], held[strings.TrimSuffix(c.Path, "[]")])
		}
	}
	return err
}

// addTrust adds the batch's audits, and the recipes that read most of it. uses counts the results of each.
func (a *App) addTrust(ctx context.Context, r *Review, batch int64, uses map[int64]int64) error {
	const most = 5
	delete(uses, 0)
	ids := slices.SortedFunc(maps.Keys(uses), func(x, y int64) int {
		return cmp.Or(cmp.Compare(uses[y], uses[x]), cmp.Compare(x, y))
	})
	var errs [3]error
	r.Audits, errs[0] = a.Audits(ctx, batch)
	r.Recipes, errs[1] = a.UsedRecipes(ctx, ids[:min(len(ids), most)])
	r.TakenBack, errs[2] = a.TakeBacks(ctx, batch, ids)
	return cmp.Or(errs[:]...)
}

// ListAnswers lists the answers to commits whose meaning has been learned, newest first.
func (a *App) ListAnswers(ctx context.Context, c views.Cursor) (views.Page[views.KnownAnswer], error) {
	return views.KnownAnswers(ctx, a.Reader, c, outcome.Answer.Said)
}
