package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
)

// A Store reads files wherever they are, and moves them between Postgres and a Place.
type Store struct {
	db    *pgxpool.Pool
	place Place
}

// New returns a Store. The place is nil for a process that has none.
func New(db *pgxpool.Pool, place Place) *Store { return &Store{db, place} }

// Place returns the store's place, or nil.
func (s *Store) Place() Place { return s.place }

// ErrGone means that a file has been replaced by a later attempt's, or pruned.
var ErrGone = errors.New("there is no such file")

// These say why a file that is outside Postgres cannot be read.
var (
	ErrNoPlace   = errors.New("the file is kept outside Postgres, and this process has no ROTE_FILES")
	ErrElsewhere = errors.New("the file is kept in another place than this process's ROTE_FILES")
	ErrAway      = errors.New("the place for files, ROTE_FILES, cannot be read")
	ErrLost      = errors.New("the file is missing from its place")
	ErrDamaged   = errors.New("the file has been damaged or changed since it was stored")
)

// Unreadable returns the reason above that err wraps, or nil. Unlike err, it names no path and no server.
func Unreadable(err error) error {
	for _, reason := range []error{ErrNoPlace, ErrElsewhere, ErrAway, ErrLost, ErrDamaged} {
		if errors.Is(err, reason) {
			return reason
		}
	}
	return nil
}

// A stored file is one with its object, which is "" while it is in Postgres.
type stored struct {
	File

	Object, Folder, Place string
	SHA256                []byte
}

// Read returns a file with its data, which is checked if it comes from outside Postgres.
func (s *Store) Read(ctx context.Context, id int64) (File, error) {
	f, err := s.read(ctx, id)
	return f.File, err
}

func (s *Store) read(ctx context.Context, id int64) (stored, error) {
	var missed string
	for {
		found, err := pg.Rows[stored](ctx, s.db, `SELECT f.id, job_id, kind, f.name, coalesce(size, length(data)), data,
				coalesce(object, ''), coalesce(d.name, ''), coalesce(d.place, ''), sha256
			FROM rote.files f LEFT JOIN rote.file_folders d ON d.id = folder_id WHERE f.id = $1 AND staged IS NULL`, id)
		if len(found) == 0 {
			return stored{}, cmp.Or(err, ErrGone)
		}
		f := found[0]
		switch {
		case f.Object == "":
			return f, nil
		case s.place == nil:
			return stored{}, fmt.Errorf("%w; set it to %s", ErrNoPlace, f.Place)
		case f.Object == missed:
			return stored{}, s.whyMissing(ctx, f)
		}
		f.Data, err = s.get(ctx, f.Object, f.Size+1)
		switch sum := sha256.Sum256(f.Data); {
		case errors.Is(err, fs.ErrNotExist):
			missed = f.Object // the row tells whether it has just been pruned, or moved back
		case err != nil:
			return stored{}, fmt.Errorf("%w: %w", ErrAway, err)
		case !bytes.Equal(sum[:], f.SHA256):
			return stored{}, fmt.Errorf("%w: %s/%s", ErrDamaged, s.place, f.Object)
		default:
			return f, nil
		}
	}
}

func (s *Store) whyMissing(ctx context.Context, f stored) error {
	switch here, err := s.holds(ctx, f.Folder); {
	case err != nil:
		return fmt.Errorf("%w: %w", ErrAway, err)
	case !here:
		return fmt.Errorf("%w: %s", ErrElsewhere, s.lacks(f.Folder, f.Place))
	}
	return fmt.Errorf("%w: there is no %s/%s", ErrLost, s.place, f.Object)
}

// allow limits a call to the place, by the bytes that it carries. The largest file gets well under the hour for which
// its object is safe from a sweep.
func allow(ctx context.Context, size int64) (context.Context, context.CancelFunc) {
	const slowest = 100 << 10 // bytes a second
	return context.WithTimeout(ctx, 20*time.Second+time.Duration(size/slowest)*time.Second)
}

func (s *Store) get(ctx context.Context, key string, limit int64) ([]byte, error) {
	ctx, cancel := allow(ctx, limit)
	defer cancel()
	data := bytes.NewBuffer(make([]byte, 0, limit+bytes.MinRead))
	if err := s.place.Get(ctx, key, data, limit); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

func (s *Store) put(ctx context.Context, key string, data []byte) error {
	ctx, cancel := allow(ctx, int64(len(data)))
	defer cancel()
	return s.place.Put(ctx, key, data)
}

func (s *Store) remove(ctx context.Context, key string) error {
	ctx, cancel := allow(ctx, 0)
	defer cancel()
	return s.place.Remove(ctx, key)
}

// unique returns a word that nobody else will choose, so no object is ever written twice.
func unique() string { return strings.ToLower(rand.Text()[:16]) }
