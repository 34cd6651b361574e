package worker

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/task"
)

const (
	// sessionStaleness is how long a worker may go on with a session that another has replaced.
	sessionStaleness = time.Second
	// codeLimit is how long a sign-in waits for a person to give a code.
	codeLimit = 10 * time.Minute
)

// A session is a worker's copy of a login's state. A nil session is that of a task without a login.
type session struct {
	*vault.Login

	jar http.CookieJar
	// loaded and verified are in Unix nanoseconds.
	loaded, verified atomic.Int64
}

func since(moment *atomic.Int64) time.Duration { return time.Since(time.Unix(0, moment.Load())) }

func (s *session) state() *page.State {
	if s == nil || s.Session == nil {
		return nil
	}
	return &s.Session.State
}

func (s *session) cookies() http.CookieJar {
	if s == nil {
		return nil
	}
	return s.jar
}

func (w *Worker) sessionOf(ctx context.Context, name string, fresh bool) (*session, error) {
	kept, ok := w.sessions.Get(name)
	if ok && !fresh && since(&kept.loaded) < sessionStaleness {
		return kept, nil
	}
	login, err := w.vault.Login(ctx, name)
	if err != nil {
		return nil, stored(err)
	}
	// A jar that is kept goes on with the cookies that the site has set since.
	if !ok || !reflect.DeepEqual(kept.Login, login) {
		if kept = (&session{Login: login}); login.Session != nil {
			kept.jar = login.Session.Jar()
		}
		w.sessions.Add(name, kept)
	}
	kept.loaded.Store(time.Now().UnixNano())
	return kept, nil
}

// signedIn loads a page with the task's login, if it has one. If the page shows
// that the session has expired, it calls letGo, has the session renewed, and loads again.
func (w *Worker) signedIn(ctx context.Context, job *queue.Job, address string, load func(*session) (*loadedPage, error), letGo func()) (*loadedPage, error) {
	login := job.Task.Login
	if login == nil {
		return load(nil)
	}
	s, err := w.sessionOf(ctx, login.Name, false)
	if err != nil {
		return nil, err
	}
	var p *loadedPage
	var loadErr error
	for renewals := 0; ; renewals++ {
		if s.Session != nil {
			p, loadErr = load(s)
			if !signedOut(login, address, p, loadErr) {
				return p, loadErr
			}
		}
		if renewals == 3 {
			return nil, fault.New(fault.LoginWall, "the site ends the session of %s as soon as it begins; if it allows one at a time, make the login exclusive", login.Name).Retry()
		}
		if letGo != nil {
			letGo()
		}
		renewed, err := w.renew(ctx, job, s)
		if err != nil {
			return nil, err
		}
		if renewed.Version == s.Version {
			if p != nil {
				p.unchecked = true
			}
			return p, loadErr // the session works, so this is what the site gives for that address
		}
		s = renewed
	}
}

// signedOut reports whether a page may be that of an expired session.
func signedOut(login *task.Login, address string, p *loadedPage, err error) bool {
	if p == nil {
		return fault.Is(err, fault.LoginWall) || fault.Is(err, fault.Blocked) && login.Check != nil
	}
	if login.Check != nil {
		return !actor.Holds(login.Check, p.Page)
	}
	return asksForPassword(p.Page) && place(p.URL()) != place(address)
}

// place is what tells a redirect from another spelling of an address.
func place(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return task.Host(address) + strings.TrimSuffix(u.Path, "/") + "?" + u.Query().Encode() + "#" + u.Fragment
}

