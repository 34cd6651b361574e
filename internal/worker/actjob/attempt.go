package actjob

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/internal/worker/extractjob"
	"github.com/rote/rote/internal/worker/login"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// An attempt is a window with an actor in it, for one run of a job's steps or of its login's.
type attempt struct {
	*Config
	job      *queue.Job
	model    advisor
	redactor *redactor
	// hold stops the job before its first commit. approval is the request that it may send, if it needs one.
	hold     bool
	approval *approval
	// signingIn is set for the steps of a login.
	signingIn bool

	session *login.Session
	window  *browser.Window
	gate    *commit.Gate
	actor   *actor.Actor
	secrets map[string]*vault.Secret
	code    string

	incomplete string
	// replayed is the outcome of the last step that a recipe replayed. The job is taken back with that recipe.
	replayed   queue.Outcome
	screenshot []byte
	// record is nil for an attempt that keeps no files.
	record *stepRecord
	// witness is nil for an attempt that can send no commit of a stored job.
	witness *witness
	// harmless is set, once the window is closed, if no commit can have taken effect.
	harmless bool
}

func (r *Runner) newAttempt(job *queue.Job, hold bool) *attempt {
	a := &attempt{Config: &r.c, job: job, hold: hold, redactor: new(redactor), harmless: true}
	a.secrets = map[string]*vault.Secret{}
	a.model = advisor{
		memory: memory{r.learned, r.plans, job, siteOf(job.URL)},
		panel:  r.c.Panel, models: r.c.Panel.Models(job.Task), meter: exam.Meter{Reserve: job.ReserveModelCall},
		log: &r.c.Log, blanks: r.blanks, redactor: a.redactor,
	}
	return a
}

// perform runs the job in a window, which is closed when it returns. It returns the last page if that is to be read.
func (a *attempt) perform(ctx context.Context) (last *browser.Rendered, err error) {
	defer a.close()
	if err := a.enter(ctx); err != nil {
		return nil, err
	}
	t := a.job.Task
	if err = a.actor.Run(ctx); err == nil && t.Reads() && a.actor.Skipped == "" {
		last, err = a.window.Read(ctx, t.Scroll)
	}
	if err != nil {
		a.gate.Close() // nothing more may leave while the picture is taken
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		a.screenshot, _ = a.window.Screenshot(ctx, nil) // a page that has crashed or hangs gives none
		return nil, err
	}
	if t.Login != nil {
		a.Logins.Refresh(ctx, t.Login, a.session, a.window)
	}
	a.harmless = a.gate.Close()
	a.window.Release(ctx)
	a.window = nil
	return last, nil
}

// enter opens the job's page, signed in if the task has a login.
func (a *attempt) enter(ctx context.Context) error {
	job, t := a.job, a.job.Task
	site, err := weburl.Parse(job.URL)
	if err != nil {
		return fault.New(fault.BadInput, "%w", err)
	}
	if err := a.loadSecrets(ctx, &task.Acting{Steps: t.Steps, Goal: t.Goal}); err != nil {
		return err
	}
	rules := commit.Rules{Site: site, Repeatable: t.Repeatable, Unmarked: !t.Repeatable && !t.MarksCommit(), Hold: a.hold}
	if a.retaking() && t.Repeatable { // that it may be done again is no reason to do it for a picture
		rules.Repeatable, rules.Unmarked = false, true
	}
	rules.Intend = func() error { return job.Intend(ctx) }
	if w := a.witness; w != nil {
		rules.Intend = func() error {
			w.save(ctx, w.noteCommit)
			return job.Intend(ctx)
		}
		rules.Sending = func(q *wire.Request) func(string) { return w.sending(ctx, q) }
	}
	if a.approval != nil {
		rules.Approval = a.approval
	}
	if t.Goal != "" {
		rules.MayOpen = func(u *url.URL) bool { return actor.OnHosts(t, site, u) }
	}
	load := func(s *login.Session) (*dom.Page, error) {
		a.close()
		a.session = s
		if err := a.open(ctx, job.URL, s.State, rules); err != nil || t.Login == nil {
			return nil, err
		}
		shown, err := a.window.Read(ctx, false)
		if err != nil {
			return nil, err
		}
		return shown.Page, nil
	}
	// A sign-in needs a tab of its own, so this job's must not be held meanwhile.
	if _, err = a.Logins.Load(ctx, job, job.URL, load, a.close); err != nil || a.window != nil {
		return err
	}
	shown, err := load(a.session)
	if err == nil && login.AtSignIn(t.Login, job.URL, shown) {
		return fault.New(fault.LoginWall, "the address leads to a sign-in page, although the session of %s works", t.Login.Name)
	}
	return err
}

