package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/pg"
)

// A folder is the part of a place that one database writes. It is known by a note in it, and not by the place's
// address: the same path may be another disk on another machine, and a folder may be copied to another place.
type folder struct {
	ID          int32
	Name, Place string
	AfterFile   int64
	// Own is false in a copy of the database that made it. A copy reads it, but neither writes nor removes there.
	Own bool
}

// A row's origin is set to newOrigin whenever it is written. Loading a dump, or copying the database, breaks isOwn.
const (
	thisTable = `'/' || 'rote.file_folders'::regclass::oid || '/' ||
		(SELECT oid FROM pg_database WHERE datname = current_database())`
	newOrigin = `txid_current() % 4294967296 || ` + thisTable
	isOwn     = `origin = file_folders.xmin::text || ` + thisTable
)

const (
	noteName = "/rote.txt"
	noteText = "\nrote keeps the files of one database in this folder, and knows the folder by this note. Leave it here.\n"
)

var errNoSetting = errors.New("set ROTE_FILES to the folder or the s3:// prefix for files")

// folders lists them newest first. The current one takes new files, and has the ID 0 if there is none.
func (s *Store) folders(ctx context.Context) (all []folder, current folder, err error) {
	all, err = pg.Rows[folder](ctx, s.db, `SELECT id, name, place, after_file, `+isOwn+`
		FROM rote.file_folders ORDER BY id DESC`)
	if i := slices.IndexFunc(all, func(f folder) bool { return f.Own }); i >= 0 {
		current = all[i]
	}
	return all, current, err
}

// holds reports whether the place has the folder of that name.
func (s *Store) holds(ctx context.Context, name string) (bool, error) {
	note, err := s.get(ctx, name+noteName, int64(len(name)))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return string(note) == name, err
}

func (s *Store) lacks(name, lastSeen string) string {
	if lastSeen == s.place.String() {
		return fmt.Sprintf("%s no longer holds the folder %s, or is not the same disk or store here", s.place, name)
	}
	return fmt.Sprintf("%s does not hold the folder %s, which was last seen in %s", s.place, name, lastSeen)
}

// require fails unless the place has the folder.
func (s *Store) require(ctx context.Context, f folder) error {
	here, err := s.holds(ctx, f.Name)
	if err == nil && !here {
		err = fmt.Errorf("this database's files are in another place: %s. Name or mount that place, or copy the folder "+
			"from it. To send new files here all the same, run `rote files switch`", s.lacks(f.Name, f.Place))
	}
	return err
}

