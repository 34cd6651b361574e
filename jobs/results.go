package jobs

import (
	"context"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/pg"
)

// A Query chooses which results to read. The zero value reads those that are
// there now, in the order in which they finished, or in input order while some are being read again.
type Query struct {
	// Wait goes on until every job is in a final state, also through a restart of Postgres. From the first
	// replayed result on, they come when the batch has finished, since an audit may yet take one back.
	Wait bool
	// Whole makes a Wait give nothing until the batch has finished, so that each job comes exactly once.
	Whole bool
	// Stop ends a Wait when it is closed, after the results that are there by then.
	Stop <-chan struct{}
	// InputOrder gives results in the order of their rows. With Wait, none comes until all are there.
	InputOrder bool
	// Suspect gives only results that are flagged as suspect, in input order.
	Suspect bool
}

const (
	firstPage = 16
	pageRows  = 2000
	pageBytes = 8 << 20
	// maxOutage is how long a Wait tolerates a database that is down.
	maxOutage = 5 * time.Minute

	// rereading is true of a job that is not finished, and holds a result from before. That is suspect meanwhile,
	// unless the job is only back to close its batch with an audit.
	rereading = `(earlier_at IS NOT NULL AND finished_at IS NULL)`
	isSuspect = `(suspect OR ` + rereading + ` AND earlier <> 'closing')`

	selectResults = `SELECT id, coalesce(finish_order, 0), input, url,
		CASE WHEN ` + isSuspect + ` THEN 'suspect' WHEN finished_at IS NULL THEN 'succeeded' ELSE state::text END, data,
		CASE WHEN finished_at IS NULL THEN '' ELSE coalesce(error_code, '') END,
		coalesce(error_message, ''), coalesce(incomplete, ''), ` + isSuspect + `, coalesce(source, ''),
		coalesce(engine, ''), model_calls, prompt_tokens, completion_tokens, coalesce(finished_at, earlier_at),
		CASE WHEN state = 'failed' THEN evidence->'partial' END, coalesce(kept, ''),
		recipe_id IS NOT NULL AND source IS NOT DISTINCT FROM 'replay' FROM rote.jobs WHERE NOT hidden AND `
	byFinish = selectResults + `batch_id = $1 AND finish_order > $2
		AND id > $1::bigint * 1000000000 AND id < ($1::bigint + 1) * 1000000000 ORDER BY finish_order LIMIT $3`
	inBatch   = `id > $2 AND id < ($1::bigint + 1) * 1000000000 ORDER BY id LIMIT $3`
	byInput   = selectResults + `(finished_at IS NOT NULL OR earlier_at IS NOT NULL) AND ` + inBatch
	bySuspect = selectResults + `suspect AND ` + inBatch
	// byAnySuspect has no index of its own, so it is only for a batch that is being read again.
	byAnySuspect = selectResults + isSuspect + ` AND ` + inBatch
)

// Results streams a batch's results, a page at a time. Each job comes once, unless it is retried, resolved or read
// again while the stream is open. An error ends the stream.
func (c *Client) Results(ctx context.Context, batch int64, query Query) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		r := &reader{client: c, batch: batch, query: query, sql: byFinish, after: math.MinInt64, limit: firstPage}
		if query.Suspect {
			r.sql, r.after = bySuspect, batch*pg.BatchSpan
		} else if query.InputOrder {
			r.sql, r.after = byInput, batch*pg.BatchSpan
		}
		if err := r.stream(ctx, yield); err != nil {
			yield(Result{}, err)
		}
	}
}

type reader struct {
	client *Client
	batch  int64
	query  Query
	sql    string

	name  string
	last  bool // no result will be added after those that are there now
	after int64
	limit int
	page  []Result
}

