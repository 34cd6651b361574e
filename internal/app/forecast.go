package app

import (
	"cmp"
	"context"
	"math"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/task"
)

// A Forecast is the model's use by a batch that is run after its sample, and so starts with what that has learned.
type Forecast struct {
	// Calls is the likely number, between Least and Most. The rest goes with it.
	Calls, Least, Most int64
	// Tokens is 0, and Cost nil, if the sample counted none.
	Tokens int64
	Cost   *Cost
}

const (
	// pagesToLearn is how many pages of a site are asked about before a recipe is trusted.
	pagesToLearn = 3
	// pagesToJudge is how many pages of a site must be sampled to tell that it is not being learned.
	pagesToJudge = 10
	// closingReplays since the last audit make a batch end with one.
	closingReplays = 100
)

// A sampled site is how many of its pages a sample had, how many the model read, and its recipe's replays by now.
type sampled struct {
	pages, asked float64
	replays      int64
}

// Forecast goes by a finished sample. pages counts the whole batch's rows by [cache.SiteOf].
func (a *App) Forecast(ctx context.Context, t *task.Task, sample int64, pages map[string]int64) (Forecast, error) {
	uses, err := a.Uses(ctx, sample, false)
	if err != nil {
		return Forecast{}, err
	}
	least, likely, most := predict(t, uses, pages, 0), predict(t, uses, pages, 1), predict(t, uses, pages, 2)
	round := func(n float64) int64 { return int64(math.Round(n)) }
	f := Forecast{Calls: round(likely.Calls), Least: round(least.Calls), Most: round(most.Calls),
		Tokens: round(likely.Prompt + likely.Completion)}
	if spent := a.priceOf(t, likely.Prompt, likely.Completion); spent != nil && f.Tokens > 0 {
		var all views.Use
		for _, n := range pages {
			all = plus(all, float64(n), askedPage(uses))
		}
		f.Cost = &Cost{*spent, a.priceOf(t, all.Prompt, all.Completion)}
	}
	return f, nil
}

// predict adds up learning, audits and judged fields. surprise is how much is left to learn beyond what is sure:
// 0 for nothing, 1 for the likely share, and 2 for twice that.
func predict(t *task.Task, uses []views.Use, pages map[string]int64, surprise float64) views.Use {
	if rest, _ := t.Unpinned(); rest == nil && !Acts(t) && t.Crawl == nil { // the task has been checked
		return views.Use{}
	}
	sites := map[string]sampled{}
	for _, u := range uses {
		s := sites[cache.SiteOf(u.URL)]
		if s.pages++; u.Calls > 0 && !u.Replayed {
			s.asked++
		}
		s.replays = max(s.replays, u.Replays)
		sites[cache.SiteOf(u.URL)] = s
	}
	// A site that has yet to be learned takes as many pages as the learned ones did.
	var learned, learning float64
	for _, s := range sites {
		if s.asked < s.pages {
			learned, learning = learned+1, learning+s.asked
		}
	}
	if t.Markdown && len(t.Steps) == 0 && t.Goal == "" {
		return views.Use{}
	}
	usual, reads := float64(pagesToLearn), t.Shape() != nil
	if learned > 0 {
		usual = learning / learned
	} else if !reads {
		usual = 1 // steps are learned from one row
	}
	var asked, replayed, audits, closing float64
	for name, n := range pages {
		s := sites[name]
		ask := s.toAsk(float64(n), usual, surprise)
		if len(t.Judge) > 0 && len(t.Judge) == len(t.Shape().Fields) {
			ask = float64(n)
		}
		asked, replayed = asked+ask, replayed+float64(n)-ask
		if replays := n - int64(ask); reads {
			due := cache.AuditsDue(s.replays + replays)
			audits += float64(due - cache.AuditsDue(s.replays))
			if replays >= closingReplays && due == cache.AuditsDue(s.replays+replays-closingReplays) {
				closing++
			}
		}
	}
	if reads && len(pages) > 1 && replayed >= closingReplays {
		closing = max(closing, 1) // the busiest site stands for all
	}
	page, judged := cmp.Or(askedPage(uses), views.Use{Calls: 1}), views.Use{}
	if len(t.Judge) > 0 {
		judged = cmp.Or(mean(uses, true), plus(judged, 1/page.Calls, page))
	}
	// An odd value sets off an audit of its own now and then.
	if audits += closing; reads && replayed > 0 {
		audits += max(surprise-1, 0) * (2 + audits/4)
	}
	return plus(plus(views.Use{}, asked+audits, page), replayed-audits, judged)
}

// toAsk is how many of a site's n pages the model will read.
func (s sampled) toAsk(n, usual, surprise float64) float64 {
	switch {
	case s.pages >= pagesToJudge && s.asked > 0.75*s.pages:
		return n * min(1, s.asked/s.pages*(0.9+surprise/10))
	case s.asked == s.pages:
		return min(n, max(usual-s.asked, 0)*(0.75+surprise/4)+min(s.asked, 1)*surprise/2)
	}
	// New layouts get rarer: at the most, each doubling of the pages brings as many as those of the sample did.
	rate := max(s.asked-pagesToLearn, 0) / math.Log(1+s.pages/pagesToLearn)
	return min(n, surprise/2*rate*math.Log(max(n/s.pages, 1)))
}
