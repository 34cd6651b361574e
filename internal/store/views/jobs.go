// Package views reads across tables, for people. It writes nothing, and no answer takes time that grows with the jobs
// that went well. JSON whose Go type belongs to a higher layer is decoded into a type that the caller chooses.
package views

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

// A Reader is safe for concurrent use.
type Reader struct{ db *pgxpool.Pool }

// New returns the reader of a migrated database.
func New(db *pgxpool.Pool) Reader { return Reader{db} }

// A Page is a part of a list.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next_cursor,omitempty" doc:"Pass it as cursor for the next page. It is absent on the last."`
}

// A Cursor chooses a page. From is 0 for the first, and otherwise the number in [Page.Next].
type Cursor struct {
	From  int64
	Limit int
}

// Paged makes a page of items, which were read with a limit of one more than c's.
func Paged[T any](items []T, c Cursor, id func(T) int64) Page[T] {
	if len(items) <= c.Limit {
		return Page[T]{Items: append([]T{}, items...)}
	}
	return Page[T]{items[:c.Limit], strconv.FormatInt(id(items[c.Limit-1]), 10)}
}

// A Job is a job in any state. A finished one has the fields of its result line.
type Job struct {
	ID               int64           `json:"id,string"`
	Batch            int64           `json:"batch,string"`
	Task             string          `json:"task"`
	Input            json.RawMessage `json:"input"`
	URL              string          `json:"url"`
	Status           jobs.State      `json:"status" enum:"queued,running,waiting,paused,succeeded,suspect,skipped,failed,in_doubt,canceled"`
	Data             json.RawMessage `json:"data,omitempty"`
	Partial          *jobs.Partial   `json:"partial,omitempty" doc:"In a job that failed over some of its fields, those that were sure."`
	Error            *jobs.Error     `json:"error,omitempty" doc:"In a job that will run again, that of its last attempt."`
	Incomplete       string          `json:"incomplete,omitempty" doc:"Why a list in data was cut short."`
	Skipped          string          `json:"skipped,omitempty" doc:"Why a step skipped the row."`
	Suspect          bool            `json:"suspect,omitempty" doc:"Read with a recipe that then failed an audit or was corrected."`
	Rereading        bool            `json:"rereading,omitempty" doc:"The job is being read again, and data is what it had read before."`
	Source           string          `json:"source,omitempty"`
	Engine           string          `json:"engine,omitempty"`
	Kept             string          `json:"kept,omitempty" doc:"Why the data came from an earlier job, if it did."`
	Attempt          int             `json:"attempt" doc:"How often it has started. Give it under shown, so that a command acts only on what you saw."`
	ModelCalls       int             `json:"model_calls"`
	PromptTokens     int             `json:"prompt_tokens,omitempty"`
	CompletionTokens int             `json:"completion_tokens,omitempty"`
	FinishedAt       *time.Time      `json:"finished_at,omitempty"`
}

// Row is the job's place in its batch, from 1.
func (j Job) Row() int64 { return j.ID % pg.BatchSpan }

const (
	// rereading is true of a job that is not finished, and holds a result from before.
	rereading = `(earlier_at IS NOT NULL AND finished_at IS NULL)`
	isSuspect = `(suspect OR ` + rereading + ` AND earlier <> 'closing')`
)

const jobColumns = `id, attempt, input, url, CASE WHEN suspect THEN 'suspect' ELSE state::text END, data,
	coalesce(error_code, ''), coalesce(error_message, ''), coalesce(incomplete, ''),
	` + isSuspect + `, coalesce(source, ''), coalesce(engine, ''), model_calls, prompt_tokens, completion_tokens,
	finished_at, CASE WHEN state <> 'succeeded' THEN evidence->'partial' END, coalesce(kept, ''), ` + rereading

// scan reads jobColumns, and then any further columns into more.
func (j *Job) scan(row pgx.Row, more ...any) error {
	var e jobs.Error
	err := row.Scan(append([]any{&j.ID, &j.Attempt,
		(*[]byte)(&j.Input), &j.URL, (*string)(&j.Status), (*[]byte)(&j.Data), &e.Code,
		&e.Message, &j.Incomplete, &j.Suspect, &j.Source, &j.Engine, &j.ModelCalls, &j.PromptTokens, &j.CompletionTokens,
		&j.FinishedAt, &j.Partial, &j.Kept, &j.Rereading}, more...)...)
	if j.Batch = j.ID / pg.BatchSpan; e != (jobs.Error{}) {
		j.Error = &e
	}
	if j.Status == jobs.Succeeded && j.Source == string(jobs.Skipped) {
		j.Status, j.Skipped, j.Incomplete = jobs.Skipped, j.Incomplete, ""
	}
	if j.FinishedAt != nil {
		j.FinishedAt = new(j.FinishedAt.UTC())
	}
	return err
}

// A Filter chooses jobs. Empty fields choose all.
type Filter struct {
	// Status is a state, "suspect" or "skipped".
	Status       string
	Code, Source string
	// Text is looked for in the URL, the row, the data and the error, whatever its letter case, accents and spacing.
	Text string
}

