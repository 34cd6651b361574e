package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"net/http"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/task"
)

// A blank answer is given again, for the very same question, for so long.
const blankAnswerLife = 5 * time.Minute

// acting is the part of a Worker that steps and logins need.
type acting struct {
	books    *learned.Store
	vault    *vault.Vault
	sessions *lru.Cache[string, *session]
	// blanks holds when the model found nothing to do, so that a dead step does not cost a call for every row.
	blanks *lru.Cache[[sha256.Size]byte, blank]
}

type blank struct {
	choice page.Choice
	at     time.Time
}

func newActing(c Config) acting {
	return acting{
		books: learned.New(c.DB), vault: vault.New(c.DB, c.Settings),
		sessions: newLRU[string, *session](keptTasks), blanks: newLRU[[sha256.Size]byte, blank](keptTasks),
	}
}

// A stage is a window with an actor in it, for one attempt at a job or at a sign-in.
type stage struct {
	*Worker

	job  *queue.Job
	hold bool
	// signingIn is set for the stage of a login's own steps, and submitted once those have sent a form.
	signingIn, submitted bool

	session  *session
	window   *browser.Window
	gate     *actor.Gate
	actor    *actor.Actor
	secrecy  *secrecy
	approval *approval
	secrets  map[string]*vault.Secret
	code     string

	usage      llm.Usage
	incomplete string
	// read is the outcome of the last step that a recipe replayed. The job is taken back with that recipe.
	read       queue.Outcome
	screenshot []byte
	// unknown is the answer to a commit that nobody has judged.
	unknown *actor.Case
	// harmless is set, once the stage is closed, if no commit can have taken effect.
	harmless bool
}

func (w *Worker) newStage(job *queue.Job, hold bool) *stage {
	return &stage{Worker: w, job: job, hold: hold, secrecy: new(secrecy), secrets: map[string]*vault.Secret{}, harmless: true}
}

// enter opens the job's page, signed in if the task has a login.
func (s *stage) enter(ctx context.Context) error {
	site, err := url.Parse(s.job.URL)
	if err != nil {
		return fault.New(fault.BadInput, "%w", err)
	}
	if err := s.loadSecrets(ctx, (&task.Acting{Steps: s.job.Task.Steps, Goal: s.job.Task.Goal}).Uses()); err != nil {
		return err
	}
	load := func(signedIn *session) (*loadedPage, error) {
		s.close()
		s.session = signedIn
		if err := s.open(ctx, s.job.URL, s.rulesFor(ctx, site)); err != nil || signedIn == nil {
			return nil, err
		}
		shown, err := s.window.Read(ctx, false)
		if err != nil {
			return nil, err
		}
		return &loadedPage{Page: shown.Page}, nil
	}
	// A sign-in needs a tab of its own, so this job's must not be held meanwhile.
	if _, err := s.signedIn(ctx, s.job, s.job.URL, load, s.close); err != nil || s.window != nil {
		return err
	}
	_, err = load(s.session)
	return err
}

// loadSecrets fails a job for a missing secret before it has done anything.
func (s *stage) loadSecrets(ctx context.Context, variables []string) error {
	for _, variable := range variables {
		if !task.IsSecret(variable) {
			continue
		}
		secret, err := s.vault.Secret(ctx, variable)
		if err != nil {
			return stored(err)
		}
		s.secrets[variable] = secret
		s.secrecy.know(secret)
	}
	return nil
}

// stored is storage for the calls that have faults of their own.
func stored(err error) error {
	if f := fault.From(err); f != nil && f.Code != fault.Internal {
		return err
	}
	return storage(err)
}

// open loads a page in a new window, with the manners of the job's task.
func (s *stage) open(ctx context.Context, address string, rules actor.Rules) error {
	v, err := s.hosts.Visit(ctx, s.job, address)
	if err != nil {
		return err
	}
	s.gate = actor.NewGate(rules)
	t, dialogs := s.job.Task, actor.NewDialogs(s.job.Task, s.gate)
	s.secrecy.watch(s.job.Input)
	s.window, err = s.browser.Open(ctx, browser.Visit{
		URL: address, Scroll: t.Scroll, State: s.session.state(), Idle: s.job.Idle, Follow: v.Follow(ctx),
		Header: v.Header, Locale: v.Locale, TimeZone: v.TimeZone, Proxy: v.Proxy, Redact: v.Redact,
	}, browser.Hooks{
		Intercept: s.gate.Intercept, Redact: s.secrecy.redactPage, HasSecrets: s.secrecy.hasSecrets,
		Dialog: func(message string, asks bool) bool { return dialogs.Answer(s.secrecy.redact(message), asks) },
	})
	if err != nil {
		return cmp.Or(v.Done(ctx, 0, nil), err)
	}
	s.actor = actor.New(actor.Job{
		Task: t, Row: s.job.Input, Page: s.window, Gate: s.gate, Dialogs: dialogs, Memory: memory{s.bookFor(t, address), s.job},
		Judge: s.judge, Conceal: s.secrecy.conceal,
		Ask: s.ask, Extract: s.extractStep, Secret: s.secret, UploadDir: settings.UploadDir.Get(s.Settings), Login: s.signingIn,
	})
	status, header, err := s.window.Goto(ctx, address)
	if err != nil {
		return cmp.Or(v.Done(ctx, 0, nil), err)
	}
	if s.signingIn && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		return v.Done(ctx, status, header) // some sites send their sign-in form so
	}
	return cmp.Or(v.Done(ctx, status, header), statusFault(status, header))
}

// close may be called at any time, and more than once.
func (s *stage) close() {
	if s.window != nil {
		s.harmless = s.gate.Close()
		s.window.Close()
		s.window = nil
	}
}

// memory is a Book whose waits hold no slot, and whose failures put the job back.
type memory struct {
	learned.Book

	job *queue.Job
}

func (m memory) Plans(ctx context.Context, lesson actor.Lesson, fresh bool) ([]actor.Plan, error) {
	found, err := m.Book.Plans(ctx, lesson, fresh)
	return found, storage(err)
}

func (m memory) Lock(ctx context.Context, lesson actor.Lesson) (unlock func(), err error) {
	m.job.Idle(func() { unlock, err = m.Book.Lock(ctx, lesson) })
	return unlock, storage(err)
}
