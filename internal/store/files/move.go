package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rote/rote/internal/store/pg"
)

const (
	// filesInStep is how many are moved between two looks at the folder's note.
	filesInStep = 32
	// Up to four files are on their way at once, and fewer if they are large.
	bytesInFlight = 32 << 20
	leastWeight   = bytesInFlight / 4
)

// A Scope says which files to move out. The zero value means the new ones that no other process is moving.
type Scope struct {
	// Batch, unless it is 0, leaves out the files of other batches.
	Batch int64
	// Old adds the files from before the database had a place.
	Old bool
	// Begun adds those that a process has begun to move, or failed to move, in the last minute.
	Begun bool
}

// A Tally counts files.
type Tally struct{ Files, Bytes int64 }

// Inside counts the files that are in Postgres.
func (s *Store) Inside(ctx context.Context) (t Tally, err error) {
	err = s.db.QueryRow(ctx, `SELECT count(*), coalesce(sum(length(data)), 0) FROM rote.files
		WHERE object IS NULL AND staged IS NULL`).Scan(&t.Files, &t.Bytes)
	return t, err
}

type candidate struct{ ID, Batch, Job, Size int64 }

// MoveOut moves files from Postgres to the place, each whole or not at all. Call Ready first. A file that cannot be
// written stays in Postgres. MoveOut goes on past it unless a whole step fails, and returns the first such error.
func (s *Store) MoveOut(ctx context.Context, scope Scope) (moved Tally, failed error) {
	if s.place == nil {
		return moved, errNoSetting
	}
	var after int64
	for {
		_, to, err := s.folders(ctx)
		if err != nil || to.ID == 0 {
			return moved, cmp.Or(err, errors.New("the database has given up its place for files; "+
				"start this process again, with or without ROTE_FILES"))
		}
		if !scope.Old {
			after = max(after, to.AfterFile)
		}
		step, err := pg.Rows[candidate](ctx, s.db, `SELECT id, batch_id, job_id, length(data) FROM rote.files
			WHERE object IS NULL AND staged IS NULL AND id > $1 AND $2::bigint IN (0, batch_id)
				AND ($3 OR (moving_until > now()) IS NOT TRUE) ORDER BY id LIMIT $4`,
			after, scope.Batch, scope.Begun, filesInStep)
		if len(step) == 0 {
			return moved, cmp.Or(failed, err)
		}
		if err := s.require(ctx, to); err != nil {
			return moved, cmp.Or(ctx.Err(), err)
		}
		done, err := s.moveStep(ctx, step, to, scope.Begun)
		moved, failed = Tally{moved.Files + done.Files, moved.Bytes + done.Bytes}, cmp.Or(ctx.Err(), failed, err)
		if err != nil && done.Files == 0 {
			return moved, failed
		}
		after = step[len(step)-1].ID
	}
}

func (s *Store) moveStep(ctx context.Context, step []candidate, to folder, begun bool) (moved Tally, failed error) {
	var mu sync.Mutex
	var group sync.WaitGroup
	room := semaphore.NewWeighted(bytesInFlight)
	for _, c := range step {
		weight := min(max(c.Size, leastWeight), bytesInFlight)
		if room.Acquire(ctx, weight) != nil {
			break
		}
		group.Go(func() {
			defer room.Release(weight)
			done, err := s.moveOne(ctx, c, to, begun)
			mu.Lock()
			defer mu.Unlock()
			if failed = cmp.Or(failed, err); done {
				moved = Tally{moved.Files + 1, moved.Bytes + c.Size}
			}
		})
	}
	group.Wait()
	return moved, failed
}

