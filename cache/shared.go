package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
)

// AnySite is the site of a task's shared recipe, which holds what its sites teach about sites in general.
const AnySite = "any site"

// No two sites are alike, so a shared recipe's audits do not thin out as those of a site do.
const (
	firstSharedAudit = 10
	sharedAuditEvery = 50
)

// Shared returns a new entry for the shared recipe of e's task.
func (e *Entry) Shared() *Entry { return NewEntry(e.db, e.task, AnySite) }

// Exists reports whether the recipe has learned anything. Unlike Current, it does not create it.
func (e *Entry) Exists(ctx context.Context) (bool, error) {
	return pg.Value[bool](ctx, e.db, `SELECT EXISTS (SELECT FROM rote.recipes WHERE digest = $1 AND site = $2 AND version > 0)`,
		e.digest, e.site)
}

// CountSharedReplay is CountReplay for a shared recipe.
func (e *Entry) CountSharedReplay(ctx context.Context, k *Known) (audit bool, err error) {
	n, err := pg.Value[int64](ctx, e.db, `UPDATE rote.recipes SET replays = replays + 1 WHERE id = $1
		RETURNING replays - audits_from`, k.ID)
	if errors.Is(err, pgx.ErrNoRows) { // forgotten meanwhile
		return false, nil
	}
	return n%sharedAuditEvery == firstSharedAudit, pg.Wrap("count a replay", err)
}

const restartAudits = `UPDATE rote.recipes SET audits_from = replays WHERE id = $1`

// PostponeSharedAudit is PostponeAudit for a shared recipe.
func (e *Entry) PostponeSharedAudit(ctx context.Context, k *Known) error {
	return pg.Exec(ctx, e.db, restartAudits, k.ID)
}

// SaveShared stores the next version of a shared recipe. A span, unless nil, starts its audits again.
func (l *Learner) SaveShared(ctx context.Context, next *extractor.Recipe, reason string, span *Span) error {
	return l.saveShared(ctx, next, reason, span, &pgx.Batch{})
}

func (l *Learner) saveShared(ctx context.Context, next *extractor.Recipe, reason string, span *Span, also *pgx.Batch) error {
	if span != nil {
		also.Queue(restartAudits, l.ID)
	}
	return l.save(ctx, next, reason, span, also)
}

// TeachShared applies an update's examples, and withdrawals, to a shared recipe. These are the only samples that it
// keeps. learn makes the next version from an earlier one, the samples that are new to that, and those that no longer
// count. If there are any of those, it starts from nothing.
func (l *Learner) TeachShared(
	ctx context.Context, x *extractor.Extractor, update Update,
	learn func(earlier *extractor.Recipe, samples, discarded []extractor.Sample) (*extractor.Recipe, *Span),
) error {
	added, _ := l.assignFamilies(x, update)
	loaded, err := l.samples(ctx, nil)
	if err != nil {
		return fmt.Errorf("load the recipe's samples: %w", err)
	}
	var kept []storedSample
	var samples, discarded []extractor.Sample
	for _, s := range loaded {
		if slices.Contains(update.Withdrawn, s.exampleURL) || replaces(added, s.exampleURL, s.exampleDigest) {
			discarded = append(discarded, s.Sample)
		} else {
			kept, samples = append(kept, s), append(samples, s.Sample)
		}
	}
	var batch pgx.Batch
	earlier := l.Recipe
	if discarded == nil {
		samples = nil
	} else {
		earlier = nil
		batch.Queue(`UPDATE rote.recipes SET examples_batch = greatest(examples_batch, $2) WHERE id = $1`, l.ID, update.Batch)
	}
	if err := l.queueSamples(&batch, loaded, append(kept, added...)); err != nil {
		return fmt.Errorf("save the recipe's samples: %w", err)
	}
	next, span := learn(earlier, append(samples, update.Samples...), discarded)
	return l.saveShared(ctx, next, update.Reason, span, &batch)
}

// locators returns what rote.in_span looks for in a result's evidence, or nil for any result.
func (s *Span) locators() (parts []string) {
	for _, e := range s.RestingOn {
		part, _ := json.Marshal([]extractor.Evidence{{Field: e.Field, Shared: e.Shared, Unusual: e.Unusual}}) // it cannot fail
		parts = append(parts, string(part))
	}
	return parts
}

// CorrectShared is Correct for a page that a shared recipe has read. The correction goes to the recipe of the page's own
// site. With a span, the locators that gave the wrong values have a miss, and the span holds what rests on them.
func (s Store) CorrectShared(ctx context.Context, id int64, c Correction, wrong []extractor.Evidence, span *Span) error {
	own, err := pg.Value[int64](ctx, s.db, `INSERT INTO rote.recipes AS r (digest, site, task, instruction)
		SELECT digest, $2, task, instruction FROM rote.recipes WHERE id = $1
		ON CONFLICT (digest, site) DO UPDATE SET revision = r.revision + 1 RETURNING id`, id, SiteOf(c.URL))
	if err != nil {
		return notFound(err, id)
	}
	if err := s.Correct(ctx, own, c, nil); err != nil || span == nil {
		return err
	}
	return pgx.BeginTxFunc(ctx, s.db, pg.Unattended, func(tx pgx.Tx) error {
		recipe, err := lockForEdit(ctx, tx, id)
		if err != nil {
			return err
		}
		span.RestingOn = wrong
		return addVersion(ctx, tx, id, recipe.Distrusting(wrong), "a person corrected a page", span)
	})
}
