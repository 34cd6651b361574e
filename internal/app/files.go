package app

import (
	"context"
	"time"

	"github.com/rote/rote/internal/rows/s3"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/pg"
)

// FilePlace returns the place that ROTE_FILES names, or nil.
func FilePlace(s settings.Settings) files.Place {
	switch address := settings.Files.Get(s); {
	case address == "":
		return nil
	case s3.IsAddress(address):
		return s3.NewPrefix(s, address)
	default:
		return files.OnDisk(address)
	}
}

// ReadyFiles fails if this process's place for files is wrong, and warns if it needs one. Call it before any job runs.
func (a *App) ReadyFiles(ctx context.Context) error {
	warnings, err := a.Files.Ready(ctx)
	for _, warning := range warnings {
		a.Log.Warn().Msg(warning)
	}
	return err
}

// moveFiles moves new files out of Postgres: those of one batch, or with 0 those of all.
func (a *App) moveFiles(ctx context.Context, batch int64) error {
	_, err := a.Files.MoveOut(ctx, files.Scope{Batch: batch})
	return pg.Wrap("files stay in Postgres for now", err)
}

// tidyFiles does what a worker would after a run of one batch, since there may be none. A fault changes no outcome.
func (a *App) tidyFiles(ctx context.Context, batch int64) {
	if a.Files.Place() == nil || ctx.Err() != nil {
		return
	}
	if _, err := a.Files.MoveOut(ctx, files.Scope{Batch: batch, Begun: true}); err != nil {
		a.Log.Warn().Err(err).Msg("files stay in Postgres, until a worker or `rote files move` can move them")
		return
	}
	brief, cancel := context.WithTimeout(ctx, 5*time.Second) // the rest is for the next sweep
	defer cancel()
	if _, err := a.Files.Sweep(brief, false); err != nil && brief.Err() == nil {
		a.Log.Warn().Err(err).Msg("a worker or `rote prune` will try again")
	}
}
