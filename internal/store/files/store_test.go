package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/testenv"
)

// A rig is a database with one batch, and a store that is ready.
type rig struct {
	*testing.T
	*Store

	root string
}

func newRig(t *testing.T, root string) *rig {
	t.Helper()
	db, _ := testenv.Database(t)
	r := &rig{t, New(db, OnDisk(root)), root}
	r.exec(`INSERT INTO rote.batches (name, task) VALUES ('t', '{}')`)
	must(r.Ready(t.Context()))
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) exec(sql string) {
	r.Helper()
	r.check(pg.Exec(r.Context(), r.db, sql))
}

// add has an attempt at the batch's nth job store a file for each text.
func (r *rig) add(n, attempt int, texts ...string) {
	r.Helper()
	var all []File
	for _, text := range texts {
		all = append(all, File{Kind: Download, Name: "../../planted", Data: []byte(text)})
	}
	a := Attempt{Batch: 1, Job: pg.BatchSpan + int64(n), Number: attempt}
	r.check(Stage(r.Context(), r.db, a, all))
	r.check(pgx.BeginFunc(r.Context(), r.db, func(tx pgx.Tx) error { return Publish(r.Context(), tx, a) }))
}

func (r *rig) moveAll() { must(r.MoveOut(r.Context(), Scope{Old: true, Begun: true})) }

