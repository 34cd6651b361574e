package browser

import (
	"bufio"
	"bytes"
	"net"
	"strconv"
)

// A lenientConn escapes every % sign in the path of each request that the browser sends on it. net/http would refuse a
// bare one, as in /100%-cotton. This way, the path that it decodes is the one that the browser wrote.
type lenientConn struct {
	net.Conn

	in *bufio.Reader
	// line is the part of a head's line that has come, and out what is ready to be read.
	line, out []byte
	inHead    bool
	// body is what is left of the request's body. Once opaque is set, all that follows the head is passed on.
	body   int64
	opaque bool
}

func newLenientConn(conn net.Conn) *lenientConn {
	return &lenientConn{Conn: conn, in: bufio.NewReader(conn)}
}

func (c *lenientConn) Read(p []byte) (int, error) {
	if len(c.out) == 0 {
		switch {
		case c.inHead:
		case c.opaque:
			return c.in.Read(p)
		case c.body > 0:
			n, err := c.in.Read(p[:min(int64(len(p)), c.body)])
			c.body -= int64(n)
			return n, err
		}
		// The server interrupts reads with deadlines, so a part of a line is kept for the next.
		part, err := c.in.ReadBytes('\n')
		if c.line = append(c.line, part...); err != nil {
			return 0, err
		}
		c.out, c.line = c.pass(c.line), nil
	}
	n := copy(p, c.out)
	c.out = c.out[n:]
	return n, nil
}

// pass notes what a line of a head says, and returns it as the server is to read it.
func (c *lenientConn) pass(line []byte) []byte {
	if !c.inHead {
		c.inHead, c.opaque = true, bytes.HasPrefix(line, []byte("CONNECT "))
		path, _, _ := bytes.Cut(line, []byte("?"))
		return append(bytes.ReplaceAll(path, []byte("%"), []byte("%25")), line[len(path):]...)
	}
	switch name, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":")); string(bytes.ToLower(name)) {
	case "":
		c.inHead = false
	case "content-length":
		c.body, _ = strconv.ParseInt(string(bytes.TrimSpace(value)), 10, 64) // the server refuses a bad one
	case "upgrade", "transfer-encoding": // the browser sends no further request on such a connection
		c.opaque = true
	}
	return line
}

type lenientListener struct{ net.Listener }

func (l lenientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return newLenientConn(conn), nil
}
