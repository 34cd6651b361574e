package embedded

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/migrations"
)

// Backup writes a consistent copy of the database to a file that only its
// owner can read. An older file is replaced only by a whole new one.
func (s *Servers) Backup(ctx context.Context, path string) error {
	if used, err := s.used(ctx); err != nil {
		return err
	} else if !used {
		return fmt.Errorf("there is nothing to back up in %s; check ROTE_HOME", filepath.Dir(s.dir))
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".rote-backup-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	err = s.client(ctx, "pg_dump", nil, draft, "--format=custom", "--schema=rote", "--dbname="+s.DatabaseURL)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// Restore makes a backup the database, all or nothing. Forms may have been sent
// since, so it pauses unfinished batches, which it counts, and schedules that act.
func (s *Servers) Restore(ctx context.Context, path string, replace bool) (paused int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if used, err := s.used(ctx); err != nil {
		return 0, err
	} else if used && !replace {
		return 0, errors.New("ROTE_HOME already has a database: pass --replace to discard it, or restore into a new ROTE_HOME")
	}
	discard := func() error {
		_, err := s.exec(context.WithoutCancel(ctx), "template1", `DROP DATABASE IF EXISTS spare WITH (FORCE)`)
		return err
	}
	if err := discard(); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, discard()) }()
	if _, err := s.exec(ctx, "template1", `CREATE DATABASE spare TEMPLATE template0`); err != nil {
		return 0, err
	}
	err = s.client(ctx, "pg_restore", file, nil, "--single-transaction", "--no-owner", "--no-privileges",
		"--dbname="+s.postgres.URL("spare"))
	if err != nil {
		return 0, fmt.Errorf("%s cannot be restored, and nothing was changed: %w", path, err)
	}
	_, err = s.exec(ctx, "spare", `UPDATE rote.schedules SET paused = true WHERE task::text ~ '"(steps|goal)":'`)
	if err != nil {
		return 0, fmt.Errorf("%s is not a backup of rote, and nothing was changed: %w", path, err)
	}
	if paused, err = s.pauseSpare(ctx); err != nil {
		return 0, fmt.Errorf("%s cannot be restored, and nothing was changed: %w", path, err)
	}
	_, err = s.exec(ctx, "template1", `ALTER DATABASE postgres RENAME TO swapping;
		ALTER DATABASE spare RENAME TO postgres; ALTER DATABASE swapping RENAME TO spare`)
	if pg.HasCode(err, "55006") { // the database is in use
		return 0, errors.New("another rote command is using the database, and nothing was changed: stop it first")
	}
	return paused, err
}

// pauseSpare migrates first, since the backup of an older version has no place to note a restore.
func (s *Servers) pauseSpare(ctx context.Context) (int64, error) {
	db, err := pgxpool.New(ctx, s.postgres.URL("spare"))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	if err := migrations.Apply(ctx, db); err != nil {
		return 0, err
	}
	return s.exec(ctx, "spare", `UPDATE rote.origin SET id = '';
		UPDATE rote.batches SET paused_for_restore = rote.restore_id(),
			paused = 'it was restored from a backup, after which some of its jobs may have run' WHERE finished_at IS NULL`)
}

// FileFolders lists the folders outside the database that hold its files, which no backup has.
func (s *Servers) FileFolders(ctx context.Context) ([]string, error) {
	conn, err := pgx.Connect(ctx, s.DatabaseURL)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	folders, err := pg.Column[string](ctx, conn, `SELECT place || '/' || name FROM rote.file_folders d
		WHERE EXISTS (SELECT FROM rote.files WHERE folder_id = d.id) ORDER BY id`)
	if pg.HasCode(err, pg.UndefinedTable) { // an older version's database has no such table
		return nil, nil
	}
	return folders, err
}

func (s *Servers) used(ctx context.Context) (bool, error) {
	n, err := s.exec(ctx, "postgres", `SELECT FROM pg_namespace WHERE nspname = 'rote'`)
	return n > 0, err
}

func (s *Servers) exec(ctx context.Context, database, sql string) (rows int64, err error) {
	conn, err := pgx.Connect(ctx, s.postgres.URL(database))
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	tag, err := conn.Exec(ctx, sql)
	return tag.RowsAffected(), err
}

// client runs one of the server's own client programs.
func (s *Servers) client(ctx context.Context, program string, in io.Reader, out io.Writer, args ...string) error {
	bin, err := programs(s.postgres.version())
	if err != nil {
		return err
	}
	var said bytes.Buffer
	cmd := exec.CommandContext(ctx, filepath.Join(bin, program), args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{"LC_ALL=C"}, in, out, &said
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s (%w)", bytes.TrimSpace(said.Bytes()), err)
	}
	return nil
}