// renew returns a session that works: a newer one, the stale one if it turns out
// to, or else that of a new sign-in. Of all the jobs that ask, one does the work.
func (w *Worker) renew(ctx context.Context, job *queue.Job, stale *session) (*session, error) {
	login, asked := job.Task.Login, time.Now()
	var release func()
	var err error
	job.Idle(func() { _, release, err = lease.Take(ctx, w.DB, "renew "+login.Name) })
	if err != nil {
		return nil, storage(err)
	}
	defer release()
	s, err := w.sessionOf(ctx, login.Name, true)
	if err != nil || s.Session != nil && (s.Version != stale.Version || since(&s.verified) < time.Since(asked)) {
		return s, err
	}
	if s.Session != nil && s.Session.Home != "" {
		began := time.Now() // it vouches only for the pages that came before
		p, err := w.renderWith(ctx, job, s.Session.Home, false, s)
		if !signedOut(login, s.Session.Home, p, err) && (err == nil || !fault.Is(err, fault.NotFound)) {
			if err == nil {
				s.verified.Store(began.UnixNano())
			}
			return s, err
		}
	}
	switch {
	case s.Failure != "":
		return nil, w.pauseFor(ctx, job, fault.New(fault.LoginFailed, "the login %s failed: %s. It is not tried again until one of its secrets is set, or you run `rote login %[1]s --retry`", login.Name, s.Failure))
	case len(login.Steps) == 0:
		return nil, w.pauseFor(ctx, job, fault.New(fault.LoginFailed, "the login %s is not signed in: run `rote login %[1]s --url URL`, or give it a browser's state with --import", login.Name))
	}
	if err := w.signIn(ctx, job); err != nil {
		return nil, err
	}
	return w.sessionOf(ctx, login.Name, true)
}

// pauseFor pauses a job's batch and puts the job back, so that nothing fails for want of a login.
func (w *Worker) pauseFor(ctx context.Context, job *queue.Job, reason *fault.Error) error {
	if job.Batch == 0 {
		return reason
	}
	return cmp.Or(storage(queue.New(w.DB).PauseBatch(ctx, job.Batch, reason.Message)), error(reason.After(time.Millisecond)))
}

// signIn runs a login's steps once, and stores the session or the failure.
func (w *Worker) signIn(ctx context.Context, job *queue.Job) error {
	login := job.Task.Login
	used := (&task.Acting{Login: login}).Uses()
	s := w.newStage(job, false)
	s.signingIn = true
	session, err := s.runLogin(ctx, used)
	if err == nil {
		w.Log.Info().Str("login", login.Name).Int("model_calls", s.usage.Calls).Msg("signed in")
		return stored(w.vault.SignedIn(ctx, login.Name, *session))
	}
	f := fault.From(err)
	// Unless the site has been sent something, no password has been tried.
	if ctx.Err() != nil || !s.submitted && (f.Passing || f.Wait > 0) {
		return err
	}
	reason := s.secrecy.redact(f.Message)
	if s.submitted {
		if err := w.vault.Failed(ctx, login.Name, reason, used); err != nil {
			return storage(err)
		}
	}
	return w.pauseFor(ctx, job, fault.New(fault.LoginFailed, "the login %s failed: %s", login.Name, reason))
}

func (s *stage) runLogin(ctx context.Context, used []string) (*vault.Session, error) {
	defer s.close()
	login := s.job.Task.Login
	site, err := url.Parse(login.URL)
	if err := cmp.Or(err, s.loadSecrets(ctx, used)); err != nil {
		return nil, err
	}
	rules := actor.Rules{Site: site, Unmarked: true, Intend: func() error {
		s.submitted = true
		return nil
	}}
	if err := s.open(ctx, login.URL, rules); err != nil {
		return nil, err
	}
	home, err := s.actor.SignIn(ctx)
	if err != nil {
		return nil, err
	}
	state, err := s.window.State(ctx)
	if err != nil {
		return nil, err
	}
	return &vault.Session{State: *state, Home: home}, nil
}

func (s *stage) awaitCode(ctx context.Context) (code string, err error) {
	if name := s.job.Task.Login.Name; s.code == "" {
		s.Log.Warn().Msgf("the login %s waits for a code: run `rote login %[1]s --code CODE`", name)
		s.job.Idle(func() { s.code, err = s.vault.AwaitCode(ctx, name, codeLimit) })
	}
	return s.code, stored(err)
}

// refreshLogin stores the cookies and storage that the site has changed during a job that ends signed in.
func (s *stage) refreshLogin(ctx context.Context) {
	login := s.job.Task.Login
	if login == nil {
		return
	}
	now, err := s.window.State(ctx)
	if err != nil {
		return
	}
	state := s.session.state().Renewed(now)
	if reflect.DeepEqual(state, s.session.state()) {
		return
	}
	if view, err := s.window.Look(ctx); err != nil || login.Check != nil && !actor.Holds(login.Check, view.Page) {
		return
	}
	if err := s.vault.Refresh(ctx, login.Name, s.session.Version, vault.Session{State: *state, Home: s.session.Session.Home}); err != nil {
		s.Log.Warn().Err(err).Str("login", login.Name).Msg("could not store the session's new cookies")
	}
	s.sessions.Remove(login.Name)
}