func (r *reader) stream(ctx context.Context, yield func(Result, error) bool) error {
	lastNews, lastAnswer := time.Now(), time.Time{}
	for {
		more, err := r.read(ctx)
		if err == nil {
			lastAnswer = time.Now()
		} else if !r.query.Wait || clock.Closed(r.query.Stop) || !pg.Outage(err) || time.Since(lastAnswer) > maxOutage {
			return err
		}
		for _, result := range r.page {
			if !yield(result, nil) {
				return nil
			}
		}
		if err == nil && !more && r.last {
			return nil
		}
		if more {
			continue
		}
		if len(r.page) > 0 {
			lastNews = time.Now()
		}
		wait := min(40*time.Millisecond+time.Since(lastNews)/20, 500*time.Millisecond)
		if err := clock.Sleep(ctx, wait, r.query.Stop); err != nil {
			return err
		}
	}
}

// checkKept tells the end of the results from a prune, which removes a batch before its jobs.
func (r *reader) checkKept(ctx context.Context) error {
	kept, err := pg.Value[bool](ctx, r.client.db, `SELECT EXISTS (SELECT FROM rote.batches WHERE id = $1)`, r.batch)
	if err == nil && !kept {
		return fmt.Errorf("it was pruned meanwhile: %w", ErrNotFound)
	}
	return err
}

// look finds out whether the batch has more to give later, and whether its finish order leaves results out.
func (r *reader) look(ctx context.Context) error {
	stopped := clock.Closed(r.query.Stop)
	var found, finished, reread bool
	err := pg.Indexed(ctx, r.client.db, pg.Into(&found, &r.name, &finished, &reread), `SELECT true, name,
		finished_at IS NOT NULL, EXISTS (SELECT FROM rote.jobs WHERE batch_id = $1 AND `+rereading+`)
		FROM rote.batches WHERE id = $1`, r.batch)
	if err != nil {
		return fmt.Errorf("read batch %d: %w", r.batch, err)
	} else if !found {
		return noBatch(r.batch)
	}
	r.last = finished || stopped || !r.query.Wait
	if reread && !r.query.Wait {
		if r.sql, r.after = byInput, r.batch*pg.BatchSpan; r.query.Suspect {
			r.sql = byAnySuspect
		}
	}
	return nil
}

// read fills page, and reports whether another is ready.
func (r *reader) read(ctx context.Context) (more bool, err error) {
	r.page = r.page[:0]
	if !r.last {
		// Asked before the page is read, so that no result can slip in between.
		if err := r.look(ctx); err != nil {
			return false, err
		}
	}
	if !r.last && (r.sql != byFinish || r.query.Whole) {
		return false, nil
	}

	size, after, held := 0, r.after, false
	var next Result
	var problem Error
	var order int64
	var replayed bool
	into := []any{&next.ID, &order, (*[]byte)(&next.Input), &next.URL, (*string)(&next.Status), (*[]byte)(&next.Data),
		&problem.Code, &problem.Message, &next.Incomplete, &next.Suspect, &next.Source, &next.Engine, &next.ModelCalls,
		&next.PromptTokens, &next.CompletionTokens, &next.FinishedAt, &next.Partial, &next.Kept, &replayed}
	err = pg.Indexed(ctx, r.client.db, func(row pgx.Rows) error {
		next = Result{Batch: r.batch, Task: r.name}
		if err := row.Scan(into...); err != nil {
			return err
		}
		if held = held || !r.last && replayed; held {
			return nil
		}
		if next.Status == Succeeded && next.Source == string(Skipped) {
			next.Status, next.Skipped, next.Incomplete = Skipped, next.Incomplete, ""
		} else if problem.Code != "" && next.Status != Succeeded {
			next.Error = new(problem)
		}
		next.FinishedAt = next.FinishedAt.UTC()
		if after = next.ID; r.sql == byFinish {
			after = order
		}
		size += len(next.Input) + len(next.Data)
		r.page = append(r.page, next)
		return nil
	}, r.sql, r.batch, r.after, r.limit)
	if err == nil && r.last && len(r.page) < r.limit {
		err = r.checkKept(ctx)
	}
	if err != nil {
		r.page = r.page[:0]
		return false, fmt.Errorf("read the results of batch %d: %w", r.batch, err)
	}
	more, r.after = len(r.page) == r.limit, after
	if held {
		r.limit = firstPage
	} else if size > 0 {
		r.limit = max(1, min(pageRows, 4*r.limit, pageBytes*len(r.page)/size))
	}
	return more, nil
}
