package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/embedded"
	"github.com/rote/rote/internal/store/files"
)

func filesCommand(a *program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "files",
		Short: "Look after the folder or S3 store for downloads and screenshots",
		Long: "With ROTE_FILES set to a folder or to s3://BUCKET/PREFIX, workers move each new download and screenshot\n" +
			"there from Postgres. `rote doctor` checks the place.",
	}
	cmd.AddCommand(moveFilesCommand(a), &cobra.Command{
		Use:   "switch",
		Short: "Send new files to the place in ROTE_FILES, and no longer to the one before",
		Long: "Send new files to the place in ROTE_FILES, and no longer to the one before. Older files stay where they\n" +
			"are. To take them along, copy their folder to the new place: that needs no switch.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			switched, err := c.Files.Switch(ctx)
			if !switched {
				return a.done(err, "New files go to %s already.", c.Files.Place())
			}
			a.say("New files go to %s. Give every process that ROTE_FILES.", c.Files.Place())
			return c.ReadyFiles(ctx)
		}),
	}, &cobra.Command{
		Use:   "adopt",
		Short: "After a restore, take over the files of the original database",
		Long: "A database that was restored or copied reads the original's files, but never removes one.\n" +
			"Run this if the original is gone for good. From then on, pruning here removes them.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			adopted, err := c.Files.Adopt(ctx)
			return a.done(err, "Took over %s in %s.", counted(adopted, "folder"), c.Files.Place())
		}),
	})
	return cmd
}

func moveFilesCommand(a *program) *cobra.Command {
	var back bool
	cmd := &cobra.Command{
		Use:   "move",
		Short: "Move the files that Postgres holds to the place in ROTE_FILES",
		Long: "Move the files that Postgres holds to the place in ROTE_FILES, a few at a time. Workers may go on\n" +
			"meanwhile. If it is stopped or killed, no file is lost, and the same command carries on.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) (err error) {
			var moved files.Tally
			to := "Postgres"
			if back {
				moved, err = c.Files.MoveBack(ctx)
			} else if err = c.ReadyFiles(ctx); err == nil {
				if moved, err = c.Files.MoveOut(ctx, files.Scope{Old: true, Begun: true}); c.Files.Place() != nil {
					to = c.Files.Place().String()
				}
			}
			if err == nil || moved.Files > 0 {
				a.say("Moved %s (%s) to %s.", counted(moved.Files, "file"), app.Size(moved.Bytes), to)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&back, "back", false, "move them all into Postgres; first stop the workers that have ROTE_FILES")
	return cmd
}

// sweepFiles removes the objects of files that have gone, and tells of those that it cannot.
func (a *program) sweepFiles(ctx context.Context, c *app.App) error {
	removed, err := c.Files.Sweep(ctx, true)
	if removed > 0 {
		a.say("Removed %s from %s.", counted(removed, "file"), c.Files.Place())
	}
	if err != nil {
		return err
	}
	left, err := c.Files.Unswept(ctx)
	for _, l := range left {
		until := "a worker or `rote prune` that has that place in ROTE_FILES"
		if !l.Own {
			until = "`rote files adopt`, since this database was restored or copied"
		}
		a.log.Warn().Msgf("%s still holds %s, whose removal waits for %s", l.Folder, counted(l.Objects, "old file"), until)
	}
	return err
}

// tellOfFolders says a sentence about the private database's folders of files, if it has any. The format takes them.
func (a *program) tellOfFolders(ctx context.Context, s *embedded.Servers, format string) error {
	folders, err := s.FileFolders(ctx)
	if len(folders) > 0 {
		a.say(format, strings.Join(folders, " and "))
	}
	return err
}
