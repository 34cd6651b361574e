package local

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rote/rote/internal/store/daemon"
)

const (
	loadPatience = 5 * time.Minute
	stopPatience = 5 * time.Second
)

// A Server is one command's use of llama.cpp's server for one model's file. It is safe for concurrent use.
//
// Commands share it through package daemon. The server itself inherits the lock on the file "process", so what
// that file says is true for as long as it is locked.
type Server struct {
	file, dir string
	client    *http.Client
	socket    atomic.Value // a string

	mu     sync.Mutex
	share  daemon.Share
	closed bool
}

// process is what the file of that name holds.
type process struct {
	ID     int
	Socket string
}

// NewServer starts nothing, so a command that asks no question loads no model.
func NewServer(home, file string) *Server {
	s := &Server{file: file, dir: filepath.Join(home, "servers", fmt.Sprintf("model-%.6x", sha256.Sum256([]byte(file))))}
	s.share.Dir = s.dir
	s.client = &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true, // so that no call goes to a server that has since died
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			socket, _ := s.socket.Load().(string)
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	return s
}

// HTTPClient sends every request to the server, whatever its host. Call Start first.
func (s *Server) HTTPClient() *http.Client { return s.client }

// LogPath is the file that the server writes its messages to.
func (s *Server) LogPath() string { return s.path("log") }

func (s *Server) path(name string) string { return filepath.Join(s.dir, name) }

// Start returns once the server is ready, and starts it if it is not running. Call it before each request,
// so that a server that has died is started again.
func (s *Server) Start(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loadPatience,
		fmt.Errorf("llama-server was not ready within %v: see %s", loadPatience, s.LogPath()))
	defer cancel()
	launched, err := s.join(ctx)
	if err != nil {
		return err
	}
	return daemon.Poll(ctx, func() (_ bool, err error) {
		switch {
		case s.healthy(ctx):
			return true, nil
		case !s.gone():
		case launched:
			said, _ := os.ReadFile(s.LogPath())
			err = fmt.Errorf("llama-server ended while it loaded %s: %s", s.file, daemon.LastLines(said))
		default: // the one that was there was on its way out
			launched, err = s.join(ctx)
		}
		return false, err
	})
}

// gone reports whether no server is running.
func (s *Server) gone() bool {
	lock, _ := daemon.TryLock(s.path("process"), syscall.LOCK_SH)
	return lock != nil && lock.Close() == nil
}

func (s *Server) healthy(ctx context.Context) bool {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/health", http.NoBody) // cannot fail
	response, err := s.client.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// join makes this command one of the server's users, and launches the server if there is none.
func (s *Server) join(ctx context.Context) (launched bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false, errors.New("rote is stopping")
	}
	err = s.share.Join(ctx, func() error {
		lock, err := daemon.TryLock(s.path("process"), syscall.LOCK_SH)
		if launched = lock != nil; launched {
			err = errors.Join(s.launch(lock), lock.Close())
		}
		s.socket.Store(s.process().Socket)
		return err
	})
	return launched, err
}

func (s *Server) process() (p process) {
	text, _ := os.ReadFile(s.path("process"))
	_ = json.Unmarshal(text, &p) // it is empty until a server has run
	return p
}

// launch starts a server that outlives this process, and hands it the lock.
func (s *Server) launch(lock *os.File) error {
	if _, err := os.Stat(s.file); err != nil {
		if m, ok := Lookup(strings.TrimSuffix(filepath.Base(s.file), ".gguf")); ok {
			return fmt.Errorf("%s has not been fetched: run `rote model fetch %[1]s`", m.Name)
		}
		return err
	}
	program, err := findProgram("llama-server")
	if err != nil {
		return err
	}
	if err := errors.Join(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX), s.forget()); err != nil {
		return err
	}
	// Only this user can open the folder. It is in /tmp because a socket's path holds about 100 bytes.
	sockets, err := os.MkdirTemp("/tmp", "rote-model-")
	if err != nil {
		return err
	}
	socket := filepath.Join(sockets, "llama.sock")
	cmd := exec.Command(program, "-m", s.file, "--host", socket,
		"-c", "8192", "-np", "1", "--no-webui", "--offline", "-cram", "1024")
	cmd.Env, cmd.ExtraFiles, cmd.SysProcAttr = withoutSecrets(os.Environ()), []*os.File{lock}, &syscall.SysProcAttr{}
	if _, err := daemon.Launch(cmd, s.LogPath()); err != nil {
		return errors.Join(err, os.Remove(sockets))
	}
	if err := json.NewEncoder(lock).Encode(process{cmd.Process.Pid, socket}); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return nil
}

// forget clears away what a server that has ended left behind.
func (s *Server) forget() error {
	if socket := s.process().Socket; socket != "" { // both are gone after a reboot
		_, _ = os.Remove(socket), os.Remove(filepath.Dir(socket))
	}
	return os.WriteFile(s.path("process"), nil, 0o600)
}

// Close lets go of the server, and stops it if no other command uses it.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.share.Leave(s.stop)
}

// stop asks the server to end, and kills it if it does not, since it has nothing to save.
func (s *Server) stop() error {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if id := s.process().ID; !s.gone() && id > 1 {
			_ = daemon.Halt(id, signal, stopPatience, s.gone) // checked below
		}
	}
	if !s.gone() {
		return fmt.Errorf("llama-server for %s did not stop", s.file)
	}
	return s.forget()
}
