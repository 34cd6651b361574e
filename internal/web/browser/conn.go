package browser

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
)

// A conn is the DevTools connection to one browser. Neither a page that floods
// it with events nor a browser that stops reading can block a caller past its context.
type conn struct {
	pipe *chromedp.PipeConn
	root *session
	wake chan struct{}

	mu       sync.Mutex
	lastID   int64
	outbox   []*cdproto.Message
	replies  map[int64]chan *cdproto.Message
	sessions map[target.SessionID]*session
}

// A session talks to the browser itself, or to one of its tabs.
type session struct {
	conn *conn
	id   target.SessionID
	// life ends when no more replies can come, and its cause says why.
	life context.Context //nolint:containedctx // the session's own lifetime
	end  context.CancelCauseFunc
	// onEvent runs on the connection's reader, so it must not wait for a reply.
	onEvent func(method string, params jsonv2.Value)
}

func newConn(pipe *chromedp.PipeConn, onEvent func(string, jsonv2.Value)) *conn {
	c := &conn{
		pipe: pipe, wake: make(chan struct{}, 1),
		replies: map[int64]chan *cdproto.Message{}, sessions: map[target.SessionID]*session{},
	}
	c.root = c.attach(context.Background(), "", onEvent)
	return c
}

func (c *conn) attach(parent context.Context, id target.SessionID, onEvent func(string, jsonv2.Value)) *session {
	s := &session{conn: c, id: id, onEvent: onEvent}
	s.life, s.end = context.WithCancelCause(parent)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sessions[id] = s
	context.AfterFunc(s.life, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.sessions, id)
	})
	return s
}

func (c *conn) session(id target.SessionID) *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sessions[id]
}

func (c *conn) read() {
	defer c.root.end(fault.New(fault.BrowserCrashed, "the browser exited").Retry())
	for {
		msg := new(cdproto.Message)
		if c.pipe.Read(c.root.life, msg) != nil {
			return
		}
		if msg.ID != 0 {
			if reply := c.forget(msg.ID); reply != nil {
				reply <- msg
			}
		} else if s := c.session(msg.SessionID); s != nil {
			s.onEvent(string(msg.Method), msg.Params)
		}
	}
}

func (c *conn) write() {
	for {
		select {
		case <-c.root.life.Done():
			return
		case <-c.wake:
		}
		c.mu.Lock()
		batch := c.outbox
		c.outbox = nil
		c.mu.Unlock()
		for _, msg := range batch {
			if c.pipe.Write(c.root.life, msg) != nil {
				return // the reader sees the same closed pipe
			}
		}
	}
}

func (c *conn) forget(id int64) chan *cdproto.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply := c.replies[id]
	delete(c.replies, id)
	return reply
}

// send queues a command. Commands of one session run in the order sent.
func (s *session) send(method string, params any, reply chan *cdproto.Message) int64 {
	encoded, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		s.end(fmt.Errorf("encode %s: %w", method, err))
		return 0
	}
	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	if reply != nil {
		c.replies[c.lastID] = reply
	}
	c.outbox = append(c.outbox, &cdproto.Message{ID: c.lastID, SessionID: s.id, Method: cdproto.MethodType(method),
		Params: encoded})
	clock.Signal(c.wake)
	return c.lastID
}

func (s *session) call(ctx context.Context, method string, params, result any) error {
	reply := make(chan *cdproto.Message, 1)
	defer s.conn.forget(s.send(method, params, reply))
	return s.receive(ctx, method, reply, result)
}

func (s *session) receive(ctx context.Context, method string, reply chan *cdproto.Message, result any) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.life.Done():
		return context.Cause(s.life)
	case msg := <-reply:
		if msg.Error != nil {
			return fmt.Errorf("%s: %w", method, msg.Error)
		}
		if result == nil {
			return nil
		}
		return jsonv2.Unmarshal(msg.Result, result, chromedp.DefaultUnmarshalOptions)
	}
}

// ask runs a command and returns its result.
func ask[P, R any](ctx context.Context, s *session, command cdp.Command[P, R], params P) (result R, err error) {
	err = s.call(ctx, command.Method, params, &result)
	return result, err
}

// do runs a command whose result is of no use.
func do[P, R any](ctx context.Context, s *session, command cdp.Command[P, R], params P) error {
	return s.call(ctx, command.Method, params, nil)
}

// post queues a command and drops its reply.
func post[P, R any](s *session, command cdp.Command[P, R], params P) {
	s.send(command.Method, params, nil)
}

// event decodes the fields of an event that E names. Those of a malformed event stay zero.
func event[E any](params jsonv2.Value) (e E) {
	_ = jsonv2.Unmarshal(params, &e, chromedp.DefaultUnmarshalOptions)
	return e
}

// refused reports whether the browser turned a command down, as it does when
// the node or document that the command names is gone.
func refused(err error) bool {
	_, ok := errors.AsType[*cdproto.Error](err)
	return ok
}
