// Package intents keeps what a job was about to send when it recorded its intent: its steps so far, its requests and
// a screenshot. With that, a person can judge a job in doubt whose worker did not live to tell. It owns the table intents.
package intents

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/pg"
)

// A Step is one that a job has come to. It reads an entry of a trace as well.
type Step struct {
	Step   string   `json:"step"`
	Chosen []string `json:"chosen,omitempty" doc:"The actions that an instruction came to."`
}

// A Request is one that a job has sent, or would send. It reads the request of an approval as well.
type Request struct {
	Method string  `json:"method"`
	URL    string  `json:"url" doc:"Its query is among the fields."`
	Fields []Field `json:"fields,omitempty"`
	Answer string  `json:"answer,omitempty" doc:"The site's status, or why there was none. It is absent if none had come."`
}

// Empty lists the names of the fields that have no value, of which a real form has many.
func (r Request) Empty() (names []string) {
	for _, f := range r.Fields {
		if f.Value == "" {
			names = append(names, f.Name)
		}
	}
	return names
}

// A Field is one value of a request.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Position says where a job's latest commit stands among its others.
type Position struct {
	// SentBefore is set if an earlier step had sent something, and MoreToSend if a later one might.
	SentBefore, MoreToSend bool
}

// A Record is what is known of an attempt's commits. It must hold no secret.
type Record struct {
	files.Attempt
	Position

	Steps    []Step
	Requests []Request
	// Screenshot is nil to keep the one that the attempt has stored before.
	Screenshot []byte
}

// Save stores a record, unless its job has gone on without that attempt. It does not wait for the disk: the record is
// to outlive the worker, and the intent itself outlives Postgres.
func Save(ctx context.Context, db pg.Sender, r Record) error {
	steps, _ := json.Marshal(r.Steps) // plain values
	requests, _ := json.Marshal(r.Requests)
	return pg.Exec(ctx, db, `INSERT INTO rote.intents AS old
			(job_id, batch_id, attempt, steps, requests, screenshot, sent_before, more_to_send)
		SELECT id, batch_id, attempt, $3::text::json, $4::text::json, $5::bytea, $6::boolean, $7::boolean
		FROM rote.jobs, set_config('synchronous_commit', 'off', true)
		WHERE id = $1 AND attempt = $2 AND (worker_id IS NOT NULL OR state::text = 'in_doubt')
		ON CONFLICT (job_id) DO UPDATE SET attempt = excluded.attempt, steps = excluded.steps, requests = excluded.requests,
			sent_before = excluded.sent_before, more_to_send = excluded.more_to_send,
			screenshot = coalesce(excluded.screenshot, CASE WHEN old.attempt = excluded.attempt THEN old.screenshot END)`,
		r.Job, r.Number, string(steps), string(requests), r.Screenshot, r.SentBefore, r.MoreToSend)
}

// PositionOf returns how far a job in doubt had come, and its error's code. One with no record is taken to be at unknown.
func PositionOf(ctx context.Context, db pg.Sender, job int64, unknown Position) (p Position, code string, err error) {
	err = db.QueryRow(ctx, `SELECT coalesce(sent_before, $2), coalesce(more_to_send, $3), coalesce(error_code, '')
		FROM rote.jobs j LEFT JOIN rote.intents i ON i.job_id = j.id AND i.attempt = j.attempt WHERE j.id = $1`,
		job, unknown.SentBefore, unknown.MoreToSend).Scan(&p.SentBefore, &p.MoreToSend, &code)
	return p, code, err
}

// DropUnlessInDoubt removes a job's record, in the transaction that has just stored its outcome.
func DropUnlessInDoubt(ctx context.Context, tx pgx.Tx, job int64) error {
	return pg.Exec(ctx, tx, `DELETE FROM rote.intents
		WHERE job_id = $1 AND (SELECT state FROM rote.jobs WHERE id = $1) <> 'in_doubt'`, job)
}

// DropChanged is one part of the statement that resolves jobs, whose ids it finds in "changed".
const DropChanged = `DELETE FROM rote.intents WHERE job_id IN (SELECT id FROM changed)`

// Screenshot returns the page as it was just before a job's commit, as JPEG or PNG.
func Screenshot(ctx context.Context, db pg.Sender, job int64) ([]byte, error) {
	picture, err := pg.Value[[]byte](ctx, db, `SELECT screenshot FROM rote.intents
		WHERE job_id = $1 AND screenshot IS NOT NULL`, job)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, files.ErrGone
	}
	return picture, err
}
