package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func init() {
	taskNotes = append(taskNotes, unmarkedNote)
	runFlags = append(runFlags, dryRunFlag, runFilesFlag)
	extend("results", resultsFilesFlag)
}

func unmarkedNote(t *task.Task) string {
	if len(t.Steps) == 0 && t.Goal == "" || t.Repeatable || t.MarksCommit() {
		return ""
	}
	return "No step is marked `commit`, so whatever an action sends that may change something counts as one: " +
		"a job that fails after it ends in doubt. Set `repeatable: true` if doing it twice would do no harm."
}

func dryRunFlag(a *app, cmd *cobra.Command) func(*runPlan) error {
	dry := cmd.Flags().Bool("dry-run", false, "run each row up to its first commit, show what would be sent, and queue nothing")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "resume")
	return func(plan *runPlan) error {
		switch {
		case !*dry:
			return nil
		case len(plan.task.Steps) == 0 && plan.task.Goal == "":
			return errors.New("--dry-run is for a task with steps or a goal; this one only reads")
		case plan.task.Repeatable:
			return errors.New("--dry-run stops before a commit, and a repeatable task has none")
		}
		plan.instead = func(ctx context.Context) error {
			return a.withOwnWorker(ctx, func(_ *connection, w *worker.Worker) error { return a.rehearse(ctx, w, plan.task, plan.rows) })
		}
		return nil
	}
}

func (a *app) rehearse(ctx context.Context, w *worker.Worker, t *task.Task, rows iter.Seq2[task.Row, error]) error {
	var all []task.Row
	for row, err := range rows {
		if err != nil {
			return err
		}
		all = append(all, row)
	}
	var status error
	for i, row := range all {
		address, err := t.PageURL(row)
		if err != nil {
			return err
		}
		r := w.Rehearse(ctx, &queue.Job{Task: t, Input: row, URL: address})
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

func (a *app) showRehearsal(number int, r worker.Rehearsal) {
	switch {
	case r.Error != "":
		fmt.Fprintf(a.stdout, "Row %d fails at %s\n", number, printable(r.Error))
	case r.Step == "":
		fmt.Fprintf(a.stdout, "Row %d ran to its end and came to no commit.\n", number)
	case r.Request == "":
		fmt.Fprintf(a.stdout, "Row %d stops at %s, with these fields:\n", number, printable(r.Step))
	default:
		fmt.Fprintf(a.stdout, "Row %d stops at %s, which would send\n  %s\n", number, printable(r.Step), printable(r.Request))
	}
	table := newTable(a.stdout)
	for _, field := range r.Fields {
		fmt.Fprintf(table, "    %s\t%q\n", printable(field[0]), worker.Brief(field[1]))
	}
	if r.Body != "" {
		fmt.Fprintf(table, "    %s\n", printable(worker.Brief(r.Body)))
	}
	table.Flush()
	for _, note := range r.Notes {
		fmt.Fprintf(a.stdout, "  Note: %s.\n", printable(note))
	}
}

func writeTrace(line func(format string, args ...any), trace actor.Trace) {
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

// withOwnWorker runs f with a worker that takes no jobs from the queue.
func (a *app) withOwnWorker(ctx context.Context, f func(*connection, *worker.Worker) error) error {
	return a.connect(ctx, func(c *connection) error {
		return a.withWorker(ctx, c, func(w *worker.Worker) error { return f(c, w) })
	})
}

const filesUsage = "save the jobs' downloads and screenshots under `DIR`, in a folder for each job"

func runFilesFlag(a *app, cmd *cobra.Command) func(*runPlan) error {
	dir := cmd.Flags().String("files", "", filesUsage)
	return func(plan *runPlan) error {
		if err := output.CheckPath(*dir); err != nil {
			return err
		}
		if earlier := plan.after; *dir != "" {
			plan.after = func(ctx context.Context, c *connection, status jobs.Status) error {
				if err := a.saveFiles(ctx, c, status.Batch, *dir); err != nil || earlier == nil {
					return err
				}
				return earlier(ctx, c, status)
			}
		}
		return nil
	}
}

func resultsFilesFlag(a *app, cmd *cobra.Command) {
	dir, results := cmd.Flags().String("files", "", filesUsage), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *dir == "" {
			return results(cmd, args)
		}
		if err := output.CheckPath(*dir); err != nil {
			return err
		}
		return a.connect(cmd.Context(), func(c *connection) error {
			batch, err := c.batch(cmd.Context(), args)
			if err != nil {
				return err
			}
			verdict := results(cmd, []string{strconv.FormatInt(batch, 10)})
			if _, judged := errors.AsType[exitError](verdict); verdict != nil && !judged {
				return verdict
			}
			return cmp.Or(a.saveFiles(cmd.Context(), c, batch, *dir), verdict)
		})
	}
}

var unsafeInName = regexp.MustCompile(`[/\\:\x00-\x1f\x7f]|^\.`)

func (a *app) saveFiles(ctx context.Context, c *connection, batch int64, dir string) error {
	list, err := files.List(ctx, c.DB, batch, 0)
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, listed := range list {
		f, err := files.Read(ctx, c.DB, listed.ID)
		if err != nil {
			return err
		}
		folder, name := filepath.Join(dir, strconv.FormatInt(f.Job, 10)), cmp.Or(unsafeInName.ReplaceAllString(f.Name, "_"), "download")
		path := filepath.Join(folder, name)
		for n := 2; taken[path]; n++ {
			path = filepath.Join(folder, fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(name, filepath.Ext(name)), n, filepath.Ext(name)))
		}
		taken[path] = true
		if err := cmp.Or(os.MkdirAll(folder, 0o750), os.WriteFile(path, f.Data, 0o600)); err != nil {
			return err
		}
	}
	a.say("Saved %s under %s.", counted(int64(len(list)), "file"), dir)
	return nil
}
