// Package doctor checks what rote needs of a machine, by using each thing once.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/internal/store/embedded"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/migrations"
)

// A Verdict is how a check came out.
type Verdict string

// After a Warning, rote works, but not for every task or not safely. A check
// is Skipped if it needs something that has failed.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// A Finding is the outcome of one check. It holds no secret.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Fix is empty if there is nothing to fix, or if Detail already says how.
	Fix string `json:"fix,omitempty"`
}

func found(verdict Verdict, format string, args ...any) Finding {
	return Finding{Verdict: verdict, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(how string) Finding {
	f.Fix = how
	return f
}

func (f Finding) of(check string) Finding {
	f.Check = check
	return f
}

// A checkup is one run of the checks, of which later ones use what earlier ones opened.
type checkup struct {
	settings settings.Settings
	// servers and db are nil if Postgres has failed.
	servers *connect.Servers
	db      *pgxpool.Pool
}

// Examine runs every check, whichever fail. Like any command, it starts the
// private servers and migrates the database.
func Examine(ctx context.Context, s settings.Settings) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		e := &checkup{settings: s}
		defer func() {
			if e.servers != nil {
				_ = e.servers.Close() // The next command stops them, if this cannot.
			}
		}()
		check := func(name string, run func(context.Context) Finding) bool { return yield(run(ctx).of(name)) }
		_ = check("browser", e.browser) && check("postgres", e.postgres) && check("redis", e.redis) &&
			e.models(ctx, yield) && check("vault", e.vault) && check("disk", e.disk) && check("files", e.files)
	}
}

func (e *checkup) private() bool { return settings.DatabaseURL.Get(e.settings) == "" }

func (e *checkup) postgres(ctx context.Context) Finding {
	config, where := connect.Config{DatabaseURL: settings.DatabaseURL.Get(e.settings)}, "at ROTE_DATABASE_URL"
	fix := "see that the server runs, that the database exists, and that its user may create a schema in it"
	if e.private() {
		var err error
		if config.Home, err = e.settings.HomeDir(); err != nil {
			return found(Failed, "%v", err)
		}
		if err := embedded.FindPostgres(); err != nil {
			return found(Failed, "%v", err)
		}
		if _, err := embedded.FindRedis(); err != nil {
			return found(Skipped, "it is installed, but starts together with Redis")
		}
		where, fix = "in "+config.Home, "see the logs in "+config.Home+"/servers, or set ROTE_HOME to another folder"
	}
	var err error
	if e.servers, err = connect.Open(ctx, config); errors.Is(err, migrations.ErrNewerSchema) {
		return found(Failed, "%v", err)
	} else if err != nil {
		return found(Failed, "%v", err).fix(fix)
	}
	version, durable, readOnly, err := views.New(e.servers.DB).Server(ctx)
	if err != nil {
		return found(Failed, "%v", err).fix(fix)
	}
	switch e.db = e.servers.DB; {
	case readOnly:
		return found(Failed, "Postgres %s %s takes no writes", version, where).fix("point ROTE_DATABASE_URL at the primary")
	case !durable:
		return found(Warning, "Postgres %s %s can lose commits in a crash, after which a form could be sent twice",
			version, where).
			fix("turn on fsync and synchronous_commit")
	}
	return found(OK, "Postgres %s %s", version, where)
}

