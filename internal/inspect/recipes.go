package inspect

import (
	"context"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/pg"
)

// A Recipe is what was learned about one task on one site, and its history.
type Recipe struct {
	cache.Summary
	RecentJobs     int64              `json:"recent_jobs" doc:"The pages that it read, among the latest two thousand jobs of its task."`
	RecentReplayed int64              `json:"recent_replayed" doc:"Those of them that were replayed."`
	Versions       []cache.Version    `json:"versions" doc:"Newest first."`
	Checks         []cache.Audit      `json:"latest_audits" doc:"Up to fifty, newest first."`
	Corrections    []cache.Correction `json:"corrections" doc:"The right values of pages, from people."`
}

// A Layout is one version of a recipe, spelled out.
type Layout struct {
	Version int    `json:"version"`
	Text    string `json:"text" doc:"Each field's layouts with their locators. It is for people, and its form may change."`
	Diff    string `json:"diff,omitempty" doc:"A unified diff from the version before, if that is still kept."`
}

// Recipes lists recipes, newest first.
func (in *Inspector) Recipes(ctx context.Context, c Cursor) (Page[cache.Summary], error) {
	found, err := in.shelf.List(ctx, "", c.From, c.Limit+1)
	return paged(found, c, func(s cache.Summary) int64 { return s.ID }), err
}

const recentJobs = 2000

// Recipe reads one recipe.
func (in *Inspector) Recipe(ctx context.Context, id int64) (r Recipe, err error) {
	if r.Summary, err = in.shelf.Get(ctx, id); err != nil {
		return r, err
	}
	if r.Versions, err = in.shelf.Versions(ctx, id); err != nil {
		return r, err
	}
	if r.Checks, err = in.shelf.Audits(ctx, id, 50); err != nil {
		return r, err
	}
	if r.Corrections, err = in.shelf.Corrections(ctx, id); err != nil {
		return r, err
	}
	err = pg.Indexed(ctx, in.db, func(row pgx.Rows) error { return row.Scan(&r.RecentJobs, &r.RecentReplayed) },
		`SELECT count(*), count(*) FILTER (WHERE source = 'replay') FROM (
			SELECT j.* FROM (SELECT id FROM rote.batches WHERE name = $1 ORDER BY id DESC) b, LATERAL (
				SELECT recipe_id, source FROM rote.jobs WHERE batch_id = b.id AND finish_order IS NOT NULL ORDER BY finish_order DESC LIMIT $3) j
			LIMIT $3) recent
		WHERE recipe_id = $2 AND source IS NOT NULL`, r.Task, id, recentJobs)
	return r, err
}

// Layout reads one version of a recipe.
func (in *Inspector) Layout(ctx context.Context, id int64, version int) (Layout, error) {
	versions, err := in.shelf.Versions(ctx, id)
	if err != nil {
		return Layout{}, err
	}
	at := slices.IndexFunc(versions, func(v cache.Version) bool { return v.Version == version })
	if at < 0 {
		return Layout{}, fmt.Errorf("%w: %d, version %d", cache.ErrNotFound, id, version)
	}
	recipe, err := in.shelf.Recipe(ctx, id, version)
	if err != nil {
		return Layout{}, err
	}
	layout := Layout{Version: version, Text: recipe.String()}
	if at+1 == len(versions) {
		return layout, nil
	}
	before := versions[at+1].Version
	older, err := in.shelf.Recipe(ctx, id, before)
	if err != nil {
		return layout, err
	}
	layout.Diff = udiff.Unified(fmt.Sprint("version ", before), fmt.Sprint("version ", version), older.String(), layout.Text)
	return layout, nil
}
