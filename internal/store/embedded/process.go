package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rote/rote/internal/store/daemon"
)

// startTimeout bounds a start or a stop, which may have a large log to replay or flush.
const startTimeout = 5 * time.Minute

// launch starts a server that outlives this process, and waits until it is ready.
func launch(ctx context.Context, cmd *exec.Cmd, logPath string, ready func(context.Context) bool) error {
	exited, err := daemon.Launch(cmd, logPath)
	if err != nil {
		return err
	}

	// A start runs to its end even if the caller gives up, or Stop would miss the server.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout)
	defer cancel()
	return daemon.Poll(ctx, func() (bool, error) {
		select {
		case err := <-exited:
			said, _ := os.ReadFile(logPath)
			return true, errors.Join(fmt.Errorf("%s ended at once: %s", filepath.Base(cmd.Path), daemon.LastLines(said)), err)
		default:
			return ready(ctx), nil
		}
	})
}

// pidIn reads the process id on a file's first line.
func pidIn(path string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	line, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(line)
	if err != nil || pid <= 1 {
		return 0, fmt.Errorf("%s holds no process id", path)
	}
	return pid, nil
}

// stopServer signals the server in pidFile and waits for gone. It does nothing
// unless the socket answers, since a dead server's id may be another process's.
func stopServer(socket, pidFile string, signal syscall.Signal, gone func() bool) error {
	if !listening(socket) {
		return nil
	}
	pid, err := pidIn(pidFile)
	if err != nil {
		return err
	}
	return daemon.Halt(pid, signal, startTimeout, gone)
}

func listening(socket string) bool {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err != nil {
		return errors.Is(err, syscall.EAGAIN) // Its backlog is full.
	}
	_ = conn.Close()
	return true
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func together(a, b func() error) error {
	errA := make(chan error, 1)
	go func() { errA <- a() }()
	errB := b()
	return errors.Join(<-errA, errB)
}

// Redis is a server that keeps nothing on disk: Postgres can rebuild all it holds.
type Redis struct {
	Dir    string // for its log and process id
	Socket string
}

// Start returns once the server answers. It leaves a running server alone.
func (r *Redis) Start(ctx context.Context) error {
	if listening(r.Socket) {
		return nil
	}
	program, err := FindRedis()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(r.pidFile()); err != nil {
		return err
	}
	cmd := exec.Command(program, "--port", "0", "--unixsocket", r.Socket, "--unixsocketperm", "600",
		"--save", "", "--dir", r.Dir, "--pidfile", r.pidFile(), "--loglevel", "warning")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{"LC_ALL=C"}, &syscall.SysProcAttr{}
	return launch(ctx, cmd, filepath.Join(r.Dir, "redis.log"), func(context.Context) bool {
		_, err := pidIn(r.pidFile())
		return err == nil && listening(r.Socket)
	})
}

// Stop kills the server, which has nothing to save and would take up to 100 ms to notice a gentler signal.
func (r *Redis) Stop() error {
	return stopServer(r.Socket, r.pidFile(), syscall.SIGKILL, func() bool { return !listening(r.Socket) })
}

// pidFile is where the running server's process id is.
func (r *Redis) pidFile() string { return filepath.Join(r.Dir, "redis.pid") }
