// Package jobs is the client for programs that give rote work and read its
// results. It needs only Postgres: workers find new batches by themselves.
//
// The database must have rote's tables. Any rote command makes them, and so
// does [github.com/rote/rote/migrations.Apply].
package jobs

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/task"
)

// A Client enqueues batches and reads their results. It is safe for concurrent use.
type Client struct{ db *pgxpool.Pool }

// New returns a client of the database that rote's workers use.
func New(db *pgxpool.Pool) *Client { return &Client{db: db} }

// ErrNotFound means that no batch or job has the id, or that it was pruned.
var ErrNotFound = errors.New("not found")

// A State is where a job stands.
type State string

// The states of a job. The last four are final, except that a replay is read again if its recipe is found wrong.
const (
	// Queued jobs wait for a worker, or for the time of a retry.
	Queued State = "queued"
	// Running jobs go back to Queued if their worker dies, unless they may have acted.
	Running State = "running"
	// Waiting jobs need a person's approval.
	Waiting State = "waiting"
	// Paused jobs were paused one by one. The jobs of a paused batch stay Queued.
	Paused    State = "paused"
	Succeeded State = "succeeded"
	// Failed jobs took no step that cannot be undone, so they are safe to retry.
	Failed State = "failed"
	// InDoubt jobs may or may not have taken a step that cannot be undone.
	InDoubt  State = "in_doubt"
	Canceled State = "canceled"
)

// Suspect is the status of a result that succeeded, and was read by a recipe that has since been
// found wrong or corrected. It keeps its data until it is read again.
const Suspect State = "suspect"

// Skipped is the status of a result whose row a `skip` step has ended, with nothing saved.
const Skipped State = "skipped"

// A Result is a job in a final state, or what one that is being read again still holds.
// As JSON, it is one line of `rote results`.
type Result struct {
	// ID orders a batch's jobs as their rows were given.
	ID     int64    `json:"id,string"`
	Batch  int64    `json:"batch,string"`
	Task   string   `json:"task"`
	Input  task.Row `json:"input"`
	URL    string   `json:"url"`
	Status State    `json:"status"`
	// Data fits the task's schema.
	Data json.RawMessage `json:"data,omitempty"`
	// Partial may be set in a job that failed over some of its fields.
	Partial *Partial `json:"partial,omitempty"`
	// Skipped is the reason of a row that was skipped.
	Skipped string `json:"skipped,omitempty"`
	// Error is set unless the job succeeded or was skipped. A suspect result has one only if reading it again failed.
	Error *Error `json:"error,omitempty"`
	// Incomplete says why a list in Data was cut short.
	Incomplete string `json:"incomplete,omitempty"`
	// Suspect is set if the status is [Suspect].
	Suspect bool `json:"suspect,omitempty"`
	// Source says where the data came from, such as "replay" or "model".
	Source string `json:"source,omitempty"`
	// Engine is "http" or "browser".
	Engine string `json:"engine,omitempty"`
	// Kept says why the data came from an earlier job, if it did. Source and Engine are then those of that job.
	Kept string `json:"kept,omitempty"`
	// ModelCalls and the tokens are summed over the job's attempts.
	ModelCalls       int       `json:"model_calls"`
	PromptTokens     int       `json:"prompt_tokens,omitempty"`
	CompletionTokens int       `json:"completion_tokens,omitempty"`
	FinishedAt       time.Time `json:"finished_at"`
}

// The reasons for which a result is kept from an earlier job.
const (
	// KeptSamePage means that an earlier row of the batch names the same page.
	KeptSamePage = "same_page"
	// KeptNotModified means that the site said that the page has not changed since the last run.
	KeptNotModified = "not_modified"
	// KeptAnswer means that the page was loaded, and shows a model what it did before.
	KeptAnswer = "answer"
	// KeptJudged is KeptAnswer for the judged fields alone. The others were replayed.
	KeptJudged = "judged"
)

// A Partial is what was sure of a record that could not be read whole.
type Partial struct {
	// Data holds the fields that were sure. It need not fit the task's schema.
	Data json.RawMessage `json:"data"`
	// Doubtful names the fields that were not.
	Doubtful []string `json:"doubtful"`
}

// An Error says why a job did not succeed.
type Error struct {
	// Code is stable, and fit for a program to match on.
	Code    string `json:"code"`
	Message string `json:"message"`
}
