package extractjob

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// checkEvery is the share of pages, and of each page's runs, that are read in full although they have validators.
const checkEvery = 16

// A keeper spares one job the work that an earlier one has done on the same page. See docs/second-runs.md.
type keeper struct {
	*extraction

	// earlier is the page's result in the last run, and was its memo. looked is set once they have been asked for.
	earlier *queue.Earlier
	was     memo
	looked  bool
	// view is a hash of what a model is shown of the page in viewed.
	view   string
	viewed *pageload.Page
}

// A memo is stored with a result, and says what that rests on.
type memo struct {
	// Validators are set only if the result rests on that one reply alone.
	Validators pageload.Validators `json:"validators,omitzero"`
	// View is set if a model had a part in the result.
	View string `json:"view,omitempty"`
	// Basis is a hash of all that the result rests on besides the page and the batch's task.
	Basis string `json:"basis"`
	// Runs goes up by one with each run. It starts at the page's row number, so that pages are checked in different runs.
	Runs int64 `json:"runs,omitempty"`
}

// ownPage reports whether the page is the one that the job is for.
func (k *keeper) ownPage() bool { return !k.page.Given && k.page.URL == k.job.URL }

// lasting are the faults that say something of the page, and would be the same for each row that names it.
var lasting = []fault.Code{
	fault.NotFound, fault.NoRecord, fault.NotAPage, fault.PageTooLarge, fault.RedirectLoop, fault.Blocked, fault.LoginWall,
}

// reuse returns the job's outcome if the page need not be read: because an earlier row has read it, or because the site
// says that it has not changed. A crawl that needs the page's links, or where it redirects to, gets none.
func (k *keeper) reuse(ctx context.Context) (_ queue.Outcome, ok bool) {
	if !k.ownPage() || k.page.Seen != nil && !k.page.MayKeep {
		return queue.Outcome{}, false
	}
	if first := k.job.First(); first != nil && (first.Data != nil || slices.Contains(lasting, fault.Code(first.Code))) {
		return keptOutcome(first, jobs.KeptSamePage), true
	}
	if !k.job.Validated() || k.allJudged || k.recall(ctx) == nil || k.was.Validators == (pageload.Validators{}) ||
		k.page.Seen != nil && k.was.Validators.Final != "" {
		return queue.Outcome{}, false
	}
	if err := k.recipe.refresh(ctx); err != nil {
		return k.outcome(nil, err), true
	}
	if !k.holds() || k.earlier.FalseValidators || k.recipe.known.Recipe.Outdated() || (k.was.Runs+1)%checkEvery == 0 {
		return queue.Outcome{}, false
	}
	if unchanged, err := k.page.Unchanged(ctx, k.was.Validators); !unchanged {
		return k.outcome(nil, err), err != nil
	}
	o, next := keptOutcome(k.earlier, jobs.KeptNotModified), k.was
	next.Runs++
	o.Memo, _ = json.Marshal(next) // it holds only strings and integers
	return o, true
}

// keptOutcome names the recipe version that read the page, so that it is taken back with that version's other results.
func keptOutcome(e *queue.Earlier, why string) queue.Outcome {
	o := queue.Outcome{Data: e.Data, Reading: e.Data, Kept: why, Evidence: keptEvidence(e).JSON(), Incomplete: e.Incomplete}
	o.Source, o.Engine, o.Recipe, o.RecipeVersion = e.Source, e.Engine, e.Recipe, e.RecipeVersion
	if e.Data == nil {
		o.Err = fault.New(fault.Code(e.Code), "%s", e.Message)
	}
	return o
}

func keptEvidence(e *queue.Earlier) views.Evidence {
	evidence := views.Evidence{KeptFrom: e.Job}
	_ = json.Unmarshal(e.Fields, &evidence.Fields) // a job that failed may have none
	return evidence
}

