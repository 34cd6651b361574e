package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/notify"
)

func init() { register(groupInspect, notificationsCommand) }

func notificationsCommand(a *app) *cobra.Command {
	var asJSON, rotate bool
	var limit uint16
	cmd := &cobra.Command{
		Use:   "notifications [BATCH]",
		Short: "List webhooks, messages and files, sent or not",
		Args:  arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) (err error) {
			var batch int64
			if len(args) > 0 {
				if batch, err = c.batch(ctx, args); err != nil {
					return err
				}
			}
			messages, err := notify.Messages(ctx, c.DB, batch, int(limit))
			switch {
			case err != nil:
				return err
			case asJSON:
				return writeJSON(a.stdout, messages...)
			case len(messages) == 0:
				a.say("There are no notifications. A task asks for them with `notify`.")
				return nil
			}
			table := newTable(a.stdout)
			fmt.Fprintln(table, "CREATED\tBATCH\tEVENT\tTO\tSTATE\tATTEMPTS\tERROR")
			for _, m := range messages {
				fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%d\t%s\n", m.CreatedAt.Local().Format(time.DateTime), m.Batch, m.Type,
					printable(m.Target), m.State, m.Attempts, printable(m.Error))
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each")
	cmd.Flags().Uint16Var(&limit, "limit", 20, "how many to list")
	secret := &cobra.Command{
		Use: "secret", Short: "Print the secret that verifies webhooks", Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *connection, _ []string) error {
			text, err := notify.Secret(ctx, c.DB, rotate)
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, text)
			}
			return err
		}),
	}
	secret.Flags().BoolVar(&rotate, "rotate", false, "make a new one; the old one signs beside it for a day")
	cmd.AddCommand(secret, &cobra.Command{
		Use: "retry", Short: "Send again, now, whatever was not delivered", Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *connection, _ []string) error {
			sender, err := notify.NewSender(c.DB, a.settings, a.log)
			if err != nil {
				return err
			}
			n, err := notify.Retry(ctx, c.DB)
			if err != nil {
				return err
			}
			a.say("Trying %s again.", counted(n, "notification"))
			return sender.SendDue(ctx, 0)
		}),
	})
	return cmd
}
