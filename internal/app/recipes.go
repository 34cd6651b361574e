package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/task"
)

// A Recipe is what was learned about one task on one site, and its history.
type Recipe struct {
	cache.Summary
	RecentJobs     int64              `json:"recent_jobs" doc:"The pages that it read, among the latest two thousand jobs of its task."`
	RecentReplayed int64              `json:"recent_replayed" doc:"Those of them that were replayed."`
	Versions       []cache.Version    `json:"versions" doc:"Newest first."`
	Checks         []cache.Audit      `json:"latest_audits" doc:"Up to fifty, newest first."`
	Pruned         map[int64]bool     `json:"-"` // the audited jobs that are no longer stored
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

// ListRecipes lists recipes, newest first.
func (a *App) ListRecipes(ctx context.Context, c views.Cursor) (views.Page[cache.Summary], error) {
	found, err := a.Recipes.List(ctx, "", c.From, c.Limit+1)
	return views.Paged(found, c, func(s cache.Summary) int64 { return s.ID }), err
}

// Recipe reads one recipe.
func (a *App) Recipe(ctx context.Context, id int64) (r Recipe, err error) {
	if r.Summary, err = a.Recipes.Get(ctx, id); err != nil {
		return r, err
	}
	var errs [5]error
	r.Versions, errs[0] = a.Recipes.Versions(ctx, id)
	r.Checks, errs[1] = a.Recipes.Audits(ctx, id, 50)
	r.Corrections, errs[2] = a.Recipes.Corrections(ctx, id)
	r.RecentJobs, r.RecentReplayed, errs[3] = a.HitRate(ctx, r.Task, id)
	audited := make([]int64, len(r.Checks))
	for i, check := range r.Checks {
		audited[i] = check.Job
	}
	r.Pruned, errs[4] = a.Gone(ctx, audited)
	return r, cmp.Or(errs[:]...)
}

// RecipeVersion reads one version of a recipe.
func (a *App) RecipeVersion(ctx context.Context, id int64, version int) (v RecipeVersion, err error) {
	versions, err := a.Recipes.Versions(ctx, id)
	if err != nil {
		return v, err
	}
	at := slices.IndexFunc(versions, func(v cache.Version) bool { return v.Version == version })
	if at < 0 {
		return v, fmt.Errorf("%w: %d, version %d", cache.ErrNotFound, id, version)
	}
	recipe, err := a.Recipes.Recipe(ctx, id, version)
	if err != nil {
		return v, err
	}
	v = RecipeVersion{Version: version, Layouts: append([]extractor.Layout{}, recipe.Layouts()...), Changes: []LayoutChange{}}
	if at+1 == len(versions) {
		return v, nil
	}
	v.Before = versions[at+1].Version
	older, err := a.Recipes.Recipe(ctx, id, v.Before)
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

// A RecipeFile is a recipe without its samples, for another database. The recipe has its format's version.
type RecipeFile struct {
	Task        string            `json:"task"`
	Instruction string            `json:"instruction"`
	Site        string            `json:"site"`
	Digest      string            `json:"digest"`
	Recipe      *extractor.Recipe `json:"recipe"`
}

// ExportRecipe returns a recipe's latest version.
func (a *App) ExportRecipe(ctx context.Context, id int64) (RecipeFile, error) {
	about, missing := a.Recipes.Get(ctx, id)
	recipe, err := a.Recipes.Recipe(ctx, id, about.Version)
	return RecipeFile{about.Task, about.Instruction, about.Site, about.Digest, recipe}, cmp.Or(missing, err)
}

// ImportRecipe puts a recipe in place of what has been learned here for its task and site.
func (a *App) ImportRecipe(ctx context.Context, f RecipeFile) (cache.Summary, error) {
	if f.Recipe == nil {
		return cache.Summary{}, BadInput.errorf("that is not what `rote recipes export` writes: it has no \"recipe\"")
	}
	about := cache.Summary{Task: f.Task, Instruction: f.Instruction, Site: cache.SiteOf(f.Site), Digest: f.Digest}
	if f.Site == cache.AnySite {
		about.Site = f.Site
	}
	id, err := a.Recipes.Import(ctx, about, f.Recipe)
	if err != nil {
		return about, blameInput(err)
	}
	return a.Recipes.Get(ctx, id)
}

// ListPlans lists what steps and goals have learned, newest first.
func (a *App) ListPlans(ctx context.Context, c views.Cursor) (views.Page[views.LearnedStep], error) {
	return views.Plans(ctx, a.Reader, c, func(plan actor.Plan) []string {
		actions := make([]string, len(plan.Actions))
		for i, action := range plan.Actions {
			actions[i] = action.String()
		}
		return actions
	})
}

// SpellOut puts the newest plan of each of a task's instructions in its place.
func (a *App) SpellOut(ctx context.Context, t *task.Task) error {
	if t.Goal != "" {
		t.Steps, t.Goal, t.MaxSteps, t.Vision = []task.Step{{Act: t.Goal}}, "", 0, false
	}
	spelled := map[*task.Step][]task.Step{}
	for step, key := range actor.StepKeys(t.Steps, false) {
		plan, err := learned.NewestPlan[actor.Plan](ctx, a.Plans,
			learned.Key{Task: t.Name, Instruction: key.Instruction, Place: key.Place})
		if err != nil {
			return err
		}
		// What has no plan, or one that a task file cannot say, stays an instruction.
		if plan != nil {
			if steps, err := plan.Steps(); err == nil && len(steps) > 0 {
				spelled[step] = steps
			}
		}
	}
	if len(spelled) == 0 {
		return Conflict.errorf("nothing has been learned for this task that steps could say; run it on one row first")
	}
	t.Steps = replaceSteps(t.Steps, spelled)
	return nil
}

func replaceSteps(steps []task.Step, learned map[*task.Step][]task.Step) (out []task.Step) {
	for i, s := range steps {
		with := learned[&steps[i]]
		if with == nil {
			for _, inner := range s.Inner() {
				*inner = replaceSteps(*inner, learned)
			}
			out = append(out, s)
			continue
		}
		with[0].Optional = s.Optional
		last := &with[len(with)-1]
		last.Commit, last.Expect, last.Reject, last.Timeout = s.Commit, cmp.Or(s.Expect, last.Expect), s.Reject, s.Timeout
		for j := range with {
			if verb, _ := with[j].Verb(); verb != "wait" {
				with[j].Repeatable = s.Repeatable
			}
			if with[j].Value != nil && with[j].Check == nil && with[j].Scroll == nil {
				with[j].Verify = s.Verify
			}
		}
		last.Accept, last.FirstOf = s.Accept, replaceSteps(s.FirstOf, learned)
		if otherwise := replaceSteps(s.Else, learned); s.If != nil {
			with = []task.Step{{If: s.If, Means: s.Means, Steps: with, Else: otherwise}}
		} else {
			last.Else = otherwise
		}
		out = append(out, with...)
	}
	return out
}
