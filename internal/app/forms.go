package app

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/intents"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A FormTask is a task that sends forms, as it last ran.
type FormTask struct {
	Name  string    `json:"name"`
	URL   string    `json:"url"`
	Batch int64     `json:"batch,string" doc:"Its latest. Give it as task_of to use the task again."`
	At    time.Time `json:"ran_at"`
}

// FormTasks lists those that have run before, the latest first.
func (a *App) FormTasks(ctx context.Context) (all []FormTask, err error) {
	past, err := a.PastTasks(ctx)
	for _, p := range past {
		if t := new(task.Task); json.Unmarshal(p.Task, t) == nil && t.Sends() {
			all = append(all, FormTask{t.Name, t.URL, p.Batch, p.At})
		}
	}
	return all, err
}

// ReuseTask returns a batch's task for a caller who has no right to the workers' files, nor to the task's credentials.
func (a *App) ReuseTask(ctx context.Context, batch int64) (*task.Task, error) {
	t, err := a.Task(ctx, batch)
	if err != nil {
		return nil, err
	}
	for link := range t.Chain() {
		host := task.Host(link.URL)
		if (host == "" || strings.Contains(host, "{{")) && !reflect.DeepEqual(link.Masked().HostOptions, link.HostOptions) {
			return nil, BadTask.errorf("this task would send its headers or its proxy's password to any host that a row " +
				"names; give it as a file")
		}
	}
	return forRemote(t)
}

// A Rehearsal is what sending a file of rows would come to.
type Rehearsal struct {
	Task       string  `json:"task"`
	Rows       int64   `json:"rows" doc:"How many would be sent."`
	Sent       int64   `json:"sent" doc:"How many others the task has sent before, or may have. They will not be sent again."`
	Pending    int64   `json:"pending" doc:"How many of rows wait in another batch too. Whichever job starts first sends them."`
	Unapproved int64   `json:"unapproved" doc:"How many of rows wait for approval in another batch, or were rejected there."`
	Clashing   int64   `json:"clashing" doc:"How many others have the key of an earlier row, or one that was sent with other values."`
	Invalid    int64   `json:"invalid" doc:"How many others are bad, and would be recorded as failed."`
	Approve    bool    `json:"approve" doc:"Each row must be approved: the task asks for that, or some are unapproved."`
	DryRun     *DryRun `json:"dry_run,omitempty" doc:"Of the first row that has not been sent, if there is one."`
	Previewed  string  `json:"previewed" doc:"Give it to POST /forms, with the same task and rows."`
}

// A DryRun is how far one row came, with its first commit kept in.
type DryRun struct {
	Input      task.Row         `json:"input"`
	Steps      []intents.Step   `json:"steps"`
	Request    *intents.Request `json:"request,omitempty" doc:"What would be sent. With no method, the page sends nothing that can be seen, and these are its fields."`
	Notes      []string         `json:"notes,omitempty"`
	Skipped    string           `json:"skipped,omitempty" doc:"Why the row would be skipped."`
	Error      string           `json:"error,omitempty" doc:"Why the row would fail."`
	Screenshot string           `json:"screenshot,omitempty" doc:"A PNG, in base64."`
}

// A preview names what was rehearsed. It holds no secret and needs no signature: whoever has it could enqueue anything.
type preview struct {
	// at gives the date variables their values. after is the task's latest batch until then, so that two
	// rehearsals of the same rows lead to one batch, unless one was started between them.
	at, after int64
	// unapproved counts rows that a person has held back, which a new batch must not send unasked.
	unapproved int64
	digest     string
}

const previewFormat = "%d.%d.%d.%s"

// digestOf begins a hash of a task and its rows. Whether each row needs approval is chosen after the rehearsal.
func digestOf(t task.Task) hash.Hash {
	t.Approve = false
	digest := sha256.New()
	_ = json.NewEncoder(digest).Encode(&t) // it has been checked
	return digest
}

