package browser

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/fetch"
)

// hangLimit is how long the browser may take over a command that waits for no
// page. Past it, the browser counts as hung and is killed.
const hangLimit = 20 * time.Second

// noSandbox is what Chromium says where it may make no namespace, and has no helper that may.
var noSandbox = regexp.MustCompile(`No usable sandbox|SUID sandbox helper|Failed to move to new namespace`)

// A process is one running Chromium with all its children.
type process struct {
	*session

	pid       int
	profile   *profile
	userAgent string
	// gone is closed when nothing is left of the process or its profile.
	gone chan struct{}

	mu      sync.Mutex
	windows map[cdp.BrowserContextID]*Window
}

func startProcess(b build, config Config) (*process, error) {
	binary, err := b.binary(config.Binary)
	if err != nil {
		return nil, err
	}
	p := &process{gone: make(chan struct{}), windows: map[cdp.BrowserContextID]*Window{}}
	if p.profile, err = newProfile(); err != nil {
		return nil, fault.New(fault.NoBrowser, "make the browser's profile: %w", err).Retry()
	}
	flags := b.flags(p.profile.dir)
	if config.NoSandbox || os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	if err := p.spawn(binary, flags); err != nil {
		p.profile.remove()
		return nil, fault.New(fault.NoBrowser, "start %s: %w", binary, err).Retry()
	}
	if b != visible {
		scheduleAsBatch(p.pid)
	}
	log, _ := os.Open(filepath.Join(p.profile.dir, "log")) // opened now, it can be read after the profile has gone
	defer log.Close()
	if err := p.handshake(); err != nil {
		p.stop()
		said := make([]byte, 600)
		n, _ := log.Read(said)
		if noSandbox.Match(said) {
			return nil, fault.New(fault.NoBrowser,
				"%s cannot start its sandbox: allow user namespaces or install chromium-sandbox; "+
					"in a container, which confines it instead, set ROTE_BROWSER_SANDBOX=off", binary)
		}
		return nil, fault.New(fault.NoBrowser, "%s did not start: %w: %s", binary, err,
			strings.TrimSpace(string(said[:n]))).Retry()
	}
	return p, nil
}

func (p *process) spawn(binary string, flags []string) error {
	commandsOut, commandsIn, err1 := os.Pipe()
	repliesOut, repliesIn, err2 := os.Pipe()
	log, err3 := os.OpenFile(filepath.Join(p.profile.dir, "log"), os.O_CREATE|os.O_WRONLY, 0o600)
	defer commandsOut.Close()
	defer repliesIn.Close()
	defer log.Close()
	cmd := exec.Command(binary, append(flags, "--log-level=3")...) //nolint:noctx // stop ends it
	cmd.ExtraFiles, cmd.Stderr, cmd.Env = []*os.File{commandsOut, repliesIn}, log, environment(p.profile.dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe := chromedp.NewPipeConn(repliesOut, commandsIn)
	err := errors.Join(err1, err2, err3)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return errors.Join(err, pipe.Close())
	}
	p.pid = cmd.Process.Pid
	fmt.Fprintln(p.profile.stdin, p.pid)
	c := newConn(pipe, p.handle)
	p.session = c.root
	go c.read()
	go c.write()
	context.AfterFunc(p.life, func() {
		defer close(p.gone)
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		_ = pipe.Close()
		p.profile.remove()
		_ = cmd.Wait()
		reap(p.pid)
	})
	return nil
}

// environment keeps the worker's secrets from the browser, and the browser's temporary files in its profile.
func environment(profile string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "ROTE_") || strings.HasPrefix(entry, "OPENAI_") || strings.HasPrefix(entry, "PG") ||
			strings.HasPrefix(entry, "AWS_")
	})
	return append(env, "TMPDIR="+profile)
}

// reap collects the browser's orphans, which fall to a worker that is a container's first process.
func reap(group int) {
	for {
		if _, err := syscall.Wait4(-group, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

func (p *process) handshake() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*hangLimit)
	defer cancel()
	version, err := ask(ctx, p.session, cdpbrowser.GetVersion, cdp.Empty{})
	if err != nil {
		return err
	}
	p.userAgent = version.UserAgent + " " + fetch.UserAgent
	// A new tab waits until it is set up, so a popup runs no script unwatched.
	return p.call(ctx, target.CommandSetAutoAttach, map[string]any{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true,
		"filter": []map[string]string{{"type": "page"}},
	}, nil)
}

// stop kills the browser, and returns when nothing is left of it.
func (p *process) stop() {
	p.end(fault.New(fault.BrowserCrashed, "the browser was stopped").Retry())
	<-p.gone
}

// manage runs a command that waits for no page. It is not given up when a job
// is canceled, as that would leak what the command makes.
func manage[P, R any](p *process, command cdp.Command[P, R], params P) (R, error) {
	watchdog := time.AfterFunc(hangLimit, func() {
		p.end(fault.New(fault.BrowserCrashed, "the browser stopped answering").Retry())
	})
	defer watchdog.Stop()
	return ask(context.Background(), p.session, command, params)
}

func (p *process) openWindows() []*Window {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.windows))
}

func (p *process) handle(method string, params jsonv2.Value) {
	switch method {
	case target.AttachedToTarget.Method:
		e := event[struct {
			SessionID  target.SessionID `json:"sessionId"`
			TargetInfo struct {
				TargetID target.ID            `json:"targetId"`
				Context  cdp.BrowserContextID `json:"browserContextId"`
			} `json:"targetInfo"`
		}](params)
		p.mu.Lock()
		w := p.windows[e.TargetInfo.Context]
		p.mu.Unlock()
		if w != nil {
			w.adopt(e.SessionID, e.TargetInfo.TargetID)
		} else {
			post(&session{conn: p.conn, id: e.SessionID}, runtime.RunIfWaitingForDebugger, cdp.Empty{})
		}
	case cdpbrowser.DownloadWillBegin.Method:
		for _, w := range p.openWindows() {
			w.beginDownload(event[cdpbrowser.EventDownloadWillBegin](params))
		}
	case cdpbrowser.DownloadProgress.Method:
		for _, w := range p.openWindows() {
			w.advanceDownload(event[cdpbrowser.EventDownloadProgress](params))
		}
	case target.DetachedFromTarget.Method:
		if s := p.conn.session(event[target.EventDetachedFromTarget](params).SessionID); s != nil {
			s.end(errTabClosed)
		}
	}
}
