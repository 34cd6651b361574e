package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/embedded"
)

func init() {
	register(groupSetup, backupCommand)
	register(groupSetup, restoreCommand)
	extend("resume", afterRestoreFlag)
}

// private runs f with the private servers, whose database it does not migrate.
func (a *app) private(ctx context.Context, f func(*embedded.Servers) error) error {
	if settings.DatabaseURL.Get(a.settings) != "" {
		return errors.New("this command is for the private database under ROTE_HOME, and ROTE_DATABASE_URL names another: use pg_dump --schema=rote and pg_restore on that")
	}
	home, err := a.settings.HomeDir()
	if err != nil {
		return err
	}
	s, err := embedded.Open(ctx, home)
	if err != nil {
		return err
	}
	return errors.Join(f(s), s.Close())
}

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the private database to a file",
		Long: "Save the private database to a file, in pg_dump's custom format. Workers may go on meanwhile.\n" +
			"The key that secrets are encrypted with is not in the file: keep a copy of it apart.",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.private(cmd.Context(), func(s *embedded.Servers) error {
				if err := s.Backup(cmd.Context(), args[0]); err != nil {
					return err
				}
				a.say("Wrote %s.", args[0])
				return nil
			})
		},
	}
}

func restoreCommand(a *app) *cobra.Command {
	var replace bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Load the private database from a backup",
		Long: "Load the private database from a file that `rote backup` wrote, all or nothing.\n" +
			"Unfinished batches, and schedules that fill in forms, come back paused: they may have run after the backup.\n" +
			"Each new batch of forms pauses before its first row, until `rote resume --after-restore`.",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.private(cmd.Context(), func(s *embedded.Servers) error {
				paused, err := s.Restore(cmd.Context(), args[0], replace)
				if err != nil {
					return err
				}
				a.say("Restored %s. Any schedule that fills in forms is paused, and so is each new batch of forms until `rote resume --after-restore`.", args[0])
				if paused > 0 {
					a.say("Paused %s whose jobs may have run after the backup. See `rote status`, then `rote resume` or `rote cancel`.", countedBatches(paused))
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&replace, "replace", false, "discard what the database holds now")
	return cmd
}

func afterRestoreFlag(a *app, cmd *cobra.Command) {
	vouch := cmd.Flags().Bool("after-restore", false, "let new batches send forms again, though a restored database does not know what was sent since its backup")
	resume := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*vouch {
			return resume(cmd, args)
		}
		return a.connect(cmd.Context(), func(c *connection) error {
			switch restored, err := c.queue.VouchForRestore(cmd.Context()); {
			case err != nil:
				return err
			case restored:
				a.say("New batches may send forms again. Batches and schedules that are paused stay so until you resume them.")
			default:
				a.say("No restore is holding forms back.")
			}
			if len(args) == 0 {
				return nil
			}
			return resume(cmd, args)
		})
	}
}