func (e *checkup) redis(ctx context.Context) Finding {
	address, where := settings.RedisURL.Get(e.settings), "at ROTE_REDIS_URL"
	s := e.servers
	if address == "" && e.private() {
		if _, err := embedded.FindRedis(); err != nil {
			return found(Failed, "%v", err)
		} else if s == nil {
			return found(Skipped, "it is installed, but starts together with Postgres")
		}
		where = "of rote's own"
	} else {
		var err error
		if s, err = connect.OpenRedis(address); err != nil {
			return found(Failed, "%v", err)
		}
		defer s.Close()
	}
	rdb, err := s.Redis(ctx)
	if err != nil {
		return found(Failed, "%v", err).
			fix("start a Redis, and set ROTE_REDIS_URL to a URL such as redis://:PASSWORD@HOST:6379/0")
	}
	// Tickets and hosts' limits need scripts and writes, which a replica or an access list may refuse.
	if err := rdb.Eval(ctx, `return redis.call('SET', KEYS[1], 1, 'PX', 1000)`, []string{"rote:doctor"}).Err(); err != nil {
		return found(Failed, "Redis %s answers, but cannot run a script that writes: %v", where, err).
			fix("point ROTE_REDIS_URL at a primary with free memory, " +
				"as a user who may run every command on the keys rote:* and asynq:*")
	}
	version := rdb.InfoMap(ctx, "server").Item("Server", "redis_version")
	return found(OK, "Redis %s %s", cmp.Or(version, "of an unknown version"), where)
}

func (e *checkup) vault(ctx context.Context) Finding {
	if e.db == nil {
		return found(Skipped, "secrets are kept in Postgres")
	}
	place, sealed, err := vault.New(e.db, e.settings).Check(ctx)
	switch {
	case err != nil:
		return found(Failed, "%v", err)
	case !e.private() && settings.SecretKey.Get(e.settings) == "" && place != "":
		return found(Warning, "the key is in %s, where other machines cannot read it", place).
			fix("set ROTE_SECRET_KEY to that file's text on every machine")
	case !e.private() && place == "":
		return found(Warning, "there is no key, which tasks with secrets or logins need").
			fix("make one with `openssl rand -hex 32`, and set ROTE_SECRET_KEY to it on every machine")
	case place == "":
		return found(OK, "no secrets yet; a key is made with the first")
	}
	return found(OK, "the key in %s opens all secrets (%d)", place, sealed)
}

func (e *checkup) browser(ctx context.Context) Finding {
	g, err := guard.New(settings.AllowHosts.Get(e.settings))
	if err != nil {
		return found(Failed, "%v", err)
	}
	pool := browser.NewPool(browser.Configured(g, e.settings))
	defer pool.Close()
	binary, err := pool.Probe(ctx)
	if err != nil {
		f := found(Failed, "%v", err)
		if code := fault.From(err).Code; code != fault.Internal {
			f.Fix = app.Meaning(string(code)).Remedy
		}
		return f
	}
	return found(OK, "%s opened a blank page", binary)
}

// Postgres alone may keep a gigabyte of log, and a browser's job may download 100 MB.
const (
	ampleDisk = 2 << 30
	leastDisk = 200 << 20
)

func (e *checkup) disk(context.Context) Finding {
	dirs := []string{os.TempDir()} // for browsers' profiles
	if home, err := e.settings.HomeDir(); err == nil && e.private() {
		dirs = append([]string{home}, dirs...)
	}
	if place := settings.Files.Get(e.settings); filepath.IsAbs(place) {
		dirs = append(dirs, place)
	}
	var details []string
	least := uint64(ampleDisk)
	for _, dir := range dirs {
		free, err := freeBytes(dir)
		if err != nil {
			return found(Failed, "%s: %v", dir, err).fix("set ROTE_HOME and TMPDIR to folders that you can write")
		}
		least, details = min(least, free), append(details, fmt.Sprintf("%.1f GB free for %s", float64(free)/(1<<30), dir))
	}
	return judgeDisk(least, strings.Join(details, ", "))
}

func judgeDisk(free uint64, detail string) Finding {
	const fix = "make room, as with `rote prune --older-than 30d`, or move ROTE_HOME or TMPDIR to a larger disk"
	switch {
	case free < leastDisk:
		return found(Failed, "%s", detail).fix(fix)
	case free < ampleDisk:
		return found(Warning, "%s", detail).fix(fix)
	}
	return found(OK, "%s", detail)
}

// freeBytes is the free space on the disk that dir is on, or would be made on.
func freeBytes(dir string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return freeBytes(filepath.Dir(dir))
	}
	return disk.Bavail * uint64(disk.Bsize), err
}
