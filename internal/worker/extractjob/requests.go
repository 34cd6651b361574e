package extractjob

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/internal/xhr"
	"github.com/rote/rote/task"
)

// Jobs wait for each other's renders while a proof has fewer than queuedSamples, since each may spare the next. Past
// eagerSamples, one is learned from after each pause.
const (
	queuedSamples = 30
	eagerSamples  = 100
	// After maxRequestMisses, the site is taken to answer plain HTTP in another way than it did.
	maxRequestMisses = 8
)

// siteRequests is what a worker's jobs share about the requests that a site's pages make.
type siteRequests struct {
	// fetches is set if the scripts of the last page that was rendered made any.
	fetches atomic.Bool
	// misses counts the pages in a row that the proof reads from the browser's traffic, and not over plain HTTP.
	misses  atomic.Int64
	recent  pageload.Recent
	once    sync.Once
	visitor string
	// lastSample is guarded by the site's mu.
	lastSample time.Time
}

// A requester reads one job's page from the requests that its scripts would make, and learns how from its render.
type requester struct {
	*auditor
	made *pageload.Requests
}

// visitor tells apart the tasks that a site may answer in different ways.
func (q *requester) visitor() string {
	shared := &q.site.requests
	shared.once.Do(func() {
		t := q.job.Task
		options, login := t.OptionsFor(task.Host(q.page.URL)), ""
		if t.Login != nil {
			login = t.Login.Name
		}
		text, _ := json.Marshal([]any{login, options.Headers, options.Locale, options.TimeZone, options.Proxy}) // only text
		shared.visitor = xhr.Sum(text)
	})
	return shared.visitor
}

func (q *requester) proof() *xhr.Proof { return q.recipe.known.Recipe.Requests(q.visitor()) }

func (q *requester) applies() bool {
	return q.page.MayRequest() && q.page.Rendered == nil && !q.page.NeedsLinks && q.x.SuitsRequests()
}

func (q *requester) requests() *pageload.Requests {
	if q.made == nil {
		q.made = q.page.Requests(&q.site.requests.recent)
	}
	return q.made
}

// replay returns neither a result nor an error if the page has to be rendered.
func (q *requester) replay(ctx context.Context) (*result, error) {
	proof := q.proof()
	if proof == nil || !proof.Ready || !q.applies() {
		return nil, nil
	}
	r, err := q.read(ctx, proof, q.requests())
	if isDoubt(err) {
		q.log.Debug().Str("url", q.page.URL).Str("reason", err.Error()).Msg("the page's requests do not decide it")
		return nil, nil
	}
	if err == nil && q.page.Seen != nil {
		err = q.page.Seen(r.page.Page)
	}
	if err != nil {
		return nil, err
	}
	q.site.refusals.Note(false)
	q.site.requests.misses.Store(0)
	return r, nil
}

func isDoubt(err error) bool {
	_, is := errors.AsType[xhr.Doubt](err)
	return is
}

func (q *requester) read(ctx context.Context, proof *xhr.Proof, requests *pageload.Requests) (*result, error) {
	defer requests.Done(ctx)
	page, err := requests.Page(ctx)
	if err != nil {
		return nil, err
	}
	if sums, err := requests.Scripts(ctx, proof.Linked()); err != nil {
		return nil, err
	} else if proof.Rewritten(sums) {
		return nil, xhr.Doubt("a script has changed")
	}
	page.Record = q.x.SureFields(q.recipe.known.Recipe, page.HTML)
	reading, err := proof.Read(q.task.Shape(), page, func(request xhr.Request, shared bool) ([]byte, error) {
		return requests.Send(ctx, request, shared)
	})
	if err = cmp.Or(err, requests.CheckWhole()); err != nil {
		return nil, err
	}
	evidence := make([]extractor.Evidence, len(reading.Origins))
	for i, origin := range reading.Origins {
		evidence[i] = extractor.Evidence{Field: origin.Field, Element: origin.Place, Layout: -1}
	}
	html := &pageload.Page{Page: page.HTML, Raw: true}
	r, doubt := q.accept(html, extractor.Reading{Data: reading.Data, Evidence: evidence}, nil)
	if r == nil {
		return nil, xhr.Doubt(doubt.reason)
	}
	r.evidence.Requested = true
	return r, nil
}

// wantsSample reports whether the page's render should be learned from, and whether other jobs should wait for that.
func (q *requester) wantsSample() (wanted, queued bool) {
	proof, shared := q.proof(), &q.site.requests
	switch {
	case !q.applies() || proof.Stalled(time.Now()) || proof == nil && !shared.fetches.Load():
		return false, false
	case proof == nil || proof.Samples < eagerSamples:
		return true, (proof == nil || proof.Samples < queuedSamples) && !q.site.unlearnable()
	}
	return q.site.due(&shared.lastSample, unlearnablePause), false
}

