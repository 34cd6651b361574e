package cache

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

const (
	// membership is how long an entry is checked with the others. One that is still in use then joins again.
	membership = time.Minute
	maxMembers = 4096
)

// A Group checks a worker's busy entries for changes in one query. Alone, each asks once a second, which for a fleet on
// many sites is a query for each page. It is safe for concurrent use.
type Group struct {
	db *pgxpool.Pool

	mu              sync.Mutex
	joined          map[*Entry]time.Time
	checked, pruned time.Time
}

// NewGroup returns a group with no entries.
func NewGroup(db *pgxpool.Pool) *Group { return &Group{db: db, joined: map[*Entry]time.Time{}} }

// NewEntry is [NewEntry] for an entry of the group.
func (g *Group) NewEntry(t *task.Task, site string) *Entry {
	e := NewEntry(g.db, t, site)
	e.group = g
	return e
}

// check is called for an entry that was loaded before a moment. It marks as fresh all the members that have not changed.
// Any other, and all after an error, go on to load themselves.
func (g *Group) check(ctx context.Context, stale *Entry, moment time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if now.Sub(g.pruned) > maxStaleness {
		maps.DeleteFunc(g.joined, func(_ *Entry, since time.Time) bool { return now.Sub(since) > membership })
		g.pruned = now
	}
	if _, member := g.joined[stale]; !member && len(g.joined) < maxMembers {
		g.joined[stale] = now
	}
	if g.checked.After(moment) {
		return
	}
	g.checked = now
	var members []*Entry
	var ids, revisions []int64
	for e := range g.joined {
		k := e.known.Load()
		members, ids, revisions = append(members, e), append(ids, k.ID), append(revisions, int64(k.revision))
	}
	unchanged, _ := pg.Column[int](ctx, g.db, `SELECT n - 1
		FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY AS held(id, revision, n)
		WHERE revision = (SELECT revision FROM rote.recipes WHERE id = held.id)`, ids, revisions)
	for _, i := range unchanged {
		members[i].checked.Store(now.UnixNano())
	}
}
