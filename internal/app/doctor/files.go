package doctor

import (
	"context"
	"strings"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/files"
)

func (e *checkup) files(ctx context.Context) Finding {
	if e.db == nil {
		return found(Skipped, "Postgres knows where files are kept")
	}
	store := files.New(e.db, app.FilePlace(e.settings))
	switch warnings, err := store.Check(ctx); {
	case err != nil:
		return found(Failed, "%v", err)
	case len(warnings) > 0:
		return found(Warning, "%s", strings.Join(warnings, "\n"))
	case store.Place() == nil:
		return found(OK, "downloads and screenshots are kept in Postgres")
	}
	inside, err := store.Inside(ctx)
	if err != nil {
		return found(Failed, "%v", err)
	}
	f := found(OK, "a test file was written to %s, read and removed", store.Place())
	if inside.Files > 0 {
		f.Detail += "; Postgres still holds " + app.Counted(inside.Files, "file") + ", which `rote files move` moves there"
	}
	return f
}