// moveOne lists the object as loose, writes it, and in one statement makes it the file's in place of the data.
// Wherever it is cut short, the file is whole, and an object that is not the file's will be swept.
func (s *Store) moveOne(ctx context.Context, c candidate, to folder, begun bool) (moved bool, err error) {
	claimed, err := pg.Changed(ctx, s.db, `UPDATE rote.files SET moving_until = now() + interval '1 minute'
		WHERE id = $1 AND object IS NULL AND ($2 OR (moving_until > now()) IS NOT TRUE)`, c.ID, begun)
	if !claimed {
		return false, err
	}
	// Apart from the claim, so that a process which freezes while it reads holds no lock.
	data, err := pg.Column[[]byte](ctx, s.db, `SELECT data FROM rote.files WHERE id = $1 AND object IS NULL`, c.ID)
	if len(data) == 0 {
		return false, err
	}
	key := fmt.Sprintf("%s/%d/%d-%s", to.Name, c.Batch, c.Job, unique())
	loose, err := s.reserve(ctx, to, key)
	if err != nil {
		return false, err
	}
	if err := s.put(ctx, key, data[0]); err != nil {
		return false, err
	}
	sum := sha256.Sum256(data[0])
	moved, err = pg.Changed(ctx, s.db, `WITH file AS (
			SELECT FROM rote.files WHERE id = $1 AND object IS NULL FOR UPDATE
		), written AS (
			DELETE FROM rote.loose_objects WHERE id = $2 AND NOT doomed AND EXISTS (SELECT FROM file)
			RETURNING folder_id, object)
		UPDATE rote.files f SET data = NULL, folder_id = w.folder_id, object = w.object, size = $3, sha256 = $4,
			moving_until = NULL
		FROM written w WHERE f.id = $1`, c.ID, loose, len(data[0]), sum[:])
	if moved || err != nil { // after an error, only Postgres knows whether the object is the file's
		return moved, err
	}
	// The file has gone, another process was quicker, or this one was so slow that a sweep has been here already.
	return false, pg.Exec(ctx, s.db, `WITH reserved AS (DELETE FROM rote.loose_objects WHERE id = $1)
		INSERT INTO rote.loose_objects (folder_id, object) VALUES ($2, $3)`, loose, to.ID, key)
}

// reserve lists an object that is about to be written, so that it is swept in an hour unless it has become a file's.
func (s *Store) reserve(ctx context.Context, in folder, key string) (id int64, err error) {
	return pg.Value[int64](ctx, s.db, `INSERT INTO rote.loose_objects (folder_id, object, due, doomed)
		VALUES ($1, $2, now() + interval '1 hour', false) RETURNING id`, in.ID, key)
}

// MoveBack brings every file into Postgres, each whole or not at all, and gives up the place if that leaves it empty.
// It goes on past a file that is lost, damaged or elsewhere, and returns the first such error.
func (s *Store) MoveBack(ctx context.Context) (moved Tally, failed error) {
	if s.place == nil {
		return moved, errNoSetting
	}
	for after := int64(0); ; {
		step, err := pg.Column[int64](ctx, s.db, `SELECT id FROM rote.files WHERE object IS NOT NULL AND id > $1
			ORDER BY id LIMIT $2`, after, filesInStep)
		if err != nil {
			return moved, err
		} else if len(step) == 0 {
			break
		}
		for _, after = range step {
			switch size, done, err := s.bringBack(ctx, after); {
			case done:
				moved = Tally{moved.Files + 1, moved.Bytes + size}
			case err == nil, errors.Is(err, ErrGone):
			case Unreadable(err) == nil, errors.Is(err, ErrAway):
				return moved, cmp.Or(ctx.Err(), err)
			default:
				failed = cmp.Or(failed, err)
			}
		}
	}
	_, err := s.Sweep(ctx, true)
	return moved, cmp.Or(failed, err, s.forgetEmpty(ctx))
}

func (s *Store) bringBack(ctx context.Context, id int64) (size int64, moved bool, err error) {
	f, err := s.read(ctx, id)
	if err != nil || f.Object == "" {
		return 0, false, err
	}
	moved, err = pg.Changed(ctx, s.db, `WITH back AS (
			UPDATE rote.files SET data = $3, folder_id = NULL, object = NULL, size = NULL, sha256 = NULL
			WHERE id = $1 AND object = $2 RETURNING id)
		INSERT INTO rote.loose_objects (folder_id, object) SELECT d.id, $2 FROM back, rote.file_folders d WHERE d.name = $4`,
		id, f.Object, f.Data, f.Folder)
	return f.Size, moved, err
}
