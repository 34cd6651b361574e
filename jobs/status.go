package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// A Status is a batch at one moment. Total is the sum of the eight states, Suspect and Skipped.
type Status struct {
	Batch    int64  `json:"batch,string"`
	Task     string `json:"task"`
	Queue    string `json:"queue"`
	Priority string `json:"priority"`
	// PauseReason says why no job of the batch may start. It is empty unless the batch is paused.
	PauseReason string    `json:"pause_reason,omitempty"`
	CreatedAt   time.Time `json:"created_at"`
	// FinishedAt is zero until every job is in a final state.
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// Attended means that only a `rote run` takes the batch's jobs, since a person was watching them.
	Attended bool `json:"attended,omitempty"`

	// In a chain, Source is the batch whose results are this one's rows, and Next the one that gets its results.
	Source int64 `json:"source_batch,string,omitempty"`
	Next   int64 `json:"next_batch,string,omitempty"`
	// Handover is set if there is a Source. While it is [HandoverPending], no job starts and the batch does not finish.
	Handover string `json:"handover,omitempty"`

	Total     int64 `json:"total"`
	Queued    int64 `json:"queued"`
	Running   int64 `json:"running"`
	Waiting   int64 `json:"waiting"`
	Paused    int64 `json:"paused"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	InDoubt   int64 `json:"in_doubt"`
	Canceled  int64 `json:"canceled"`
	// Skipped rows were ended by a `skip` step, and saved nothing.
	Skipped int64 `json:"skipped"`
	// FailedByCode splits Failed by error code.
	FailedByCode map[string]int64 `json:"failed_by_code,omitempty"`

	// Rereading counts the jobs that are not finished, and hold a suspect result until they have a new one.
	Rereading int64 `json:"rereading,omitempty"`

	// Replayed and Hidden are parts of [Status.Read]. A hidden job, such
	// as a crawl's listing, only led to others and gives no result.
	Hidden           int64 `json:"hidden,omitempty"`
	Replayed         int64 `json:"replayed"`
	Suspect          int64 `json:"suspect"`
	ModelCalls       int64 `json:"model_calls"`
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
}

// Read counts the jobs that gave a result, sound or suspect.
func (s Status) Read() int64 { return s.Succeeded + s.Suspect }

// Finished counts the jobs that are in a final state.
func (s Status) Finished() int64 { return s.Read() + s.Skipped + s.Failed + s.InDoubt + s.Canceled }

// The conditions on b spare a look into every partition.
const selectStatus = `
SELECT b.id, b.name, b.queue, b.priority, coalesce(b.paused, ''), b.created_at, b.finished_at, b.total,
	(SELECT count(*) FILTER (WHERE batch_id = b.id) FROM rote.jobs WHERE b.finished_at IS NULL AND state = 'running'),
	(SELECT count(*) FROM rote.jobs WHERE b.finished_at IS NULL AND batch_id = b.id AND state = 'waiting'),
	(SELECT count(*) FROM rote.jobs WHERE b.finished_at IS NULL AND batch_id = b.id AND state = 'paused'),
	b.succeeded - b.suspect - b.skipped, b.failed, b.in_doubt, b.canceled,
	(SELECT json_object_agg(error_code, n) FROM (
		SELECT error_code, count(*) AS n FROM rote.jobs WHERE $3 AND b.failed > 0 AND batch_id = b.id
			AND state = 'failed' GROUP BY error_code) codes),
	(SELECT count(*) FROM rote.jobs WHERE b.finished_at IS NULL AND batch_id = b.id AND ` + rereading + `
		AND earlier <> 'closing'),
	b.hidden, b.replayed, b.suspect, b.model_calls, b.prompt_tokens, b.completion_tokens, b.skipped, b.attended,
	coalesce(b.source_batch, 0), coalesce(b.chain[array_position(b.chain, b.id) + 1], 0), coalesce(b.handover, '')
FROM rote.batches b WHERE b.id < $1 ORDER BY b.id DESC LIMIT $2`

// Status returns a batch's counts. Its cost grows with the jobs that failed, not with the batch.
func (c *Client) Status(ctx context.Context, batch int64) (Status, error) {
	found, err := c.Batches(ctx, batch+1, 1)
	if err != nil {
		return Status{}, err
	}
	if len(found) == 0 || found[0].Batch != batch {
		return Status{}, noBatch(batch)
	}
	return found[0], nil
}

// Batches returns up to limit batches, newest first. Pass 0 for the first
// page, and the last id of one page for the next.
func (c *Client) Batches(ctx context.Context, before int64, limit int) ([]Status, error) {
	return c.batches(ctx, before, limit, true)
}

// BatchCounts is [Client.Batches] without FailedByCode, so its cost does not grow with the jobs that failed.
func (c *Client) BatchCounts(ctx context.Context, before int64, limit int) ([]Status, error) {
	return c.batches(ctx, before, limit, false)
}

func (c *Client) batches(ctx context.Context, before int64, limit int, byCode bool) ([]Status, error) {
	if before == 0 {
		before = 1 << 62
	}
	var found []Status
	err := pg.Indexed(ctx, c.db, func(row pgx.Rows) error {
		var s Status
		var finished *time.Time
		err := row.Scan(&s.Batch, &s.Task, &s.Queue, &s.Priority, &s.PauseReason, &s.CreatedAt, &finished, &s.Total,
			&s.Running, &s.Waiting, &s.Paused, &s.Succeeded, &s.Failed, &s.InDoubt, &s.Canceled, &s.FailedByCode,
			&s.Rereading, &s.Hidden, &s.Replayed, &s.Suspect, &s.ModelCalls, &s.PromptTokens, &s.CompletionTokens,
			&s.Skipped, &s.Attended, &s.Source, &s.Next, &s.Handover)
		if finished != nil {
			s.FinishedAt = finished.UTC()
		}
		s.CreatedAt, s.Queued = s.CreatedAt.UTC(), s.Total-s.Finished()-s.Running-s.Waiting-s.Paused
		found = append(found, s)
		return err
	}, selectStatus, before, limit, byCode)
	return found, pg.Wrap("read batches", err)
}

// Task returns the task that a batch was enqueued with.
func (c *Client) Task(ctx context.Context, batch int64) (*task.Task, error) {
	var stored []byte
	err := c.db.QueryRow(ctx, `SELECT task FROM rote.batches WHERE id = $1`, batch).Scan(&stored)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, noBatch(batch)
	} else if err != nil {
		return nil, fmt.Errorf("read batch %d: %w", batch, err)
	}
	t := new(task.Task)
	if err := json.Unmarshal(stored, t); err != nil {
		return nil, fmt.Errorf("the task of batch %d: %w", batch, err)
	}
	return t, nil
}

func noBatch(id int64) error { return fmt.Errorf("batch %d: %w", id, ErrNotFound) }
