package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/jobs"
)

// A digest is what a summary says beyond a batch's counts.
type digest struct {
	// examples holds one job and its message for each error code.
	examples   map[string]string
	incomplete int64
	// filtered counts the pages whose own record the task's filter left out.
	filtered int64
	// duplicates counts the rows that an earlier job had sent.
	duplicates int64
	// results counts them all. A job that was read again after its result had come counts twice.
	results int64
}

func (d *digest) add(result jobs.Result) {
	if d.results++; result.Incomplete != "" {
		d.incomplete++
	}
	if string(result.Data) == "null" {
		d.filtered++
	}
	if result.Source == "duplicate" {
		d.duplicates++
	}
	if result.Error != nil && d.examples[result.Error.Code] == "" {
		d.examples[result.Error.Code] = fmt.Sprintf("%.400s\n%10sfirst: job %d, %.200s", result.Error.Message, "",
			result.ID, result.URL)
	}
}

// summarize closes a command with how its batch stands.
func (a *program) summarize(ctx context.Context, c *app.App, s jobs.Status, d digest) {
	cost, err := c.Cost(ctx, s)
	if err != nil {
		a.log.Warn().Err(err).Msg("could not work out the cost")
	}
	if a.console.prose {
		writeSummary(a.stderr, s, d, cost)
		return
	}
	if s.FailedByCode == nil {
		s.FailedByCode = map[string]int64{}
	}
	entry := a.log.Info()
	if cost != nil {
		entry = entry.Any("cost", cost)
	}
	if s.Source != 0 {
		entry = entry.Int64("source_batch", s.Source)
	}
	if s.Next != 0 {
		entry = entry.Int64("next_batch", s.Next)
	}
	entry.Int64("batch", s.Batch).Str("task", s.Task).Str("state", batchState(s)).Int64("total", s.Total).
		Int64("succeeded", s.Succeeded).Int64("failed", s.Failed).Any("failed_by_code", s.FailedByCode).
		Int64("in_doubt", s.InDoubt).Int64("canceled", s.Canceled).Int64("incomplete", d.incomplete).
		Int64("skipped", s.Skipped).Int64("duplicates", d.duplicates).Int64("suspect", s.Suspect).
		Int64("replayed", s.Replayed).Int64("model_calls", s.ModelCalls).
		Int64("prompt_tokens", s.PromptTokens).Int64("completion_tokens", s.CompletionTokens).Msg("summary")
}

func writeSummary(w io.Writer, s jobs.Status, d digest, cost *app.Cost) {
	var b strings.Builder
	fmt.Fprintf(&b, "Batch %d (%s): %s, %s", s.Batch, s.Task, counted(s.Total, "job"), batchState(s))
	if !s.FinishedAt.IsZero() {
		fmt.Fprintf(&b, " in %v", s.FinishedAt.Sub(s.CreatedAt).Round(100*time.Millisecond))
	} else if s.PauseReason != "" {
		fmt.Fprintf(&b, ": %s", pauseText(s.PauseReason))
	}
	b.WriteString(describeLinks(s))
	line := func(n int64, format string, args ...any) {
		if n > 0 {
			fmt.Fprintf(&b, "\n%9s %s", grouped(n), fmt.Sprintf(format, args...))
		}
	}
	if s.Replayed > 0 && s.Suspect == 0 {
		line(s.Succeeded, "succeeded, %s by replay", grouped(s.Replayed))
	} else {
		line(s.Succeeded, "succeeded")
	}
	line(s.Hidden, "of those only led to other pages, and gave no result")
	line(d.filtered, "of those were left out by the filter")
	line(d.duplicates, "of those had been sent before, and were not sent again")
	line(d.incomplete, "of those are incomplete; their results say why")
	line(s.Skipped, "skipped, with nothing saved; `rote results %d --status skipped` says why", s.Batch)
	line(s.Suspect, "suspect, as their recipe was found wrong; `rote retry --suspect %d` reads them again", s.Batch)
	for _, code := range slices.SortedFunc(maps.Keys(s.FailedByCode), func(x, y string) int {
		return cmp.Or(cmp.Compare(s.FailedByCode[y], s.FailedByCode[x]), cmp.Compare(x, y))
	}) {
		m := app.Meaning(code)
		line(s.FailedByCode[code], "failed, %s: %s", code, cmp.Or(d.examples[code], strings.TrimSpace(m.What+" "+m.Remedy)))
	}
	line(s.InDoubt, "in doubt; check the site, then `rote resolve JOB --done` or `--not-done`")
	line(s.Canceled, "canceled")
	line(s.Waiting, "waiting for `rote approve %d`", s.Batch)
	line(s.Paused, "paused")
	line(s.Running, "running")
	if s.Attended {
		line(s.Queued, "queued for `rote run --resume %d`, as they were being watched; "+
			"`rote resume %[1]d` lets workers take them", s.Batch)
	} else {
		line(s.Queued, "queued")
	}
	line(s.Rereading, "of the unfinished jobs keep a suspect result until they have been read again")
	fmt.Fprintf(&b, "\n%9s %s", grouped(s.ModelCalls), strings.SplitN(counted(s.ModelCalls, "model call"), " ", 2)[1])
	if tokens := s.PromptTokens + s.CompletionTokens; tokens > 0 {
		fmt.Fprintf(&b, ", %s", counted(tokens, "token"))
	}
	if cost != nil {
		fmt.Fprintf(&b, "\n%9s spent", cost.Spent)
		if cost.EveryPage != nil {
			fmt.Fprintf(&b, "; asking on every page would have cost about %s", cost.EveryPage)
		}
	}
	fmt.Fprintln(w, printable(b.String()))
}

