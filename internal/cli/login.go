package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/guard"
)

func init() { register(groupSetup, loginCommand) }

type loginFlags struct {
	url, file, code string
	retry, forget   bool
}

func loginCommand(a *app) *cobra.Command {
	var f loginFlags
	cmd := &cobra.Command{
		Use:   "login [NAME]",
		Short: "Sign a login in by hand, give it a code, or list the logins",
		Long: "A login is a signed-in state that all workers share. One with steps signs itself in. For the others,\n" +
			"and for sites that want a person, sign in here. With no name, list the logins.",
		Example: "  rote login erp --url https://erp.example/login\n  rote login erp --import state.json\n  rote login erp --code 492817",
		Args:    arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			v := vault.New(c.DB, a.settings)
			if len(args) == 0 && f != (loginFlags{}) {
				return errors.New("name the login, as the task does")
			} else if len(args) == 0 {
				return a.listLogins(ctx, v)
			}
			return a.changeLogin(ctx, v, args[0], f)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&f.url, "url", "", "the page at which to open a browser for you to sign in")
	flags.StringVar(&f.file, "import", "", "take the state from a `FILE`: Playwright's storage state, a JSON list of cookies, or cookies.txt")
	flags.StringVar(&f.code, "code", "", "give a sign-in the code that it waits for")
	flags.BoolVar(&f.retry, "retry", false, "let a login that failed be tried once more")
	flags.BoolVar(&f.forget, "forget", false, "drop the signed-in state")
	cmd.MarkFlagsMutuallyExclusive("url", "import", "code", "retry", "forget")
	return cmd
}

func (a *app) changeLogin(ctx context.Context, v *vault.Vault, name string, f loginFlags) error {
	report := func(changed bool, err error) func(done, otherwise string) error {
		return func(done, otherwise string) error {
			if err == nil && !changed {
				return fmt.Errorf("the login %s %s", name, otherwise)
			} else if err == nil {
				a.say("%s", done)
			}
			return err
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
	if err == nil {
		a.say("Stored %s for the login %s. If a batch was paused for it, go on with `rote resume BATCH`.", counted(int64(len(session.State.Cookies)), "cookie"), name)
	}
	return err
}

func (a *app) signInByHand(ctx context.Context, v *vault.Vault, name, address string) (session vault.Session, err error) {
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

func (a *app) listLogins(ctx context.Context, v *vault.Vault) error {
	logins, err := v.Logins(ctx)
	if err != nil {
		return err
	}
	table := newTable(a.stdout)
	fmt.Fprintln(table, "LOGIN\tSTATE")
	for _, l := range logins {
		state := "not signed in"
		switch {
		case l.WantsCode:
			state = "waits for a code"
		case l.Failure != "":
			state = "failed: " + l.Failure
		case l.SignedInAt != nil:
			state = "signed in at " + l.SignedInAt.Format(time.DateTime)
		}
		fmt.Fprintf(table, "%s\t%s\n", printable(l.Name), printable(state))
	}
	return table.Flush()
}
