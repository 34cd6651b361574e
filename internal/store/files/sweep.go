package files

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rote/rote/internal/store/pg"
)

const (
	objectsInStep  = 256
	removalsAtOnce = 8
	// sweepable takes a folder, the last id of the step before, and whether to take what another sweep has begun.
	sweepable = `FROM rote.loose_objects WHERE folder_id = $1 AND id > $2 AND (due <= now() OR doomed AND $3)`
)

// Sweep removes the objects that no file names, from the database's own folders in the place, and counts them.
// With begun it also takes those that a process has begun to remove, or failed to remove, in the last minute.
func (s *Store) Sweep(ctx context.Context, begun bool) (removed int64, err error) {
	if s.place == nil {
		return 0, nil
	}
	all, _, err := s.folders(ctx)
	for _, f := range slices.DeleteFunc(all, func(f folder) bool { return !f.Own }) {
		n, failed := s.sweepFolder(ctx, f, begun)
		removed, err = removed+n, cmp.Or(err, failed)
	}
	return removed, pg.Wrap("remove the objects of files that have gone", cmp.Or(ctx.Err(), err))
}

type looseObject struct {
	ID  int64
	Key string
}

func (s *Store) sweepFolder(ctx context.Context, f folder, begun bool) (removed int64, failed error) {
	for after := int64(0); ; {
		due, err := pg.Value[bool](ctx, s.db, `SELECT EXISTS (SELECT `+sweepable+`)`, f.ID, after, begun)
		if due { // in another place, every removal would seem to succeed
			due, err = s.holds(ctx, f.Name)
		}
		if !due {
			return removed, cmp.Or(failed, err)
		}
		step, err := pg.Rows[looseObject](ctx, s.db, `UPDATE rote.loose_objects
			SET doomed = true, due = now() + interval '1 minute'
			WHERE id = ANY (ARRAY(SELECT id `+sweepable+` ORDER BY id LIMIT $4 FOR UPDATE SKIP LOCKED))
			RETURNING id, object`, f.ID, after, begun, objectsInStep)
		if len(step) == 0 {
			return removed, cmp.Or(failed, err)
		}
		var group errgroup.Group
		group.SetLimit(removalsAtOnce)
		gone := make([]int64, len(step))
		for i, o := range step {
			after = max(after, o.ID)
			group.Go(func() error {
				err := s.remove(ctx, o.Key)
				if err == nil {
					gone[i] = o.ID
				}
				return err
			})
		}
		refused := group.Wait()
		tag, err := s.db.Exec(ctx, `DELETE FROM rote.loose_objects WHERE id = ANY ($1)`, gone)
		removed, failed = removed+tag.RowsAffected(), cmp.Or(failed, refused, err)
		if err != nil || refused != nil && tag.RowsAffected() == 0 {
			return removed, failed
		}
	}
}

// Unswept counts the objects in one folder whose files have gone.
type Unswept struct {
	// Folder is its path or address.
	Folder  string
	Objects int64
	// Own is false until the folder has been adopted.
	Own bool
}

// Unswept lists the folders that hold objects to be removed.
func (s *Store) Unswept(ctx context.Context) ([]Unswept, error) {
	return pg.Rows[Unswept](ctx, s.db, `SELECT place || '/' || name, objects, `+isOwn+` FROM rote.file_folders
		JOIN (SELECT folder_id, count(*) AS objects FROM rote.loose_objects WHERE doomed GROUP BY 1) l ON folder_id = id
		ORDER BY id`)
}