// objects lists the paths in the place, but for the folders' notes.
func (r *rig) objects() (paths []string) {
	r.check(filepath.WalkDir(r.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, noteName) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// want holds the files to their texts, and counts the objects that a sweep leaves when all reservations have run out.
func (r *rig) want(texts string, objects int) {
	r.Helper()
	r.exec(`UPDATE rote.loose_objects SET due = now()`)
	must(r.Sweep(r.Context(), false))
	var got []string
	for _, listed := range must(List(r.Context(), r.db, 1, 0)) {
		f, err := r.Read(r.Context(), listed.ID)
		if got = append(got, string(f.Data)); err != nil || listed.Size != int64(len(f.Data)) {
			r.Errorf("file %+v gave %q, %v", listed, f.Data, err)
		}
	}
	if left := r.objects(); strings.Join(got, ",") != texts || len(left) != objects {
		r.Errorf("the files are %q and the objects %q, want %q and %d", got, left, texts, objects)
	}
}

// A meddler is a place whose writes go through a function.
type meddler struct {
	Place

	put func(data []byte, write func() error) error
}

func (m meddler) Put(ctx context.Context, key string, data []byte) error {
	return m.put(data, func() error { return m.Place.Put(ctx, key, data) })
}

func TestObjectsGoWithTheirRows(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.add(1, 1, "a", "")
	r.add(2, 1, "b")
	r.moveAll()
	if r.want("a,,b", 3); strings.Contains(fmt.Sprint(r.objects()), "planted") || must(r.Inside(t.Context())).Files != 0 {
		t.Errorf("a site's name is in a path, or a file still in Postgres: %q", r.objects())
	}
	r.add(1, 2, "retried")
	r.want("retried,b", 1)
	r.exec(`DELETE FROM rote.batches`)
	if r.want("", 0); len(must(r.Unswept(t.Context()))) != 0 || len(must(filepath.Glob(r.root+"/*/*"))) != 1 {
		t.Error("more than the note is left")
	}
}

func TestAMoveThatIsCutShortLosesAndLeavesNothing(t *testing.T) {
	r := newRig(t, t.TempDir())
	sweep := func() { r.exec(`UPDATE rote.loose_objects SET due = now()`); must(r.Sweep(t.Context(), false)) }
	for name, c := range map[string]struct {
		put     func(write func() error, kill func()) error
		texts   string
		objects int
	}{
		"killed before the write": {func(_ func() error, kill func()) error { kill(); return context.Canceled }, "a", 0},
		"killed after the write":  {func(write func() error, kill func()) error { defer kill(); return write() }, "a", 0},
		"the reply is lost":       {func(write func() error, _ func()) error { return errors.Join(write(), syscall.ECONNRESET) }, "a", 0},
		"frozen before the write": {func(write func() error, _ func()) error { sweep(); return write() }, "a", 0},
		"frozen after the write":  {func(write func() error, _ func()) error { defer sweep(); return write() }, "a", 0},
		"replaced meanwhile":      {func(write func() error, _ func()) error { r.add(1, 2, "b"); r.moveAll(); return write() }, "b", 1},
		"moved by another":        {func(write func() error, _ func()) error { r.moveAll(); return write() }, "a", 1},
	} {
		t.Log(name)
		r.add(1, 1, "a")
		ctx, kill := context.WithCancel(t.Context())
		mover := New(r.db, meddler{r.place, func(_ []byte, write func() error) error { return c.put(write, kill) }})
		if moved, _ := mover.MoveOut(ctx, Scope{}); moved.Files != 0 {
			t.Errorf("%s: it is said to have moved", name)
		}
		kill()
		r.want(c.texts, c.objects)
		r.moveAll()
		r.want(c.texts, 1)
	}
}

func TestASweepSparesWhatIsBeingWritten(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.add(1, 1, "a")
	must(New(r.db, meddler{r.place, func(_ []byte, write func() error) error {
		defer func() { must(r.Sweep(t.Context(), true)) }()
		return write()
	}}).MoveOut(t.Context(), Scope{}))
	r.want("a", 1)
}

func TestWorkersShareTheMoveAndPassAFileThatFails(t *testing.T) {
	r := newRig(t, t.TempDir())
	texts := append([]string{"too large"}, strings.Split(strings.Repeat("x", 3*filesInStep), "")...)
	r.add(1, 1, texts...)
	store := New(r.db, meddler{r.place, func(data []byte, write func() error) error {
		if len(data) > 1 {
			return syscall.ENOSPC
		}
		return write()
	}})
	var group sync.WaitGroup
	errs := make([]error, 3)
	for i := range errs {
		group.Go(func() { _, errs[i] = store.MoveOut(t.Context(), Scope{}) })
	}
	if group.Wait(); !errors.Is(errors.Join(errs...), syscall.ENOSPC) || len(r.objects()) != len(texts)-1 {
		t.Errorf("%d objects were written: %v", len(r.objects()), errs)
	}
	r.want(strings.Join(texts, ","), len(texts)-1)
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.add(1, 1, "abc")
	r.moveAll()
	path := r.objects()[0]
	want := func(s *Store, reason error) {
		t.Helper()
		if f, err := s.Read(t.Context(), 1); !errors.Is(Unreadable(err), reason) || f.Data != nil {
			t.Errorf("got %q, %v; want %v", f.Data, err, reason)
		}
	}
	want(New(r.db, nil), ErrNoPlace)
	want(New(r.db, OnDisk(t.TempDir())), ErrElsewhere)
	want(New(r.db, OnDisk(path)), ErrAway)
	for _, text := range []string{"abd", "ab", "abcd", ""} {
		r.check(os.WriteFile(path, []byte(text), 0o600))
		want(r.Store, ErrDamaged)
	}
	r.check(os.Remove(path))
	want(r.Store, ErrLost)
}

func TestAPlaceIsKnownByItsNote(t *testing.T) {
	root := t.TempDir()
	r := newRig(t, root+"/a")
	r.add(1, 1, "a")
	r.add(2, 1, "b")
	r.moveAll()
	r.add(2, 2, "c")

	// The disk is not mounted, so its path is an empty folder.
	r.check(errors.Join(os.Rename(root+"/a", root+"/b"), os.Mkdir(root+"/a", 0o700)))
	_, notReady := r.Ready(t.Context())
	_, notMoved := r.MoveOut(t.Context(), Scope{})
	if notReady == nil || notMoved == nil || must(r.Sweep(t.Context(), true)) != 0 || len(must(os.ReadDir(r.root))) != 0 {
		t.Errorf("the empty folder was used: %v, %v", notReady, notMoved)
	}

	renamed := &rig{t, New(r.db, OnDisk(root+"/b")), root + "/b"}
	must(renamed.Ready(t.Context()))
	renamed.want("a,c", 1)

	if !must(r.Switch(t.Context())) || must(r.Switch(t.Context())) || must(r.MoveOut(t.Context(), Scope{})).Files != 1 {
		t.Error("the switch did not happen once, or left a new file behind")
	}
	if warnings := fmt.Sprint(must(r.Check(t.Context()))); !strings.Contains(warnings, "last seen in "+root+"/b") {
		t.Errorf("after the switch: %s", warnings)
	}
	r.check(os.CopyFS(root+"/a", os.DirFS(root+"/b")))
	r.want("a,c", 2)
}

func TestDatabasesThatShareAPlaceRemoveOnlyTheirOwn(t *testing.T) {
	root := t.TempDir()
	r, other := newRig(t, root), newRig(t, root)
	r.add(1, 1, "a")
	r.moveAll()
	other.add(1, 1, "b")
	other.moveAll()
	other.exec(`DELETE FROM rote.batches`)
	other.want("", 1)

	// Loading a dump writes each row anew.
	r.exec(`UPDATE rote.file_folders SET origin = origin`)
	if warnings := fmt.Sprint(must(r.Ready(t.Context()))); !strings.Contains(warnings, "rote files adopt") {
		t.Errorf("after a restore: %s", warnings)
	}
	r.add(2, 1, "c")
	r.moveAll()
	r.want("a,c", 2)
	r.exec(`DELETE FROM rote.batches`)
	if r.want("", 1); must(r.Adopt(t.Context())) != 1 {
		t.Error("the original's folder was not adopted")
	}
	r.want("", 0)
}