// Statuses are the values of [Filter.Status].
var Statuses = []string{
	"succeeded", "skipped", "failed", "in_doubt", "suspect", "waiting", "running", "queued", "paused", "canceled",
}

// where is the filter as SQL, less its Text, over the arguments $5 and $6. The status is written out, since only then
// can Postgres use the indexes that depend on it. reread says that some of the batch's jobs are being read again.
func (f Filter) where(reread bool) (string, error) {
	sql := `$5 IN ('', error_code) AND $6 IN ('', source)`
	switch all := f.Code + f.Source + f.Text; {
	case pg.Text(all) != all:
		return "", fault.New(fault.BadInput, "a filter must be text in UTF-8")
	case f.Status == "":
		return sql + ` AND NOT hidden`, nil
	case f.Status == "suspect" && reread:
		return sql + ` AND ` + isSuspect, nil
	case f.Status == "suspect":
		return sql + ` AND suspect`, nil
	case f.Status == "skipped":
		return sql + ` AND NOT suspect AND state = 'succeeded' AND source = 'skipped'`, nil
	case f.Status == "succeeded":
		return sql + ` AND NOT hidden AND NOT suspect AND state = 'succeeded' AND source IS DISTINCT FROM 'skipped'`, nil
	case slices.Contains(Statuses, f.Status):
		return sql + ` AND NOT hidden AND NOT suspect AND state = '` + f.Status + `'`, nil
	}
	return "", fault.New(fault.BadInput, "the status must be one of %s, not %q", strings.Join(Statuses, ", "), f.Status)
}

const (
	// searchTime is how long one call looks for jobs before it hands back a cursor.
	searchTime = 80 * time.Millisecond
	// Jobs are looked through in chunks, whose length follows their speed.
	firstChunk = 1000
	// pageBytes ends a page early. It counts data as stored, which may be compressed.
	pageBytes = 2 << 20
)

// Jobs lists a batch's jobs in input order, less those that only led to others.
// A search of a large batch can return a page that is short, or empty, and has a cursor.
func (r Reader) Jobs(ctx context.Context, batch int64, f Filter, c Cursor) (Page[Job], error) {
	page := Page[Job]{Items: []Job{}}
	var name string
	var total int64
	var reread bool
	err := pg.Indexed(ctx, r.db, pg.Into(&name, &total, &reread), `SELECT name, total,
		EXISTS (SELECT FROM rote.jobs WHERE batch_id = $1 AND `+rereading+`) FROM rote.batches WHERE id = $1`, batch)
	where, bad := f.where(reread)
	if err != nil || bad != nil {
		return page, cmp.Or(bad, pg.Wrap(fmt.Sprint("read batch ", batch), err))
	} else if name == "" && total == 0 {
		return page, fmt.Errorf("batch %d: %w", batch, jobs.ErrNotFound)
	}
	search := NewSearch(f.Text)
	after, last := max(c.From, batch*pg.BatchSpan), batch*pg.BatchSpan+total
	chunk, bytesLeft := int64(firstChunk), int64(pageBytes)
	for deadline := time.Now().Add(searchTime); after < last; {
		began, to, used := time.Now(), min(after+chunk, last), int64(0)
		wanted, within := c.Limit+1-len(page.Items), `id > $1 AND id <= $2 AND `+where
		args := []any{after, to, wanted, bytesLeft, f.Code, f.Source}
		if search != nil {
			var ids []int64
			if ids, to, err = r.find(ctx, search, f, within, after, to); err != nil {
				return page, fmt.Errorf("search the jobs of batch %d: %w", batch, err)
			}
			within = `id = ANY ($7) AND id + 0 > $1 AND id + 0 <= $2 AND ` + where // only the list uses the index
			args = append(args, ids[:min(len(ids), wanted)])
		}
		err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
			j := Job{Task: name}
			err := j.scan(row, &used)
			page.Items = append(page.Items, j)
			return err
		}, sized(jobColumns, within), args...)
		if err != nil {
			return page, fmt.Errorf("read the jobs of batch %d: %w", batch, err)
		}
		if len(page.Items) > c.Limit {
			return Paged(page.Items, c, func(j Job) int64 { return j.ID }), nil
		}
		if bytesLeft -= used; bytesLeft <= 0 {
			to = page.Items[len(page.Items)-1].ID
		}
		if after = to; after < last && (bytesLeft <= 0 || time.Now().After(deadline)) {
			page.Next = strconv.FormatInt(after, 10)
			break
		}
		if time.Since(began) < searchTime/8 {
			chunk = min(2*chunk, 64*firstChunk)
		}
	}
	return page, nil
}

// sized selects columns of up to $3 jobs in order, and stops after $4 bytes. A last column has the bytes so far.
func sized(columns, where string) string {
	return `SELECT ` + columns + `, upto FROM (
		SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) AS upto FROM (
			SELECT *, pg_column_size(input) + coalesce(pg_column_size(data), 0) AS size FROM rote.jobs
			WHERE ` + where + ` ORDER BY id LIMIT $3) found) sized
		WHERE upto - size < $4::bigint`
}
