package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
)

// Audits are due at the 25th replay, the 100th, the 400th and so on, and then at every 10,000th.
const (
	firstAudit  = 25
	auditGrowth = 4
	auditEvery  = 10_000
	maxBlock    = 512
)

// CountReplay counts one replay, and reports whether it is the one to audit. Only one worker is told so.
// To spare Postgres, replays are counted in advance in blocks, which brings audits forward by a few percent at most.
func (e *Entry) CountReplay(ctx context.Context, k *Known) (audit bool, err error) {
	e.counting.Lock()
	defer e.counting.Unlock()
	if e.counted > 0 {
		e.counted--
		return false, nil
	}
	var since int64
	err = e.db.QueryRow(ctx, `UPDATE rote.recipes r SET replays = r.replays + $2,
			next_audit = CASE WHEN r.replays + $2 < r.next_audit THEN r.next_audit
				ELSE r.next_audit + least((r.next_audit - r.audits_from) * ($3 - 1), $4) END
		FROM (SELECT next_audit FROM rote.recipes WHERE id = $1 FOR NO KEY UPDATE) old
		WHERE r.id = $1 RETURNING r.next_audit <> old.next_audit, r.replays - r.audits_from`,
		k.ID, e.block, auditGrowth, auditEvery).Scan(&audit, &since)
	if errors.Is(err, pgx.ErrNoRows) { // forgotten meanwhile
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("count a replay: %w", err)
	}
	e.counted, e.block = e.block-1, min(max(since/16, 1), maxBlock)
	return audit, nil
}

// PostponeAudit makes an audit that could not be done due again soon.
func (e *Entry) PostponeAudit(ctx context.Context, k *Known) error {
	return pg.Exec(ctx, e.db, `UPDATE rote.recipes SET next_audit = least(next_audit, replays + $2) WHERE id = $1`,
		k.ID, firstAudit)
}

// AuditResult is what came of an audit.
type AuditResult string

// The results of an audit.
const (
	AuditPassed AuditResult = "passed"
	// AuditException is a page that was misread while others were read rightly.
	AuditException AuditResult = "exception"
	AuditRetired   AuditResult = "retired"
)

// Audit is one check of a replay.
type Audit struct {
	Version     int         `json:"version"`
	Job         int64       `json:"job,string"`
	At          time.Time   `json:"at"`
	Result      AuditResult `json:"result"`
	Differences string      `json:"differences,omitempty"`
	// Flagged is the number of results that were read again, or became suspect.
	Flagged int64 `json:"flagged,omitempty"`
}

// RecordAudit stores an audit whose job began at a.At. If it passed, the replays stored before then are trusted.
func (e *Entry) RecordAudit(ctx context.Context, k *Known, a Audit) error {
	_, err := e.db.Exec(ctx, `WITH recipe AS (
			UPDATE rote.recipes SET vouched_at = greatest(vouched_at, CASE WHEN $5 = 'passed' THEN $4::timestamptz END)
			WHERE id = $1 RETURNING id
		)
		INSERT INTO rote.audits (recipe_id, version, job_id, at, result, differences, flagged)
		SELECT id, $2, $3, $4, $5, $6, $7 FROM recipe`, k.ID, a.Version, a.Job, a.At, string(a.Result), a.Differences, a.Flagged)
	return pg.Wrap("record an audit", err)
}

// LastPassedAudit returns when the last audit that passed began, or when the recipe was made if none has.
func (e *Entry) LastPassedAudit(ctx context.Context, k *Known) (at time.Time, err error) {
	return pg.Value[time.Time](ctx, e.db, `SELECT vouched_at FROM rote.recipes WHERE id = $1`, k.ID)
}

// AuditsDue returns how many of a new recipe's first replays are audited.
func AuditsDue(replays int64) (audits int64) {
	for due := int64(firstAudit); due <= replays; due += min(due*(auditGrowth-1), auditEvery) {
		audits++
	}
	return audits
}

// A Span is a range of a recipe's results that cannot be trusted: what its versions up to now
// have read, from a time and a job on. It is stored with the version that fixes the fault,
// and from then on the queue refuses such results, whichever worker brings them.
type Span struct {
	// ID is set once it is stored.
	ID      int64
	Since   time.Time
	FromJob int64
	// AskBefore is the first job that the next version fits, if earlier rows of its batch are of another kind.
	AskBefore int64
	// ByPerson means that a person found the fault, so the span covers the model's own answers too.
	ByPerson bool
	// Finder is the job that is going to narrow the span down and apply it, if any.
	Finder int64
	// RestingOn, if set, narrows it to the results whose evidence names one of the same shared locators.
	RestingOn []extractor.Evidence
}

// Narrow stores a span whose beginning has been found to be later.
func (e *Entry) Narrow(ctx context.Context, s *Span) error {
	_, err := e.db.Exec(ctx, `WITH span AS (
			UPDATE rote.bad_spans SET since = $2, from_job = $3, ask_before = nullif($4::bigint, 0)
				WHERE id = $1 RETURNING recipe_id
		) UPDATE rote.recipes SET revision = revision + 1 FROM span WHERE id = recipe_id`, s.ID, s.Since, s.FromJob, s.AskBefore)
	if err != nil {
		return fmt.Errorf("narrow the span of wrong results: %w", err)
	}
	_, err = e.reload(ctx)
	return err
}

// Excludes reports whether a job is a row from before those that the recipe fits. See Span.AskBefore.
func (k *Known) Excludes(job int64) bool {
	return slices.ContainsFunc(k.askBefore, func(first int64) bool { return first-first%pg.BatchSpan <= job && job < first })
}

// MayBeWrong reports whether results of a version may have been found wrong.
func (k *Known) MayBeWrong(version int) bool { return version <= k.lastBadVersion }

// EnforceSpan ends the search for a span's beginning. From now on, results in it are refused as they are stored.
func (s Store) EnforceSpan(ctx context.Context, id int64) error {
	return pg.Exec(ctx, s.db, `UPDATE rote.bad_spans SET finder = NULL WHERE id = $1`, id)
}

// MarkSpanApplied records that the results which were stored before a span have been queued again or flagged.
func (s Store) MarkSpanApplied(ctx context.Context, id int64) error {
	return pg.Exec(ctx, s.db, `UPDATE rote.bad_spans SET applied = true WHERE id = $1`, id)
}