// Rehearse counts the rows that a task would send, and makes a dry run of the first in a browser of this process.
// It queues nothing. With SkipInvalid, rows must keep the bad ones.
func (a *App) Rehearse(ctx context.Context, t *task.Task, rows RowSeq, options jobs.Options) (r Rehearsal, err error) {
	if !t.Sends() {
		return r, BadTask.errorf("this task sends no form: it only reads, or is marked repeatable; start it as a new task")
	}
	p, digest := preview{at: time.Now().Unix()}, digestOf(*t)
	if p.after, err = a.LatestBatch(ctx, t.Name); err != nil {
		return r, err
	}
	tally, err := sent.Before(ctx, a.DB, t, func(yield func(task.Row, error) bool) {
		for row, err := range t.WithDates(rows, time.Unix(p.at, 0)) {
			if digest.Write(row); options.SkipInvalid && fault.Is(err, fault.BadInput) {
				r.Invalid++
			} else if !yield(row, err) {
				return
			}
		}
	}, sent.Spellings{Aliases: options.Aliases})
	if err != nil {
		return r, blameInput(err)
	}
	r.Task, r.Approve, r.Rows = t.Name, t.Approve || tally.Unapproved > 0, tally.Rows-tally.Sent-tally.Clashing
	r.Sent, r.Pending, r.Unapproved, r.Clashing = tally.Sent, tally.Pending, tally.Unapproved, tally.Clashing
	r.Previewed = fmt.Sprintf(previewFormat, p.at, p.after, r.Unapproved, fmt.Sprintf("%x", digest.Sum(nil)))
	if tally.FirstUnsent != nil {
		r.DryRun, err = a.dryRun(ctx, t, tally.FirstUnsent)
	}
	return r, err
}

// dryRun takes turns with [App.Observe].
func (a *App) dryRun(ctx context.Context, t *task.Task, row task.Row) (*DryRun, error) {
	address, err := t.PageURL(row)
	if err != nil {
		return nil, err
	}
	a.observing.Lock()
	defer a.observing.Unlock()
	var p actjob.Preview
	err = a.WithWorker(ctx, func(w *Worker) error {
		p = w.DryRun(ctx, &queue.Job{Task: t, Input: row, URL: address})
		return ctx.Err()
	})
	d := &DryRun{Input: p.Input, Steps: actjob.StepsOf(p.Trace), Notes: p.Notes, Skipped: p.Skipped, Error: p.Error,
		Request: p.Sends(), Screenshot: base64.StdEncoding.EncodeToString(p.Screenshot)}
	return d, err
}

// StartForms queues the rows of a rehearsal, and passes over those that have been sent. It refuses any other task or
// rows. However often it is called for one rehearsal, that makes one batch.
func (a *App) StartForms(ctx context.Context, t *task.Task, rows RowSeq, previewed string, options jobs.Options,
) (jobs.Receipt, error) {
	var p preview
	if _, err := fmt.Sscanf(previewed, previewFormat, &p.at, &p.after, &p.unapproved, &p.digest); err != nil {
		return jobs.Receipt{}, Malformed.errorf("make a dry run first, and give its previewed")
	}
	at, digest := time.Unix(p.at, 0), digestOf(*t)
	if slices.ContainsFunc(t.Variables(), task.IsDate) && at.Format(time.DateOnly) != time.Now().Format(time.DateOnly) {
		return jobs.Receipt{}, Conflict.errorf("the dry run was made on another day, and the task uses the date; try it again")
	}
	t.Approve = t.Approve || p.unapproved > 0
	options.SkipSent, options.IdempotencyKey = true, fmt.Sprint("forms ", p.after, " ", p.digest)
	return a.Enqueue(ctx, t, func(yield func(task.Row, error) bool) {
		for row, err := range t.WithDates(rows, at) {
			if digest.Write(row); !yield(row, err) {
				return
			}
		}
		if fmt.Sprintf("%x", digest.Sum(nil)) != p.digest {
			yield(nil, Conflict.errorf("the task or the rows are not those of the dry run, so nothing was started; try it again"))
		}
	}, options)
}