// recall returns the page's result in the last run, if there is one and the task allows its use.
func (k *keeper) recall(ctx context.Context) *queue.Earlier {
	if !k.looked && k.ownPage() && !k.wantsFresh() {
		if e := k.job.Earlier(ctx); e != nil && json.Unmarshal(e.Memo, &k.was) == nil {
			k.earlier = e
		}
	}
	k.looked = true
	return k.earlier
}

// wantsFresh reports whether the task's headers forbid a cached answer, or set a condition of their own.
func (k *keeper) wantsFresh() bool {
	header := http.Header{}
	for name, value := range k.job.Task.OptionsFor(task.Host(k.page.URL)).Headers {
		header.Set(name, value)
	}
	return fetch.HasDirective(header, "Cache-Control", "no-cache") || fetch.HasDirective(header, "Cache-Control", "no-store") ||
		header.Get("If-None-Match") != "" || header.Get("If-Modified-Since") != ""
}

// holds reports whether the earlier result may be kept, provided that the page has not changed.
func (k *keeper) holds() bool {
	known := k.recipe.known
	return !k.job.Afresh() && k.was.Basis == k.basis(k.earlier.Source) &&
		(known == nil || known.ID == k.earlier.Recipe && !known.MayBeWrong(k.earlier.RecipeVersion))
}

// sameView reports whether a model would be asked just what it was asked for the earlier result.
func (k *keeper) sameView(ctx context.Context, p *pageload.Page) bool {
	view := k.viewOf(p)
	return k.recall(ctx) != nil && k.was.View == view && k.holds()
}

func (k *keeper) viewOf(p *pageload.Page) string {
	if k.viewed != p {
		k.viewed, k.view = p, digest(p.URL(), dom.JoinLines(p.View(k.whole.View)))
	}
	return k.view
}

// answer returns what the model made of the page before, if that looks the same to it. A nil keeper knows nothing.
func (k *keeper) answer(ctx context.Context, p *pageload.Page) *result {
	if k == nil || !k.sameView(ctx, p) || k.earlier.Source != FromModel {
		return nil
	}
	return &result{
		page: p, source: FromModel, data: decode(k.earlier.Data), evidence: keptEvidence(k.earlier),
		kept: jobs.KeptAnswer, rawOnly: p.Raw,
	}
}

// judgedBefore gives a record the judged fields that it had before, if the page looks the same to the model.
func (k *keeper) judgedBefore(ctx context.Context, p *pageload.Page, r *result) bool {
	if !k.sameView(ctx, p) {
		return false
	}
	record, _ := r.data.(map[string]any)
	before, _ := decode(k.earlier.Data).(map[string]any)
	for _, name := range k.task.Judge {
		if value, ok := before[name]; ok {
			record[name] = value
		}
	}
	r.kept, r.evidence.KeptFrom = jobs.KeptJudged, k.earlier.Job
	return true
}

// remember adds to the outcome of a page that was read what later jobs need to keep it. r is nil if the reading failed.
func (k *keeper) remember(ctx context.Context, o queue.Outcome, r *result) queue.Outcome {
	if !k.ownPage() {
		return o
	}
	if err := k.checkValidators(ctx, r, o.Err); err != nil {
		o.Err = storageFault(err)
	}
	if r == nil || o.Err != nil {
		return o
	}
	var next memo
	if r.rawOnly && r.page == k.page.Raw && !k.allJudged {
		next.Validators = r.page.Validators
	}
	if r.source == FromModel {
		next.View = k.viewOf(r.page)
	} else if k.judged != nil {
		next.View = k.view
	}
	if o.Kept, o.Reading = r.kept, o.Data; next != (memo{}) && o.Incomplete == "" {
		if next.Basis, next.Runs = k.basis(r.source), k.job.ID%pg.BatchSpan; k.earlier != nil {
			next.Runs = k.was.Runs + 1
		}
		o.Memo, _ = json.Marshal(next) // it holds only strings and integers
	}
	return o
}

