package doctor

import (
	"cmp"
	"context"
	"errors"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/internal/store/embedded"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/migrations"
)

func (e *exam) private() bool { return settings.DatabaseURL.Get(e.settings) == "" }

func (e *exam) postgres(ctx context.Context) Finding {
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
	var version string
	var durable, readOnly bool
	err = e.servers.DB.QueryRow(ctx, `SELECT split_part(current_setting('server_version'), ' ', 1),
		current_setting('fsync')::bool AND current_setting('synchronous_commit') <> 'off', current_setting('transaction_read_only')::bool`,
	).Scan(&version, &durable, &readOnly)
	if err != nil {
		return found(Failed, "%v", err).fix(fix)
	}
	switch e.db = e.servers.DB; {
	case readOnly:
		return found(Failed, "Postgres %s %s takes no writes", version, where).fix("point ROTE_DATABASE_URL at the primary")
	case !durable:
		return found(Warning, "Postgres %s %s can lose commits in a crash, after which a form could be sent twice", version, where).
			fix("turn on fsync and synchronous_commit")
	}
	return found(OK, "Postgres %s %s", version, where)
}

func (e *exam) redis(ctx context.Context) Finding {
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
		return found(Failed, "%v", err).fix("start a Redis, and set ROTE_REDIS_URL to a URL such as redis://:PASSWORD@HOST:6379/0")
	}
	// Turns and hosts' limits need scripts and writes, which a replica or an access list may refuse.
	if err := rdb.Eval(ctx, `return redis.call('SET', KEYS[1], 1, 'PX', 1000)`, []string{"rote:doctor"}).Err(); err != nil {
		return found(Failed, "Redis %s answers, but cannot run a script that writes: %v", where, err).
			fix("point ROTE_REDIS_URL at a primary with free memory, as a user who may run every command on the keys rote:* and asynq:*")
	}
	version := rdb.InfoMap(ctx, "server").Item("Server", "redis_version")
	return found(OK, "Redis %s %s", cmp.Or(version, "of an unknown version"), where)
}

func (e *exam) vault(ctx context.Context) Finding {
	if e.db == nil {
		return found(Skipped, "secrets are kept in Postgres")
	}
	place, sealed, err := vault.New(e.db, e.settings).Check(ctx)
	switch {
	case err != nil:
		return found(Failed, "%v", err)
	case !e.private() && settings.SecretKey.Get(e.settings) == "" && place != "":
		return found(Warning, "the key is in %s, where other machines cannot read it", place).fix("set ROTE_SECRET_KEY to that file's text on every machine")
	case !e.private() && place == "":
		return found(Warning, "there is no key, which tasks with secrets or logins need").
			fix("make one with `openssl rand -hex 32`, and set ROTE_SECRET_KEY to it on every machine")
	case place == "":
		return found(OK, "no secrets yet; a key is made with the first")
	}
	return found(OK, "the key in %s opens all secrets (%d)", place, sealed)
}
