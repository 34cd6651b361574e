package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/app/doctor"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/embedded"
	"github.com/rote/rote/task"
)

// private makes the RunE of a command that uses the private servers, whose database it does not migrate.
func (a *program) private(run func(ctx context.Context, s *embedded.Servers, file string) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		if settings.DatabaseURL.Get(a.settings) != "" {
			return errors.New("this command is for the private database under ROTE_HOME, " +
				"and ROTE_DATABASE_URL names another: use pg_dump --schema=rote and pg_restore on that")
		}
		home, err := a.settings.HomeDir()
		if err != nil {
			return err
		}
		s, err := embedded.Open(cmd.Context(), home)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd.Context(), s, args[0]), s.Close())
	}
}

func backupCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the private database to a file",
		Long: "Save the private database to a file, in pg_dump's custom format. Workers may go on meanwhile.\n" +
			"The key that secrets are encrypted with is not in the file: keep a copy of it apart.\n" +
			"Nor are the downloads and screenshots in ROTE_FILES: copy that place after the backup.",
		Args: arguments(1, 1),
		RunE: a.private(func(ctx context.Context, s *embedded.Servers, file string) error {
			if err := s.Backup(ctx, file); err != nil {
				return err
			}
			a.say("Wrote %s. It does not hold the key that secrets are encrypted with.", file)
			return a.tellOfFolders(ctx, s, "Nor does it hold the downloads and screenshots in %s. Copy them now.")
		}),
	}
}

func restoreCommand(a *program) *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Load the private database from a backup",
		Long: "Load the private database from a file that `rote backup` wrote, all or nothing.\n" +
			"Unfinished batches, and schedules that fill in forms, come back paused: they may have run after the backup.\n" +
			"Each new batch of forms pauses before its first row, until `rote resume --after-restore`.",
		Args: arguments(1, 1),
		RunE: a.private(func(ctx context.Context, s *embedded.Servers, file string) error {
			paused, err := s.Restore(ctx, file, replace)
			if err != nil {
				return err
			}
			a.say("Restored %s. Any schedule that fills in forms is paused, "+
				"and so is each new batch of forms until `rote resume --after-restore`.", file)
			if paused > 0 {
				a.say("Paused %s whose jobs may have run after the backup. See `rote status`, "+
					"then `rote resume` or `rote cancel`.", counted(paused, "batch"))
			}
			return a.tellOfFolders(ctx, s, "The backup does not hold the downloads and screenshots in %s. "+
				"They are read from there, and none is removed until `rote files adopt`.")
		}),
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "discard what the database holds now")
	return cmd
}

func pruneCommand(a *program) *cobra.Command {
	var olderThan string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Remove old batches and their results",
		Long: "Remove the batches that finished longer ago than AGE, with their jobs, results and files.\n" +
			"Batches with a job in doubt are kept, and so are recipes and the keys of rows that were sent.",
		Example: "  rote prune --older-than 30d --dry-run",
		Args:    arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			if olderThan == "" && settings.Retention.Get(a.settings) == 0 {
				return errors.New("say how old a batch must be, as in --older-than 30d, or set ROTE_RETENTION")
			}
			verb := "Removed"
			if dryRun {
				verb = "Would remove"
			}
			p, err := c.Prune(ctx, olderThan, dryRun)
			if err == nil || p.Batches > 0 {
				a.say("%s %s of %s.", verb, counted(p.Jobs, "job"), counted(p.Batches, "batch"))
			}
			if err != nil || dryRun {
				return err
			}
			return a.sweepFiles(ctx, c)
		}),
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "", "an `AGE` such as 12h or 30d (default ROTE_RETENTION)")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only count")
	return cmd
}

func doctorCommand(a *program) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine is ready to work, and say how to fix it",
		Long: "Check the browser, Postgres, Redis, the model, the key for secrets, the free disk and the place for files. " +
			"Each model that is set up takes rote's exam again, which may take minutes on a local one; " +
			"ROTE_MODEL_EXAM=off leaves that out. The exit status is 1 if a check fails.",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each check")
	return cmd
}

func (a *program) doctor(ctx context.Context, asJSON bool) (err error) {
	if !asJSON {
		fmt.Fprint(a.stdout, versionLine())
	}
	for f := range doctor.Examine(ctx, a.settings) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if f.Verdict == doctor.Failed {
			err = errSomeFailed
		}
		if asJSON {
			if err := writeJSON(a.stdout, f); err != nil {
				return err
			}
			continue
		}
		const indent = "\n                   "
		text := strings.ReplaceAll(printable(f.Detail), "\n", indent)
		if f.Fix != "" {
			text += strings.ReplaceAll("\nFix: "+printable(f.Fix), "\n", indent)
		}
		fmt.Fprintf(a.stdout, "%-8s %-9s %s\n", f.Verdict, f.Check, text)
	}
	return err
}

func versionLine() string {
	return fmt.Sprintf("rote %s (%s, %s/%s)\n", settings.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print rote's version",
		Args:  arguments(0, 0),
		// It answers whatever the settings hold.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE:             func(*cobra.Command, []string) error { return a.printLine(strings.TrimSpace(versionLine()), nil) },
	}
}

func schemaCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of task files, for your editor",
		Long: "Print the JSON Schema of task files. An editor with the YAML language server completes and checks\n" +
			"a task whose first line is:\n\n  # yaml-language-server: $schema=task.schema.json",
		Example: "  rote schema > task.schema.json",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(task.FileSchema())
			return err
		},
	}
}
