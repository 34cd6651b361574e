// Package login keeps jobs signed in. It notices that a session has expired, has one job of all workers renew it,
// and lets the jobs of an exclusive login through one at a time.
package login

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

const (
	cachedSessions = 256
	// maxStaleness is how long a worker may go on with a session that another has replaced.
	maxStaleness = time.Second
	maxRenewals  = 3
)

// A Manager holds one worker's sessions. It is safe for concurrent use, once Render and SignIn are set.
type Manager struct {
	// Render loads a page in the browser with the given session.
	Render func(ctx context.Context, job *queue.Job, url string, s *Session) (*dom.Page, error)
	// SignIn runs the steps of a job's login once.
	SignIn func(context.Context, *queue.Job) (Attempt, error)

	db       *pgxpool.Pool
	queue    *queue.Queue
	vault    *vault.Vault
	log      zerolog.Logger
	sessions *lru.Cache[string, *Session]
}

// An Attempt is what came of running a login's steps.
type Attempt struct {
	Session vault.Session
	// Submitted is set if the site has been sent a form, and so perhaps a password.
	Submitted bool
	// Failure is the message of the error, with no secrets in it.
	Failure    string
	ModelCalls int
}

// New returns a Manager of the logins in a vault.
func New(db *pgxpool.Pool, v *vault.Vault, log zerolog.Logger) *Manager {
	sessions, _ := lru.New[string, *Session](cachedSessions) // it fails only for a size below 1
	return &Manager{db: db, queue: queue.New(db), vault: v, log: log, sessions: sessions}
}

// A Session is a worker's copy of a login's state.
type Session struct {
	// State is for the browser, and Jar for plain HTTP. Both are nil if the login is not signed in.
	State *page.State
	Jar   http.CookieJar

	stored *vault.Login
	// loaded and verified are in Unix nanoseconds.
	loaded, verified atomic.Int64
	missing          allowance

	tokensOnce sync.Once
	tokens     []string
}

// Began returns when the session was signed in, in Unix microseconds, or 0 for none.
func (s *Session) Began() int64 {
	if s.stored == nil || s.stored.SignedInAt == nil {
		return 0
	}
	return s.stored.SignedInAt.UnixMicro()
}

// none is the session of a task without a login.
var none = &Session{}

func since(moment *atomic.Int64) time.Duration { return time.Since(time.Unix(0, moment.Load())) }

func (m *Manager) session(ctx context.Context, name string, fresh bool) (*Session, error) {
	kept, ok := m.sessions.Get(name)
	if ok && !fresh && since(&kept.loaded) < maxStaleness {
		return kept, nil
	}
	stored, err := m.vault.Login(ctx, name)
	if err != nil {
		return nil, queue.StorageFault(err)
	}
	// A jar that is kept goes on with the cookies that the site has set since.
	if !ok || !reflect.DeepEqual(kept.stored, stored) {
		if kept = (&Session{stored: stored}); stored.Session != nil {
			kept.State, kept.Jar = &stored.Session.State, fetch.NewJar(stored.Session.State.Cookies)
		}
		m.sessions.Add(name, kept)
	}
	kept.loaded.Store(time.Now().UnixNano())
	return kept, nil
}

// Current returns the session of the job's task as it is, without a look at whether it still works.
func (m *Manager) Current(ctx context.Context, job *queue.Job) (*Session, error) {
	if job.Task.Login == nil {
		return none, nil
	}
	return m.session(ctx, job.Task.Login.Name, false)
}

// Load calls load with the session of the job's task, which is empty if that has no login. If the page shows that the
// session has expired, it calls release, renews the session, and loads again. It reports anonymous for a page that
// looks signed out although the session works: that is what the site gives for the address.
func (m *Manager) Load(ctx context.Context, job *queue.Job, address string, load func(*Session) (*dom.Page, error),
	release func()) (anonymous bool, err error) {
	login := job.Task.Login
	if login == nil {
		_, err := load(none)
		return false, err
	}
	s, err := m.session(ctx, login.Name, false)
	if err != nil {
		return false, err
	}
	var p *dom.Page
	for renewals := 0; ; renewals++ {
		missing := false
		if s.State != nil {
			p, err = load(s)
			// Some sites hide a page from a visitor who is signed out, as if it were not there.
			missing = renewals == 0 && fault.Is(err, fault.NotFound) && s.home(login, address) != "" && !s.missing.trust(job)
			if !missing && !signedOut(login, address, p, err) {
				return false, err
			}
		}
		if renewals == maxRenewals {
			return false, fault.New(fault.LoginWall, "the site ends the session of %s as soon as it begins; "+
				"if it allows one at a time, make the login exclusive", login.Name).Retry()
		}
		release()
		// A row that is refused again after a sign-in, the job's own or one that it has waited for, is refused for itself.
		fresh := renewals > 0 || job.Attempt > 1 && time.Since(time.UnixMicro(s.Began())) < freshFor
		renewed, renewErr := m.renew(ctx, job, s, sign{address, missing, fresh})
		if renewErr != nil {
			return false, renewErr
		}
		if renewed.stored.Version == s.stored.Version {
			if missing {
				renewed.missing.allow(job)
			}
			return true, err
		}
		s = renewed
	}
}

