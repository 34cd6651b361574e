// Package learned keeps what instructions and a site's answers have turned out to mean: versions in
// Postgres, a copy in memory, and one learner at a time over all workers.
package learned

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/pg"
)

const (
	// keptPlans is how many layouts one instruction may have at once.
	keptPlans   = 16
	keptLessons = 4096
	// maxStaleness is how long a worker may go on without a plan that another has saved or a person has dropped.
	maxStaleness = time.Second
)

// A Store is safe for concurrent use.
type Store struct {
	db     *pgxpool.Pool
	copies *lru.Cache[[sha256.Size]byte, loaded]
}

type loaded struct {
	plans []actor.Plan
	at    time.Time
}

// New returns the store in a migrated database.
func New(db *pgxpool.Pool) *Store {
	copies, _ := lru.New[[sha256.Size]byte, loaded](keptLessons) // it fails only for a size below 1
	return &Store{db, copies}
}

// A Book is the actor.Memory of one task on one site.
type Book struct {
	*Store

	Task, Site string
}

// digest is stored, so what goes into it must stay as it is.
func (b Book) digest(lesson actor.Lesson) [sha256.Size]byte {
	text, _ := json.Marshal([]any{b.Task, b.Site, lesson.Instruction, lesson.Place}) // plain values
	return sha256.Sum256(text)
}

// Plans returns a lesson's plans, newest first. They must not be changed.
func (b Book) Plans(ctx context.Context, lesson actor.Lesson, fresh bool) ([]actor.Plan, error) {
	key := b.digest(lesson)
	if kept, ok := b.copies.Get(key); ok && !fresh && time.Since(kept.at) < maxStaleness {
		return kept.plans, nil
	}
	rows, _ := b.db.Query(ctx, `SELECT plan FROM rote.plans WHERE lesson = $1 ORDER BY id DESC`, key[:])
	plans, err := pgx.CollectRows(rows, pgx.RowTo[actor.Plan])
	if err != nil {
		return nil, fmt.Errorf("load what was learned: %w", err)
	}
	b.copies.Add(key, loaded{plans, time.Now()})
	return plans, nil
}

// Lock waits until the caller is the lesson's only learner. One that outlives its lease costs a second model call, no more.
func (b Book) Lock(ctx context.Context, lesson actor.Lesson) (unlock func(), err error) {
	_, unlock, err = lease.Take(ctx, b.db, fmt.Sprintf("learn %x", b.digest(lesson)))
	return unlock, err
}

// Save makes a plan the lesson's newest, and drops the oldest past the limit.
func (b Book) Save(ctx context.Context, lesson actor.Lesson, plan actor.Plan) error {
	key := b.digest(lesson)
	encoded, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	defer b.copies.Remove(key)
	_, err = b.db.Exec(ctx, `WITH dropped AS (
			DELETE FROM rote.plans WHERE lesson = $1 AND id NOT IN (
				SELECT id FROM rote.plans WHERE lesson = $1 AND plan::text <> $6 ORDER BY id DESC LIMIT $7)
		)
		INSERT INTO rote.plans (lesson, task, site, instruction, place, plan) VALUES ($1, $2, $3, $4, $5, $6::text::json)`,
		key[:], b.Task, b.Site, pg.Text(lesson.Instruction), lesson.Place, string(encoded), keptPlans-1)
	return err
}

// Newest returns the plan that was last saved for a task's lesson, on any site, or nil.
func (s *Store) Newest(ctx context.Context, task string, lesson actor.Lesson) (*actor.Plan, error) {
	var plan *actor.Plan
	err := s.db.QueryRow(ctx, `SELECT (SELECT plan FROM rote.plans WHERE task = $1 AND instruction = $2 AND place = $3 ORDER BY id DESC LIMIT 1)`,
		task, pg.Text(lesson.Instruction), lesson.Place).Scan(&plan)
	return plan, err
}

// Forget drops all that a task's steps have learned, and returns how many plans and outcomes that was.
func (s *Store) Forget(ctx context.Context, task string) (n int64, err error) {
	err = s.db.QueryRow(ctx, `WITH p AS (DELETE FROM rote.plans WHERE task = $1 RETURNING 1), o AS (DELETE FROM rote.outcomes WHERE task = $1 RETURNING 1)
		SELECT (SELECT count(*) FROM p) + (SELECT count(*) FROM o)`, task).Scan(&n)
	return n, err
}
