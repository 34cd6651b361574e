package browser

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const profilePattern = "rote-browser-*"

// janitorScript reads the browser's process group, and waits for its input to
// close, which it does however the worker ends.
const janitorScript = `read group; read _; [ -z "$group" ] || kill -9 "-$group"; rm -rf "$1" || { sleep 1; rm -rf "$1"; }`

// A profile is a browser's temporary folder. It outlives the worker by no more
// than a moment, even after kill -9: a shell waits to remove it. If that is
// killed too, the next browser to start on this machine removes it.
type profile struct {
	dir     string
	lock    *os.File
	janitor *exec.Cmd
	orders  io.WriteCloser
}

func newProfile() (*profile, error) {
	sweepProfiles()
	dir, err := os.MkdirTemp("", profilePattern)
	if err != nil {
		return nil, err
	}
	p := &profile{dir: dir, janitor: exec.Command("/bin/sh", "-c", janitorScript, "rote-janitor", dir)} //nolint:noctx // it must outlive everything
	p.janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.lock, err = lockDir(dir); err == nil {
		if p.orders, err = p.janitor.StdinPipe(); err == nil {
			err = p.janitor.Start()
		}
	}
	if err != nil {
		return nil, errors.Join(err, p.lock.Close(), os.RemoveAll(dir))
	}
	return p, nil
}

// remove kills the process group that the janitor was given, and deletes the folder.
func (p *profile) remove() {
	_ = p.orders.Close()
	if p.janitor.Wait() != nil {
		_ = os.RemoveAll(p.dir) // the next sweep tries again
	}
	_ = p.lock.Close()
}

func lockDir(dir string) (*os.File, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// sweepProfiles removes the profiles that no living worker has locked. A young
// one may be about to be locked, and is left.
func sweepProfiles() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), profilePattern))
	for _, dir := range dirs {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if lock, err := lockDir(dir); err == nil {
			_ = os.RemoveAll(dir)
			_ = lock.Close()
		}
	}
}
