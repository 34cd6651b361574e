package extractjob

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// A pinSpec is what a worker works out once about a task that has pins.
type pinSpec struct {
	pins *extractor.Pins
	// rest reads the fields that have no pin. It is nil if there are none.
	rest *task.Task
	err  error
}

// A pinning is the reading of one page's pinned fields. They have a recipe of their own, which notices change and
// proves plain HTTP, so that editing a pin relearns nothing of the other fields. See docs/pins.md.
type pinning struct {
	*extraction
	pins *extractor.Pins
	// other is about the recipe under which the result is stored, if that is the one for the other fields.
	other *extraction
	// again is a second load of the HTML, if one was needed.
	again   *pageload.Page
	audited bool
}

// readPinned reads the fields that have no pin as any task's, and then the others from the same load of the page.
func (r *Reader) readPinned(
	ctx context.Context, job *queue.Job, t *task.Task, url string, prepare func(*pageload.Target),
) queue.Outcome {
	s := cached(r.pinned, t, func() *pinSpec {
		pins, err := extractor.NewPins(t)
		rest, restErr := t.Unpinned()
		return &pinSpec{pins, rest, cmp.Or(err, restErr)}
	})
	if s.err != nil {
		return queue.Outcome{Err: fault.New(fault.Internal, "the task's pins are unusable: %w", s.err)}
	}
	p := pinning{extraction: r.newExtraction(job, r.specOf(t), url), pins: s.pins}
	defer p.recipe.unlock()
	prepare(p.page)
	if kept, ok := p.keeper.reuse(ctx); ok {
		return kept
	}
	o := queue.Outcome{Source: FromReplay}
	if s.rest != nil {
		o = r.read(ctx, job, s.rest, url, func(page *pageload.Target) {
			prepare(page)
			p.page = page
		})
		// The other fields may all be absent, on a page that the pins show to hold a record.
		if o.Err != nil && !strings.HasPrefix(fault.From(o.Err).Message, holdsNoRecord) {
			return o
		}
		p.other, o.Memo = r.newExtraction(job, r.specOf(s.rest), url), withoutValidators(o.Memo)
	}
	reading, page, err := p.read(ctx)
	if known := p.recipe.known; known != nil && s.rest == nil {
		o.Recipe, o.RecipeVersion = known.ID, known.Version
	} else if p.other != nil && p.other.recipe.known != nil {
		o.RecipeVersion = p.other.recipe.known.Version
	}
	if err != nil {
		o.Data, o.Err, o.Source = nil, err, ""
		return o
	}
	if o = p.outcome(o, reading, page); s.rest != nil {
		return o
	}
	if o.Err != nil {
		return p.keeper.remember(ctx, o, nil)
	}
	return p.keeper.remember(ctx, o, &result{page: page, source: FromReplay, data: decode(o.Data), rawOnly: page.Raw})
}

// read returns the reading that is to be stored, with the form of the page that it is of.
func (p *pinning) read(ctx context.Context) (*extractor.PinReading, *pageload.Page, error) {
	for {
		if err := p.recipe.refresh(ctx); err != nil {
			return nil, nil, err
		}
		raw, err := p.readRaw(ctx)
		if err != nil {
			return nil, nil, err
		}
		recipe := p.recipe.known.Recipe
		sound := raw != nil && raw.Fault == 0 && p.task.Verify(raw.Data, p.job.Input, p.unread()...) == nil
		trusted := raw != nil && p.page.Rendered == nil && (!p.page.MayRender() || raw.Proved(recipe) && (sound || raw.Static()))
		// Only one job at a time teaches or proves, since what it learns can spare the others a render.
		if trusted && raw.Teaches() || !trusted && sound && p.page.Rendered == nil && recipe.MayProve(p.page.Raw.Page) {
			if locked, err := p.recipe.lock(ctx); err != nil {
				return nil, nil, err
			} else if !locked {
				continue
			}
		}
		if !trusted {
			return p.readRendered(ctx)
		}
		if raw.Teaches() {
			p.recipe.warn(ctx, p.recipe.learner.Save(ctx, raw.Learn(recipe), reasonSeen, nil))
			p.recipe.known = p.recipe.learner.Known
		}
		p.recipe.unlock()
		return p.review(ctx, raw)
	}
}

