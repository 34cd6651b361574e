package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/notify/events"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/task"
)

func init() { register(groupInspect, diffCommand) }

func diffCommand(a *app) *cobra.Command {
	var asJSON bool
	var key []string
	cmd := &cobra.Command{
		Use:   "diff [BATCH | SCHEDULE | OLD NEW]",
		Short: "Show what changed between runs",
		Long: "With one batch, by default the newest, or a schedule's last finished run, show the changes that its\n" +
			"task's `watch` found. With two batches, show every difference between them.",
		Example: "  rote diff prices\n  rote diff 7 9 --key sku --json",
		Args:    arguments(0, 2),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			out := bufio.NewWriter(a.stdout)
			show := func(changes []watch.Change) error {
				if asJSON {
					return writeJSON(out, changes...)
				}
				for _, one := range changes {
					fmt.Fprintln(out, printable(one.String()))
				}
				return nil
			}
			var summary watch.Summary
			var err error
			switch {
			case len(args) == 2:
				summary, err = diffBatches(ctx, c, args, key, show)
			case key != nil:
				err = errors.New("--key needs two batches; one batch was compared by its task's own key")
			default:
				summary, err = diffWatched(ctx, c, args, show)
			}
			if err := errors.Join(err, out.Flush()); err != nil {
				return err
			}
			a.say("%s", summary)
			if len(args) == 1 && summary.Total() == 0 {
				if batch, at, _ := events.LastChange(ctx, c.DB, args[0]); batch != 0 {
					a.say("The latest changes are of %s. See `rote diff %d`.", at.Local().Format(time.DateTime), batch)
				}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each change")
	cmd.Flags().StringSliceVar(&key, "key", nil, "the `FIELDS` that identify a record (default: the task's watch.key)")
	return cmd
}

func diffBatches(ctx context.Context, c *connection, args, key []string, show func([]watch.Change) error) (watch.Summary, error) {
	older, err := c.batch(ctx, args[:1])
	if err != nil {
		return watch.Summary{}, err
	}
	newer, err := c.batch(ctx, args[1:])
	if err != nil {
		return watch.Summary{}, err
	}
	_, missing := c.queue.Status(ctx, older)
	t, err := c.queue.Task(ctx, newer)
	if err := errors.Join(missing, err); err != nil {
		return watch.Summary{}, err
	}
	if key == nil && t.Watch != nil {
		key = t.Watch.Key
	}
	t.Watch = &task.Watch{Key: key}
	if err := t.Check(); err != nil {
		return watch.Summary{}, err
	}
	return watch.Between(ctx, c.DB, t, older, newer, show)
}

func diffWatched(ctx context.Context, c *connection, args []string, show func([]watch.Change) error) (watch.Summary, error) {
	batch, err := watchedBatch(ctx, c, args)
	if err == nil {
		err = events.Due(ctx, c.DB, batch)
	}
	if err != nil {
		return watch.Summary{}, err
	}
	status, err := c.queue.Status(ctx, batch)
	if err != nil {
		return watch.Summary{}, err
	}
	summary, err := events.Summary(ctx, c.DB, batch)
	switch {
	case err != nil:
		return watch.Summary{}, err
	case status.FinishedAt.IsZero():
		return watch.Summary{}, fmt.Errorf("batch %d has not finished", batch)
	case summary == nil:
		return watch.Summary{}, fmt.Errorf("the task of batch %d has no `watch`; compare it with another, as in `rote diff OLD %[1]d`", batch)
	}
	for one, err := range events.Changes(ctx, c.DB, batch) {
		if err == nil {
			err = show([]watch.Change{one})
		}
		if err != nil {
			return *summary, err
		}
	}
	return *summary, nil
}

func watchedBatch(ctx context.Context, c *connection, args []string) (int64, error) {
	if len(args) == 0 {
		return c.batch(ctx, nil)
	}
	if _, err := queue.ParseTarget(args[0]); err == nil {
		return c.batch(ctx, args)
	}
	const lookBack = 1000
	ticks, err := schedule.New(c.DB).Ticks(ctx, args[0], lookBack)
	if err != nil {
		return 0, err
	}
	for _, tick := range ticks {
		if status, err := c.queue.Status(ctx, tick.Batch); err == nil && !status.FinishedAt.IsZero() {
			return tick.Batch, nil
		}
	}
	return 0, fmt.Errorf("%s has no finished run yet", args[0])
}
