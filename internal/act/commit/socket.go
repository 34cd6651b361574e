package commit

import (
	"bytes"
	"io"
	"net/http"
	"net/url"

	"github.com/gobwas/ws"

	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/page"
)

// A socket is a WebSocket whose messages pass the gate as requests do. What the site sends next is their answer.
type socket struct {
	io.ReadWriteCloser

	gate    *Gate
	address *url.URL
	// unread is the start of a frame. Frames are those of a message that is not yet whole, and payload is what they say.
	unread, frames, payload []byte
	// waiting is guarded by the gate's lock.
	waiting []*request
}

func (g *Gate) openSocket(r *http.Request, send page.Send) (*http.Response, error) {
	r.Header.Del("Sec-WebSocket-Extensions") // compressed messages could not be read
	resp, err := send(r)
	if err == nil && resp.StatusCode == http.StatusSwitchingProtocols {
		if stream, ok := resp.Body.(io.ReadWriteCloser); ok {
			resp.Body = &socket{ReadWriteCloser: stream, gate: g, address: r.URL}
		}
	}
	return resp, err
}

// Write takes the browser's bytes, which may hold several frames or part of one.
func (s *socket) Write(data []byte) (int, error) {
	for s.unread = append(s.unread, data...); ; {
		rest := bytes.NewReader(s.unread)
		header, err := ws.ReadHeader(rest)
		if err != nil || header.Length > int64(rest.Len()) {
			if len(s.unread)+len(s.frames) > maxBodyRead {
				return 0, errSealed
			}
			return len(data), nil
		}
		start := len(s.unread) - rest.Len()
		end := start + int(header.Length)
		if err := s.pass(header, s.unread[:end], start); err != nil {
			return 0, err
		}
		s.unread = s.unread[end:]
	}
}

// pass sends a frame on, once its message is whole and admitted. A message that must stay in is dropped.
func (s *socket) pass(header ws.Header, frame []byte, start int) error {
	if !header.OpCode.IsControl() {
		had := len(s.payload)
		s.frames, s.payload = append(s.frames, frame...), append(s.payload, frame[start:]...)
		if ws.Cipher(s.payload[had:], header.Mask, 0); !header.Fin {
			return nil
		}
		message := wire.ParseMessage(s.address, s.payload)
		if frame, s.frames, s.payload = s.frames, nil, nil; !s.admit(message) {
			return nil
		}
	}
	_, err := s.ReadWriteCloser.Write(frame)
	return err
}

func (s *socket) admit(message *wire.Request) bool {
	g := s.gate
	p, err := g.admit(message, wire.SameSite(s.address.Host, g.rules.Site.Host), "")
	if err != nil {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.left = g.left || g.open || p.record != nil; p.record != nil {
		s.waiting = append(s.waiting, p.record)
	}
	return true
}

func (s *socket) Read(data []byte) (int, error) {
	n, err := s.ReadWriteCloser.Read(data)
	header, headerErr := ws.ReadHeader(bytes.NewReader(data[:n]))
	if n == 0 || headerErr == nil && header.OpCode.IsControl() && int64(n) == 2+header.Length {
		return n, err // a ping or a close answers nothing
	}
	s.gate.mu.Lock()
	defer s.gate.mu.Unlock()
	for _, r := range s.waiting {
		r.ended, r.status = true, http.StatusOK
	}
	s.waiting = nil
	return n, err
}
