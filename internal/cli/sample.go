package cli

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/spf13/cobra"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func init() { runFlags = append(runFlags, sampleFlag) }

// pagesToLearn is how many pages of a site the model is asked about at the least.
const pagesToLearn = 3

func sampleFlag(a *app, cmd *cobra.Command) func(*runPlan) error {
	var size uint32
	cmd.Flags().Uint32Var(&size, "sample", 0, "run only `N` rows, picked at random, and forecast the model's use for all of them")
	return func(plan *runPlan) error {
		if size == 0 {
			return nil
		}
		s, err := drawSample(plan, int(size))
		if err != nil {
			return err
		}
		plan.rows = func(yield func(task.Row, error) bool) {
			for _, row := range s.rows {
				if !yield(row, nil) {
					return
				}
			}
		}
		plan.options.IdempotencyKey = "" // it belongs to the whole batch
		plan.after = func(ctx context.Context, c *connection, status jobs.Status) error {
			return s.forecast(ctx, a, c, status)
		}
		return nil
	}
}

// A sample is some of a batch's rows, and what the whole batch is like.
type sample struct {
	task  *task.Task
	rows  []task.Row
	total int64
	pages map[string]int64 // by host
}

// drawSample reads every row, and keeps a fair few. The same rows give the same sample.
func drawSample(plan *runPlan, size int) (*sample, error) {
	s := &sample{task: plan.task, pages: map[string]int64{}}
	random := rand.New(rand.NewPCG(1, 1))
	for row, err := range plan.rows {
		var url string
		if err == nil {
			url, err = plan.task.PageURL(row)
		}
		if err != nil && plan.options.SkipInvalid {
			continue
		}
		if err != nil {
			return nil, err
		}
		s.pages[task.Host(url)]++
		if s.total++; len(s.rows) < size {
			s.rows = append(s.rows, row)
		} else if at := random.Int64N(s.total); at < int64(size) {
			s.rows[at] = row
		}
	}
	return s, nil
}

// forecast gives a range of model calls. At the least, each site is learned and
// audited. At the most, pages go on being asked about as often as in the later
// half of the sample.
func (s *sample) forecast(ctx context.Context, a *app, c *connection, status jobs.Status) error {
	var late, lateAsked int64
	err := c.DB.QueryRow(ctx, `SELECT count(*), count(*) FILTER (WHERE model_calls > 0) FROM (
		SELECT model_calls FROM rote.jobs WHERE id BETWEEN $1 AND $1 + $2 ORDER BY finish_order DESC LIMIT ($2 + 1) / 2) later`,
		status.Batch*pg.BatchSpan, status.Total).Scan(&late, &lateAsked)
	if err != nil {
		return fmt.Errorf("read the sample's jobs: %w", err)
	}
	if status.ModelCalls == 0 {
		a.say("Forecast for all %s: the sample needed no model. With one set up, audits take about %s.", counted(s.total, "row"), counted(s.leastCalls(0), "call"))
		return nil
	}
	least := max(s.leastCalls(pagesToLearn), status.ModelCalls)
	most := max(least, status.ModelCalls+(s.total-status.Total)*lateAsked/max(late, 1))
	perCall := (status.PromptTokens + status.CompletionTokens) / status.ModelCalls
	if most == least {
		a.say("Forecast for all %s: about %s and %s tokens.", counted(s.total, "row"), counted(least, "model call"), grouped(least*perCall))
		return nil
	}
	a.say("Forecast for all %s: %s to %s model calls, and %s to %s tokens. The sample was still learning; a larger one narrows this.",
		counted(s.total, "row"), grouped(least), grouped(most), grouped(least*perCall), grouped(most*perCall))
	return nil
}

func (s *sample) leastCalls(perSite int64) (calls int64) {
	for _, pages := range s.pages {
		calls += min(pages, perSite) + cache.AuditsDue(pages-perSite)
	}
	if len(s.task.Judge) > 0 {
		return s.total + calls
	}
	return calls
}
