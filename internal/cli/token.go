package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/settings"
)

func init() { register(groupSetup, tokenCommand) }

func tokenCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Manage the tokens of the dashboard, the HTTP API and metrics",
		Args:  arguments(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(createTokenCommand(a), &cobra.Command{
		Use:   "list",
		Short: "List tokens, without their secrets",
		Args:  arguments(0, 0),
		RunE:  a.connected(a.listTokens),
	}, &cobra.Command{
		Use:   "revoke NAME",
		Short: "Delete a token, and sign out the browsers that use it",
		Args:  arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			err := auth.NewTokens(c.DB).Revoke(ctx, args[0])
			if err == nil {
				a.say("Revoked %s.", args[0])
			}
			return err
		}),
	})
	return cmd
}

func createTokenCommand(a *app) *cobra.Command {
	var readOnly bool
	var expires string
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a token and print it, which cannot be done again",
		Example: "  token=$(rote token create prometheus --read-only)",
		Args:    arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) (err error) {
			var lifetime time.Duration
			if expires != "" {
				if lifetime, err = settings.ParseAge(expires); err != nil {
					return fmt.Errorf("--expires %w", err)
				}
			}
			secret, err := auth.NewTokens(c.DB).Create(ctx, args[0], readOnly, lifetime)
			if err == nil {
				_, err = fmt.Fprintln(a.stdout, secret)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "let it see everything and change nothing")
	cmd.Flags().StringVar(&expires, "expires", "", "how long it lasts, as an `AGE` such as 12h or 90d (default for ever)")
	return cmd
}

func (a *app) listTokens(ctx context.Context, c *connection, _ []string) error {
	tokens, err := auth.NewTokens(c.DB).List(ctx)
	if err != nil {
		return err
	}
	if len(tokens) == 0 {
		a.say("There are no tokens. Make one with `rote token create NAME`.")
		return nil
	}
	table := newTable(a.stdout)
	fmt.Fprintln(table, "NAME\tRIGHTS\tCREATED\tEXPIRES")
	for _, t := range tokens {
		rights, expires := "all", "never"
		if t.ReadOnly {
			rights = "read only"
		}
		if t.ExpiresAt != nil {
			expires = t.ExpiresAt.Local().Format(time.DateTime)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.Name, rights, t.CreatedAt.Local().Format(time.DateTime), expires)
	}
	return table.Flush()
}
