// Package learned owns rote.plans and rote.outcomes: what a task's instructions, and a site's answers to its commits,
// have turned out to mean. It stores both as JSON, and does not look inside them.
package learned

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/pg"
)

const (
	// keptPlans is how many layouts one instruction may have at once.
	keptPlans = 16
	// keptOutcomes is how many of a step's answers a new one is compared with.
	keptOutcomes = 200
	cachedKeys   = 4096
	// maxStaleness is how long a worker may go on without a plan that another has saved or a person has dropped.
	maxStaleness = time.Second
)

// A Key names one step of a task on one site.
type Key struct {
	Task, Site, Instruction string
	// Place tells apart the steps that have the same instruction. Outcomes do without it.
	Place int
}

// digest is stored, so what goes into it must stay as it is.
func (k Key) digest() [sha256.Size]byte {
	text, _ := json.Marshal([]any{k.Task, k.Site, k.Instruction, k.Place}) // plain values
	return sha256.Sum256(text)
}

// A Store is safe for concurrent use.
type Store struct{ db *pgxpool.Pool }

// New returns the store in a migrated database.
func New(db *pgxpool.Pool) *Store { return &Store{db} }

// Lock waits until the caller is a step's only learner. One that outlives its lease costs a second model call, no more.
func (s *Store) Lock(ctx context.Context, k Key) (unlock func(), err error) {
	_, unlock, err = lease.Take(ctx, s.db, fmt.Sprintf("learn %x", k.digest()))
	return unlock, err
}

// Forget drops all that a task's steps have learned, and returns how many plans and outcomes that was.
func (s *Store) Forget(ctx context.Context, task string) (n int64, err error) {
	return s.ForgetAsOf(ctx, task, "")
}

// ForgetAsOf is [Store.Forget], but drops nothing if the task has learned more since a list of plans gave asOf.
// That is the last id of all plans and that of all outcomes, with a dot between. An empty one is the present.
func (s *Store) ForgetAsOf(ctx context.Context, task, asOf string) (n int64, err error) {
	var plan, outcome int64 = math.MaxInt64, math.MaxInt64
	if _, err := fmt.Sscanf(asOf, "%d.%d", &plan, &outcome); err != nil && asOf != "" {
		return 0, fault.New(fault.BadInput, "%.40q is not the as_of of a plan", asOf)
	}
	return pg.Value[int64](ctx, s.db, `WITH later AS (SELECT FROM rote.plans WHERE task = $1 AND id > $2
				UNION ALL SELECT FROM rote.outcomes WHERE task = $1 AND id > $3),
			p AS (DELETE FROM rote.plans WHERE task = $1 AND NOT EXISTS (SELECT FROM later) RETURNING 1),
			o AS (DELETE FROM rote.outcomes WHERE task = $1 AND NOT EXISTS (SELECT FROM later) RETURNING 1)
		SELECT (SELECT count(*) FROM p) + (SELECT count(*) FROM o)`, task, plan, outcome)
}

// Outcomes returns the answers to a step whose meaning is known, newest first.
// E is a struct of three fields: the answer, its meaning and the quote.
func Outcomes[E any](ctx context.Context, s *Store, k Key) ([]E, error) {
	known, err := pg.Rows[E](ctx, s.db, `SELECT answer, meaning, quote FROM rote.outcomes
		WHERE task = $1 AND site = $2 AND step = $3 ORDER BY id DESC LIMIT $4`,
		k.Task, k.Site, pg.Text(k.Instruction), keptOutcomes)
	return known, pg.Wrap("load the known outcomes", err)
}

// KnowsSuccess reports whether any answer of a site to a task is known to mean saved.
func (s *Store) KnowsSuccess(ctx context.Context, task, site string) (knows bool, err error) {
	return pg.Value[bool](ctx, s.db, `SELECT EXISTS (SELECT FROM rote.outcomes
		WHERE task = $1 AND site = $2 AND meaning = 'saved')`, task, site)
}

// SaveOutcome keeps what an answer to a step means, with the words of it that the model went by.
func (s *Store) SaveOutcome(ctx context.Context, k Key, answer any, meaning, quote string) error {
	return pg.Exec(ctx, s.db, `INSERT INTO rote.outcomes (task, site, step, answer, meaning, quote)
		VALUES ($1, $2, $3, $4, $5, $6)`, k.Task, k.Site, pg.Text(k.Instruction), answer, meaning, pg.Text(quote))
}

// NewestPlan returns the plan that was last saved for a step, whatever the key's site, or nil.
func NewestPlan[P any](ctx context.Context, s *Store, k Key) (plan *P, err error) {
	return pg.Value[*P](ctx, s.db, `SELECT (SELECT plan FROM rote.plans WHERE task = $1 AND instruction = $2 AND place = $3
		ORDER BY id DESC LIMIT 1)`, k.Task, pg.Text(k.Instruction), k.Place)
}

// Plans holds the stored plans, decoded as P, with a copy in memory. It is safe for concurrent use.
type Plans[P any] struct {
	db     *pgxpool.Pool
	copies *lru.Cache[[sha256.Size]byte, loaded[P]]
}

type loaded[P any] struct {
	plans []P
	at    time.Time
}

// NewPlans returns the plans in a migrated database.
func NewPlans[P any](db *pgxpool.Pool) *Plans[P] {
	copies, _ := lru.New[[sha256.Size]byte, loaded[P]](cachedKeys) // it fails only for a size below 1
	return &Plans[P]{db, copies}
}

// Load returns a step's plans, newest first. They must not be changed. Unless fresh is set, they may be a second old.
func (p *Plans[P]) Load(ctx context.Context, k Key, fresh bool) ([]P, error) {
	digest := k.digest()
	if kept, ok := p.copies.Get(digest); ok && !fresh && time.Since(kept.at) < maxStaleness {
		return kept.plans, nil
	}
	plans, err := pg.Column[P](ctx, p.db, `SELECT plan FROM rote.plans WHERE lesson = $1 ORDER BY id DESC`, digest[:])
	if err != nil {
		return nil, fmt.Errorf("load what was learned: %w", err)
	}
	p.copies.Add(digest, loaded[P]{plans, time.Now()})
	return plans, nil
}

// Save makes a plan the step's newest, and drops the oldest past the limit.
func (p *Plans[P]) Save(ctx context.Context, k Key, plan P) error {
	digest := k.digest()
	encoded, err := json.Marshal(plan)
	if err != nil {
		return err
	}
	defer p.copies.Remove(digest)
	return pg.Exec(ctx, p.db, `WITH dropped AS (
			DELETE FROM rote.plans WHERE lesson = $1 AND id NOT IN (
				SELECT id FROM rote.plans WHERE lesson = $1 AND plan::text <> $6 ORDER BY id DESC LIMIT $7)
		)
		INSERT INTO rote.plans (lesson, task, site, instruction, place, plan) VALUES ($1, $2, $3, $4, $5, $6::text::json)`,
		digest[:], k.Task, k.Site, pg.Text(k.Instruction), k.Place, string(encoded), keptPlans-1)
}
