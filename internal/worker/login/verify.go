package login

import (
	"context"
	"sync"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// A sign is why a session may have expired.
type sign struct {
	address string
	// missing is set for a 404, and fresh for a session that has only just begun. With either, the session stays unless it is
	// seen to have expired.
	missing, fresh bool
}

// freshFor leaves a person the time to resume a batch after signing in.
const freshFor = 10 * time.Minute

// A verdict is what a page shows of a session.
type verdict int

const (
	unknown verdict = iota
	works
	expired
	// hidden is a 404 at the page itself.
	hidden
)

// verify loads a page on which the session has worked. With no check, one that any visitor gets shows nothing.
func (m *Manager) verify(ctx context.Context, job *queue.Job, s *Session, home string) (verdict, error) {
	login, began := job.Task.Login, time.Now() // it vouches only for the pages that came before
	p, err := m.Render(ctx, job, home, s)
	imported := s.stored.Session.Home == "" && len(login.Steps) == 0
	switch {
	case imported && (p == nil || !asksForPassword(p)) && signedOut(login, home, p, err):
		return unknown, nil // the check may never hold on a front page, and a pause for that would have no cure
	case signedOut(login, home, p, err):
		return expired, nil
	case fault.Is(err, fault.NotFound):
		return hidden, nil
	case err != nil:
		return unknown, err
	}
	if login.Check == nil {
		guest, err := m.Render(ctx, job, home, none)
		switch {
		case fault.Is(err, fault.LoginWall), fault.Is(err, fault.Blocked), fault.Is(err, fault.NotFound):
		case err != nil:
			return unknown, err
		case !RedirectedToSignIn(home, guest) && (!asksForPassword(guest) || asksForPassword(p)):
			return unknown, nil
		}
	}
	s.verified.Store(began.UnixNano())
	return works, nil
}

// home returns the page at which to verify the session after a 404 at an address, or "" if there is none. An imported
// session has ended on no page, so the check is tried on the site's front page.
func (s *Session) home(login *task.Login, address string) string {
	if home := s.stored.Session.Home; home != "" || login.Check == nil {
		return home
	}
	u, err := weburl.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host + "/"
}

// hasEnded reports whether a 404 at an address has come from an expired session. It fails only if a later try may tell.
func (m *Manager) hasEnded(ctx context.Context, job *queue.Job, s *Session, address string) (bool, error) {
	found, err := m.verify(ctx, job, s, s.home(job.Task.Login, address))
	if f := fault.From(err); err != nil && (ctx.Err() != nil || f.Transient || f.Wait > 0) {
		return false, err
	}
	return found == expired || found == hidden && s.stored.Session.Home != "", nil
}

// After a 404 that has turned out to be real, so many more of its batch are believed, for so long. That bounds both the
// loads that a batch of dead links costs, and the rows that fail if the session expires just then.
const (
	trustedMisses = 10
	trustedFor    = time.Minute
)

// An allowance counts the 404s that need no look at the session. It is safe for concurrent use.
type allowance struct {
	mu    sync.Mutex
	batch int64
	left  int
	since time.Time
}

func (a *allowance) allow(job *queue.Job) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.batch, a.left, a.since = job.Batch, trustedMisses, time.Now()
}

// trust uses one up, and reports whether there was one. A job of no batch, as for a confirm page, never has any.
func (a *allowance) trust(job *queue.Job) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if job.Batch == 0 || job.Batch != a.batch || a.left == 0 || time.Since(a.since) > trustedFor {
		return false
	}
	a.left--
	return true
}