// learn takes the rendered page, of which the recipe has read data, as a sample. A failure costs later jobs a render.
func (q *requester) learn(ctx context.Context, data any) error {
	readWith := q.recipe.known
	err := q.recipe.lockLatest(ctx)
	latest := q.recipe.known
	if q.recipe.known = readWith; err != nil {
		return err
	}
	if latest != readWith { // it may have been corrected meanwhile
		if r := q.spec.replay(latest, q.page.Rendered); r == nil || !xhr.Same(r.data, data) {
			return nil
		}
	}
	earlier, shape, now := latest.Recipe.Requests(q.visitor()), q.task.Shape(), time.Now()
	sample, err := q.requests().Sample(ctx)
	q.requests().Done(ctx)
	next, reason := earlier.Failed(now), "a page's requests were held against the browser"
	if err == nil {
		sample.Record, sample.Data = q.x.SureFields(latest.Recipe, sample.HTML), data
		switch {
		case earlier == nil || !earlier.Ready || !earlier.Covers(shape, sample):
			next = earlier.With(shape, sample)
		case q.site.requests.misses.Add(1)%maxRequestMisses != 0:
			return nil
		default:
			err = xhr.Doubt("the site has stopped answering them as it does the browser")
		}
	}
	if err == nil && !next.Ready && next.Covers(shape, sample) {
		if err = q.confirm(ctx, next, data); err == nil {
			next = next.Confirmed()
		} else {
			next = next.Failed(now)
		}
	}
	if isDoubt(err) && (sample != nil || earlier == nil || !earlier.Ready) {
		reason = "a page's requests cannot be made without the browser: " + err.Error()
	} else if err != nil {
		return err
	}
	var span *cache.Span
	if earlier != nil && earlier.Ready && sample != nil && earlier.Rewritten(sample.Scripts) {
		reason = "a script has changed"
		if since := q.site.requests.recent.ChangedAfter(earlier.Linked()); !since.IsZero() {
			span = &cache.Span{Finder: q.job.ID, Since: since}
		}
	}
	_, err = q.save(ctx, next, reason, span)
	return err
}

// confirm makes the page's requests, since the site may answer plain HTTP in another way than it does a browser.
func (q *requester) confirm(ctx context.Context, proof *xhr.Proof, data any) error {
	requests := q.page.Requests(&q.site.requests.recent)
	if r, err := q.read(ctx, proof, requests); err != nil {
		return err
	} else if !xhr.Same(r.data, data) {
		return xhr.Doubt("they give other values")
	}
	if q.job.Task.Login == nil {
		return nil
	}
	// No page is drawn on which the login's check could fail, so the answers themselves must show that it has expired.
	expired := requests.Expired()
	_, err := q.read(ctx, proof, expired)
	if err == nil {
		return xhr.Doubt("their answers would not show that the login has expired")
	} else if doubt, ok := errors.AsType[xhr.Doubt](err); ok && !doubt.Local() && !expired.Unanswered() {
		return nil
	}
	return err
}

// save stores a proof, takes back the results in a span, and returns how many. The job must be the learner.
func (q *requester) save(ctx context.Context, proof *xhr.Proof, reason string, span *cache.Span) (int64, error) {
	learner := q.recipe.learner
	if err := learner.Save(ctx, learner.Recipe.WithRequests(q.visitor(), proof), reason, span); err != nil || span == nil {
		return 0, err
	}
	q.recipe.known = learner.Known // or the job's own result would be in the span
	return q.takeBack(ctx, span, nil, reason)
}

// overruleRequests is for an audit that has found other values than the page's requests gave. It gives no verdict unless
// the recipe reads the rendered page rightly, so that the requests alone are at fault.
func (a *auditor) overruleRequests(ctx context.Context, replayed, checked *result) (_ cache.AuditResult, n int64, _ error) {
	q, rendered := &requester{auditor: a}, a.replay(a.recipe.known, a.page.Rendered)
	if !replayed.evidence.Requested || rendered == nil || a.x.Differing(rendered.data, checked.data) != nil {
		return "", 0, nil
	}
	// A page may differ between two loads, as a live price does.
	if proof := q.proof(); proof != nil {
		if again, err := q.read(ctx, proof, q.requests()); err == nil && !xhr.Same(again.data, replayed.data) {
			return cache.AuditException, 0, nil
		}
	}
	span, err := a.openSpan(ctx)
	if err == nil {
		err = a.recipe.lockLatest(ctx)
	}
	defer a.recipe.unlock()
	if err == nil {
		n, err = q.save(ctx, q.proof().Failed(time.Now()), "from the page's requests, "+checked.evidence.Asked, span)
	}
	return cache.AuditRetired, n, err
}
