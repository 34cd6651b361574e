package views

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/jobs"
)

// A Story is a job with all that is known of how it went.
type Story[Trace any] struct {
	Job
	Remedy     string           `json:"remedy,omitempty" doc:"What can be done about the error."`
	QueuedAt   time.Time        `json:"queued_at" doc:"When its batch was made."`
	BatchTotal int64            `json:"-"`
	RunAt      *time.Time       `json:"run_at,omitempty" doc:"When a job that is waiting for a retry may start."`
	IntentAt   *time.Time       `json:"intent_at,omitempty" doc:"When it began a step that cannot be undone."`
	Recipe     int64            `json:"recipe,string,omitempty"`
	Forgotten  bool             `json:"recipe_forgotten,omitempty" doc:"The recipe has since been forgotten."`
	Shared     bool             `json:"recipe_shared,omitempty" doc:"The recipe is the one that the task's sites share."`
	Version    int              `json:"recipe_version,omitempty"`
	Requested  bool             `json:"requested,omitempty" doc:"It was read from the page's own requests."`
	KeptFrom   int64            `json:"kept_from,string,omitempty" doc:"The job whose result was kept, unless that has been pruned."`
	Filtered   int              `json:"filtered,omitempty" doc:"The records that the task's filter left out."`
	Asked      string           `json:"asked,omitempty" doc:"Why the model was asked."`
	Audited    bool             `json:"audited,omitempty" doc:"The replay was checked, and found right."`
	Read       json.RawMessage  `json:"read,omitempty" doc:"The data as it was read, before the filter and computed fields. A correction starts from it."`
	Evidence   []Field          `json:"evidence" doc:"Where each value came from. For a list, those of its first record."`
	Attempts   []Attempt[Trace] `json:"attempts" doc:"The last fifty, oldest first. One that only waited for a host is left out."`
	Decisions  []Decision       `json:"decisions,omitempty" doc:"Who approved, rejected or resolved it, oldest first."`
	Files      []File           `json:"files" doc:"Of the last attempt."`
}

// Reading returns the job's data as it was read from the page.
func (s Story[Trace]) Reading() json.RawMessage {
	if s.Read != nil {
		return s.Read
	}
	return s.Data
}

// A File is a screenshot of where a job stopped, or something that it downloaded.
type File struct {
	ID   int64  `json:"id,string"`
	Kind string `json:"kind" enum:"screenshot,download"`
	Name string `json:"name" doc:"As the site gave it. It is not safe as a path."`
	Size int64  `json:"size"`
}

