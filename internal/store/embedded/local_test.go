package embedded

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/migrations"

	"github.com/rote/rote/internal/store/daemon"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// awkwardHome is too long for a socket, has odd characters, and lies in a folder that only its owner can enter.
func awkwardHome(t *testing.T) string {
	t.Helper()
	parent := t.TempDir()
	check(t, os.Chmod(parent, 0o700))
	return filepath.Join(parent, strings.Repeat("Jo's déjà vu, ", 12))
}

func (s *Servers) up() (postgres, redis bool) {
	return listening(s.postgres.socket()), listening(s.redis.Socket)
}

func TestCommandsShareTheServersAndTheLastStopsThem(t *testing.T) {
	t.Parallel()
	ctx, home := t.Context(), awkwardHome(t)
	commands := make([]*Servers, 4)
	var opening sync.WaitGroup
	for i := range commands {
		opening.Go(func() { commands[i] = must(Open(ctx, home)) })
	}
	opening.Wait()
	must(commands[0].exec(ctx, "postgres", `CREATE TABLE kept AS SELECT 1`))
	for i, s := range commands {
		check(t, s.Close())
		if postgres, redis := s.up(); postgres != (i < 3) || redis != (i < 3) {
			t.Errorf("after command %d left: Postgres %v, Redis %v", i, postgres, redis)
		}
	}
	if exists(commands[0].sockets) {
		t.Error("the sockets' folder is left")
	}

	s := must(Open(ctx, home))
	defer func() { check(t, s.Close()) }()
	if n := must(s.exec(ctx, "postgres", `SELECT FROM kept`)); n != 1 {
		t.Errorf("%d rows lasted", n)
	}

	t.Run("servers that die are started again", func(t *testing.T) {
		check(t, s.share.Join(ctx, func() error { return together(s.postgres.Crash, s.redis.Stop) }))
		check(t, daemon.Poll(ctx, func() (bool, error) {
			n, _ := s.exec(ctx, "postgres", `SELECT FROM kept`)
			return n == 1 && listening(s.redis.Socket), nil
		}))
	})

	t.Run("other users cannot reach them", func(t *testing.T) {
		if n := must(s.exec(ctx, "postgres", `SELECT WHERE current_setting('listen_addresses') = ''`)); n != 1 {
			t.Error("Postgres listens on the network")
		}
		for _, path := range []string{s.dir, s.postgres.Sockets, s.postgres.socket(), s.redis.Socket} {
			if mode := must(os.Stat(path)).Mode().Perm(); mode&0o077 != 0 {
				t.Errorf("%s has mode %v", path, mode)
			}
		}
		if os.Geteuid() == 0 { // Only root can try it as somebody else.
			psql := exec.Command(filepath.Join(must(programs("")), "psql"), s.DatabaseURL, "-c", "SELECT 1")
			psql.Dir, psql.Env = "/", []string{"LC_ALL=C"}
			psql.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242}}
			if out, _ := psql.CombinedOutput(); !strings.Contains(string(out), "Permission denied") {
				t.Errorf("another user's psql said: %s", out)
			}
		}
	})
}

func TestTheServersOfAKilledCommandAreTakenOver(t *testing.T) {
	t.Parallel()
	home := awkwardHome(t)
	killed := must(Open(t.Context(), home))
	// All that the system does for a killed command is to close its files.
	killed.stop()
	check(t, killed.share.Leave(func() error { return nil }))
	next := must(Open(t.Context(), home))
	check(t, next.Close())
	if postgres, redis := killed.up(); postgres || redis || next.DatabaseURL != killed.DatabaseURL {
		t.Errorf("Postgres %v, Redis %v; %s and then %s", postgres, redis, killed.DatabaseURL, next.DatabaseURL)
	}
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	ctx, file := t.Context(), filepath.Join(t.TempDir(), "rote.backup")
	s := must(Open(ctx, awkwardHome(t)))
	defer func() { check(t, s.Close()) }()
	if err := s.Backup(ctx, file); err == nil {
		t.Error("an empty home was backed up")
	}
	pool := must(pgxpool.New(ctx, s.DatabaseURL))
	check(t, migrations.Apply(ctx, pool))
	pool.Close()
	must(s.exec(ctx, "postgres", `INSERT INTO rote.batches (name, task) VALUES ('a', '{}');
		INSERT INTO rote.jobs (id, batch_id, url, input) VALUES (1000000001, 1, 'u', '{}')`))
	must(s.exec(ctx, "postgres", `INSERT INTO rote.file_folders (name, place, origin, after_file) VALUES ('f', '/srv', '', 0);
		INSERT INTO rote.files (batch_id, job_id, kind, name, folder_id, object, size, sha256)
		VALUES (1, 1000000001, 'download', 'a', 1, 'f/a', 0, '')`))
	if lacks := must(s.FileFolders(ctx)); len(lacks) != 1 || lacks[0] != "/srv/f" {
		t.Errorf("a backup is said to lack %q", lacks)
	}
	check(t, s.Backup(ctx, file))
	must(s.exec(ctx, "postgres", `INSERT INTO rote.batches (name, task) VALUES ('later', '{}')`))

	whole := must(os.ReadFile(file))
	check(t, os.WriteFile(file+".cut", whole[:len(whole)-200], 0o600))
	_, errKept := s.Restore(ctx, file, false)
	_, errCut := s.Restore(ctx, file+".cut", true)
	if n := must(s.exec(ctx, "postgres", `SELECT FROM rote.batches`)); errKept == nil || errCut == nil || n != 2 {
		t.Fatalf("%d batches after %v and %v", n, errKept, errCut)
	}

	paused := must(s.Restore(ctx, file, true))
	if n := must(s.exec(ctx, "postgres", `SELECT FROM rote.batches b, rote.jobs WHERE b.paused IS NOT NULL AND total = 1`)); paused != 1 || n != 1 {
		t.Errorf("%d batches were paused, and %d jobs are back", paused, n)
	}
	if n := must(s.exec(ctx, "postgres", `SELECT FROM rote.batches WHERE paused_for_restore = rote.restore_id()`)); n != 1 {
		t.Error("the restore was not noted, so new batches would not wait")
	}
}
