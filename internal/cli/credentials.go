package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/tokens"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/task"
)

type loginFlags struct {
	url, file, code string
	retry, forget   bool
}

func loginCommand(a *program) *cobra.Command {
	var f loginFlags
	cmd := &cobra.Command{
		Use:   "login [NAME]",
		Short: "Sign a login in by hand, give it a code, or list the logins",
		Long: "A login is a signed-in state that all workers share. One with steps signs itself in. For the others,\n" +
			"and for sites that want a person, sign in here. With no name, list the logins.",
		Example: "  rote login erp --url https://erp.example/login\n  rote login erp --import state.json\n" +
			"  rote login erp --code 492817",
		Args: arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			if len(args) == 0 && f != (loginFlags{}) {
				return errors.New("name the login, as the task does")
			} else if len(args) == 0 {
				return a.listLogins(ctx, c.Vault)
			}
			return a.changeLogin(ctx, c.Vault, args[0], f)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.url, "url", "", "the page at which to open a browser for you to sign in")
	flags.StringVar(&f.file, "import", "",
		"take the state from a `FILE`: Playwright's storage state, a JSON list of cookies, or cookies.txt")
	flags.StringVar(&f.code, "code", "", "give a sign-in the code that it waits for")
	flags.BoolVar(&f.retry, "retry", false, "let a login that failed be tried once more")
	flags.BoolVar(&f.forget, "forget", false, "drop the signed-in state")
	cmd.MarkFlagsMutuallyExclusive("url", "import", "code", "retry", "forget")
	return cmd
}

func (a *program) changeLogin(ctx context.Context, v *vault.Vault, name string, f loginFlags) error {
	report := func(changed bool, err error) func(done, otherwise string) error {
		return func(done, otherwise string) error {
			if err == nil && !changed {
				return fmt.Errorf("the login %s %s", name, otherwise)
			}
			return a.done(err, "%s", done)
		}
	}
	switch {
	case f.code != "":
		return report(v.GiveCode(ctx, name, f.code))("Passed the code on.", "is not waiting for a code")
	case f.retry:
		return report(v.Retry(ctx, name))("It will be tried once more. Go on with `rote resume BATCH`.", "has not failed")
	case f.forget:
		return report(v.Forget(ctx, name))("Forgot its state.", "is not signed in")
	}
	var session vault.Session
	var err error
	if f.file == "" {
		session, err = a.signInByHand(ctx, v, name, f.url)
	} else if data, failed := os.ReadFile(f.file); failed != nil {
		return failed
	} else if session.State, err = vault.ParseState(data); err != nil {
		return fmt.Errorf("%s: %w", f.file, err)
	}
	if err == nil {
		err = v.SignedIn(ctx, name, session)
	}
	return a.done(err, "Stored %s for the login %s. If a batch was paused for it, go on with `rote resume BATCH`.",
		counted(int64(len(session.State.Cookies)), "cookie"), name)
}

func (a *program) signInByHand(ctx context.Context, v *vault.Vault, name, address string) (session vault.Session, err error) {
	if known, err := v.Login(ctx, name); address == "" && err == nil && known.Session != nil {
		address = known.Session.Home
	}
	if address == "" {
		return session, errors.New("say where to sign in, with --url, or give a browser's state with --import")
	}
	g, err := guard.New(settings.AllowHosts.Get(a.settings))
	if err != nil {
		return session, err
	}
	pool := browser.NewPool(browser.Configured(g, a.settings))
	defer pool.Close()
	window, err := pool.Open(ctx, browser.Visit{URL: address}, browser.Hooks{Visible: true})
	if err != nil {
		return session, errors.Join(err, errors.New("on a machine with no screen, sign in elsewhere and use --import"))
	}
	defer window.Close()
	if _, _, err := window.Goto(ctx, address); err != nil {
		return session, err
	}
	a.say("Sign in in the browser, leave it open, and press Enter here.")
	entered := make(chan error, 1)
	go func() {
		_, err := bufio.NewReader(a.stdin).ReadString('\n')
		entered <- err
	}()
	select {
	case <-ctx.Done():
		return session, ctx.Err()
	case err := <-entered:
		if err != nil {
			return session, fmt.Errorf("wait for Enter: %w", err)
		}
	}
	shown, err := window.Look(ctx)
	if err != nil {
		return session, err
	}
	state, err := window.State(ctx)
	if err != nil {
		return session, err
	}
	return vault.Session{State: *state, Home: shown.Page.URL()}, nil
}

func (a *program) listLogins(ctx context.Context, v *vault.Vault) error {
	logins, err := v.Logins(ctx)
	return writeList(a, logins, err, false, "", "LOGIN\tSTATE", func(l vault.Login) []any {
		switch {
		case l.WantsCode:
			return []any{l.Name, "waits for a code"}
		case l.Failure != "":
			return []any{l.Name, "failed: " + l.Failure}
		case l.SignedInAt != nil:
			return []any{l.Name, "signed in at " + l.SignedInAt.Format(time.DateTime)}
		}
		return []any{l.Name, "not signed in"}
	})
}

