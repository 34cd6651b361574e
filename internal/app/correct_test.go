package app

import (
	"context"
	"slices"
	"testing"

	"github.com/rs/zerolog"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
)

func TestACorrectionHasEveryRowOfItsPageReadAgain(t *testing.T) {
	for name, c := range map[string]struct {
		row        int64
		keepOthers bool
		want       Corrected
	}{
		"the first row":   {1, true, Corrected{Queued: 3}},
		"a repeat":        {3, true, Corrected{Queued: 3}},
		"with the others": {3, false, Corrected{Queued: 3, Suspect: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, _ := testenv.Database(t)
			rdb, _ := testenv.Redis(t)
			a, ctx, trees := New(db, rdb, settings.Settings{}, zerolog.Nop()), t.Context(), parsed(t, reading)
			recipe := ok(cache.NewGroup(db).NewEntry(trees, cache.SiteOf("https://trees.example/1")).Current(ctx))(t)
			same, other := map[string]string{"n": "1"}, map[string]string{"n": "2"}
			batch := ok(a.Submit(ctx, trees, jobs.Rows(same, other, same, same), jobs.Options{}))(t).Batch
			read := func(data string) {
				ok(batch, a.Queue.WorkBatch(ctx, batch, func(context.Context, *queue.Job) queue.Outcome {
					return queue.Outcome{Data: []byte(data), Source: "replay", Recipe: recipe.ID, RecipeVersion: recipe.Version}
				}, queue.Options{}))(t)
			}
			read(`{"name":"Oak"}`)
			if got := ok(a.Correct(ctx, batch*pg.BatchSpan+c.row, []byte(`{"name":"Elm"}`), c.keepOthers))(t); got != c.want {
				t.Fatalf("the correction did %+v, want %+v", got, c.want)
			}
			recipe.Version += 10
			read(`{"name":"Elm"}`)
			var corrected []bool
			for result, err := range a.Queue.Results(ctx, batch, jobs.Query{InputOrder: true}) {
				corrected = append(corrected, string(ok(result, err)(t).Data) == `{"name":"Elm"}`)
			}
			if !slices.Equal(corrected, []bool{true, false, true, true}) {
				t.Errorf("the rows with the right value are %v", corrected)
			}
		})
	}
}
