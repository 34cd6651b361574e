// Package embedded runs the private Postgres and Redis of a one-machine install.
//
// The servers listen only on Unix sockets that other users cannot open. Commands share them through package daemon.
package embedded

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/daemon"
)

// Servers is one command's use of the private Postgres and Redis.
type Servers struct {
	// DatabaseURL and RedisURL are good until Close.
	DatabaseURL, RedisURL string

	dir      string
	share    daemon.Share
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
	s := &Servers{dir: dir, share: daemon.Share{Dir: dir}, stopped: make(chan struct{})}
	if err := s.share.Join(ctx, func() error { return s.join(ctx) }); err != nil {
		return nil, errors.Join(err, s.share.Leave(s.halt))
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
	return s.share.Leave(s.halt)
}

func (s *Servers) join(ctx context.Context) (err error) {
	if s.sockets, err = s.socketDir(); err != nil {
		return err
	}
	s.postgres = &Postgres{Dir: filepath.Join(s.dir, "postgres"), Sockets: filepath.Join(s.sockets, "postgres")}
	s.redis = &Redis{Dir: s.dir, Socket: filepath.Join(s.sockets, "redis")}
	return s.start(ctx)
}

func (s *Servers) start(ctx context.Context) error {
	return together(func() error { return s.postgres.Start(ctx) }, func() error { return s.redis.Start(ctx) })
}

func (s *Servers) halt() error {
	if s.postgres == nil { // it never got as far as a start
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
			_ = s.share.Join(ctx, func() error { return s.start(ctx) })
		}
	}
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

// URL names a database of this server, for pgx and for psql.
func (p *Postgres) URL(database string) string {
	return "postgres:///" + database + "?" + url.Values{"host": {p.Sockets}, "port": {p.port()},
		"user": {"rote"}, "sslmode": {"disable"}}.Encode()
}

// URL names this server, for go-redis.
func (r *Redis) URL() string { return "unix://" + r.Socket }
