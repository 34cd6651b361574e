package browser

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

const (
	// maxDownloadBytes limits all the downloads of one job together.
	maxDownloadBytes = 100 << 20
	// A download fails when nothing has arrived for downloadStall.
	downloadStall = 2 * time.Minute
)

type download struct {
	id, name string
	state    string
	bytes    float64
	moved    time.Time
}

func (w *Window) downloadDir() string {
	return filepath.Join(w.process.profile.dir, "downloads-"+string(w.id))
}

func (w *Window) beginDownload(e cdpbrowser.EventDownloadWillBegin) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.frames[e.FrameID] { // it is, or was, one of the window's
		w.downloads = append(w.downloads, &download{id: e.GUID, name: e.SuggestedFilename,
			state: "inProgress", moved: time.Now()})
		if w.hooks != nil && w.hooks.Observe != nil {
			w.hooks.Observe(page.Event{Kind: page.Downloaded, At: time.Now(), Value: e.SuggestedFilename})
		}
	}
}

func (w *Window) advanceDownload(e cdpbrowser.EventDownloadProgress) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, d := range w.downloads {
		if d.id != e.GUID {
			continue
		}
		if e.ReceivedBytes > d.bytes {
			w.downloaded += e.ReceivedBytes - d.bytes
			d.bytes, d.moved = e.ReceivedBytes, time.Now()
		}
		if d.state = string(e.State); w.downloaded > maxDownloadBytes {
			post(w.process.session, cdpbrowser.CancelDownload,
				cdpbrowser.CancelDownloadParams{GUID: d.id, BrowserContextID: w.id})
		}
	}
}

// Downloads waits for the end of those that have begun since the last call,
// and returns them. It never returns part of a file.
func (w *Window) Downloads(ctx context.Context) (files []page.File, err error) {
	for {
		w.mu.Lock()
		if len(w.downloads) == 0 {
			w.mu.Unlock()
			return files, nil
		}
		d, tooLarge := *w.downloads[0], w.downloaded > maxDownloadBytes
		stalled := time.Since(d.moved) > downloadStall
		if d.state != "inProgress" || stalled {
			w.downloads = slices.Delete(w.downloads, 0, 1)
		}
		w.mu.Unlock()
		switch {
		case tooLarge:
			return nil, fault.New(fault.DownloadFailed, "%s takes the job's downloads past %d MB", d.name, maxDownloadBytes>>20)
		case d.state == "completed":
			data, err := os.ReadFile(filepath.Join(w.downloadDir(), d.id))
			if err != nil {
				return nil, fault.New(fault.DownloadFailed, "read %s: %w", d.name, err).Retry()
			}
			files = append(files, page.File{Name: d.name, Data: data})
			continue
		case d.state != "inProgress" || stalled:
			return nil, fault.New(fault.DownloadFailed, "%s broke off after %.0f bytes", d.name, d.bytes).Retry()
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-w.process.life.Done():
			return nil, context.Cause(w.process.life)
		case <-time.After(25 * time.Millisecond):
		}
	}
}