const (
	reasonSeen   = "a page showed what is usual around the pinned fields"
	reasonProved = "the pins' values over plain HTTP were held against the browser's"
)

// unread names the top-level fields that the pins do not give whole.
func (p *pinning) unread() (names []string) {
	if p.other == nil {
		return nil
	}
	for _, f := range p.other.task.Shape().Fields {
		names = append(names, f.Name)
	}
	if names == nil {
		return []string{"records"}
	}
	return names
}

// readRaw returns nil if the page's HTML is of no use.
func (p *pinning) readRaw(ctx context.Context) (*extractor.PinReading, error) {
	var err error
	switch {
	case p.page.Rendered != nil:
	case !p.page.MayRender() || p.page.MayFetch() && p.recipe.known.Recipe.MayReadRaw():
		err = p.page.LoadRaw(ctx)
	}
	if err != nil || p.page.Raw == nil {
		return nil, err
	}
	return p.readPage(p.page.Raw), nil
}

func (p *pinning) readPage(page *pageload.Page) *extractor.PinReading {
	return p.pins.Read(p.recipe.known.Recipe, page.Page, p.job.Batch)
}

// readRendered reads the page in the browser, and learns what that shows.
func (p *pinning) readRendered(ctx context.Context) (*extractor.PinReading, *pageload.Page, error) {
	if err := p.page.LoadRendered(ctx); err != nil {
		return nil, nil, err
	}
	for {
		reading, earlier := p.readPage(p.page.Best()), p.recipe.known.Recipe
		next, reason := earlier, reasonSeen
		if reading.Teaches() {
			next = reading.Learn(earlier)
		}
		var raw *extractor.PinReading
		if p.page.Raw != nil && p.page.Rendered != nil {
			if raw = p.readPage(p.page.Raw); p.isSteady(ctx, raw, reading) {
				if proved := raw.Prove(next, reading); proved != next {
					next, reason = proved, reasonProved
				}
			}
		}
		if next == earlier {
			return reading, p.page.Best(), nil
		}
		if p.recipe.learner == nil {
			if err := p.recipe.lockLatest(ctx); err != nil {
				return nil, nil, err
			}
			continue
		}
		wasTrusted := raw != nil && raw.Fault == 0 && raw.Proved(earlier) && earlier.MayProve(p.page.Raw.Page)
		if wasTrusted && !next.MayProve(p.page.Raw.Page) {
			return reading, p.page.Best(), storageFault(p.retract(ctx, next, raw, reading))
		}
		p.recipe.warn(ctx, p.recipe.learner.Save(ctx, next, reason, nil))
		p.recipe.known = p.recipe.learner.Known
		return reading, p.page.Best(), nil
	}
}

// isSteady reports false for a page that differs between any two loads, as a live price does. It proves nothing.
func (p *pinning) isSteady(ctx context.Context, raw, rendered *extractor.PinReading) bool {
	if raw.Fault != 0 || raw.Differences(rendered) == nil || !p.recipe.known.Recipe.MayProve(p.page.Raw.Page) {
		return true
	}
	if p.again == nil {
		p.again, _ = p.pages.Fetch(ctx, p.job, p.page.URL) // nil if it fails
	}
	return p.again == nil || raw.Differences(p.readPage(p.again)) == nil
}

// review counts a reading of raw HTML and, when an audit is due, reads the page in the browser too.
func (p *pinning) review(ctx context.Context, raw *extractor.PinReading) (*extractor.PinReading, *pageload.Page, error) {
	due, err := p.site.CountReplay(ctx, p.recipe.known)
	if err != nil || !due && !p.job.Closes || !p.page.MayRender() || raw.Static() {
		return raw, p.page.Raw, storageFault(err)
	}
	_, began, err := p.queue.StartTimes(ctx, p.job)
	if err != nil {
		return nil, nil, storageFault(err)
	}
	audit := cache.Audit{Version: p.recipe.known.Version, Job: p.job.ID, At: began, Result: cache.AuditPassed}
	reading, page, err := p.readRendered(ctx)
	switch {
	case err != nil && (p.job.Closes || ctx.Err() != nil):
		return nil, nil, err
	case err != nil: // a browser that is away delays only the jobs that cannot do without
		p.log.Warn().Err(err).Str("url", p.page.URL).Msg("an audit has been put off")
		return raw, p.page.Raw, storageFault(p.site.PostponeAudit(ctx, p.recipe.known))
	case reading.Fault != 0 || raw.Differences(reading) != nil:
		return reading, page, nil
	}
	p.audited = true
	return reading, page, storageFault(p.site.RecordAudit(ctx, p.recipe.known, audit))
}

