package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/store/evidence"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/jobs"
)

// A Story is a job with all that is known of how it went.
type Story struct {
	Job
	Remedy     string           `json:"remedy,omitempty" doc:"What can be done about the error."`
	QueuedAt   time.Time        `json:"queued_at" doc:"When its batch was made."`
	BatchTotal int64            `json:"-"`
	RunAt      *time.Time       `json:"run_at,omitempty" doc:"When a job that is waiting for a retry may start."`
	IntentAt   *time.Time       `json:"intent_at,omitempty" doc:"When it began a step that cannot be undone."`
	Recipe     int64            `json:"recipe,string,omitempty"`
	Version    int              `json:"recipe_version,omitempty"`
	Asked      string           `json:"asked,omitempty" doc:"Why the model was asked."`
	Audited    bool             `json:"audited,omitempty" doc:"The replay was checked, and found right."`
	Evidence   []evidence.Field `json:"evidence" doc:"Where each value came from. For a list, those of its first record."`
	Attempts   []Attempt        `json:"attempts" doc:"The last fifty, oldest first. One that only waited for a host is left out."`
	Files      []File           `json:"files" doc:"Of the last attempt."`
}

// A File is a screenshot of where a job stopped, or something that it downloaded.
type File struct {
	ID   int64  `json:"id,string"`
	Kind string `json:"kind" enum:"screenshot,download"`
	Name string `json:"name" doc:"As the site gave it. It is not safe as a path."`
	Size int64  `json:"size"`
}

// An Attempt is one worker's try at a job.
type Attempt struct {
	Number     int         `json:"number"`
	Worker     string      `json:"worker,omitempty"`
	StartedAt  time.Time   `json:"started_at"`
	FinishedAt *time.Time  `json:"finished_at,omitempty"`
	Status     jobs.State  `json:"status" doc:"The state in which it left the job."`
	Source     string      `json:"source,omitempty"`
	Engine     string      `json:"engine,omitempty"`
	ModelCalls int         `json:"model_calls"`
	Code       string      `json:"error_code,omitempty"`
	Message    string      `json:"error_message,omitempty"`
	Trace      actor.Trace `json:"trace,omitempty" doc:"The steps that it took."`
}

// Story reads one job.
func (in *Inspector) Story(ctx context.Context, id int64) (s Story, err error) {
	var latest Attempt
	var started *time.Time
	err = s.scan(in.db.QueryRow(ctx, `SELECT `+jobColumns+`, name, created_at, total,
		CASE WHEN state = 'queued' AND run_at > now() THEN run_at END, intent_at, attempt, started_at,
		coalesce((SELECT name FROM rote.workers WHERE id = worker_id), '')
		FROM rote.jobs, LATERAL (SELECT name, created_at, total FROM rote.batches WHERE id = batch_id) b WHERE id = $1`, id),
		&s.Task, &s.QueuedAt, &s.BatchTotal, &s.RunAt, &s.IntentAt, &latest.Number, &started, &latest.Worker)
	if errors.Is(err, pgx.ErrNoRows) {
		return s, fmt.Errorf("job %d: %w", id, jobs.ErrNotFound)
	} else if err != nil {
		return s, fmt.Errorf("read job %d: %w", id, err)
	}
	if s.Error != nil {
		s.Remedy = meaning(s.Error.Code).Remedy
	}
	e, err := evidence.Explain(ctx, in.db, id)
	if err != nil {
		return s, err
	}
	s.Recipe, s.Version, s.Asked, s.Audited, s.Evidence = e.Recipe, e.Version, e.Asked, e.Audited, e.Fields
	stored, err := files.List(ctx, in.db, s.Batch, id)
	if err != nil {
		return s, fmt.Errorf("read the files of job %d: %w", id, err)
	}
	s.Files = make([]File, len(stored))
	for i, f := range stored {
		s.Files[i] = File{f.ID, f.Kind, f.Name, f.Size}
	}

	rows, _ := in.db.Query(ctx, `SELECT attempt, worker, started_at, finished_at, state::text, coalesce(source, ''), coalesce(engine, ''), model_calls,
		coalesce(error_code, ''), coalesce(error_message, ''), trace FROM rote.attempts WHERE job_id = $1 ORDER BY attempt DESC LIMIT 50`, id)
	if s.Attempts, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Attempt]); err != nil {
		return s, fmt.Errorf("read the attempts of job %d: %w", id, err)
	}
	// An attempt that is under way, or that simply succeeded, has no row of its own.
	recorded := len(s.Attempts) > 0 && s.Attempts[0].Number == latest.Number
	slices.Reverse(s.Attempts)
	if !recorded && started != nil && (s.Status == jobs.Running || s.Status == jobs.Succeeded || s.Suspect) {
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
