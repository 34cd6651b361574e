package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/local"
	"github.com/rote/rote/internal/settings"
)

func init() {
	register(groupSetup, backupCommand)
	register(groupSetup, restoreCommand)
}

// private runs f with the private servers, whose database it does not migrate.
func (a *app) private(ctx context.Context, f func(*local.Servers) error) error {
	if settings.DatabaseURL.Get(a.settings) != "" {
		return errors.New("this command is for the private database under ROTE_HOME, and ROTE_DATABASE_URL names another: use pg_dump --schema=rote and pg_restore on that")
	}
	home, err := a.settings.HomeDir()
	if err != nil {
		return err
	}
	s, err := local.Open(ctx, home)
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
			return a.private(cmd.Context(), func(s *local.Servers) error {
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
			"Unfinished batches, and schedules that fill in forms, come back paused: they may have run after the backup.",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.private(cmd.Context(), func(s *local.Servers) error {
				paused, err := s.Restore(cmd.Context(), args[0], replace)
				if err != nil {
					return err
				}
				a.say("Restored %s. Any schedule that fills in forms is paused.", args[0])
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
