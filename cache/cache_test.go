package cache

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/task"
)

const shop = "https://shop.example"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(yaml string) *task.Task { return must(task.Parse("task.yaml", []byte(yaml))) }

var names = parse("name: a\nextract: The name\nschema: {type: object, properties: {name: {type: string}}}")

func database(t *testing.T) *pgxpool.Pool {
	t.Helper()
	t.Parallel()
	db, _ := testenv.Database(t)
	return db
}

func updateOn(page int) Update {
	name := fmt.Sprintf("Kettle %c", 'A'+page%26)
	return Update{Samples: []extractor.Sample{{
		Origin: extractor.FromModel, Rendered: dom.Parse(fmt.Sprint(shop, "/", page), "<h1>"+name), Data: map[string]any{"name": name},
	}}}
}

func TestOneLearnerAtATimeOverAllWorkers(t *testing.T) {
	db := database(t)
	var updates, learning atomic.Int64
	var jobs sync.WaitGroup
	for range 4 {
		entry := NewEntry(db, names, shop)
		for range 5 {
			jobs.Go(func() {
				for known := must(entry.Current(t.Context())); !known.Recipe.ReadsRendered(); known = must(entry.Current(t.Context())) {
					if l := must(entry.AcquireLearner(t.Context(), known)); l != nil {
						if learning.Add(1) > 1 {
							t.Error("two jobs learn at once")
						}
						if err := l.Learn(t.Context(), extractor.New(names), updateOn(int(updates.Add(1)))); err != nil {
							t.Error(err)
						}
						learning.Add(-1)
						l.Release()
					}
				}
			})
		}
	}
	if jobs.Wait(); updates.Load() != 3 {
		t.Errorf("%d updates, want the 3 that earn trust", updates.Load())
	}
}

func TestALearnerThatOutlivesItsLeaseSavesNothing(t *testing.T) {
	db := database(t)
	lead := func() *Learner {
		entry := NewEntry(db, names, shop)
		l := must(entry.AcquireLearner(t.Context(), must(entry.Current(t.Context()))))
		t.Cleanup(l.Release)
		return l
	}
	frozen := lead()
	// If the lease kept its holder, a renewal could bring it back, and the next learner would wait for ever.
	must(db.Exec(t.Context(), `UPDATE rote.recipes SET learner = 0, learner_until = '-infinity'`))
	next := lead()
	if err := frozen.Learn(t.Context(), extractor.New(names), updateOn(1)); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("got %v, want ErrLeaseLost", err)
	}
	if err := next.Learn(t.Context(), extractor.New(names), updateOn(2)); err != nil || next.Version != 1 {
		t.Errorf("the next learner got %v, and version %d", err, next.Version)
	}
}

func TestEachAuditFallsToOneWorker(t *testing.T) {
	db := database(t)
	entries := []*Entry{NewEntry(db, names, shop), NewEntry(db, names, shop), NewEntry(db, names, shop)}
	known := must(entries[0].Current(t.Context()))
	var audited []int
	for replay := 1; replay <= 30_000; replay++ {
		if must(entries[replay%3].CountReplay(t.Context(), known)) {
			audited = append(audited, replay)
		}
	}
	due := []int{25, 100, 400, 1600, 6400, 16_400, 26_400}
	if !slices.EqualFunc(audited, due, func(got, want int) bool { return got <= want && got > want*4/5 }) || AuditsDue(30_000) != 7 {
		t.Errorf("audited %v, want a little before each of %v", audited, due)
	}
}

func TestOnlyTheNewestSamplesAreKept(t *testing.T) {
	db := database(t)
	entry := NewEntry(db, names, shop)
	l := must(entry.AcquireLearner(t.Context(), must(entry.Current(t.Context()))))
	defer l.Release()
	for page := range 50 {
		if err := l.Learn(t.Context(), extractor.New(names), updateOn(page)); err != nil {
			t.Fatal(err)
		}
	}
	if urls := must(entry.SampleURLs(t.Context(), l.Known, 100)); len(urls) != 48 || urls[0] != shop+"/49" || urls[47] != shop+"/2" {
		t.Errorf("kept %v", urls)
	}
}

func TestTasksShareARecipeOnlyIfTheyAskTheSame(t *testing.T) {
	for yaml, shared := range map[string]bool{
		"name: b\nrate: 9/s\nextract: The name\nschema: {properties: {name: {type: string}}, type: object}": true,
		"name: a\nextract: The maker's name\nschema: {type: object, properties: {name: {type: string}}}":    false,
		"name: a\nextract: The name\nschema: {type: object, properties: {name: {type: number}}}":            false,
	} {
		if slices.Equal(digestOf(parse(yaml)), digestOf(names)) != shared {
			t.Errorf("shared is not %t for:\n%s", shared, yaml)
		}
	}
}
