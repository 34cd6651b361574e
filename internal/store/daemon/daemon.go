// Package daemon holds, launches and halts a server that several commands share.
//
// Each command holds a shared lock on one file while it uses the server, and the one that finds nobody else holding
// it on the way out stops the server. If the last command is killed, it runs on until the next has come and gone.
package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rote/rote/internal/clock"
)

// A Share is one command's use of the server whose locks are in Dir. Join and Leave must not run at the same time.
type Share struct {
	Dir  string
	hold *os.File
}

// Join makes this command a user, unless it is one, and runs start while no other starts or stops the server.
// Call Leave even if it fails.
func (s *Share) Join(ctx context.Context, start func() error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("%w; set ROTE_HOME to a folder that you can write", err)
	}
	turn, err := Lock(ctx, filepath.Join(s.Dir, "start.lock"), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer turn.Close()
	if s.hold == nil {
		if s.hold, err = Lock(ctx, filepath.Join(s.Dir, "users.lock"), syscall.LOCK_SH); err != nil {
			return err
		}
	}
	return start()
}

// Leave lets go of the server, and runs stop if no other command uses it.
func (s *Share) Leave(stop func() error) error {
	hold := s.hold
	if s.hold = nil; hold == nil {
		return nil
	}
	turn, err := Lock(context.Background(), filepath.Join(s.Dir, "start.lock"), syscall.LOCK_EX)
	if err != nil {
		return errors.Join(err, hold.Close())
	}
	defer turn.Close()
	defer hold.Close()
	if last := syscall.Flock(int(hold.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil; !last {
		return nil
	}
	return stop()
}

// TryLock locks the file at path until the result is closed. It returns nil if somebody else has the lock.
func TryLock(path string, how int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); err == nil {
		return f, nil
	} else if errors.Is(err, syscall.EWOULDBLOCK) {
		err = nil
	}
	return nil, errors.Join(err, f.Close())
}

// Lock is TryLock, but waits for the lock.
func Lock(ctx context.Context, path string, how int) (f *os.File, err error) {
	err = Poll(ctx, func() (bool, error) {
		f, err = TryLock(path, how)
		return f != nil, err
	})
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return f, nil
}

// Poll asks done often at first, since every command's start waits for it.
func Poll(ctx context.Context, done func() (bool, error)) error {
	return clock.Poll(ctx, 2*time.Millisecond, done)
}

// Launch starts a server that outlives this process, with its messages in a new log. cmd needs a SysProcAttr.
func Launch(cmd *exec.Cmd, logPath string) (exited <-chan error, err error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr.Setsid = true // Ctrl-C is for the command, and others may use the server
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	return ended, nil
}

// Halt signals a server, and waits until it is gone.
func Halt(pid int, signal syscall.Signal, patience time.Duration, gone func() bool) error {
	if err := syscall.Kill(pid, signal); err != nil && !gone() {
		return fmt.Errorf("stop process %d: %w", pid, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return Poll(ctx, func() (bool, error) { return gone(), nil })
}

// LastLines returns the end of what a program said, which is where it says why it failed.
func LastLines(said []byte) []byte {
	return bytes.ToValidUTF8(bytes.TrimSpace(said[max(0, len(said)-1000):]), nil)
}
