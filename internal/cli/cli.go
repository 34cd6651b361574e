// Package cli holds rote's commands: flags in, a call to package app, text out.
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

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
)

// A program is what every command has to work with.
type program struct {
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

type builder = func(*program) *cobra.Command

// groups holds every command, under its heading in `rote help`.
var groups = []struct {
	heading  string
	commands []builder
}{
	{"Get started:", []builder{demoCommand, extractCommand, initCommand, discoverCommand, observeCommand, recordCommand}},
	{"Do work:", []builder{enqueueCommand, mcpCommand, runCommand, scheduleCommand, upCommand, workerCommand}},
	{"See what happened:", []builder{dashboardCommand, diffCommand, explainCommand, inboxCommand, jobsCommand,
		notificationsCommand, overviewCommand, recipesCommand, resultsCommand, reviewCommand, statusCommand, stepsCommand}},
	{"Steer jobs:", []builder{approveCommand, cancelCommand, correctCommand, pauseCommand, rejectCommand,
		resolveCommand, resumeBatchCommand, retryCommand}},
	{"Set up and maintain:", []builder{backupCommand, doctorCommand, filesCommand, loginCommand, modelCommand,
		pruneCommand, restoreCommand, schemaCommand, secretsCommand, tokenCommand, versionCommand}},
}

// Main runs the process's arguments, after any given ones, and returns the exit status: 0 if every job succeeded, 1 if
// some did not, and 2 if the command could not do its work.
func Main(command ...string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // so a second signal ends the process at once
	// A closed pipe becomes an error from Write, and servers and browsers are still stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	c := newConsole(os.Stderr)
	a := &program{stdin: os.Stdin, stdout: c.above(os.Stdout), stderr: c.above(os.Stderr), console: c}
	root := a.root()
	root.SetArgs(slices.Concat(command, os.Args[1:]))
	err := root.ExecuteContext(ctx)
	if status, said := errors.AsType[exitError](err); said || err == nil {
		return int(status)
	}
	if err = withFlags(err); fault.Is(err, fault.NoModel) && !app.HasModel(a.settings) {
		err = fmt.Errorf("%w\nNo key is needed: %s", err, app.FreeModel(ctx, a.settings))
	}
	switch {
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(a.stderr, "rote: interrupted")
	case !errors.Is(err, syscall.EPIPE):
		fmt.Fprintln(a.stderr, "rote:", strings.ReplaceAll(strings.TrimSpace(printable(err.Error())), "\n", "\n      "))
	}
	return int(errNotDone)
}

func (a *program) root() *cobra.Command {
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
		return fmt.Errorf("%w\nSee `%s --help`.", err, cmd.CommandPath()) //nolint:revive,staticcheck // never wrapped
	})
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.heading, Title: group.heading})
		for _, build := range group.commands {
			cmd := build(a)
			cmd.GroupID = group.heading
			root.AddCommand(cmd)
		}
	}
	root.SetHelpCommandGroupID(groups[len(groups)-1].heading)
	root.SetCompletionCommandGroupID(groups[len(groups)-1].heading)
	mountHelp(root)
	root.Version = settings.Version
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

// connect runs f with the servers that the settings name, or the private ones.
func (a *program) connect(ctx context.Context, f func(*app.App) error) error {
	return app.Open(ctx, a.settings, a.log, f)
}

// withWorker runs f with a worker of this process's own.
func (a *program) withWorker(ctx context.Context, f func(*app.App, *app.Worker) error) error {
	return a.connect(ctx, func(c *app.App) error {
		if err := c.ReadyFiles(ctx); err != nil {
			return err
		}
		return c.WithWorker(ctx, func(w *app.Worker) error { return f(c, w) })
	})
}

// runE is the body of a command.
type runE = func(*cobra.Command, []string) error

// connected makes the RunE of a command that needs the servers from its start.
func (a *program) connected(run func(ctx context.Context, c *app.App, args []string) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		return a.connect(cmd.Context(), func(c *app.App) error { return run(cmd.Context(), c, args) })
	}
}

// batchArg reads a batch's id from the first argument. With none, it is the newest batch.
func batchArg(ctx context.Context, c *app.App, args []string) (int64, error) {
	if len(args) > 0 {
		target, err := queue.ParseTarget(args[0])
		if err == nil && target.IsJob() {
			err = fmt.Errorf("%s is a job; its batch is %d", args[0], target.Batch())
		}
		return target.Batch(), err
	}
	newest, err := c.BatchCounts(ctx, 0, 1)
	if err != nil {
		return 0, err
	}
	if len(newest) == 0 {
		return 0, errors.New("there are no batches yet; start one with `rote run`")
	}
	return newest[0].Batch, nil
}

// warnIfNoWorker says so if nobody would take a batch's jobs, or a new batch's if batch is 0.
func (a *program) warnIfNoWorker(ctx context.Context, c *app.App, queueName string, batch int64) {
	switch served, err := c.HasWorker(ctx, queueName, batch); {
	case err != nil || served:
	case queueName == "default":
		a.log.Warn().Msg("no worker is running; start one with `rote worker`")
	default:
		a.log.Warn().Msgf("no worker takes this queue; start one with `rote worker --queue %s`", queueName)
	}
}

// jobArg reads a job's id.
func jobArg(arg string) (int64, error) {
	target, err := queue.ParseTarget(arg)
	if err == nil && !target.IsJob() {
		err = fmt.Errorf("%s is a batch; give the id of one of its results", arg)
	}
	return int64(target), err
}
