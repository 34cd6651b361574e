package cli

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// dryRun runs each row up to its first commit, and shows what it would send.
func (a *program) dryRun(ctx context.Context, req *runRequest) error {
	t := req.task
	if !app.Acts(t) {
		return errors.New("--dry-run is for a task with steps or a goal; this one only reads")
	} else if t.Repeatable {
		return errors.New("--dry-run stops before a commit, and a repeatable task has none")
	}
	all, err := datedRows(t, req.rows, 0)
	if err != nil {
		return err
	}
	return req.attend.withWorker(ctx, a,
		func(ctx context.Context, _ *app.App, w *app.Worker) error { return a.rehearse(ctx, w, t, all) })
}

func (a *program) rehearse(ctx context.Context, w *app.Worker, t *task.Task, all []task.Row) error {
	var status error
	for i, row := range all {
		address, err := t.PageURL(row)
		if err != nil {
			return err
		}
		r := w.DryRun(ctx, &queue.Job{Task: t, Input: row, URL: address})
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.Error != "" {
			status = errSomeFailed
		}
		if isTerminal(os.Stdout) {
			a.showRehearsal(i+1, r)
		} else if err := writeJSON(a.stdout, r); err != nil {
			return err
		}
	}
	a.say("Tried %s. No commit was sent.", counted(int64(len(all)), "row"))
	return status
}

func (a *program) showRehearsal(number int, r actjob.Preview) {
	switch {
	case r.Error != "":
		fmt.Fprintf(a.stdout, "Row %d fails at %s\n", number, printable(r.Error))
	case r.Step == "" && r.Skipped != "":
		fmt.Fprintf(a.stdout, "Row %d is skipped: %s\n", number, printable(r.Skipped))
	case r.Step == "":
		fmt.Fprintf(a.stdout, "Row %d ran to its end and came to no commit.\n", number)
	case r.Request == "":
		fmt.Fprintf(a.stdout, "Row %d stops at %s, with these fields:\n", number, printable(r.Step))
	default:
		fmt.Fprintf(a.stdout, "Row %d stops at %s, which would send\n  %s\n", number, printable(r.Step), printable(r.Request))
	}
	table := newTable(a.stdout)
	for _, field := range r.Fields {
		fmt.Fprintf(table, "    %s\t%q\n", printable(field[0]), actjob.Brief(field[1]))
	}
	if r.Body != "" {
		fmt.Fprintf(table, "    %s\n", printable(actjob.Brief(r.Body)))
	}
	table.Flush()
	for _, note := range r.Notes {
		fmt.Fprintf(a.stdout, "  Note: %s.\n", printable(note))
	}
}

// runSample narrows a request to a random few of its rows, after which it forecasts the model's use for all of them.
func (a *program) runSample(req *runRequest, size int) error {
	s, err := drawSample(req, size)
	req.rows = func(yield func(task.Row, error) bool) {
		for _, row := range s.rows {
			if !yield(row, nil) {
				return
			}
		}
	}
	for link := range req.task.Chain() {
		link.Watch = nil // against a sample, all the other rows would be new
	}
	req.options.MaxHandedOn = size
	req.options.IdempotencyKey = "" // it belongs to the whole batch
	req.after = func(ctx context.Context, c *app.App, status jobs.Status) error { return s.forecast(ctx, a, c, status) }
	return err
}

// A sample is some of a batch's rows, and what the whole batch is like.
type sample struct {
	task  *task.Task
	rows  []task.Row
	total int64
	pages map[string]int64 // by site
}

// drawSample reads every row, and keeps size of them, each as likely as the next. The same rows give the same sample.
func drawSample(req *runRequest, size int) (*sample, error) {
	s := &sample{task: req.task, pages: map[string]int64{}}
	random := rand.New(rand.NewPCG(1, 1))
	for row, err := range req.task.WithDates(req.rows, time.Now()) {
		var url string
		if err == nil {
			url, err = req.task.PageURL(row)
		}
		if err != nil && req.options.SkipInvalid {
			continue
		}
		if err != nil {
			return nil, err
		}
		s.pages[cache.SiteOf(url)]++
		if s.total++; len(s.rows) < size {
			s.rows = append(s.rows, row)
		} else if at := random.Int64N(s.total); at < int64(size) {
			s.rows[at] = row
		}
	}
	return s, nil
}

// forecast says what running all the rows will take, now that the sample has been learned from.
func (s *sample) forecast(ctx context.Context, a *program, c *app.App, status jobs.Status) error {
	f, err := c.Forecast(ctx, s.task, status.Batch, s.pages)
	if err != nil {
		return fmt.Errorf("read the sample's jobs: %w", err)
	}
	text := "about " + counted(f.Calls, "model call")
	if f.Least != f.Most {
		text += fmt.Sprintf(" (%s to %s)", grouped(f.Least), grouped(f.Most))
	}
	if f.Tokens > 0 {
		text += " and " + counted(f.Tokens, "token")
	}
	if f.Cost != nil {
		text += fmt.Sprintf(", for %s. Asking on every page would cost about %s", f.Cost.Spent, f.Cost.EveryPage)
	}
	switch {
	case status.Read() == 0:
		text = "there is none, since no job of the sample succeeded"
	case status.ModelCalls == 0 && !app.HasModel(a.settings):
		text = "the sample needed no model. With one set up, it takes " + text
	case s.task.Crawl != nil:
		text += ". That leaves out the pages that the crawl finds"
	}
	if s.task.Then != nil {
		text += ". That is for " + s.task.Name + " alone"
	}
	a.say("Forecast for all %s: %s.", counted(s.total, "row"), text)
	return nil
}
