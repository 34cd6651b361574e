package embedded

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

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
	if err := os.RemoveAll(r.PIDFile()); err != nil {
		return err
	}
	cmd := exec.Command(program, "--port", "0", "--unixsocket", r.Socket, "--unixsocketperm", "600",
		"--save", "", "--dir", r.Dir, "--pidfile", r.PIDFile(), "--loglevel", "warning")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{"LC_ALL=C"}, &syscall.SysProcAttr{}
	return launch(ctx, cmd, filepath.Join(r.Dir, "redis.log"), func(context.Context) bool {
		_, err := pidIn(r.PIDFile())
		return err == nil && listening(r.Socket)
	})
}

// Stop kills the server, which has nothing to save and would take up to 100 ms to notice a gentler signal.
func (r *Redis) Stop() error {
	return halt(r.Socket, r.PIDFile(), syscall.SIGKILL, func() bool { return !listening(r.Socket) })
}

// PIDFile is where the running server's process id is.
func (r *Redis) PIDFile() string { return filepath.Join(r.Dir, "redis.pid") }
