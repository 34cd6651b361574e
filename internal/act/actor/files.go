package actor

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

func (a *Actor) download(ctx context.Context, m move, in page.Input) error {
	if err := a.collect(ctx); err != nil {
		return err
	}
	in.Method = page.Click
	if err := a.send(ctx, in, m.commit); err != nil {
		return err
	}
	return a.awaitFile(ctx)
}

// awaitFile gives a download the step's time to begin, and all the time that it needs to end.
func (a *Actor) awaitFile(ctx context.Context) error {
	had := len(a.Files)
	for deadline := time.Now().Add(a.timeout); ; {
		if err := cmp.Or(a.collect(ctx), a.Gate.halted()); err != nil || len(a.Files) > had {
			return err
		}
		if time.Now().After(deadline) {
			return fault.New(fault.DownloadFailed, "no download began within %v", a.timeout).Retry()
		}
		if err := a.pause(ctx, poll/4); err != nil {
			return err
		}
	}
}

// uploads returns the paths of the files that value names, one to a line. No
// name or link can lead out of the worker's upload folder.
func (a *Actor) uploads(value string) (paths []string, err error) {
	for line := range strings.Lines(value) {
		name := strings.TrimSpace(line)
		if name == "" {
			continue
		}
		if a.Task.NoUploads {
			return nil, fault.New(fault.UploadRefused, "this task may upload no files: it has no_uploads, as every task sent over HTTP does")
		}
		if a.UploadDir == "" {
			return nil, fault.New(fault.UploadRefused, "this worker uploads no files: set ROTE_UPLOAD_DIR to the folder that holds %s", name)
		}
		if inside, err := filepath.Rel(a.UploadDir, name); err == nil {
			name = inside
		}
		if err := regularFile(a.UploadDir, name); err != nil {
			return nil, fault.New(fault.UploadRefused, "%s is not a file in ROTE_UPLOAD_DIR: %w", strings.TrimSpace(line), err)
		}
		paths = append(paths, filepath.Join(a.UploadDir, name))
	}
	return paths, nil
}

func regularFile(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(filepath.Clean(name))
	if err == nil && !info.Mode().IsRegular() {
		return fs.ErrInvalid
	}
	return err
}