// Check fails unless the place is the database's, and lets this process write, read and remove. It changes nothing.
// The warnings tell of files that this process cannot read or remove.
func (s *Store) Check(ctx context.Context) (warnings []string, err error) {
	all, current, err := s.folders(ctx)
	if err == nil && s.place != nil && current.ID != 0 {
		err = s.require(ctx, current)
	}
	if err == nil && s.place != nil {
		err = s.probe(ctx, current)
	}
	for _, f := range all {
		if err != nil {
			break
		}
		var warning string
		if warning, err = s.warnOf(ctx, f, f == current); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return slices.Compact(warnings), pg.Wrap("ROTE_FILES", err)
}

func (s *Store) warnOf(ctx context.Context, f folder, current bool) (string, error) {
	if !current {
		used, err := pg.Value[bool](ctx, s.db, `SELECT EXISTS (SELECT FROM rote.files WHERE folder_id = $1)`, f.ID)
		if !used {
			return "", err
		}
	}
	if s.place == nil {
		return fmt.Sprintf("this database keeps files in %s, which this process can neither read nor write; "+
			"set ROTE_FILES to that", f.Place), nil
	} else if current {
		return "", nil
	}
	switch here, err := s.holds(ctx, f.Name); {
	case err != nil:
		return "", err
	case !here:
		return "older files cannot be read: " + s.lacks(f.Name, f.Place), nil
	case !f.Own:
		return fmt.Sprintf("this database was restored or copied, so it removes nothing from %s/%s; "+
			"if the original is gone for good, run `rote files adopt`", s.place, f.Name), nil
	}
	return "", nil
}

// probe writes, reads and removes an object: in the folder, unless its ID is 0.
func (s *Store) probe(ctx context.Context, f folder) (err error) {
	key, loose := "rote-check-"+unique(), int64(0)
	if f.ID != 0 {
		key = f.Name + "/" + key
		if loose, err = s.reserve(ctx, f, key); err != nil {
			return err
		}
	}
	if err := s.put(ctx, key, []byte(key)); err != nil {
		return err
	}
	got, err := s.get(ctx, key, int64(len(key))+1)
	if err == nil && !bytes.Equal(got, []byte(key)) {
		err = fmt.Errorf("%s does not give back what was written to it", s.place)
	}
	if err := cmp.Or(err, s.remove(context.WithoutCancel(ctx), key)); err != nil {
		return err
	}
	return pg.Exec(ctx, s.db, `DELETE FROM rote.loose_objects WHERE id = $1`, loose)
}

// Ready is Check for a process that will move files out. It makes the database's folder, if there is none.
func (s *Store) Ready(ctx context.Context) (warnings []string, err error) {
	if warnings, err = s.Check(ctx); err != nil || s.place == nil {
		return warnings, err
	}
	_, err = s.settleHere(ctx, false)
	return warnings, pg.Wrap("ROTE_FILES", err)
}

// Switch has new files go to this store's place, and reports whether they went to another.
// Those in the other place stay there.
func (s *Store) Switch(ctx context.Context) (switched bool, err error) {
	if s.place == nil {
		return false, errNoSetting
	}
	if err := s.probe(ctx, folder{}); err != nil {
		return false, err
	}
	return s.settleHere(ctx, true)
}

// settleHere sees that the current folder is in the place, and reports whether it made one.
// It does so if there is none, or if leave lets it give up one that is elsewhere.
func (s *Store) settleHere(ctx context.Context, leave bool) (made bool, err error) {
	ctx, release, err := lease.Take(ctx, s.db, "file folders") // workers may start together
	if err != nil {
		return false, err
	}
	defer release()
	_, current, err := s.folders(ctx)
	if err != nil {
		return false, err
	}
	if current.ID != 0 {
		switch here, err := s.holds(ctx, current.Name); {
		case err != nil:
			return false, err
		case here:
			return false, s.own(ctx, current)
		case !leave:
			return false, s.require(ctx, current)
		}
	}
	name := "rote-" + unique()
	if err := s.put(ctx, name+noteName, []byte(name+noteText)); err != nil {
		return false, err
	}
	return pg.Changed(ctx, s.db, `INSERT INTO rote.file_folders (name, place, origin, after_file)
		VALUES ($1, $2, `+newOrigin+`, coalesce((SELECT after_file FROM rote.file_folders WHERE id = $3),
			(SELECT max(id) FROM rote.files), 0))`, name, s.place.String(), current.ID)
}

// own records that a folder is this database's, and in this place.
func (s *Store) own(ctx context.Context, f folder) error {
	return pg.Exec(ctx, s.db, `UPDATE rote.file_folders SET place = $2, origin = `+newOrigin+` WHERE id = $1`,
		f.ID, s.place.String())
}

// Adopt takes over the folders in the place that belong to the database which this one was restored or copied from,
// and counts them. From then on, pruning here removes their objects.
func (s *Store) Adopt(ctx context.Context) (adopted int64, err error) {
	if s.place == nil {
		return 0, errNoSetting
	}
	all, _, err := s.folders(ctx)
	for _, f := range slices.DeleteFunc(all, func(f folder) bool { return f.Own }) {
		here, err := s.holds(ctx, f.Name)
		if here {
			adopted, err = adopted+1, s.own(ctx, f)
		}
		if err != nil {
			return 0, err
		}
	}
	return adopted, err
}

// forgetEmpty gives up the database's folders in the place that hold nothing, so that any place may follow.
func (s *Store) forgetEmpty(ctx context.Context) error {
	all, _, err := s.folders(ctx)
	for _, f := range slices.DeleteFunc(all, func(f folder) bool { return !f.Own }) {
		empty, err := s.holds(ctx, f.Name)
		if empty {
			empty, err = pg.Changed(ctx, s.db, `DELETE FROM rote.file_folders WHERE id = $1
				AND NOT EXISTS (SELECT FROM rote.files WHERE folder_id = $1)
				AND NOT EXISTS (SELECT FROM rote.loose_objects WHERE folder_id = $1)`, f.ID)
		}
		if empty {
			err = s.remove(ctx, f.Name+noteName)
		}
		if err != nil {
			return err
		}
	}
	return err
}
