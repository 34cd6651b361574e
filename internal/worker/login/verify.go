package login

import (
	"context"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
)

// A verdict is what a page shows of a session.
type verdict int

const (
	unknown verdict = iota
	works
	expired
)

// verify loads a page on which the session has worked. With no check, one that any visitor gets shows nothing.
func (m *Manager) verify(ctx context.Context, job *queue.Job, s *Session, home string) (verdict, error) {
	login, began := job.Task.Login, time.Now() // it vouches only for the pages that came before
	p, err := m.Render(ctx, job, home, s)
	if signedOut(login, home, p, err) || fault.Is(err, fault.NotFound) {
		return expired, nil
	} else if err != nil {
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
