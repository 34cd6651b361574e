package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
)

func init() { register(groupInspect, recipesCommand) }

// maxRecipeBytes limits a file to import. A recipe is some kilobytes.
const maxRecipeBytes = 16 << 20

func recipesCommand(a *app) *cobra.Command {
	cmd := listRecipesCommand(a, "recipes")
	cmd.Short = "List, show, forget, export and import what has been learned"
	cmd.AddCommand(listRecipesCommand(a, "list"), showRecipeCommand(a), forgetRecipeCommand(a), exportRecipeCommand(a), importRecipeCommand(a))
	return cmd
}

func listRecipesCommand(a *app, name string) *cobra.Command {
	var task string
	var asJSON bool
	var limit uint16
	cmd := &cobra.Command{
		Use:   name,
		Short: "List the newest recipes",
		Args:  cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, c *connection, _ []string) error {
			recipes, err := cache.NewShelf(c.DB).List(ctx, task, 0, int(limit))
			if err != nil || asJSON {
				return cmp.Or(err, writeJSON(a.stdout, recipes...))
			}
			if len(recipes) == 0 {
				a.say("Nothing has been learned yet.")
				return nil
			}
			table := newTable(a.stdout)
			fmt.Fprintln(table, "RECIPE\tTASK\tSITE\tVERSION\tSAMPLES\tREPLAYS\tAUDITS\tFAILED\tUPDATED")
			for _, r := range recipes {
				fmt.Fprintf(table, "%d\t%s\t%s\t%d\t%d\t%s\t%d\t%d\t%s\n", r.ID, printable(r.Task), printable(r.Site), r.Version, r.Samples,
					grouped(r.Replays), r.Audits, r.Failed, r.UpdatedAt.Local().Format(time.DateTime))
			}
			return table.Flush()
		}),
	}
	cmd.Flags().StringVar(&task, "task", "", "list only the recipes of the task with this `NAME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each recipe")
	cmd.Flags().Uint16Var(&limit, "limit", 100, "how many recipes to list")
	return cmd
}

// onRecipe makes the RunE of a command whose argument is a recipe's id.
func (a *app) onRecipe(run func(context.Context, cache.Shelf, cache.Summary) error) func(*cobra.Command, []string) error {
	return a.connected(func(ctx context.Context, c *connection, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not the id of a recipe; `rote recipes` lists them", args[0])
		}
		shelf := cache.NewShelf(c.DB)
		about, err := shelf.Get(ctx, id)
		if err != nil {
			return err
		}
		return run(ctx, shelf, about)
	})
}

func showRecipeCommand(a *app) *cobra.Command {
	var version int
	cmd := &cobra.Command{
		Use:   "show RECIPE",
		Short: "Show a recipe's locators, its latest versions and its audits",
		Args:  arguments(1, 1),
		RunE: a.onRecipe(func(ctx context.Context, shelf cache.Shelf, about cache.Summary) error {
			const latest = 10
			recipe, err := shelf.Recipe(ctx, about.ID, cmp.Or(version, about.Version))
			versions, errVersions := shelf.Versions(ctx, about.ID)
			audits, errAudits := shelf.Audits(ctx, about.ID, latest)
			if err := cmp.Or(err, errVersions, errAudits); err != nil {
				return err
			}
			text := fmt.Sprintf("Recipe %d, version %d: %s on %s\n%s\n\n%s\nVersions:\n", about.ID, cmp.Or(version, about.Version), about.Task, about.Site, about.Instruction, recipe)
			for _, v := range versions[:min(len(versions), latest)] {
				text += fmt.Sprintf("  %3d  %s  %s\n", v.Version, v.CreatedAt.Local().Format(time.DateTime), v.Reason)
			}
			if len(audits) > 0 {
				text += "Audits:\n"
			}
			for _, audit := range audits {
				text += fmt.Sprintf("  job %d  %s  %s  %s\n", audit.Job, audit.At.Local().Format(time.DateTime), audit.Result, audit.Differences)
			}
			_, err = io.WriteString(a.stdout, printable(text))
			return err
		}),
	}
	cmd.Flags().IntVar(&version, "version", 0, "show an earlier version")
	return cmd
}

func forgetRecipeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "forget RECIPE",
		Short: "Delete a recipe and its samples, so that the site is learned anew",
		Args:  arguments(1, 1),
		RunE: a.onRecipe(func(ctx context.Context, shelf cache.Shelf, about cache.Summary) error {
			if err := shelf.Forget(ctx, about.ID); err != nil {
				return err
			}
			a.say("Forgot recipe %d, for %s on %s.", about.ID, about.Task, about.Site)
			return nil
		}),
	}
}

// A recipeFile is what `recipes export` writes. The recipe has its format's version.
type recipeFile struct {
	Task        string            `json:"task"`
	Instruction string            `json:"instruction"`
	Site        string            `json:"site"`
	Digest      string            `json:"digest"`
	Recipe      *extractor.Recipe `json:"recipe"`
}

func exportRecipeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "export RECIPE",
		Short: "Print a recipe as JSON, without its samples",
		Args:  arguments(1, 1),
		RunE: a.onRecipe(func(ctx context.Context, shelf cache.Shelf, about cache.Summary) error {
			recipe, err := shelf.Recipe(ctx, about.ID, about.Version)
			if err != nil {
				return err
			}
			return writeJSON(a.stdout, recipeFile{about.Task, about.Instruction, about.Site, about.Digest, recipe})
		}),
	}
}

func importRecipeCommand(a *app) *cobra.Command {
	var site string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Use an exported recipe in place of what has been learned here; - is stdin",
		Args:  arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			from := a.stdin
			if args[0] != "-" {
				f, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer f.Close()
				from = f
			}
			var file recipeFile
			err := json.NewDecoder(io.LimitReader(from, maxRecipeBytes)).Decode(&file)
			if err == nil && file.Recipe == nil {
				err = errors.New(`it has no "recipe"`)
			}
			if err != nil {
				return fmt.Errorf("%s is not what `rote recipes export` writes: %w", args[0], err)
			}
			about := cache.Summary{Task: file.Task, Instruction: file.Instruction, Site: cache.SiteOf(cmp.Or(site, file.Site)), Digest: file.Digest}
			id, err := cache.NewShelf(c.DB).Import(ctx, about, file.Recipe)
			if err == nil {
				a.say("Imported recipe %d, for %s on %s.", id, about.Task, about.Site)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&site, "site", "", "use it for another site, such as https://staging.shop.example")
	return cmd
}
