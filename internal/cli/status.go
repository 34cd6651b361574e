package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
)

func statusCommand(a *program) *cobra.Command {
	var list listing
	var showTask, showFields bool
	cmd := &cobra.Command{
		Use:   "status [BATCH]",
		Short: "Show how a batch stands, or list the newest batches",
		Args:  arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			if len(args) == 0 && !showTask && !showFields {
				return a.listBatches(ctx, c, list)
			}
			batch, err := batchArg(ctx, c, args)
			if err != nil {
				return err
			}
			if showTask {
				return a.printJSON(c.MaskedTask(ctx, batch))
			} else if showFields {
				return a.printJSON(c.Fill(ctx, batch))
			}
			status, err := c.Status(ctx, batch)
			if err != nil {
				return err
			}
			cost, err := c.Cost(ctx, status)
			if err != nil || list.asJSON {
				return a.printJSON(struct {
					jobs.Status
					Cost *app.Cost `json:"cost,omitempty"`
				}{status, cost}, err)
			}
			if err := writeChainStatus(ctx, a.stdout, c, batch); err != nil {
				return err
			}
			a.warnOfCrawlLimit(ctx, c, batch)
			pending := status.Queued+status.Running > 0 || status.Handover == jobs.HandoverPending
			if pending && status.PauseReason == "" && !status.Attended {
				a.warnIfNoWorker(ctx, c, status.Queue, batch)
			}
			return nil
		}),
	}
	list.mount(cmd, "batch", "batches", 20)
	cmd.Flags().BoolVar(&showTask, "task", false, "print the batch's task as JSON, less its credentials")
	cmd.Flags().BoolVar(&showFields, "fields", false, "print how often each field is filled, as JSON")
	cmd.MarkFlagsMutuallyExclusive("task", "fields")
	return cmd
}

func (a *program) listBatches(ctx context.Context, c *app.App, list listing) error {
	batches, err := c.Batches(ctx, 0, int(list.limit))
	return writeList(a, batches, err, list.asJSON,
		"There are no batches yet. Start one with `rote run`, or try `rote demo`.",
		"BATCH\tTASK\tSTATE\tJOBS\tSUCCEEDED\tFAILED\tIN DOUBT\tMODEL CALLS\tCREATED", func(s jobs.Status) []any {
			succeeded := grouped(s.Succeeded)
			if s.Suspect > 0 {
				succeeded += " (+" + grouped(s.Suspect) + " suspect)"
			}
			if s.Skipped > 0 {
				succeeded += " (+" + grouped(s.Skipped) + " skipped)"
			}
			if s.Source != 0 {
				s.Task += fmt.Sprintf(" (after %d)", s.Source)
			}
			return []any{s.Batch, s.Task, batchState(s), grouped(s.Total), succeeded, grouped(s.Failed), grouped(s.InDoubt),
				grouped(s.ModelCalls), s.CreatedAt}
		})
}

func jobsCommand(a *program) *cobra.Command {
	var filter views.Filter
	cmd := &cobra.Command{
		Use:     "jobs [BATCH | JOB]",
		Short:   "Print a batch's jobs in any state, or one job with its attempts, as JSON",
		Example: "  rote jobs 7 --status failed --search timeout\n  rote jobs 7000000002 | jq .attempts",
		Args:    arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			if job, err := jobArg(strings.Join(args, "")); err == nil {
				return a.printJSON(c.Story(ctx, job))
			}
			batch, err := batchArg(ctx, c, args)
			if err != nil {
				return err
			}
			return printPages(a,
				func(at views.Cursor) (views.Page[views.Job], error) { return c.Jobs(ctx, batch, filter, at) })
		}),
	}
	cmd.Flags().StringVar(&filter.Status, "status", "", "only jobs of this `STATUS`: "+strings.Join(views.Statuses, ", "))
	cmd.Flags().StringVar(&filter.Code, "code", "", "only jobs with this error code")
	cmd.Flags().StringVar(&filter.Source, "source", "", "only results from this source, such as model or replay")
	cmd.Flags().StringVar(&filter.Text, "search", "", "only jobs whose URL, row, data or error holds this `TEXT`")
	return cmd
}

