package local

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

// stallPatience is how long a download may bring nothing before its connection is given up.
const stallPatience = time.Minute

func (f Fetcher) downloadAll(ctx context.Context, m Model, work string) error {
	var done int64
	for _, file := range m.Files {
		from, err := url.JoinPath(f.Hub, m.Repository, "resolve", m.Revision, file.Name)
		if err == nil {
			err = download(ctx, from, filepath.Join(work, file.Name), file, func(n int64) {
				f.report(Downloading, done+n, m.DownloadSize())
			})
		}
		if u, ok := errors.AsType[*url.Error](err); ok {
			err = u.Err // a mirror's URL may hold a password
		}
		if err != nil {
			return fmt.Errorf("download %s of %s: %w", file.Name, m.Repository, err)
		}
		done += file.Size
	}
	return nil
}

// download completes the file at path and checks it. A file that fails the check is removed.
func download(ctx context.Context, from, path string, want File, report func(int64)) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	have, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	for report(min(have, want.Size)); have < want.Size; {
		now, err := downloadRest(ctx, from, file, have, want.Size, report)
		if err == nil {
			break
		}
		if now <= have || ctx.Err() != nil { // a broken connection is made again for as long as each gets further
			return err
		}
		have = now
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, want.Size+1)); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != want.SHA256 {
		return errors.Join(fmt.Errorf("its SHA-256 is %s, not %s, so it was thrown away: try again, and check HF_ENDPOINT",
			got, want.SHA256), os.Remove(path))
	}
	return nil
}

// downloadRest adds to a file that has some of its bytes, and returns how many it has then.
func downloadRest(ctx context.Context, from string, file *os.File, have, size int64, report func(int64)) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallPatience, func() { cancel(fmt.Errorf("nothing arrived for %v", stallPatience)) })
	defer stall.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from, http.NoBody)
	if err != nil {
		return have, err
	}
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return have, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusPartialContent:
	case http.StatusOK: // the whole file, whatever was asked for
		if err := file.Truncate(0); err != nil {
			return have, err
		}
		have = 0
	default:
		return have, fmt.Errorf("the hub answered %s", response.Status)
	}
	counted := &counter{to: file, count: have, report: func(n int64) {
		stall.Reset(stallPatience)
		report(n)
	}}
	_, err = io.Copy(counted, io.LimitReader(response.Body, size-have))
	return counted.count, err
}

// A counter reports how many bytes have been written through it.
type counter struct {
	to     io.Writer
	count  int64
	report func(int64)
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	c.count += int64(n)
	c.report(c.count)
	return n, err
}