// withoutValidators is for a result that two recipes read. A 304 would keep it, and only one of them could take it back.
func withoutValidators(stored json.RawMessage) json.RawMessage {
	var m memo
	if json.Unmarshal(stored, &m) != nil || m.View == "" {
		return nil
	}
	m.Validators = pageload.Validators{}
	stored, _ = json.Marshal(m) // it holds only strings and integers
	return stored
}

// checkValidators holds a page that was read in full against its earlier result. If it has changed and its validators
// have not, all that the batch has kept of the site is read again, and no more is kept on the site's word.
func (k *keeper) checkValidators(ctx context.Context, r *result, failure error) error {
	raw, e := k.page.Raw, k.earlier
	if e == nil || e.FalseValidators || raw == nil || raw.Validators != k.was.Validators ||
		raw.Validators == (pageload.Validators{}) || k.recipe.known == nil || k.was.Basis != k.basis(e.Source) {
		return nil
	}
	differences := k.changes(r, failure)
	if len(differences) == 0 {
		return nil
	}
	if err := k.recipe.lockLatest(ctx); err != nil {
		return err
	}
	defer k.recipe.unlock()
	if known := k.recipe.learner.Known; known.ID != e.Recipe || known.MayBeWrong(e.RecipeVersion) {
		return nil // what was kept is being taken back already
	}
	const reason = "the site changed a page and not its ETag or Last-Modified"
	span := &cache.Span{FromJob: k.job.Batch * pg.BatchSpan, ByPerson: true} // kept answers of the model are among them
	if err := k.recipe.learner.DistrustValidators(ctx, reason, span); err != nil {
		return err
	}
	k.log.Warn().Str("url", k.page.URL).Msgf("%s: %s. Its pages are read in full from now on; results that earlier runs "+
		"kept may have been out of date", reason, listed(differences))
	_, err := k.queue.ApplySpan(context.WithoutCancel(ctx), span.ID)
	return err
}

// unreadable are the faults of a page that was loaded, and gave no record that could be stored.
var unreadable = []fault.Code{
	fault.Undecided, fault.NoModel, fault.PinFailed, fault.PinChanged, fault.NoRecord, fault.SchemaMismatch, fault.Invented,
	fault.ModelUnsure,
}

// changes says how a reading differs from the earlier result. That the page can no longer be read is a difference, except
// in a closing audit, where it may be only the model that fails.
func (k *keeper) changes(r *result, failure error) []string {
	if r != nil {
		return k.x.Differences(decode(k.earlier.Data), r.data)
	}
	if f := fault.From(failure); f != nil && slices.Contains(unreadable, f.Code) && !k.job.Closes {
		return []string{"it now fails as " + string(f.Code)}
	}
	return nil
}

// basis is a hash of the question, the corrections and rote's own version, and of the models and their prompts if they
// have a part in a result from that source.
func (k *keeper) basis(source string) string {
	b := &k.bases
	b.once.Do(func() {
		var models []string
		for _, m := range k.models {
			models = append(models, m.Identity())
		}
		b.replayed = digest(settings.Version, k.task.Extract, k.task.Schema)
		b.asked = digest(b.replayed, k.hasModel, models, k.asker.panel.Prompts(), k.whole.Prompt(), k.judged.Prompt())
	})
	basis := b.replayed
	if source == FromModel || k.judged != nil {
		basis = b.asked
	}
	if known := k.recipe.known; known != nil && len(known.Corrections) > 0 {
		return digest(basis, known.Corrections, known.Mistakes)
	}
	return basis
}

// bases are the parts of a memo's Basis that are the same for all pages of a task.
type bases struct {
	once            sync.Once
	replayed, asked string
}

func digest(parts ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // they are texts, and JSON that has been checked
	return base64.RawURLEncoding.EncodeToString(sum.Sum(nil)[:12])
}
