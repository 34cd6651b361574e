package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/task"
)

func init() { register(groupSetup, secretsCommand) }

func secretsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "secrets",
		Short: "Keep passwords and TOTP seeds for steps to type",
		Long: "Keep values encrypted in the database. A step types one as {{secret.NAME}}, or the present code of a seed\n" +
			"as {{totp.NAME}}, and only on the hosts that it is bound to. No command shows a value.",
	}
	cmd.AddCommand(setSecretCommand(a), &cobra.Command{
		Use: "list", Short: "List the secrets, without their values", Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *connection, _ []string) error {
			secrets, err := vault.New(c.DB, a.settings).Secrets(ctx)
			if err != nil {
				return err
			}
			table := newTable(a.stdout)
			fmt.Fprintln(table, "VARIABLE\tHOSTS\tSET")
			for _, s := range secrets {
				fmt.Fprintf(table, "{{%s}}\t%s\t%s\n", s.Variable, strings.Join(s.Hosts, ", "), s.UpdatedAt.Format(time.DateTime))
			}
			return table.Flush()
		}),
	}, &cobra.Command{
		Use: "delete NAME", Short: "Remove a secret; name a seed as totp.NAME", Args: arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			variable := secretVariable(args[0], false)
			deleted, err := vault.New(c.DB, a.settings).Delete(ctx, variable)
			if err == nil && !deleted {
				return fmt.Errorf("there is no {{%s}}", variable)
			} else if err == nil {
				a.say("Removed {{%s}}.", variable)
			}
			return err
		}),
	})
	return cmd
}

func secretVariable(name string, totp bool) string {
	switch {
	case task.IsSecret(name):
		return name
	case totp:
		return "totp." + name
	}
	return "secret." + name
}

func setSecretCommand(a *app) *cobra.Command {
	var hosts []string
	var totp bool
	cmd := &cobra.Command{
		Use:     "set NAME --host HOST",
		Short:   "Store a secret, typed at a prompt or read from stdin",
		Example: "  rote secrets set erp-password --host erp.example\n  rote secrets set erp --totp --host erp.example < seed.txt",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(hosts) == 0 {
				return errors.New("say where the secret may be typed, as in --host erp.example")
			}
			value, err := a.readSecret()
			if err != nil {
				return err
			}
			return a.connect(cmd.Context(), func(c *connection) error {
				variable := secretVariable(args[0], totp)
				if err := vault.New(c.DB, a.settings).Set(cmd.Context(), variable, value, hosts); err != nil {
					return err
				}
				a.say("Stored. Steps can type it as {{%s}}.", variable)
				return nil
			})
		},
	}
	cmd.Flags().StringSliceVar(&hosts, "host", nil, "a `HOST` on which it may be typed, such as erp.example or *.example.com; can be repeated")
	cmd.Flags().BoolVar(&totp, "totp", false, "it is the seed of one-time codes: base32 text or an otpauth:// link")
	return cmd
}

// readSecret takes no argument, which other users and the shell's history would see.
func (a *app) readSecret() (string, error) {
	if f, ok := a.stdin.(*os.File); ok && isTerminal(f) {
		fmt.Fprint(a.stderr, "Value (not shown): ")
		defer fmt.Fprintln(a.stderr)
		value, err := term.ReadPassword(int(f.Fd()))
		return string(value), err
	}
	value, err := io.ReadAll(io.LimitReader(a.stdin, 1<<20))
	return strings.TrimSuffix(strings.TrimSuffix(string(value), "\n"), "\r"), err
}