func secretsCommand(a *program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "secrets",
		Short: "Keep passwords and TOTP seeds for steps to type",
		Long: "Keep values encrypted in the database. A step types one as {{secret.NAME}}, or the present code of a seed\n" +
			"as {{totp.NAME}}, and only on the hosts that it is bound to. No command shows a value.",
	}
	cmd.AddCommand(setSecretCommand(a), &cobra.Command{
		Use: "list", Short: "List the secrets, without their values", Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			secrets, err := c.Vault.Secrets(ctx)
			return writeList(a, secrets, err, false, "", "VARIABLE\tHOSTS\tSET", func(s vault.Secret) []any {
				return []any{"{{" + s.Variable + "}}", strings.Join(s.Hosts, ", "), s.UpdatedAt}
			})
		}),
	}, &cobra.Command{
		Use: "delete NAME", Short: "Remove a secret; name a seed as totp.NAME", Args: arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			variable := secretVariable(args[0], false)
			deleted, err := c.Vault.Delete(ctx, variable)
			if err == nil && !deleted {
				return fmt.Errorf("there is no {{%s}}", variable)
			}
			return a.done(err, "Removed {{%s}}.", variable)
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

func setSecretCommand(a *program) *cobra.Command {
	var hosts []string
	var totp bool
	cmd := &cobra.Command{
		Use:   "set NAME --host HOST",
		Short: "Store a secret, typed at a prompt or read from stdin",
		Example: "  rote secrets set erp-password --host erp.example\n" +
			"  rote secrets set erp --totp --host erp.example < seed.txt",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(hosts) == 0 {
				return errors.New("say where the secret may be typed, as in --host erp.example")
			}
			value, err := a.readSecret()
			if err != nil {
				return err
			}
			return a.connect(cmd.Context(), func(c *app.App) error {
				variable := secretVariable(args[0], totp)
				return a.done(c.Vault.Set(cmd.Context(), variable, value, hosts), "Stored. Steps can type it as {{%s}}.",
					variable)
			})
		},
	}
	cmd.Flags().StringSliceVar(&hosts, "host", nil,
		"a `HOST` on which it may be typed, such as erp.example or *.example.com; can be repeated")
	cmd.Flags().BoolVar(&totp, "totp", false, "it is the seed of one-time codes: base32 text or an otpauth:// link")
	return cmd
}

// readSecret takes no argument, which other users and the shell's history would see.
func (a *program) readSecret() (string, error) {
	if f, ok := a.stdin.(*os.File); ok && isTerminal(f) {
		fmt.Fprint(a.stderr, "Value (not shown): ")
		defer fmt.Fprintln(a.stderr)
		value, err := term.ReadPassword(int(f.Fd()))
		return string(value), err
	}
	value, err := io.ReadAll(io.LimitReader(a.stdin, 1<<20))
	return strings.TrimSuffix(strings.TrimSuffix(string(value), "\n"), "\r"), err
}

func tokenCommand(a *program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Manage the tokens of the dashboard, the HTTP API and metrics",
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
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			return a.done(c.Tokens.Revoke(ctx, args[0]), "Revoked %s.", args[0])
		}),
	})
	return cmd
}

func createTokenCommand(a *program) *cobra.Command {
	var readOnly bool
	var expires string
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a token and print it, which cannot be done again",
		Example: "  token=$(rote token create prometheus --read-only)",
		Args:    arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) (err error) {
			var lifetime time.Duration
			if expires != "" {
				if lifetime, err = settings.ParseAge(expires); err != nil {
					return fmt.Errorf("--expires %w", err)
				}
			}
			return a.printLine(c.Tokens.Create(ctx, args[0], readOnly, lifetime))
		}),
	}
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "let it see everything and change nothing")
	cmd.Flags().StringVar(&expires, "expires", "", "how long it lasts, as an `AGE` such as 12h or 90d (default for ever)")
	return cmd
}

func (a *program) listTokens(ctx context.Context, c *app.App, _ []string) error {
	all, err := c.Tokens.List(ctx)
	const none = "There are no tokens. Make one with `rote token create NAME`."
	return writeList(a, all, err, false, none, "NAME\tRIGHTS\tCREATED\tEXPIRES", func(t tokens.Token) []any {
		rights, expires := "all", "never"
		if t.ReadOnly {
			rights = "read only"
		}
		if t.ExpiresAt != nil {
			expires = t.ExpiresAt.Local().Format(time.DateTime)
		}
		return []any{t.Name, rights, t.CreatedAt, expires}
	})
}