// signedOut reports whether a page, or the failure to load one, may come from an expired session.
func signedOut(login *task.Login, address string, p *dom.Page, err error) bool {
	if p == nil {
		return fault.Is(err, fault.LoginWall) || fault.Is(err, fault.Blocked) && login.Check != nil
	}
	if login.Check != nil {
		return !find.Holds(login.Check, p)
	}
	return RedirectedToSignIn(address, p)
}

// RedirectedToSignIn reports whether an address has led to another page, which asks for a password.
func RedirectedToSignIn(address string, p *dom.Page) bool {
	return asksForPassword(p) && canonical(p.URL()) != canonical(address)
}

// AtSignIn reports whether an address has led to a sign-in form, on a page where the login's check does not hold.
func AtSignIn(login *task.Login, address string, p *dom.Page) bool {
	return RedirectedToSignIn(address, p) && signedOut(login, address, p, nil)
}

func asksForPassword(p *dom.Page) bool {
	for field := range p.Root().Find("input") {
		if strings.EqualFold(field.Attr("type"), "password") && !field.Hidden() {
			return true
		}
	}
	return false
}

// canonical is the same for two spellings of one address.
func canonical(address string) string {
	u, err := weburl.Parse(address)
	if err != nil {
		return address
	}
	return task.Host(address) + strings.TrimSuffix(u.Path, "/") + "?" + u.Query().Encode() + "#" + u.Fragment
}

// renew returns a session that works: a newer one, the stale one if it turns out
// to, or else that of a new sign-in. Of all the jobs that ask, one does the work.
func (m *Manager) renew(ctx context.Context, job *queue.Job, stale *Session, why sign) (s *Session, err error) {
	login, asked := job.Task.Login, time.Now()
	var release func()
	// From here on ctx ends with the lease, so that two jobs never sign in at once.
	if job.Idle(func() { ctx, release, err = lease.Take(ctx, m.db, "renew "+login.Name) }); err != nil {
		return nil, queue.StorageFault(err)
	}
	defer release()
	s, err = m.session(ctx, login.Name, true)
	if err != nil || s.State != nil && (s.stored.Version != stale.stored.Version || since(&s.verified) < time.Since(asked)) {
		return s, err
	}
	if s.State != nil && why.missing {
		if ended, err := m.hasEnded(ctx, job, s, why.address); !ended {
			return s, err
		}
	} else if s.State != nil && s.stored.Session.Home != "" {
		found, err := m.verify(ctx, job, s, s.stored.Session.Home)
		if err != nil || found == works || found == unknown && why.fresh {
			return s, err
		}
	}
	switch {
	case s.stored.Failure != "":
		return nil, m.pause(ctx, job, "the login %s failed: %s. It is not tried again until one of its secrets is set, "+
			"or a person allows it", login.Name, s.stored.Failure)
	case len(login.Steps) == 0:
		return nil, m.pause(ctx, job, "the login %s is not signed in, and has no steps to sign in by itself", login.Name)
	}
	if err := m.signIn(ctx, job); err != nil {
		return nil, err
	}
	return m.session(ctx, login.Name, true)
}

// pause pauses a job's batch and puts the job back, so that nothing fails for want of a login.
// The reason must be one that [queue.PauseCause] knows.
func (m *Manager) pause(ctx context.Context, job *queue.Job, format string, args ...any) error {
	reason := fault.New(fault.LoginFailed, format, args...)
	if job.Batch == 0 {
		return reason
	}
	err := m.queue.PauseBatch(ctx, job.Batch, reason.Message)
	return cmp.Or(queue.StorageFault(err), error(reason.After(time.Millisecond)))
}

// signIn runs a login's steps once, and stores the session or the failure.
func (m *Manager) signIn(ctx context.Context, job *queue.Job) error {
	login := job.Task.Login
	attempt, err := m.SignIn(ctx, job)
	if err == nil {
		m.log.Info().Str("login", login.Name).Int("model_calls", attempt.ModelCalls).Msg("signed in")
		return queue.StorageFault(m.vault.SignedIn(ctx, login.Name, attempt.Session))
	}
	// Unless the site has been sent something, no password has been tried.
	if f := fault.From(err); ctx.Err() != nil || !attempt.Submitted && (f.Transient || f.Wait > 0) {
		return err
	}
	if attempt.Submitted {
		if err := m.vault.Failed(ctx, login.Name, attempt.Failure, (&task.Acting{Login: login}).Uses()); err != nil {
			return queue.StorageFault(err)
		}
	}
	return m.pause(ctx, job, "the login %s failed: %s", login.Name, attempt.Failure)
}

// Refresh stores the cookies and storage that the site has changed in a window, if that is still signed in.
func (m *Manager) Refresh(ctx context.Context, login *task.Login, s *Session, window *browser.Window) {
	now, err := window.State(ctx)
	if err != nil {
		return
	}
	state := s.State.Renewed(now)
	if reflect.DeepEqual(state, s.State) {
		return
	}
	if view, err := window.Look(ctx); err != nil || login.Check != nil && !find.Holds(login.Check, view.Page) {
		return
	}
	err = m.vault.Refresh(ctx, login.Name, s.stored.Version, vault.Session{State: *state, Home: s.stored.Session.Home})
	if err != nil {
		m.log.Warn().Err(err).Str("login", login.Name).Msg("could not store the session's new cookies")
	}
	m.sessions.Remove(login.Name)
}
