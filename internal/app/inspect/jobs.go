package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

// A Job is a job in any state. A finished one has the fields of its result line.
type Job struct {
	ID               int64           `json:"id,string"`
	Batch            int64           `json:"batch,string"`
	Task             string          `json:"task"`
	Input            json.RawMessage `json:"input"`
	URL              string          `json:"url"`
	Status           jobs.State      `json:"status" enum:"queued,running,waiting,paused,succeeded,suspect,failed,in_doubt,canceled"`
	Data             json.RawMessage `json:"data,omitempty"`
	Partial          *jobs.Partial   `json:"partial,omitempty" doc:"In a job that failed over some of its fields, those that were sure."`
	Error            *jobs.Error     `json:"error,omitempty" doc:"In a job that will run again, that of its last attempt."`
	Incomplete       string          `json:"incomplete,omitempty" doc:"Why a list in data was cut short."`
	Suspect          bool            `json:"suspect,omitempty" doc:"Read with a recipe that then failed an audit or was corrected."`
	Source           string          `json:"source,omitempty"`
	Engine           string          `json:"engine,omitempty"`
	ModelCalls       int             `json:"model_calls"`
	PromptTokens     int             `json:"prompt_tokens,omitempty"`
	CompletionTokens int             `json:"completion_tokens,omitempty"`
	FinishedAt       *time.Time      `json:"finished_at,omitempty"`
}

// Row is the job's place in its batch, from 1.
func (j Job) Row() int64 { return j.ID % pg.BatchSpan }

const jobColumns = `id, input, url, CASE WHEN suspect THEN 'suspect' ELSE state::text END, data, coalesce(error_code, ''), coalesce(error_message, ''), coalesce(incomplete, ''),
	suspect, coalesce(source, ''), coalesce(engine, ''), model_calls, prompt_tokens, completion_tokens, finished_at,
	CASE WHEN state = 'failed' THEN evidence->'partial' END`

// scan reads jobColumns, and then any further columns into more.
func (j *Job) scan(row pgx.Row, more ...any) error {
	var e jobs.Error
	err := row.Scan(append([]any{&j.ID, (*[]byte)(&j.Input), &j.URL, (*string)(&j.Status), (*[]byte)(&j.Data), &e.Code, &e.Message, &j.Incomplete,
		&j.Suspect, &j.Source, &j.Engine, &j.ModelCalls, &j.PromptTokens, &j.CompletionTokens, &j.FinishedAt, &j.Partial}, more...)...)
	if j.Batch = j.ID / pg.BatchSpan; e != (jobs.Error{}) {
		j.Error = &e
	}
	if j.FinishedAt != nil {
		j.FinishedAt = new(j.FinishedAt.UTC())
	}
	return err
}

// A Filter chooses jobs. Empty fields choose all.
type Filter struct {
	// Status is a state, or "suspect".
	Status       string
	Code, Source string
	// Text is looked for in the URL, the row, the data and the error, in any letter case.
	Text string
}

// Statuses are the values of [Filter.Status].
var Statuses = []string{"succeeded", "failed", "in_doubt", "suspect", "waiting", "running", "queued", "paused", "canceled"}

// where is the filter as SQL, over the arguments $5 to $7. The status is
// written out, since only then can Postgres use the indexes that depend on it.
func (f Filter) where() (string, error) {
	sql := `$5 IN ('', error_code) AND $6 IN ('', source) AND ($7 = '' OR strpos(lower(concat_ws(' ', url, input, data, error_message)), lower($7)) > 0)`
	switch all := f.Code + f.Source + f.Text; {
	case pg.Text(all) != all:
		return "", fault.New(fault.BadInput, "a filter must be text in UTF-8")
	case f.Status == "":
		return sql + ` AND NOT hidden`, nil
	case f.Status == "suspect":
		return sql + ` AND suspect`, nil
	case slices.Contains(Statuses, f.Status):
		return sql + ` AND NOT hidden AND NOT suspect AND state = '` + f.Status + `'`, nil
	}
	return "", fault.New(fault.BadInput, "the status must be one of %s, not %q", strings.Join(Statuses, ", "), f.Status)
}

const (
	// searchTime is how long one call looks for jobs before it hands back a cursor.
	searchTime = 80 * time.Millisecond
	// Jobs are looked through in stretches, whose length follows their speed.
	firstStretch = 1000
	// pageBytes ends a page early. It counts data as stored, which may be compressed.
	pageBytes = 2 << 20
)

// Jobs lists a batch's jobs in input order, less those that only led to others.
// A search of a large batch can return a page that is short, or empty, and has a cursor.
func (in *Inspector) Jobs(ctx context.Context, batch int64, f Filter, c Cursor) (Page[Job], error) {
	page := Page[Job]{Items: []Job{}}
	where, err := f.where()
	if err != nil {
		return page, err
	}
	var name string
	var total int64
	err = in.db.QueryRow(ctx, `SELECT name, total FROM rote.batches WHERE id = $1`, batch).Scan(&name, &total)
	if errors.Is(err, pgx.ErrNoRows) {
		return page, fmt.Errorf("batch %d: %w", batch, jobs.ErrNotFound)
	} else if err != nil {
		return page, fmt.Errorf("read batch %d: %w", batch, err)
	}
	sql := `SELECT ` + jobColumns + `, upto FROM (
		SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) AS upto FROM (
			SELECT *, pg_column_size(input) + coalesce(pg_column_size(data), 0) AS size FROM rote.jobs
			WHERE id > $1 AND id <= $2 AND ` + where + ` ORDER BY id LIMIT $3) found) sized
		WHERE upto - size < $4::bigint`

	after, last := max(c.From, batch*pg.BatchSpan), batch*pg.BatchSpan+total
	stretch, room := int64(firstStretch), int64(pageBytes)
	for deadline := time.Now().Add(searchTime); after < last; {
		began, to, used := time.Now(), min(after+stretch, last), int64(0)
		err := pg.Indexed(ctx, in.db, func(row pgx.Rows) error {
			j := Job{Task: name}
			err := j.scan(row, &used)
			page.Items = append(page.Items, j)
			return err
		}, sql, after, to, c.Limit+1-len(page.Items), room, f.Code, f.Source, f.Text)
		if err != nil {
			return page, fmt.Errorf("read the jobs of batch %d: %w", batch, err)
		}
		if len(page.Items) > c.Limit {
			return paged(page.Items, c, func(j Job) int64 { return j.ID }), nil
		}
		if room -= used; room <= 0 {
			to = page.Items[len(page.Items)-1].ID
		}
		if after = to; after < last && (room <= 0 || time.Now().After(deadline)) {
			page.Next = strconv.FormatInt(after, 10)
			break
		}
		if time.Since(began) < searchTime/8 {
			stretch = min(2*stretch, 64*firstStretch)
		}
	}
	return page, nil
}