// retract saves a recipe that no longer trusts the HTML which the one before did, and takes back what was read from it.
func (p *pinning) retract(ctx context.Context, next *extractor.Recipe, raw, rendered *extractor.PinReading) error {
	audit := cache.Audit{Version: p.recipe.known.Version, Job: p.job.ID, Result: cache.AuditRetired}
	audit.Differences = cmp.Or(listed(raw.Differences(rendered)), rendered.Why)
	why := "the browser shows what plain HTTP does not: " + audit.Differences
	span, err := p.auditor.openSpan(ctx)
	if err != nil {
		return err
	}
	if _, audit.At, err = p.queue.StartTimes(ctx, p.job); err != nil {
		return err
	}
	if err := p.recipe.learner.Save(ctx, next, why, span); err != nil {
		return err
	}
	p.recipe.known = p.recipe.learner.Known
	if other := p.other; other != nil { // the results are filed under its recipe, which stays as it is
		defer other.recipe.unlock()
		if err := other.recipe.lockLatest(ctx); err != nil {
			return err
		}
		if err := other.recipe.learner.Save(ctx, other.recipe.known.Recipe, why, span); err != nil {
			return err
		}
		other.recipe.known = other.recipe.learner.Known
	}
	if audit.Flagged, err = p.auditor.takeBack(ctx, span, nil, why); err != nil {
		return err
	}
	return p.site.RecordAudit(ctx, p.recipe.known, audit)
}

// isLaterListing reports whether a crawl's paging has led to the job's page.
func isLaterListing(job *queue.Job) bool { return gjson.GetBytes(job.Meta, "position").Exists() }

// outcome joins the pinned fields to the outcome for the others.
func (p *pinning) outcome(o queue.Outcome, reading *extractor.PinReading, page *pageload.Page) queue.Outcome {
	if o.Err != nil && (reading.Fault != 0 || !reading.Matched()) {
		return o
	}
	var evidence views.Evidence
	_ = json.Unmarshal(o.Evidence, &evidence) // there is none if every field is pinned
	// A result that was kept has the evidence of its pins too.
	learned := slices.DeleteFunc(evidence.Fields, func(e extractor.Evidence) bool { return e.Pin != "" })
	evidence.Fields, evidence.Audited = slices.Concat(learned, reading.Evidence), evidence.Audited || p.audited
	if p.other == nil || o.Engine == "" {
		o.Engine = page.Engine()
	}
	o.Incomplete = cmp.Or(o.Incomplete, page.CutShort)
	data, err := reading.Join(decode(o.Data))
	switch c := p.job.Task.Crawl; {
	case reading.Fault == extractor.PinsMatchNothing && c != nil && (len(c.Look) > 0 || c.Paging != nil && isLaterListing(p.job)):
		err = noRecord(page.Page, "") // the crawl looks further, or is past its last page
	case reading.Fault == extractor.PinsMatchNothing && p.other == nil:
		guess := fault.From(noRecord(page.Page, "")).Message
		err = fault.New(fault.PinFailed, "%s. No other pin matches, so perhaps %s", reading.Why, guess)
	case reading.Fault == extractor.PinChanged:
		err = fault.New(fault.PinChanged, "%s", reading.Why)
	case reading.Fault != 0:
		err = fault.New(fault.PinFailed, "%s", reading.Why)
	case err != nil:
		err = fault.New(fault.PinFailed, "%w", err)
	default:
		if err = p.validate(data); err != nil && o.Err != nil {
			return o
		} else if o.Err != nil { // a loose pin matches on any page
			o.Incomplete = cmp.Or(o.Incomplete, "only the pinned fields were found: "+fault.From(o.Err).Message)
		}
	}
	if o.Data, o.Err = nil, err; err == nil {
		o.Data, o.Err = encode(p.task.Shape(), data)
		o.Reading = o.Data
	} else {
		evidence.Partial = p.salvage(&extractor.Partial{Data: data, Doubtful: reading.Doubtful}, err)
	}
	o.Evidence = evidence.JSON()
	return o
}
