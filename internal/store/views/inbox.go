package views

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/store/intents"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

// The kinds of thing that wait for a person. An unknown outcome is a job in doubt too.
const (
	ItemSignIn   = "sign_in"
	ItemPaused   = "paused"
	ItemInDoubt  = "in_doubt"
	ItemUnknown  = "unknown_outcome"
	ItemApproval = "approval"
)

// An Item is something that waits for a person, with what it takes to decide it.
type Item struct {
	Kind    string `json:"kind" enum:"sign_in,paused,in_doubt,unknown_outcome,approval"`
	Message string `json:"message" doc:"Why it waits. For a job in doubt, it quotes what the site said."`
	Task    string `json:"task,omitempty"`
	Batch   int64  `json:"batch,string,omitempty"`

	Job     int64           `json:"job,string,omitempty"`
	Attempt int             `json:"attempt,omitempty" doc:"Give it with the job under shown, so that a command acts only on what you saw."`
	Since   *time.Time      `json:"since,omitempty"`
	URL     string          `json:"url,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Steps   []intents.Step  `json:"steps,omitempty"`
	// Requests is empty for a page that sends none which rote can see.
	Requests         []intents.Request `json:"requests,omitempty" doc:"What an approval would send, or what a job in doubt has sent."`
	Notes            []string          `json:"notes,omitempty"`
	Screenshot       int64             `json:"screenshot,string,omitempty" doc:"The job's file that shows the page where it stopped."`
	IntentScreenshot bool              `json:"intent_screenshot,omitempty" doc:"GET /jobs/{job}/intent shows the page just before the commit."`
	PauseReason      string            `json:"pause_reason,omitempty" doc:"Why its batch is paused, if it is."`

	Jobs      int64  `json:"jobs,omitempty" doc:"How many jobs a pause or a sign-in holds up."`
	Login     string `json:"login,omitempty"`
	WantsCode bool   `json:"wants_code,omitempty"`
	Failed    bool   `json:"failed,omitempty" doc:"The sign-in has failed, and is not tried again until a person allows it."`
	Failures  int    `json:"failures,omitempty" doc:"How often it has. Give it to POST /logins/{login}/resume."`
}

// Row is the job's place in its batch, from 1.
func (i Item) Row() int64 { return i.Job % pg.BatchSpan }

// MostCounted is where the counts of waiting jobs stop, so that every page can afford them.
const MostCounted = 10_000

// inState ends a query for the first $3 jobs in a state, after $1 and up to $2. Its order is one that only the index
// jobs_inbox gives. Given a plain condition on the state, Postgres walks all the jobs that went well to find them.
func inState(state jobs.State) string {
	return `FROM rote.jobs WHERE state IN ('waiting', 'in_doubt') AND (state, id) > ('` + string(state) + `', $1::bigint)
		AND (state, id) <= ('` + string(state) + `', $2::bigint) ORDER BY state, id LIMIT $3`
}

// CountWaiting counts the jobs in doubt, and those that wait for approval.
func (r Reader) CountWaiting(ctx context.Context) (inDoubt, approvals int64, err error) {
	err = pg.Indexed(ctx, r.db, pg.Into(&inDoubt, &approvals), `SELECT
		(SELECT count(*) FROM (SELECT `+inState(jobs.InDoubt)+`) j), (SELECT count(*) FROM (SELECT `+inState(jobs.Waiting)+`) j)`,
		0, approvalsFrom, MostCounted)
	return inDoubt, approvals, pg.Wrap("count the inbox", err)
}

// A PausedBatch is one of which no job may start.
type PausedBatch struct {
	Batch         int64
	Task, Reason  string
	Jobs, InDoubt int64
}

// PausedBatches lists the oldest thousand.
func (r Reader) PausedBatches(ctx context.Context) ([]PausedBatch, error) {
	return pg.Rows[PausedBatch](ctx, r.db, `SELECT id, name, paused, total - succeeded - failed - in_doubt - canceled, in_doubt
		FROM rote.batches WHERE finished_at IS NULL AND paused IS NOT NULL ORDER BY id LIMIT 1000`)
}

// An InboxFilter chooses items. Empty fields choose all.
type InboxFilter struct {
	Kind  string
	Batch int64
	// Text is looked for in an item's task, row, URL and message.
	Text string
}

// approvalsFrom is added to a job's id in a cursor that has passed all the jobs in doubt.
const approvalsFrom = 1 << 61

// WaitingJobs lists the jobs in doubt, and then those that wait for approval, oldest first.
// A search can return a page that is short, or empty, and has a cursor.
func (r Reader) WaitingJobs(ctx context.Context, f InboxFilter, c Cursor) (page Page[Item], err error) {
	var places []int64
	deadline, search := time.Now().Add(searchTime), NewSearch(f.Text)
	for _, part := range []struct {
		kind  string
		state jobs.State
		from  int64
	}{{ItemInDoubt, jobs.InDoubt, 0}, {ItemApproval, jobs.Waiting, approvalsFrom}} {
		after, last := max(c.From-part.from, f.Batch*pg.BatchSpan), int64(approvalsFrom-1)
		if f.Batch != 0 {
			last = (f.Batch+1)*pg.BatchSpan - 1
		}
		for (f.Kind == "" || f.Kind == part.kind) && after < last && len(places) <= c.Limit && page.Next == "" {
			var found []int64
			if found, after, err = r.findWaiting(ctx, part.state, search, after, last, c.Limit+1); err != nil {
				return page, pg.Wrap("read the inbox", err)
			}
			for _, id := range found {
				places = append(places, part.from+id)
			}
			if search != nil && after < last && time.Now().After(deadline) {
				page.Next = strconv.FormatInt(part.from+after, 10)
			}
		}
	}
	if len(places) > c.Limit {
		places, page.Next = places[:c.Limit], strconv.FormatInt(places[c.Limit-1], 10)
	}
	for i := range places {
		places[i] %= approvalsFrom
	}
	page.Items, err = r.Items(ctx, places...)
	return page, err
}

// findWaiting looks at some of the jobs in a state, after one and up to another. It returns how far it has come.
func (r Reader) findWaiting(ctx context.Context, state jobs.State, s *Search, after, last int64, limit int,
) (found []int64, reached int64, err error) {
	if s != nil {
		limit = firstChunk
	}
	var seen int
	err = pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var texts string
		var input []byte
		err := row.Scan(&reached, &texts, &input)
		if seen++; s.Finds(texts) || s.In(gjson.ParseBytes(input)) {
			found = append(found, reached)
		}
		return err
	}, `SELECT id, concat_ws(' ', (SELECT name FROM rote.batches WHERE id = batch_id), url, error_message), input::text
		`+inState(state), after, last, limit)
	if seen < limit {
		reached = last
	}
	return found, reached, err
}

// Finds reports whether a text holds what is searched for.
func (s *Search) Finds(text string) bool { return s == nil || s.inText(text) }

// A worker that was killed has left no trace and no file of its attempt. Any file is then an earlier attempt's.
const selectItems = `
SELECT j.id, j.attempt, j.url, j.input, coalesce(j.error_message, ''), b.name, coalesce(b.paused, ''),
	coalesce(j.finished_at, t.finished_at), coalesce(t.trace, i.steps), i.requests, i.screenshot IS NOT NULL,
	CASE WHEN j.state = 'waiting' THEN 'approval'
		WHEN EXISTS (SELECT FROM rote.unknown_outcomes WHERE job_id = j.id AND attempt = j.attempt) THEN 'unknown_outcome'
		ELSE 'in_doubt' END,
	(SELECT (array_agg(request ORDER BY id DESC))[1] FROM rote.approvals
		WHERE batch_id = j.batch_id AND job_id = j.id AND j.state = 'waiting'),
	coalesce((SELECT id FROM rote.files WHERE batch_id = j.batch_id AND job_id = j.id AND kind = 'screenshot'
		AND name = 'screenshot.png' AND staged IS NULL AND t.trace IS NOT NULL LIMIT 1), 0)
FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (id, n) JOIN rote.jobs j USING (id) JOIN rote.batches b ON b.id = j.batch_id
	LEFT JOIN rote.attempts t ON t.job_id = j.id AND t.attempt = j.attempt
	LEFT JOIN rote.intents i ON i.job_id = j.id AND i.attempt = j.attempt
WHERE j.state::text IN ('waiting', 'in_doubt') ORDER BY n`

// Items reads those of some jobs that wait for a person.
func (r Reader) Items(ctx context.Context, ids ...int64) ([]Item, error) {
	items := []Item{}
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var i Item
		var asked struct {
			Request *intents.Request `json:"request"`
			Notes   []string         `json:"notes"`
		}
		var approval []byte
		err := row.Scan(&i.Job, &i.Attempt, &i.URL, (*[]byte)(&i.Input), &i.Message, &i.Task, &i.PauseReason, &i.Since,
			&i.Steps, &i.Requests, &i.IntentScreenshot, &i.Kind, &approval, &i.Screenshot)
		if err == nil && approval != nil {
			err = json.Unmarshal(approval, &asked)
		}
		if i.Batch, i.Notes = i.Job/pg.BatchSpan, asked.Notes; asked.Request != nil {
			i.Requests = []intents.Request{*asked.Request}
		}
		items = append(items, i)
		return err
	}, selectItems, ids)
	return items, pg.Wrap("read the inbox", err)
}
