package actor

import "io"

// A socket is a WebSocket of the site. In a task that marks no commit, a
// message that follows an action counts as one, as a request other than GET does.
type socket struct {
	io.ReadWriteCloser

	gate *Gate
}

func (s socket) Write(frame []byte) (int, error) {
	const control = 0x08 // in the first byte of a close, ping or pong
	if len(frame) > 0 && frame[0]&control == 0 {
		if err := s.gate.admitMessage(); err != nil {
			return 0, err
		}
	}
	return s.ReadWriteCloser.Write(frame)
}

func (g *Gate) admitMessage() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.traffic++
	switch {
	case g.closed:
		return errSealed
	case !g.rules.Unmarked || g.stir < submitted:
		return nil
	case g.rules.Hold:
		g.stopped = ErrHeld
	}
	g.commits++
	return g.intend()
}