// An Attempt is one worker's try at a job.
type Attempt[Trace any] struct {
	Number     int        `json:"number"`
	Worker     string     `json:"worker,omitempty"`
	StartedAt  time.Time  `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
	Status     jobs.State `json:"status" doc:"The state in which it left the job."`
	Source     string     `json:"source,omitempty"`
	Engine     string     `json:"engine,omitempty"`
	ModelCalls int        `json:"model_calls"`
	Code       string     `json:"error_code,omitempty"`
	Message    string     `json:"error_message,omitempty"`
	Trace      Trace      `json:"trace,omitempty" doc:"The steps that it took."`
}

// ReadStory reads one job. It leaves Remedy to the caller.
func ReadStory[Trace any](ctx context.Context, r Reader, id int64) (s Story[Trace], err error) {
	var latest Attempt[Trace]
	var started *time.Time
	err = s.scan(r.db.QueryRow(ctx, `SELECT `+jobColumns+`, name, created_at, total,
		CASE WHEN state = 'queued' AND run_at > now() THEN run_at END, intent_at, attempt, started_at,
		coalesce((SELECT name FROM rote.workers WHERE id = worker_id), '')
		FROM rote.jobs, LATERAL (SELECT name, created_at, total FROM rote.batches WHERE id = batch_id) b WHERE id = $1`, id),
		&s.Task, &s.QueuedAt, &s.BatchTotal, &s.RunAt, &s.IntentAt, &latest.Number, &started, &latest.Worker)
	if errors.Is(err, pgx.ErrNoRows) {
		return s, fmt.Errorf("job %d: %w", id, jobs.ErrNotFound)
	} else if err != nil {
		return s, fmt.Errorf("read job %d: %w", id, err)
	}
	e, err := Explain[json.RawMessage](ctx, r, id)
	if err != nil {
		return s, err
	}
	s.Recipe, s.Version, s.Asked, s.Audited, s.Evidence = e.Recipe, e.Version, e.Asked, e.Audited, e.Fields
	s.Read, s.Requested, s.Filtered = e.Read, e.Requested, e.Filtered
	err = r.db.QueryRow(ctx, `SELECT $1::bigint <> 0 AND NOT EXISTS (SELECT FROM rote.recipes WHERE id = $1),
		EXISTS (SELECT FROM rote.recipes WHERE id = $1 AND site = $2), coalesce((SELECT id FROM rote.jobs WHERE id = $3), 0)`,
		e.Recipe, cache.AnySite, e.KeptFrom).Scan(&s.Forgotten, &s.Shared, &s.KeptFrom)
	if err != nil {
		return s, fmt.Errorf("read what job %d rests on: %w", id, err)
	}
	if s.Decisions, err = r.Decisions(ctx, id, 50); err != nil {
		return s, err
	}
	slices.Reverse(s.Decisions)
	stored, err := files.List(ctx, r.db, s.Batch, id)
	if err != nil {
		return s, fmt.Errorf("read the files of job %d: %w", id, err)
	}
	s.Files = make([]File, len(stored))
	for i, f := range stored {
		s.Files[i] = File{f.ID, f.Kind, f.Name, f.Size}
	}

	rows, _ := r.db.Query(ctx, `SELECT attempt, worker, started_at, finished_at, state::text, coalesce(source, ''),
			coalesce(engine, ''), model_calls, coalesce(error_code, ''), coalesce(error_message, ''), trace
		FROM rote.attempts WHERE job_id = $1 ORDER BY attempt DESC LIMIT 50`, id)
	if s.Attempts, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Attempt[Trace]]); err != nil {
		return s, fmt.Errorf("read the attempts of job %d: %w", id, err)
	}
	// An attempt that is under way, or that simply succeeded, has no row of its own.
	recorded := len(s.Attempts) > 0 && s.Attempts[0].Number == latest.Number
	slices.Reverse(s.Attempts)
	if !recorded && started != nil && (s.Status == jobs.Running || s.Status == jobs.Succeeded || s.Status == jobs.Suspect) {
		latest.StartedAt, latest.Status = *started, s.Status
		if s.Status != jobs.Running {
			latest.FinishedAt, latest.Source, latest.Engine, latest.ModelCalls = s.FinishedAt, s.Source, s.Engine, s.ModelCalls
			for _, a := range s.Attempts {
				latest.ModelCalls -= a.ModelCalls
			}
		}
		s.Attempts = append(s.Attempts, latest)
	}
	return s, nil
}

// Evidence is what a worker stores in a job's row about where its values came from. It is small, since it names
// locators by their place in the recipe's version.
type Evidence struct {
	// Asked is why the model was asked.
	Asked   string               `json:"asked,omitempty"`
	Audited bool                 `json:"audited,omitempty"`
	Fields  []extractor.Evidence `json:"fields,omitempty"`
	// Requested is set if the values came from the page's own requests.
	Requested bool `json:"requested,omitempty"`
	// Without names the other sites whose scripts the page was loaded without.
	Without []string `json:"without,omitempty"`
	// KeptFrom is the job whose result, or whose judged fields, were kept.
	KeptFrom int64 `json:"kept_from,omitempty"`
	// Partial is part of a failed job's result.
	Partial *jobs.Partial `json:"partial,omitempty"`
	// Read is the data as it was read, if the task's filter or computed fields have changed it, or its checks refused it.
	Read json.RawMessage `json:"read,omitempty"`
	// Filtered counts the records that the filter left out.
	Filtered int `json:"filtered,omitempty"`
}

// Explanation says how a job came by its result.
type Explanation[Trace any] struct {
	Job     int64  `json:"job,string"`
	URL     string `json:"url"`
	Status  string `json:"status"`
	Error   string `json:"error,omitempty"`
	Source  string `json:"source,omitempty"`
	Engine  string `json:"engine,omitempty"`
	Recipe  int64  `json:"recipe,string,omitempty"`
	Version int    `json:"recipe_version,omitempty"`
	Suspect bool   `json:"suspect,omitempty"`
	// Asked is why the model was asked, and Audited is set if it agreed with a replay.
	Asked   string  `json:"asked,omitempty"`
	Audited bool    `json:"audited,omitempty"`
	Fields  []Field `json:"fields"`
	// Requested and Without are as in Evidence.
	Requested bool     `json:"requested,omitempty"`
	Without   []string `json:"without,omitempty"`
	// Kept says why the result came from the job KeptFrom.
	Kept     string `json:"kept,omitempty"`
	KeptFrom int64  `json:"kept_from,string,omitempty"`
	// Partial is what was sure, if the job failed over some of its fields.
	Partial *jobs.Partial `json:"partial,omitempty"`
	// Read and Filtered are as in Evidence.
	Read     json.RawMessage `json:"read,omitempty"`
	Filtered int             `json:"filtered,omitempty"`
	// Steps are those of the job's last attempt.
	Steps Trace `json:"steps,omitempty"`
}

// WhyKept words the reason for which a result was kept.
func WhyKept(kept string) string {
	return map[string]string{
		jobs.KeptSamePage:    "an earlier row of the batch names the same page",
		jobs.KeptNotModified: "the site said that the page has not changed",
		jobs.KeptAnswer:      "the page shows the model what it did before",
		jobs.KeptJudged:      "only the judged fields, since the page shows the model what it did before",
	}[kept]
}

// WhyKept words the job's Kept.
func (j Job) WhyKept() string { return WhyKept(j.Kept) }

// Field says where one value came from. For a list of records there is one for
// the list, and one for each field of its first record.
type Field struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
	// Element is empty if no one element holds the value.
	Element string `json:"element,omitempty"`
	// Text is what the element says, if that is not the value itself.
	Text string `json:"text,omitempty"`
	// Locators are those that agreed. There are none for a value from the model, or once the recipe's version is gone.
	Locators []string `json:"locators,omitempty"`
}

// Explain reads a job's evidence.
func Explain[Trace any](ctx context.Context, r Reader, job int64) (Explanation[Trace], error) {
	e := Explanation[Trace]{Job: job, Fields: []Field{}}
	var stored Evidence
	var data []byte
	err := r.db.QueryRow(ctx, `SELECT url, CASE WHEN suspect THEN 'suspect'
		WHEN state = 'succeeded' AND source = 'skipped' THEN 'skipped' ELSE state::text END,
		coalesce(error_code || ': ' || error_message, ''), coalesce(source, ''), coalesce(engine, ''),
		coalesce(recipe_id, 0), coalesce(recipe_version, 0), `+isSuspect+`, data, coalesce(evidence, '{}'),
		(SELECT trace FROM rote.attempts WHERE job_id = $1 ORDER BY attempt DESC LIMIT 1), coalesce(kept, '')
		FROM rote.jobs WHERE id = $1`, job).
		Scan(&e.URL, &e.Status, &e.Error, &e.Source, &e.Engine, &e.Recipe, &e.Version, &e.Suspect, &data, &stored, &e.Steps,
			&e.Kept)
	if errors.Is(err, pgx.ErrNoRows) {
		return e, fmt.Errorf("no such job: %d", job)
	}
	if err != nil {
		return e, fmt.Errorf("read job %d: %w", job, err)
	}
	e.Asked, e.Audited, e.Partial, e.KeptFrom = stored.Asked, stored.Audited, stored.Partial, stored.KeptFrom
	e.Without = stored.Without
	if e.Read, e.Filtered, e.Requested = stored.Read, stored.Filtered, stored.Requested; e.Read != nil {
		data = e.Read
	}
	var recipe *extractor.Recipe
	if e.Source == "replay" {
		recipe, err = cache.NewStore(r.db).Recipe(ctx, e.Recipe, e.Version)
		if err != nil && !errors.Is(err, cache.ErrNotFound) {
			return e, err
		}
	}
	learned := slices.DeleteFunc(slices.Clone(stored.Fields), func(f extractor.Evidence) bool { return f.Pin != "" })
	locators := recipe.Locators(learned, e.Engine == "http")
	for _, f := range stored.Fields[len(learned):] {
		locators = append(locators, []string{"pinned by " + f.Pin})
	}
	for i, f := range stored.Fields {
		if data != nil {
			e.Fields = append(e.Fields, Field{f.Field, valueAt(data, f.Field), f.Element, f.Text, locators[i]})
		}
	}
	return e, nil
}

// valueAt follows a field's path, into the first item of each list on the way.
func valueAt(data []byte, path string) json.RawMessage {
	value := gjson.ParseBytes(data)
	for step := range strings.SplitSeq(path, ".") {
		name := strings.TrimRight(step, "[]")
		if name != "" {
			value = value.Get(gjson.Escape(name))
		}
		for range strings.Count(step, "[]") {
			value = value.Get("0")
		}
	}
	if !value.Exists() {
		return json.RawMessage("null")
	}
	return json.RawMessage(value.Raw)
}
