// Package embedded runs the private Postgres and Redis of a one-machine install.
//
// The servers listen only on Unix sockets that other users cannot open. Every
// command holds a shared lock on one file while it uses them, and the command
// that finds nobody else holding it on the way out stops them. If the last
// command is killed, they run on until the next one has come and gone.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rote/rote/internal/clock"
)

// Servers is one command's use of the private Postgres and Redis.
type Servers struct {
	// DatabaseURL and RedisURL are good until Close.
	DatabaseURL, RedisURL string

	dir      string
	hold     *os.File
	postgres *Postgres
	redis    *Redis
	sockets  string
	stop     context.CancelFunc
	stopped  chan struct{}
}

// Open joins the servers under home, and starts those that are not running.
// Until Close, it also starts again any that dies.
func Open(ctx context.Context, home string) (*Servers, error) {
	dir, err := filepath.Abs(filepath.Join(home, "servers"))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set ROTE_HOME to a folder that you can write", err)
	}
	s := &Servers{dir: dir, stopped: make(chan struct{})}
	if err := s.exclusively(ctx, func() error { return s.join(ctx) }); err != nil {
		return nil, err
	}
	s.DatabaseURL, s.RedisURL = s.postgres.URL("postgres"), s.redis.URL()
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.watch(ctx)
	return s, nil
}

// Close lets go of the servers, and stops them if no other command uses them.
func (s *Servers) Close() error {
	s.stop()
	<-s.stopped
	return s.exclusively(context.Background(), s.leave)
}

func (s *Servers) join(ctx context.Context) (err error) {
	if s.sockets, err = s.socketDir(); err != nil {
		return err
	}
	s.postgres = &Postgres{Dir: filepath.Join(s.dir, "postgres"), Sockets: filepath.Join(s.sockets, "postgres")}
	s.redis = &Redis{Dir: s.dir, Socket: filepath.Join(s.sockets, "redis")}
	if s.hold, err = lockFile(ctx, filepath.Join(s.dir, "users.lock"), syscall.LOCK_SH); err != nil {
		return err
	}
	if err := s.start(ctx); err != nil {
		return errors.Join(err, s.leave())
	}
	return nil
}

func (s *Servers) start(ctx context.Context) error {
	return together(func() error { return s.postgres.Start(ctx) }, func() error { return s.redis.Start(ctx) })
}

func (s *Servers) leave() error {
	defer s.hold.Close()
	if last := syscall.Flock(int(s.hold.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil; !last {
		return nil
	}
	if err := together(s.postgres.Stop, s.redis.Stop); err != nil {
		return err
	}
	return errors.Join(os.Remove(filepath.Join(s.dir, "sockets")), os.RemoveAll(s.sockets))
}

func (s *Servers) watch(ctx context.Context) {
	defer close(s.stopped)
	for clock.Sleep(ctx, 2*time.Second, nil) == nil {
		if !listening(s.postgres.socket()) || !listening(s.redis.Socket) {
			// The command's own queries report a server that stays away.
			_ = s.exclusively(ctx, func() error { return s.start(ctx) })
		}
	}
}

// exclusively runs f while no other command starts or stops the servers.
func (s *Servers) exclusively(ctx context.Context, f func() error) error {
	lock, err := lockFile(ctx, filepath.Join(s.dir, "start.lock"), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

// socketDir returns the folder that the link "sockets" names, or makes one.
func (s *Servers) socketDir() (string, error) {
	link := filepath.Join(s.dir, "sockets")
	// After a reboot, somebody else may have taken the old name.
	if dir, err := os.Readlink(link); err == nil && ownFolder(dir) {
		return dir, nil
	}
	dir, err := SocketDir()
	if err != nil {
		return "", err
	}
	if err := os.RemoveAll(link); err != nil {
		return "", err
	}
	return dir, os.Symlink(dir, link)
}

// SocketDir makes a folder for sockets. It is in /tmp, because a socket's path
// holds about 100 bytes and, under root, Postgres runs as another user.
func SocketDir() (string, error) {
	dir, err := os.MkdirTemp("/tmp", "rote-")
	if err != nil || os.Geteuid() != 0 {
		return dir, err
	}
	return dir, os.Chmod(dir, 0o711) //nolint:gosec // others may pass through, but can open nothing in it
}

func ownFolder(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && info.IsDir() && int(stat.Uid) == os.Geteuid()
}

func lockFile(ctx context.Context, path string, how int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = poll(ctx, func() (bool, error) {
		err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), f.Close())
	}
	return f, nil
}

// URL names a database of this server, for pgx and for psql.
func (p *Postgres) URL(database string) string {
	return "postgres:///" + database + "?" + url.Values{"host": {p.Sockets}, "port": {p.port()},
		"user": {"rote"}, "sslmode": {"disable"}}.Encode()
}

// URL names this server, for go-redis.
func (r *Redis) URL() string { return "unix://" + r.Socket }