// SignIn runs the steps of a job's login once, for [login.Manager].
func (r *Runner) SignIn(ctx context.Context, job *queue.Job) (result login.Attempt, err error) {
	var submitted atomic.Bool // the gate sets it from the browser's goroutines
	a, l := r.newAttempt(job, false), job.Task.Login
	a.signingIn = true
	defer func() {
		a.close()
		if result.Submitted, result.ModelCalls = submitted.Load(), a.model.meter.Calls; err != nil {
			result.Failure = a.redactor.redact(fault.From(err).Message)
		}
	}()
	site, err := weburl.Parse(l.URL)
	if err := cmp.Or(err, a.loadSecrets(ctx, &task.Acting{Login: l})); err != nil {
		return result, err
	}
	rules := commit.Rules{Site: site, Unmarked: true, Intend: func() error {
		submitted.Store(true)
		return nil
	}}
	if err := a.open(ctx, l.URL, nil, rules); err != nil {
		return result, err
	}
	if result.Session.Home, err = a.actor.SignIn(ctx); err != nil {
		return result, err
	}
	state, err := a.window.State(ctx)
	if err == nil {
		result.Session.State = *state
	}
	return result, err
}

// open loads a page in a new window, behind a gate with the given rules.
func (a *attempt) open(ctx context.Context, address string, state *page.State, rules commit.Rules) error {
	a.gate = commit.NewGate(rules)
	dialogs := commit.NewDialogs(a.job.Task, a.gate)
	a.redactor.watch(a.job.Input)
	o := pageload.Opening{URL: address, State: state, SignIn: a.signingIn}
	o.Hooks = browser.Hooks{
		Intercept: a.gate.Intercept, Redact: a.redactor.redactPage, HasSecrets: a.redactor.hasSecrets,
		Dialog: func(message string, asks bool) bool { return dialogs.Answer(a.redactor.redact(message), asks) },
	}
	plans := a.model.memory
	plans.site = siteOf(address)
	ask := a.model.ask
	if a.retaking() {
		ask = func(context.Context, page.Question) (page.Choice, error) { return page.Choice{}, errRetaken }
	}
	o.Opened = func(window *browser.Window) {
		a.window, a.actor = window, actor.New(actor.Job{
			BeforeInput: a.witness.beforeInput,

			Task: a.job.Task, Row: a.job.Input, Page: window, Gate: a.gate, Dialogs: dialogs, Memory: plans,
			Ask: ask, Judge: a.model.judge, Extract: a.extract, Secret: a.secret, Conceal: a.redactor.conceal,
			ExtractFile: a.extractFile, UploadDir: a.UploadDir, Login: a.signingIn, BeforeStep: a.noteStep,
			Stop: a.stopper(),
		})
	}
	return a.Pages.Open(ctx, a.job, o)
}

// close may be called at any time, and more than once.
func (a *attempt) close() {
	if a.window != nil {
		a.harmless = a.gate.Close()
		a.window.Close()
		a.window = nil
	}
}

// loadSecrets fails a job for a missing secret before it has done anything.
func (a *attempt) loadSecrets(ctx context.Context, steps *task.Acting) (err error) {
	for _, variable := range steps.Uses() {
		if task.IsSecret(variable) {
			if a.secrets[variable], err = a.Vault.Secret(ctx, variable); err != nil {
				return queue.StorageFault(err)
			}
			a.redactor.know(a.secrets[variable])
		}
	}
	return nil
}

// secret returns a value from the vault, or the code that a person gives for a sign-in.
func (a *attempt) secret(ctx context.Context, variable, host string) (value string, err error) {
	const codeLimit = 10 * time.Minute
	if variable != task.CodeVariable {
		value, err = a.Vault.Take(ctx, a.secrets[variable], host, a.job.Idle)
	} else if value = a.code; value == "" {
		name := a.job.Task.Login.Name
		a.Log.Warn().Msgf("the login %s waits for a code: run `rote login %[1]s --code CODE`", name)
		a.job.Idle(func() { a.code, err = a.Vault.AwaitCode(ctx, name, codeLimit) })
		value = a.code
	}
	a.redactor.conceal("", value, false)
	return value, queue.StorageFault(err)
}

// extract reads the window's page for an extract step.
func (a *attempt) extract(ctx context.Context, step *task.Step) (json.RawMessage, error) {
	shown, err := a.window.Read(ctx, false)
	if err != nil {
		return nil, err
	}
	if step.Vision {
		png, err := a.window.Screenshot(ctx, nil)
		if err := cmp.Or(err, a.job.ReserveModelCall(ctx)); err != nil {
			return nil, err
		}
		return a.Reader.ReadScreenshot(ctx, step.Reader(), a.masked(shown.Page), png, &a.model.meter)
	}
	return a.stepData(a.Reader.ReadPage(ctx, a.job, step.Reader(), shown.Page))
}

// masked returns a page without the tokens of the attempt's session. A login's own steps have none yet.
func (a *attempt) masked(p *dom.Page) *dom.Page {
	if a.session == nil {
		return p
	}
	return a.session.Mask(p)
}

// stepData notes what the reading for an extract step has cost and lacks, and returns what it gave.
func (a *attempt) stepData(o queue.Outcome) (json.RawMessage, error) {
	a.model.meter.Add(usageOf(o))
	if a.incomplete = cmp.Or(a.incomplete, o.Incomplete); o.Source == extractjob.FromReplay {
		a.replayed = o
	}
	return o.Data, o.Err
}
