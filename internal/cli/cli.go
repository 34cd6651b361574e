// Package cli holds rote's commands, one to a file. Each file mounts its own
// with register.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/settings"
)

// An app is what every command has to work with.
type app struct {
	stdin io.Reader
	// stdout takes results, and stderr everything else.
	stdout, stderr io.Writer
	console        *console
	// settings and log are set by the time a command runs.
	settings settings.Settings
	log      zerolog.Logger
}

// An exitError ends a command that has already said why.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

const (
	errSomeFailed exitError = 1
	errNotDone    exitError = 2
)

// The headings of `rote help`.
const (
	groupStart   = "Get started:"
	groupWork    = "Do work:"
	groupInspect = "See what happened:"
	groupControl = "Steer jobs:"
	groupSetup   = "Set up and maintain:"
)

type mount struct {
	group string
	build func(*app) *cobra.Command
}

var (
	mounts     []mount
	extensions = map[string][]func(*app, *cobra.Command){}
)

// register mounts a command. Call it from the init of the command's file.
func register(group string, build func(*app) *cobra.Command) {
	mounts = append(mounts, mount{group, build})
}

// extend lets a file add flags to another's command, or wrap its RunE.
func extend(name string, change func(*app, *cobra.Command)) {
	extensions[name] = append(extensions[name], change)
}

// Main runs the process's arguments, after any given ones, and returns the
// exit status: 0 if every job succeeded, 1 if some did not, and 2 if the
// command could not do its work.
func Main(command ...string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // so a second signal ends the process at once
	// A closed pipe becomes an error from Write, and servers and browsers are still stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	c := newConsole(os.Stderr)
	a := &app{stdin: os.Stdin, stdout: c.above(os.Stdout), stderr: c.above(os.Stderr), console: c}
	root := a.root()
	root.SetArgs(slices.Concat(command, os.Args[1:]))
	err := root.ExecuteContext(ctx)
	if status, said := errors.AsType[exitError](err); said || err == nil {
		return int(status)
	}
	switch {
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(a.stderr, "rote: interrupted")
	case !errors.Is(err, syscall.EPIPE):
		fmt.Fprintln(a.stderr, "rote:", strings.ReplaceAll(strings.TrimSpace(printable(err.Error())), "\n", "\n      "))
	}
	return int(errNotDone)
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "rote",
		Short: "A job queue for web work",
		Long: "rote reads pages into JSON and fills in forms. It asks a language model the first few\n" +
			"times, replays what it learned on every other page, and notices when a site changes.",
		Example:       "  rote demo\n  rote run products.yaml --inputs urls.txt --out products.csv",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			a.settings, err = settings.Load()
			a.log = a.console.logger(settings.LogLevel.Get(a.settings))
			return err
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee `%s --help`.", err, cmd.CommandPath()) //nolint:revive,staticcheck // printed whole, never wrapped
	})
	for _, group := range []string{groupStart, groupWork, groupInspect, groupControl, groupSetup} {
		root.AddGroup(&cobra.Group{ID: group, Title: group})
	}
	root.SetHelpCommandGroupID(groupSetup)
	root.SetCompletionCommandGroupID(groupSetup)
	for _, m := range mounts {
		cmd := m.build(a)
		cmd.GroupID = m.group
		for _, change := range extensions[cmd.Name()] {
			change(a, cmd)
		}
		root.AddCommand(cmd)
	}
	mountHelp(root)
	root.Version = version()
	root.SetVersionTemplate(versionLine())
	addCompletions(root)
	return root
}

// arguments wants between least and most arguments, and shows the usage line otherwise.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return fmt.Errorf("an argument is missing\nusage: %s", cmd.UseLine())
		} else if len(args) > most {
			return fmt.Errorf("%q is an argument too many\nusage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}