// adviseOnModel says what to do if jobs failed for want of a model, or of a better one.
func (a *program) adviseOnModel(ctx context.Context, s jobs.Status) {
	if n := s.FailedByCode[string(fault.ModelTooWeak)]; n > 0 {
		a.say("The model is too weak: it failed rote's exam, so rote trusted it with nothing, and %s failed. "+
			"Use a larger model, or give the task `examples`. `rote doctor` shows its mistakes.", counted(n, "job"))
	}
	if s.FailedByCode[string(fault.NoModel)] > 0 && !app.HasModel(a.settings) {
		a.say("No key is needed: %s", app.FreeModel(ctx, a.settings))
	}
}

func batchState(s jobs.Status) string {
	switch {
	case !s.FinishedAt.IsZero():
		return "finished"
	case s.PauseReason != "":
		return "paused"
	case s.Running > 0:
		return "running"
	case s.Queued == 0:
		return "waiting"
	}
	return "queued"
}

// verdictOn is the exit status for a batch whose results were written. A stream fails too if some of the results
// that it printed have since been replaced.
func (a *program) verdictOn(s jobs.Status, to *sink) error {
	if twice := to.digest.results - (s.Total - s.Hidden); twice > 0 {
		a.log.Warn().Msgf("%s came again after a first result, and only the later line holds; "+
			"`rote results %d` prints each job once", counted(twice, "job"), s.Batch)
		return errSomeFailed
	}
	if s.Succeeded+s.Skipped < s.Total || s.Handover != "" && s.Handover != jobs.HandoverDone {
		return errSomeFailed
	}
	return nil
}

func (a *program) warnOfCrawlLimit(ctx context.Context, c *app.App, batch int64) {
	if limit, _ := crawls.LimitReached(ctx, c.DB, batch); limit != "" {
		a.log.Warn().Msgf("the crawl reached %s, so some pages were not read; raise crawl.%[1]s to read them", limit)
	}
}

// follow keeps the sink flushed, if there is one, and shows a batch's progress, until stop is called.
func (a *program) follow(ctx context.Context, c *app.App, batch int64, s *sink) (stop func()) {
	every := 10 * time.Second
	if a.console.terminal {
		every = 200 * time.Millisecond
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		flushes, reports := time.Tick(100*time.Millisecond), time.Tick(every)
		for {
			select {
			case <-ctx.Done():
				return
			case <-flushes:
				if s != nil {
					s.flush()
				}
			case <-reports:
				// A query that is cut short costs its connection.
				query, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
				if status, err := c.Status(query, batch); err == nil && !a.console.prompting {
					a.showProgress(status)
				}
				cancel()
			}
		}
	}()
	return func() {
		cancel()
		<-done
		a.console.hideProgress()
	}
}

func (a *program) showProgress(s jobs.Status) {
	if !a.console.prose {
		a.log.Info().Int64("batch", s.Batch).Int64("finished", s.Finished()).Int64("total", s.Total).
			Int64("failed", s.Failed).Int64("waiting", s.Waiting).Int64("model_calls", s.ModelCalls).Msg("progress")
		if s.PauseReason != "" {
			a.log.Warn().Int64("batch", s.Batch).Msgf("the batch is paused: %s", pauseText(s.PauseReason))
		}
		return
	}
	note := fmt.Sprintf("%s/%s", grouped(s.Finished()), grouped(s.Total))
	if s.PauseReason != "" {
		note += ", paused"
	}
	if s.Waiting > 0 {
		note += fmt.Sprintf(", %s need `rote approve %d`", grouped(s.Waiting), s.Batch)
	}
	if s.Failed > 0 {
		note += ", " + grouped(s.Failed) + " failed"
	}
	if note += ", " + counted(s.ModelCalls, "model call"); a.console.terminal {
		a.console.showProgress(s.Finished(), s.Total, note)
	} else {
		a.say("%s", note)
	}
}
