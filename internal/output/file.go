package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// A File appears under its name whole or not at all.
type File struct {
	io.Writer

	commit, discard func() error
}

// Create starts a file, and the folders that lead to it. Until Commit, any
// file of that name stays as it is. A pipe or a device is written directly.
func Create(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return nil, cannotWrite(path, err)
		}
		return &File{f, func() error { return nil }, f.Close}, nil
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil { //nolint:gosec // the user's umask decides, as for the file
		return nil, cannotWrite(path, err)
	}
	f, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	return &File{f, f.CloseAtomicallyReplace, f.Cleanup}, nil
}

func cannotWrite(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// Commit gives the file its name.
func (f *File) Commit() error { return f.commit() }

// Close removes the file unless it was committed.
func (f *File) Close() error { return f.discard() }
