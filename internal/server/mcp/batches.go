package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/app/submit"
	"github.com/rote/rote/internal/dates"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const (
	// pageJobs is the most jobs in one reply, which has to fit an agent's context.
	pageJobs = 50
	maxWait  = 300
)

// A report is what extract, act and results reply.
type report struct {
	Batch inspect.Batch `json:"batch"`
	Jobs  []inspect.Job `json:"jobs"`
	Next  string        `json:"next_cursor,omitempty"`
}

func (s *server) report(ctx context.Context, batch int64, f inspect.Filter, from int64) (r report, err error) {
	if r.Batch, err = s.Inspect.Batch(ctx, batch); err != nil {
		return r, err
	}
	page, err := s.Inspect.Jobs(ctx, batch, f, inspect.Cursor{From: from, Limit: pageJobs})
	r.Jobs, r.Next = page.Items, page.Next
	return r, err
}

func (s *server) submit(ctx context.Context, t *task.Task, list []json.RawMessage, urls []string, options jobs.Options) (int64, error) {
	rows, err := submit.Rows(t, input.Source{}, list, urls)
	if err != nil {
		return 0, err
	}
	receipt, err := s.Queue.Enqueue(ctx, t, dates.Rows(rows, t, time.Now()), options)
	if sent, ok := errors.AsType[*jobs.SentError](err); ok {
		return 0, errors.New(sent.Explain("skip_sent", "resend"))
	}
	return receipt.Batch, err
}

// run does a batch while the caller waits. If the caller gives up, the batch is
// canceled, so that no worker does later what nobody expects any more.
func (s *server) run(ctx context.Context, t *task.Task, list []json.RawMessage, urls []string, options jobs.Options) (*mcp.CallToolResult, error) {
	batch, err := s.submit(ctx, t, list, urls, options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.Work(ctx, batch), ctx.Err()); err != nil {
		_, failed := s.Queue.Cancel(context.WithoutCancel(ctx), queue.Target(batch))
		return nil, fmt.Errorf("batch %d: %w", batch, errors.Join(err, failed))
	}
	r, err := s.report(ctx, batch, inspect.Filter{}, 0)
	if err != nil {
		return nil, err
	}
	result, err := reply(r)
	if err == nil {
		result.IsError = r.Batch.Succeeded == 0
	}
	return result, err
}

type newBatch struct {
	Task objectOrText `json:"task" jsonschema:"A rote task, as an object or as YAML: name, url with {{variables}}, and then extract with schema, or steps."`
	Rows []JSON       `json:"rows,omitempty" jsonschema:"The variables of each job."`
	URLs []string     `json:"urls,omitempty" jsonschema:"Pages to work on, in place of rows."`
	Key  string       `json:"idempotency_key,omitempty" jsonschema:"A call that repeats an earlier one's key returns that one's batch."`

	repeats
}

// repeats says what becomes of rows that the task has already sent. With neither choice they refuse the call.
type repeats struct {
	SkipSent bool `json:"skip_sent,omitempty" jsonschema:"Pass over rows that these steps have already sent."`
	Resend   bool `json:"resend,omitempty" jsonschema:"Send such rows again. Set it only if the user wants them a second time."`
}

func (r repeats) options(key string) jobs.Options {
	return jobs.Options{IdempotencyKey: key, SkipSent: r.SkipSent, Resend: r.Resend}
}

func (s *server) enqueue(ctx context.Context, b newBatch) (*mcp.CallToolResult, error) {
	t, err := submit.Task(b.Task.RawMessage)
	if err != nil {
		return nil, err
	}
	var list []json.RawMessage
	for _, row := range b.Rows {
		list = append(list, row.RawMessage)
	}
	batch, err := s.submit(ctx, t, list, b.URLs, b.options(b.Key))
	if err != nil {
		return nil, err
	}
	s.working.Go(func() {
		if err := s.Work(s.life, batch); err != nil && s.life.Err() == nil {
			s.Log.Error().Err(err).Int64("batch", batch).Msg("stopped working on a batch")
		}
	})
	status, err := s.Queue.Status(ctx, batch)
	if err != nil {
		return nil, err
	}
	return reply(status)
}

type inquiry struct {
	Batch  string `json:"batch" jsonschema:"The id that enqueue returned."`
	Status string `json:"status,omitempty" jsonschema:"Only jobs in this state, such as succeeded, failed or in_doubt."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the reply before."`
	Wait   int    `json:"wait_seconds,omitempty" jsonschema:"First wait up to this long, at most 300, for the batch to finish."`
}

func (s *server) results(ctx context.Context, q inquiry) (*mcp.CallToolResult, error) {
	target, err := queue.ParseTarget(q.Batch)
	if err != nil {
		return nil, err
	}
	from, err := strconv.ParseInt(cmp.Or(q.Cursor, "0"), 10, 63)
	if err != nil {
		return nil, errors.New("the cursor must be the next_cursor of an earlier reply")
	}
	for deadline := time.Now().Add(time.Duration(min(q.Wait, maxWait)) * time.Second); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		status, err := s.Queue.Status(ctx, target.Batch())
		if err != nil {
			return nil, err
		}
		if status.Running == 0 && (status.Queued == 0 || status.PauseReason != "") {
			break
		}
	}
	r, err := s.report(ctx, target.Batch(), inspect.Filter{Status: q.Status}, from)
	if err != nil {
		return nil, err
	}
	return reply(r)
}
