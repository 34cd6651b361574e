package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/guard"
)

// remedied is a failure with the advice that goes with its error's code.
func remedied(err error) Finding {
	f, code := found(Failed, "%v", err), fault.From(err).Code
	for _, meaning := range fault.Meanings() {
		if meaning.Code == code && code != fault.Internal {
			return f.fix(meaning.Remedy)
		}
	}
	return f
}

func (e *exam) browser(ctx context.Context) Finding {
	g, err := guard.New(settings.AllowHosts.Get(e.settings))
	if err != nil {
		return found(Failed, "%v", err)
	}
	pool := browser.NewPool(browser.Configured(g, e.settings))
	defer pool.Close()
	binary, err := pool.Probe(ctx)
	if err != nil {
		return remedied(err)
	}
	return found(OK, "%s opened a blank page", binary)
}

// modelPatience allows for a local server that has yet to load its model.
const modelPatience = 90 * time.Second

func (e *exam) model(ctx context.Context) Finding {
	client, name := llm.New(e.settings), settings.Model.Get(e.settings)
	if !client.Ready() {
		return found(Warning, "none is set up, so tasks need `examples`, or steps that name their controls").
			fix("set OPENAI_API_KEY, or OPENAI_BASE_URL and ROTE_MODEL for another OpenAI-compatible server")
	}
	ctx, cancel := context.WithTimeout(ctx, modelPatience)
	defer cancel()
	start := time.Now()
	_, err := client.Ask(ctx, llm.Question{
		Name: "check", System: "Reply in JSON.", User: "Set ok to true.",
		Schema: json.RawMessage(`{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`),
	})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("%s gave no answer within %v", name, modelPatience)
	}
	if err != nil {
		return found(Failed, "%v", err).fix("check OPENAI_BASE_URL, OPENAI_API_KEY and ROTE_MODEL, and that the server is up")
	}
	return found(OK, "%s answered in JSON after %v", name, time.Since(start).Round(time.Millisecond))
}

// Postgres alone may keep a gigabyte of log, and a browser's job may download 100 MB.
const (
	roomyDisk = 2 << 30
	leastDisk = 200 << 20
)

func (e *exam) disk(context.Context) Finding {
	dirs := []string{os.TempDir()} // for browsers' profiles
	if home, err := e.settings.HomeDir(); err == nil && e.private() {
		dirs = append([]string{home}, dirs...)
	}
	var details []string
	least := uint64(roomyDisk)
	for _, dir := range dirs {
		free, err := freeBytes(dir)
		if err != nil {
			return found(Failed, "%s: %v", dir, err).fix("set ROTE_HOME and TMPDIR to folders that you can write")
		}
		least, details = min(least, free), append(details, fmt.Sprintf("%.1f GB free for %s", float64(free)/(1<<30), dir))
	}
	return judgeDisk(least, strings.Join(details, ", "))
}

func judgeDisk(free uint64, detail string) Finding {
	const fix = "make room, as with `rote prune --older-than 30d`, or move ROTE_HOME or TMPDIR to a larger disk"
	switch {
	case free < leastDisk:
		return found(Failed, "%s", detail).fix(fix)
	case free < roomyDisk:
		return found(Warning, "%s", detail).fix(fix)
	}
	return found(OK, "%s", detail)
}

// freeBytes is the room on the disk that dir is on, or would be made on.
func freeBytes(dir string) (uint64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(dir, &disk)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return freeBytes(filepath.Dir(dir))
	}
	return disk.Bavail * uint64(disk.Bsize), err
}
