package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Place holds objects outside Postgres. Their keys are rote's own making, with slashes between their parts.
type Place interface {
	// Put writes a new object, which outlasts a crash once Put has returned nil.
	Put(ctx context.Context, key string, data []byte) error
	// Get copies up to limit bytes of an object to w. If there is none, the error wraps [fs.ErrNotExist].
	Get(ctx context.Context, key string, w io.Writer, limit int64) error
	// Remove removes an object, if there is one.
	Remove(ctx context.Context, key string) error
	// String names the place for people.
	String() string
}

// A disk is a Place in the file system, whose objects only their owner can read.
type disk struct {
	root string
	// calls holds a token for each call to the system that has not returned.
	calls chan struct{}
}

// OnDisk returns the Place at a folder's path.
func OnDisk(root string) Place { return &disk{root, make(chan struct{}, 64)} }

func (d *disk) String() string { return d.root }

// do stops waiting for call when ctx ends, since a network disk that is away holds its callers for ever.
func (d *disk) do(ctx context.Context, call func() error) error {
	select {
	case d.calls <- struct{}{}:
		done := make(chan error, 1)
		go func() { done <- call(); <-d.calls }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	return fmt.Errorf("%s has not answered: %w", d.root, ctx.Err())
}

// Put makes only the last folder of the path, so that nothing is written beneath a disk that is not mounted.
// It needs no temporary name: nobody reads an object until a row names it.
func (d *disk) Put(ctx context.Context, key string, data []byte) error {
	path := filepath.Join(d.root, key)
	dir := filepath.Dir(path)
	return d.do(ctx, func() error {
		if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no folder %s; make or mount it", filepath.Dir(dir))
		} else if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = f.Write(data)
		if err = cmp.Or(err, f.Sync(), f.Close(), syncDir(dir)); err == nil && strings.Contains(key, "/") {
			err = syncDir(filepath.Dir(dir))
		}
		if err != nil {
			_ = os.Remove(path) // to give a full disk its space back; a sweep makes sure
		}
		return err
	})
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

func (d *disk) Get(ctx context.Context, key string, w io.Writer, limit int64) error {
	return d.do(ctx, func() error {
		f, err := os.Open(filepath.Join(d.root, key))
		if err != nil {
			return err
		}
		defer f.Close()
		_, err = io.Copy(w, io.LimitReader(f, limit))
		return err
	})
}

func (d *disk) Remove(ctx context.Context, key string) error {
	path := filepath.Join(d.root, key)
	return d.do(ctx, func() error {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if strings.Contains(key, "/") {
			_ = os.Remove(filepath.Dir(path)) // which fails unless that was its last object
		}
		return nil
	})
}
