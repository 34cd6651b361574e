package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"
)

// A File appears under its name whole or not at all.
type File struct {
	io.Writer

	commit, discard func() error
}

var scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z\d+.-]+://`)

// CheckPath refuses an address such as s3://bucket/key, which the system would take for a folder named "s3:".
func CheckPath(path string) error {
	if scheme.MatchString(path) {
		return fmt.Errorf("%s is an address, and rote writes only local files: "+
			"name a file, or pipe the results to a program that uploads them", path)
	}
	return nil
}

// Create starts a file, and the folders that lead to it. Until Commit, any file of that name stays as it is. A pipe or
// a device is written directly, and gets no [Format.ByteOrderMark].
func Create(path string, format Format) (*File, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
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
	f, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(dir), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	if _, err := f.WriteString(format.ByteOrderMark()); err != nil {
		return nil, errors.Join(cannotWrite(path, err), f.Cleanup())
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
