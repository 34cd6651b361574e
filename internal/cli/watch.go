package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/store/series"
)

func diffCommand(a *program) *cobra.Command {
	var asJSON bool
	var key []string
	cmd := &cobra.Command{
		Use:   "diff [BATCH | SCHEDULE | OLD NEW]",
		Short: "Show what changed between runs",
		Long: "With one batch, by default the newest, or a schedule's last finished run, show the changes that its\n" +
			"task's `watch` found. With two batches, show every difference between them.",
		Example: "  rote diff prices\n  rote diff 7 9 --key sku --json",
		Args:    arguments(0, 2),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			out := bufio.NewWriter(a.stdout)
			show := func(changes []series.Change) error {
				if asJSON {
					return writeJSON(out, changes...)
				}
				for _, one := range changes {
					fmt.Fprintln(out, printable(one.String()))
				}
				return nil
			}
			summary, err := diff(ctx, c, args, key, show)
			if err := errors.Join(err, out.Flush()); err != nil {
				return err
			}
			a.say("%s", summary)
			if len(args) == 1 && summary.Total() == 0 {
				if batch, at, _ := reports.LastChange(ctx, c.DB, args[0]); batch != 0 {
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

func diff(ctx context.Context, c *app.App, args, key []string, show func([]series.Change) error) (series.Summary, error) {
	if len(args) < 2 && key != nil {
		return series.Summary{}, errors.New("--key needs two batches; one batch was compared by its task's own key")
	}
	batch, err := batchArg(ctx, c, args)
	if _, notID := queue.ParseTarget(strings.Join(args, "")); len(args) == 1 && notID != nil {
		batch, err = c.LastRun(ctx, args[0])
	}
	if err != nil {
		return series.Summary{}, err
	} else if len(args) < 2 {
		return c.Watched(ctx, batch, show)
	}
	newer, err := batchArg(ctx, c, args[1:])
	if err != nil {
		return series.Summary{}, err
	}
	return c.Diff(ctx, batch, newer, key, show)
}

func notificationsCommand(a *program) *cobra.Command {
	var list listing
	var rotate bool
	cmd := &cobra.Command{
		Use:   "notifications [BATCH]",
		Short: "List webhooks, messages and files, sent or not",
		Args:  arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) (err error) {
			var batch int64
			if len(args) > 0 {
				if batch, err = batchArg(ctx, c, args); err != nil {
					return err
				}
			}
			messages, err := outbox.Messages(ctx, c.DB, batch, int(list.limit))
			return writeList(a, messages, err, list.asJSON,
				"There are no notifications. A task asks for them with `notify`.",
				"CREATED\tBATCH\tEVENT\tTO\tSTATE\tATTEMPTS\tERROR", func(m outbox.Message) []any {
					return []any{m.CreatedAt, m.Batch, m.Type, m.Target, m.State, m.Attempts, m.Error}
				})
		}),
	}
	list.mount(cmd, "", "", 20)
	secret := &cobra.Command{
		Use: "secret", Short: "Print the secret that verifies webhooks", Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			return a.printLine(outbox.Secret(ctx, c.DB, rotate))
		}),
	}
	secret.Flags().BoolVar(&rotate, "rotate", false, "make a new one; the old one signs beside it for a day")
	cmd.AddCommand(secret, &cobra.Command{
		Use: "retry", Short: "Send again, now, whatever was not delivered", Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			n, err := outbox.Retry(ctx, c.DB)
			if err != nil {
				return err
			}
			a.say("Trying %s again.", counted(n, "notification"))
			return c.SendNotifications(ctx)
		}),
	})
	return cmd
}
