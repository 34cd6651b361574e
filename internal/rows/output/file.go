package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"

	"github.com/rote/rote/internal/rows/s3"
	"github.com/rote/rote/internal/settings"
)

// A File appears under its name whole or not at all.
type File struct {
	io.Writer

	commit, discard func() error
}

var scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z\d+.-]+://`)

// CheckPath refuses an address such as gs://bucket/key, which the system would take for a folder named "gs:".
func CheckPath(path string) error {
	if scheme.MatchString(path) {
		return fmt.Errorf("%s is an address, and rote writes only local files, and results also to s3://BUCKET/KEY: "+
			"name one of those, or pipe the results to a program that uploads them", path)
	}
	return nil
}

// Open is [Create] for a path that may also be an s3:// address. The object gets no [Format.ByteOrderMark], since
// programs read it. Take the path only from someone who may use this process's files and credentials.
func Open(ctx context.Context, s settings.Settings, path string, format Format) (*File, error) {
	if !s3.IsAddress(path) {
		return Create(path, format)
	}
	upload, err := s3.Create(ctx, s, path, format.Info().ContentType)
	if err != nil {
		return nil, err
	}
	return &File{upload, upload.Commit, upload.Close}, nil
}

// Create starts a local file, and the folders that lead to it. Until Commit, any file of that name stays as it is.
// A pipe or a device is written directly, and gets no [Format.ByteOrderMark].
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