func overviewCommand(a *program) *cobra.Command {
	var span string
	cmd := &cobra.Command{
		Use:     "overview",
		Short:   "Print what needs a person, recent activity, workers and hosts, as JSON",
		Example: "  rote overview | jq .concerns",
		Args:    arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			if err := c.ConnectRedis(ctx); err != nil {
				return err
			}
			return a.printJSON(c.Overview(ctx, span))
		}),
	}
	cmd.Flags().StringVar(&span, "span", views.Spans[0], "how far back the activity goes: "+strings.Join(views.Spans, ", "))
	return cmd
}

func explainCommand(a *program) *cobra.Command {
	var asJSON bool
	var dir string
	cmd := &cobra.Command{
		Use:   "explain JOB",
		Short: "Show where each of a job's values came from, or why the model was asked",
		Args:  arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			job, err := jobArg(args[0])
			if err != nil {
				return err
			}
			e, err := c.Explain(ctx, job)
			if err = cmp.Or(err, output.CheckPath(dir)); err == nil {
				err = a.saveFiles(ctx, c, queue.Target(job), dir)
			}
			if err != nil || asJSON {
				return a.printJSON(e, err)
			}
			if writeExplanation(a.stdout, e); e.Error != "" && e.Steps != nil && dir == "" {
				a.say("To see the page before each step: rote explain %d --files DIR", job)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&dir, "files", "", "save the job's files under `DIR`; steps.html shows the page before each step")
	return cmd
}

func writeExplanation(w io.Writer, e views.Explanation[tab.Trace]) {
	line := func(format string, args ...any) { fmt.Fprintln(w, printable(fmt.Sprintf(format, args...))) }
	line("Job %d %s: %s", e.Job, strings.Replace(e.Status, "suspect", "is suspect", 1), e.URL)
	engine := map[string]string{"http": " over plain HTTP", "browser": " in the browser"}[e.Engine]
	if e.Requested {
		engine = " from the page's own requests"
	} else if len(e.Without) > 0 {
		engine += ", without the scripts of " + strings.Join(e.Without, ", ") + ","
	}
	switch {
	case e.Source == "replay" && e.Recipe != 0:
		line("Replayed%s by recipe %d, version %d.", engine, e.Recipe, e.Version)
	case e.Source == "model" && e.Steps == nil:
		line("Read%s by the model.", engine)
	}
	if e.Kept != "" {
		line("Kept from job %d: %s.", e.KeptFrom, views.WhyKept(e.Kept))
	}
	if e.Asked != "" {
		line("Why the model was asked: %s.", e.Asked)
	}
	if e.Audited {
		line("An audit checked it, and agreed.")
	}
	if e.Filtered > 0 {
		line("The filter left out %s.", counted(int64(e.Filtered), "record"))
	}
	if e.Suspect {
		line("Its recipe was later found wrong, or corrected. To run it again: rote retry --suspect %d", e.Job)
	}
	if e.Error != "" {
		line("Error: %s", e.Error)
	}
	if p := e.Partial; p != nil {
		line("In doubt: %s. Sure: %.400s", strings.Join(p.Doubtful, ", "), p.Data)
	}
	writeTrace(line, e.Steps)
	for _, f := range e.Fields {
		fmt.Fprintln(w)
		value := []rune(string(f.Value))
		if len(value) > 160 {
			value = append(value[:160], '…')
		}
		line("%s = %s", f.Name, string(value))
		switch {
		case f.Element != "" && f.Text != "":
			line("  from %s: %q", f.Element, f.Text)
		case f.Element != "":
			line("  from %s", f.Element)
		case string(f.Value) == "null" || string(f.Value) == "[]":
			line("  not on the page")
		default:
			line("  from no one element")
		}
		for _, locator := range f.Locators {
			line("  ✓ %s", locator)
		}
	}
}

func writeTrace(line func(format string, args ...any), trace tab.Trace) {
	for _, e := range trace {
		line("%s, %d ms%s", e.Step, e.Millis, map[string]string{"model": ", by the model", "replay": ", replayed"}[e.Source])
		if len(e.Split) > 0 {
			line("  split into %q", e.Split)
		}
		if e.Candidates > 0 {
			line("  had %s to choose from", counted(int64(e.Candidates), "control"))
		}
		for _, chosen := range e.Chosen {
			line("  chose %s", chosen)
		}
		for _, note := range e.Log {
			line("  · %s", note)
		}
	}
}
