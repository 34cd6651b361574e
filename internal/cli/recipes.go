package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/task"
)

// maxRecipeBytes limits a file to import. A recipe is some kilobytes.
const maxRecipeBytes = 16 << 20

func recipesCommand(a *program) *cobra.Command {
	cmd := listRecipesCommand(a, "recipes")
	cmd.Short = "List, show, forget, export and import what has been learned"
	cmd.AddCommand(listRecipesCommand(a, "list"), showRecipeCommand(a), forgetRecipeCommand(a),
		exportRecipeCommand(a), importRecipeCommand(a), withdrawCommand(a), &cobra.Command{
			Use: "steps", Short: "Print what steps and goals have learned, newest first, as JSON", Args: arguments(0, 0),
			RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
				return printPages(a,
					func(at views.Cursor) (views.Page[views.LearnedStep], error) { return c.ListPlans(ctx, at) })
			}),
		})
	return cmd
}

func listRecipesCommand(a *program, name string) *cobra.Command {
	var task string
	var list listing
	cmd := &cobra.Command{
		Use:   name,
		Short: "List the newest recipes",
		Args:  cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			recipes, err := c.Recipes.List(ctx, task, 0, int(list.limit))
			return writeList(a, recipes, err, list.asJSON, "Nothing has been learned yet.",
				"RECIPE\tTASK\tSITE\tVERSION\tSAMPLES\tREPLAYS\tAUDITS\tFAILED\tUPDATED", func(r cache.Summary) []any {
					return []any{r.ID, r.Task, r.Site, r.Version, r.Samples, grouped(r.Replays), r.Audits, r.Failed,
						r.UpdatedAt}
				})
		}),
	}
	cmd.Flags().StringVar(&task, "task", "", "list only the recipes of the task with this `NAME`")
	list.mount(cmd, "recipe", "recipes", 100)
	return cmd
}

// onRecipe makes the RunE of a command whose first argument is a recipe's id.
func (a *program) onRecipe(run func(context.Context, *app.App, app.Recipe, []string) error) runE {
	return a.connected(func(ctx context.Context, c *app.App, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return fmt.Errorf("%q is not the id of a recipe; `rote recipes` lists them", args[0])
		}
		about, err := c.Recipe(ctx, id)
		if err != nil {
			return err
		}
		return run(ctx, c, about, args[1:])
	})
}

func showRecipeCommand(a *program) *cobra.Command {
	var version int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show RECIPE",
		Short: "Show a recipe's locators, its latest versions and its audits",
		Args:  arguments(1, 1),
		RunE: a.onRecipe(func(ctx context.Context, c *app.App, about app.Recipe, _ []string) error {
			const latest = 10
			version = cmp.Or(version, about.Version)
			if asJSON {
				shown, err := c.RecipeVersion(ctx, about.ID, version)
				return a.printJSON(map[string]any{"recipe": about, "version": shown}, err)
			}
			recipe, err := c.Recipes.Recipe(ctx, about.ID, version)
			if err != nil {
				return err
			}
			versions, audits := about.Versions, about.Checks[:min(len(about.Checks), latest)]
			text := fmt.Sprintf("Recipe %d, version %d: %s on %s\n%s\n\n%s\nVersions:\n", about.ID, version, about.Task,
				about.Site, about.Instruction, recipe)
			for _, v := range versions[:min(len(versions), latest)] {
				text += fmt.Sprintf("  %3d  %s  %s\n", v.Version, v.CreatedAt.Local().Format(time.DateTime), v.Reason)
			}
			if len(audits) > 0 {
				text += "Audits:\n"
			}
			for _, audit := range audits {
				text += fmt.Sprintf("  job %d  %s  %s  %s\n", audit.Job, audit.At.Local().Format(time.DateTime),
					audit.Result, audit.Differences)
			}
			_, err = io.WriteString(a.stdout, printable(text))
			return err
		}),
	}
	cmd.Flags().IntVar(&version, "version", 0, "show an earlier version")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, which also has the hit rate, the corrections and what changed")
	return cmd
}

func forgetRecipeCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "forget RECIPE",
		Short: "Delete a recipe and its samples, so that the site is learned anew",
		Args:  arguments(1, 1),
		RunE: a.onRecipe(func(ctx context.Context, c *app.App, about app.Recipe, _ []string) error {
			return a.done(c.Recipes.Forget(ctx, about.ID), "Forgot recipe %d, for %s on %s.", about.ID, about.Task,
				about.Site)
		}),
	}
}

func exportRecipeCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "export RECIPE",
		Short: "Print a recipe as JSON, without its samples",
		Args:  arguments(1, 1),
		RunE: a.onRecipe(func(ctx context.Context, c *app.App, about app.Recipe, _ []string) error {
			return a.printJSON(c.ExportRecipe(ctx, about.ID))
		}),
	}
}

func importRecipeCommand(a *program) *cobra.Command {
	var site string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Use an exported recipe in place of what has been learned here; - is stdin",
		Args:  arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			from := a.stdin
			if args[0] != "-" {
				f, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer f.Close()
				from = f
			}
			var file app.RecipeFile
			if err := json.NewDecoder(io.LimitReader(from, maxRecipeBytes)).Decode(&file); err != nil {
				return fmt.Errorf("%s is not what `rote recipes export` writes: %w", args[0], err)
			}
			file.Site = cmp.Or(site, file.Site)
			about, err := c.ImportRecipe(ctx, file)
			return a.done(err, "Imported recipe %d, for %s on %s.", about.ID, about.Task, about.Site)
		}),
	}
	cmd.Flags().StringVar(&site, "site", "", "use it for another site, such as https://staging.shop.example")
	return cmd
}

func withdrawCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "withdraw RECIPE URL",
		Short: "Take back the correction of a page, and the results that rested on it",
		Args:  arguments(2, 2),
		RunE: a.onRecipe(func(ctx context.Context, c *app.App, about app.Recipe, rest []string) error {
			was, done, err := c.Withdraw(ctx, about.ID, rest[0], "")
			if err == nil && !was {
				return fmt.Errorf("recipe %d has no correction of %s", about.ID, rest[0])
			}
			return a.done(err, "Withdrew it. %s", takenBack(done))
		}),
	}
}

func stepsCommand(a *program) *cobra.Command {
	var forget bool
	cmd := &cobra.Command{
		Use:   "steps TASK",
		Short: "Print a task with what its goal or instructions came to",
		Long: "Print a task file in which the goal, or each instruction that has been learned, is replaced by\n" +
			"steps that need no model.",
		Example: "  rote steps add-supplier.yaml > add-supplier.steps.yaml",
		Args:    arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			t, err := task.Load(args[0])
			if err != nil {
				return err
			}
			if forget {
				n, err := c.Plans.Forget(ctx, t.Name)
				a.say("Forgot %s that %s had learned.", counted(n, "thing"), t.Name)
				return err
			}
			if err := c.SpellOut(ctx, t); err != nil {
				return err
			}
			text, err := asYAML(t, func(n *yaml.Node) bool {
				return len(n.Content) > 0 && slices.Contains([]string{"role", "text", "css", "label"}, n.Content[0].Value)
			})
			return a.printLine(strings.TrimSuffix(text, "\n"), err)
		}),
	}
	cmd.Flags().BoolVar(&forget, "forget", false,
		"drop what the task's steps have learned, with what the site's answers mean, so that the next row asks again")
	return cmd
}
