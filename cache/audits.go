package cache

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Audits are due at the 25th replay, the 100th, the 400th and so on, and then at
// every 10,000th.
const (
	firstAudit  = 25
	auditGrowth = 4
	auditEvery  = 10_000
	maxBlock    = 512
)

// Replayed counts one replay, and reports whether it is the one to audit. Of all
// workers, one is told so. It seldom goes to Postgres: replays are counted ahead
// in blocks, which brings audits forward by a few percent at most.
func (e *Entry) Replayed(ctx context.Context, k *Known) (audit bool, err error) {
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
	}
	if err != nil {
		return false, fmt.Errorf("count a replay: %w", err)
	}
	e.counted, e.block = e.block-1, min(max(since/16, 1), maxBlock)
	return audit, nil
}

// Postpone makes an audit that could not be done due again soon.
func (e *Entry) Postpone(ctx context.Context, k *Known) error {
	_, err := e.db.Exec(ctx, `UPDATE rote.recipes SET next_audit = least(next_audit, replays + $2) WHERE id = $1`, k.ID, firstAudit)
	return err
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

// Record keeps an audit whose job began at a.At. It vouches for the replays that were stored before then.
func (e *Entry) Record(ctx context.Context, k *Known, a Audit) error {
	_, err := e.db.Exec(ctx, `WITH recipe AS (
			UPDATE rote.recipes SET vouched_at = CASE WHEN $5 <> 'passed' THEN vouched_at ELSE greatest(vouched_at, $4) END WHERE id = $1 RETURNING id
		)
		INSERT INTO rote.audits (recipe_id, version, job_id, at, result, differences, flagged) SELECT id, $2, $3, $4, $5, $6, $7 FROM recipe`,
		k.ID, a.Version, a.Job, a.At, string(a.Result), a.Differences, a.Flagged)
	if err != nil {
		return fmt.Errorf("record an audit: %w", err)
	}
	return nil
}

// VouchedAt returns when the last audit that passed began, or when the recipe was
// made if none has.
func (e *Entry) VouchedAt(ctx context.Context, k *Known) (at time.Time, err error) {
	err = e.db.QueryRow(ctx, `SELECT vouched_at FROM rote.recipes WHERE id = $1`, k.ID).Scan(&at)
	return at, err
}

// AuditsDue returns how many of a new recipe's first replays are audited.
func AuditsDue(replays int64) (audits int64) {
	for due := int64(firstAudit); due <= replays; due += min(due*(auditGrowth-1), auditEvery) {
		audits++
	}
	return audits
}
