// Package screen lets a test use a visible browser as a person does. It starts an X server, and moves the real mouse
// and presses real keys there with xdotool. It reads pages only to learn where their elements are.
//
//	s := screen.Start(t)
//	cmd.Env = append(cmd.Env, s.Env()...) // a command that opens a browser
//	s.Fill("[name=user]", "robot")
//	s.Click("text=Sign in")
//
// A selector is CSS, or "text=" and all that an element says, or several of those joined by " >> ", each of which is
// looked for inside the one before. "row=" picks the table row or list item that has a text. Selectors look into
// frames and shadow roots, and in every tab from the newest. Each method waits for its element.
package screen

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
	"github.com/tidwall/gjson"
)

//go:embed locate.js
var locateScript string

const (
	patience = 90 * time.Second
	// pace is the pause after each input. A person is no faster, and a page gets to answer.
	pace = 250 * time.Millisecond
)

// A Screen is an X server with one browser at a time on it.
type Screen struct {
	t                      testing.TB
	display, browser, port string
}

// Start returns a screen that lasts as long as the test.
func Start(t testing.TB) *Screen {
	t.Helper()
	s := &Screen{t: t, browser: filepath.Join(t.TempDir(), "chromium")}
	server := exec.CommandContext(t.Context(), "Xvfb", "-displayfd", "1", "-screen", "0", "1400x1050x24", "-nolisten", "tcp",
		"-noreset")
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) }
	out, err := server.StdoutPipe()
	s.must(err)
	s.must(server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	number, err := bufio.NewReader(out).ReadString('\n')
	s.must(err)
	s.display = ":" + strings.TrimSpace(number)

	binary, err := exec.LookPath("/usr/lib/chromium/chromium")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if err != nil {
			binary, err = exec.LookPath(name)
		}
	}
	s.must(err)
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	s.must(err)
	_, s.port, _ = net.SplitHostPort(free.Addr().String())
	s.must(free.Close())
	// A headless browser gets no port, or its pages would pass for those on the screen.
	script := fmt.Sprintf(`#!/bin/sh
case " $* " in *" --headless "*) exec %[1]s "$@" ;; esac
exec %[1]s "$@" --remote-debugging-port=%[2]s
`, binary, s.port)
	s.must(os.WriteFile(s.browser, []byte(script), 0o700)) //nolint:gosec // it is a program
	return s
}

// Env returns the settings under which rote opens its browser on this screen, and lets the screen read it.
func (s *Screen) Env() []string { return []string{"DISPLAY=" + s.display, "ROTE_BROWSER=" + s.browser} }

func (s *Screen) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Do runs xdotool on the screen.
func (s *Screen) Do(args ...string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "xdotool", args...)
	cmd.Env = []string{"DISPLAY=" + s.display, "LC_ALL=C.UTF-8"}
	if out, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("xdotool %s: %v: %s", args[0], err, out)
	}
	time.Sleep(pace)
}

// Find waits until an element is shown, still and not covered, and returns its middle on the screen.
func (s *Screen) Find(selector string) (x, y string) {
	s.t.Helper()
	quoted, _ := json.Marshal(selector) // a string
	call := fmt.Sprintf("%s(%s)", strings.TrimSuffix(strings.TrimSpace(locateScript), ";"), quoted)
	var last, said string
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		var place string
		for _, tab := range s.tabs() {
			found := s.evaluate(tab, call)
			if found.IsArray() {
				place = found.Raw
				break
			}
			said = found.String()
		}
		if place != "" && place == last {
			return strconv.Itoa(int(gjson.Get(place, "0").Int())), strconv.Itoa(int(gjson.Get(place, "1").Int()))
		}
		last = place
	}
	s.t.Fatalf("the browser does not show %s: %s", selector, said)
	return "", ""
}

// Hover moves the mouse onto an element.
func (s *Screen) Hover(selector string) {
	s.t.Helper()
	x, y := s.Find(selector)
	s.Do("mousemove", x, y)
}

// Click clicks an element.
func (s *Screen) Click(selector string) {
	s.t.Helper()
	x, y := s.Find(selector)
	s.Do("mousemove", x, y, "sleep", "0.05", "click", "1")
}

// Type types a text into whatever has the focus. A line break is Enter.
func (s *Screen) Type(text string) {
	s.t.Helper()
	s.Do("type", "--delay", "20", "--", strings.ReplaceAll(text, "\n", "\r")) // which xdotool types as Return
}

// Press presses keys, by xdotool's names for them, such as Return, Tab, Down and ctrl+a.
func (s *Screen) Press(keys ...string) {
	s.t.Helper()
	s.Do(append([]string{"key", "--delay", "40"}, keys...)...)
}

// Fill clicks a field, and types over what it holds.
func (s *Screen) Fill(selector, text string) {
	s.t.Helper()
	s.Click(selector)
	s.Press("ctrl+a")
	s.Type(text)
}

// Choose opens a native list, and picks the option that begins with a text.
func (s *Screen) Choose(selector, option string) {
	s.t.Helper()
	s.Click(selector)
	time.Sleep(2 * pace) // the list is a window of its own, which no page can see
	s.Type(option)
	s.Press("Return")
}

// Finish clicks the recorder's own button.
func (s *Screen) Finish() {
	s.t.Helper()
	s.Click("rote-finish")
}

// tabs returns the DevTools addresses of the browser's tabs, newest first, or none if it is not running.
func (s *Screen) tabs() (addresses []string) {
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, "http://127.0.0.1:"+s.port+"/json/list", nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	list, _ := io.ReadAll(response.Body) // a part is no list
	for _, address := range gjson.GetBytes(list, `#(type=="page")#.webSocketDebuggerUrl`).Array() {
		addresses = append(addresses, address.Str)
	}
	return addresses
}

// evaluate returns the value of a script, or nothing if the tab does not answer, as between two pages.
func (s *Screen) evaluate(tab, script string) gjson.Result {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Second)
	defer cancel()
	conn, _, _, err := ws.Dial(ctx, tab)
	if err != nil {
		return gjson.Result{}
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	command, _ := json.Marshal(map[string]any{ // texts
		"id": 1, "method": "Runtime.evaluate", "params": map[string]any{"expression": script, "returnByValue": true},
	})
	if wsutil.WriteClientText(conn, command) != nil {
		return gjson.Result{}
	}
	reply, _ := wsutil.ReadServerText(conn) // none has no value
	if failure := gjson.GetBytes(reply, "result.exceptionDetails.exception.description"); failure.Exists() {
		return failure
	}
	return gjson.GetBytes(reply, "result.result.value")
}
