package inspect

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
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

// A RecipeVersion is one version of a recipe, spelled out. Its words are for people, and may change.
type RecipeVersion struct {
	Version int                `json:"version"`
	Layouts []extractor.Layout `json:"layouts"`
	Before  int                `json:"before,omitempty" doc:"The version that it is compared with, if an earlier one is still kept."`
	Changes []LayoutChange     `json:"changes"`
}

// A LayoutChange is a locator, or a note on a field, that a version gained or lost, or that came to be trusted.
type LayoutChange struct {
	Kind    string `json:"kind" enum:"added,removed,trusted,distrusted"`
	Part    string `json:"part"`
	Field   string `json:"field"`
	Locator string `json:"locator"`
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

// RecipeVersion reads one version of a recipe.
func (in *Inspector) RecipeVersion(ctx context.Context, id int64, version int) (v RecipeVersion, err error) {
	versions, err := in.shelf.Versions(ctx, id)
	if err != nil {
		return v, err
	}
	at := slices.IndexFunc(versions, func(v cache.Version) bool { return v.Version == version })
	if at < 0 {
		return v, fmt.Errorf("%w: %d, version %d", cache.ErrNotFound, id, version)
	}
	recipe, err := in.shelf.Recipe(ctx, id, version)
	if err != nil {
		return v, err
	}
	v = RecipeVersion{Version: version, Layouts: append([]extractor.Layout{}, recipe.Layouts()...), Changes: []LayoutChange{}}
	if at+1 == len(versions) {
		return v, nil
	}
	v.Before = versions[at+1].Version
	older, err := in.shelf.Recipe(ctx, id, v.Before)
	if err != nil {
		return v, err
	}
	v.Changes = append(v.Changes, compare(older.Layouts(), v.Layouts)...)
	return v, nil
}

// compare leaves out the counts of hits, which change with every version.
func compare(before, after []extractor.Layout) (changes []LayoutChange) {
	was, is := trustOf(before), trustOf(after)
	for c, trusted := range is {
		switch old, known := was[c]; {
		case !known:
			c.Kind = "added"
		case old == trusted:
			continue
		case trusted:
			c.Kind = "trusted"
		default:
			c.Kind = "distrusted"
		}
		changes = append(changes, c)
	}
	for c := range was {
		if _, kept := is[c]; !kept {
			c.Kind = "removed"
			changes = append(changes, c)
		}
	}
	slices.SortFunc(changes, func(a, b LayoutChange) int {
		return slices.Compare([]string{a.Part, a.Field, a.Kind, a.Locator}, []string{b.Part, b.Field, b.Kind, b.Locator})
	})
	return changes
}

// trustOf says whether each locator, as a change of no kind, is in a trusted layout.
func trustOf(layouts []extractor.Layout) map[LayoutChange]bool {
	trust := map[LayoutChange]bool{}
	for _, lay := range layouts {
		if lay.Note != "" {
			lay.Locators = []string{lay.Note}
		}
		for _, locator := range lay.Locators {
			key := LayoutChange{Part: lay.Part, Field: lay.Field, Locator: locator}
			trust[key] = trust[key] || lay.Trusted
		}
	}
	return trust
}
