package cache

import (
	"fmt"
	"testing"
	"time"

	"github.com/rote/rote/extractor"
)

func TestAGroupChecksAllItsRecipesAtOnceAndMissesNoChange(t *testing.T) {
	db, ctx := database(t), t.Context()
	group := NewGroup(db)
	var entries []*Entry
	var before []*Known
	for i := range 20 {
		e := group.NewEntry(names, fmt.Sprint(shop, ":", i))
		entries, before = append(entries, e), append(before, must(e.Current(ctx)))
		group.check(ctx, e, time.Time{})
	}
	elsewhere := NewEntry(db, names, entries[1].site)
	learner := must(elsewhere.AcquireLearner(ctx, must(elsewhere.Current(ctx))))
	must(0, learner.Learn(ctx, extractor.New(names), updateOn(1)))
	learner.Release()
	must(0, NewStore(db).Forget(ctx, before[2].ID))

	group.checked = time.Time{}
	for _, e := range entries {
		e.checked.Store(0)
	}
	queries := db.Stat().AcquireCount()
	must(entries[0].Current(ctx))
	if n := db.Stat().AcquireCount() - queries; n != 1 {
		t.Errorf("the check took %d queries", n)
	}
	for i, e := range entries {
		changed := i == 1 || i == 2
		if fresh := e.checked.Load() > 0; fresh == changed || (must(e.Current(ctx)) != before[i]) != changed {
			t.Errorf("entry %d: fresh is %v, and changed %v", i, fresh, changed)
		}
	}

	for e := range group.joined {
		group.joined[e] = time.Now().Add(-2 * membership)
	}
	group.pruned = time.Time{}
	if group.check(ctx, entries[0], time.Now()); len(group.joined) != 1 {
		t.Errorf("%d entries are held, of which one is in use", len(group.joined))
	}
}
