package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/task"
)

// draftFlags describe a task that has no file yet.
type draftFlags struct {
	fields, save string
	list         bool
	markdown     bool
}

func (f *draftFlags) mount(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.fields, "fields", "",
		"the `FIELDS` to read, as name,price:number,tags[]; the types are "+
			strings.Join(draft.Types, ", ")+". Unset, the model proposes them")
	cmd.Flags().BoolVar(&f.list, "list", false, "the page holds many records, each with the fields")
	cmd.Flags().BoolVar(&f.markdown, "markdown", false,
		"read the page's main text as Markdown, which takes no wish and no model")
	cmd.MarkFlagsMutuallyExclusive("markdown", "fields")
	cmd.MarkFlagsMutuallyExclusive("markdown", "list")
}

// arguments takes an address, and a wish unless Markdown is asked for.
func (f *draftFlags) arguments(cmd *cobra.Command, args []string) error {
	if f.markdown {
		return arguments(1, 1)(cmd, args)
	}
	return arguments(2, 2)(cmd, args)
}

func extractCommand(a *program) *cobra.Command {
	var flags draftFlags
	var req runRequest
	cmd := &cobra.Command{
		Use:   `extract URL "WHAT YOU WANT" [--fields FIELDS]`,
		Short: "Read one page, with no task file",
		Example: `  rote extract https://shop.example/p/K1 "the product" --fields name,price:number --save products.yaml` +
			"\n  rote extract https://blog.example/post --markdown",
		Args: flags.arguments,
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := flags.draft(cmd.Context(), a, args[0], strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			if req.task, err = d.Task(); err != nil {
				return err
			}
			if req.rows, err = (input.Source{}).Given(req.task, time.Now(), args[:1]); err != nil {
				return err
			}
			if flags.save != "" {
				if err := flags.write(a, d); err != nil {
					return err
				}
			}
			return a.run(cmd.Context(), &req)
		},
	}
	flags.mount(cmd)
	req.to.mount(cmd)
	cmd.Flags().StringVar(&flags.save, "save", "", "also write the task to a new `FILE`, for rote run")
	return cmd
}

func initCommand(a *program) *cobra.Command {
	var flags draftFlags
	cmd := &cobra.Command{
		Use:     `init URL "WHAT YOU WANT" [--out FILE]`,
		Short:   "Draft a task file for pages like this one",
		Example: `  rote init https://shop.example/p/K1 "the product and its price" --out products.yaml`,
		Args:    flags.arguments,
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := flags.draft(cmd.Context(), a, args[0], strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			return flags.write(a, d)
		},
	}
	flags.mount(cmd)
	cmd.Flags().StringVarP(&flags.save, "out", "o", "", "write the task to a new `FILE`, and not to stdout")
	return cmd
}

func (f *draftFlags) draft(ctx context.Context, a *program, url, wish string) (d draft.Draft, err error) {
	d = draft.Draft{Wish: wish, List: f.list, Markdown: f.markdown}
	if row, err := task.NewRow(map[string]string{"url": url}); err != nil {
		return d, err
	} else if d.URL, err = row.FillURL("{{url}}"); err != nil {
		return d, err
	}
	if f.save != "" {
		if _, err := os.Lstat(f.save); !errors.Is(err, fs.ErrNotExist) {
			return d, fmt.Errorf("%s is there already; name a new file", f.save)
		}
		d.Name = strings.TrimSuffix(filepath.Base(f.save), filepath.Ext(f.save))
	}
	if f.markdown {
		return d, nil
	}
	if f.fields != "" {
		d.Fields, err = draft.ParseFields(f.fields)
		return d, err
	}
	if !app.HasModel(a.settings) {
		return d, fault.New(fault.NoModel, "it takes a model to propose fields: set OPENAI_API_KEY, or name them yourself, "+
			"as in name,price:number")
	}
	err = a.withWorker(ctx, func(_ *app.App, w *app.Worker) error { return w.Draft(ctx, &d) })
	d.List = d.List || f.list
	return d, err
}

func (f *draftFlags) write(a *program, d draft.Draft) error {
	text, err := d.YAML()
	if err != nil {
		return err
	}
	if f.save == "" {
		_, err = a.stdout.Write(text)
		return err
	}
	if err := os.WriteFile(f.save, text, 0o644); err != nil { //nolint:gosec // a task file is meant to be shared
		return err
	}
	a.say("Wrote %s. To read more pages: rote run %[1]s --inputs urls.txt", f.save)
	return nil
}

func observeCommand(a *program) *cobra.Command {
	var q actjob.ObserveRequest
	var picture string
	var set []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   `observe URL ["INSTRUCTION"]`,
		Short: "List what could be done on a page, and do none of it",
		Long: "List a page's controls, each with the step that would use it. That needs no model.\n" +
			"With an instruction, list the actions that the model would take for it.",
		Example: "  rote observe https://erp.example/suppliers/new --screenshot form.png\n" +
			`  rote observe https://erp.example/suppliers "Open the row for {{name}}" --set name=Acme --login erp`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			q.URL, q.Instruction, q.Screenshot = args[0], strings.Join(args[1:], ""), picture != ""
			for _, pair := range set {
				name, value, ok := strings.Cut(pair, "=")
				if !ok {
					return fmt.Errorf("--set takes NAME=VALUE, not %q", pair)
				}
				encoded, _ := json.Marshal(value) // a string
				q.Row = q.Row.With(name, encoded)
			}
			return a.connect(cmd.Context(), func(c *app.App) error {
				seen, err := c.Observe(cmd.Context(), q)
				if err != nil {
					return err
				}
				if picture != "" {
					if err := os.WriteFile(picture, seen.Screenshot, 0o600); err != nil {
						return err
					}
				}
				if asJSON {
					return writeJSON(a.stdout, seen.Candidates...)
				}
				return a.showObservation(seen)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&picture, "screenshot", "", "save a PNG `FILE` of the page, with the numbers drawn in")
	flags.StringVar(&q.Login, "login", "", "open the page with the login of this `NAME`")
	flags.StringArrayVar(&set, "set", nil, "give the instruction a variable, as `NAME=VALUE`; can be repeated")
	flags.BoolVar(&q.Vision, "vision", false, "show the model a screenshot too")
	flags.BoolVar(&asJSON, "json", false, "print one JSON line for each action")
	return cmd
}

func (a *program) showObservation(seen *actjob.Observation) error {
	table := newTable(a.stdout)
	fmt.Fprintln(table, "REF\tROLE\tNAME\tSTEP")
	for _, c := range seen.Candidates {
		step := string(c.Method) + ":"
		if c.Locator != nil {
			locator, err := asYAML(c.Locator, func(*yaml.Node) bool { return true })
			if err != nil {
				return err
			}
			step += " " + strings.Join(strings.Fields(locator), " ")
		}
		if c.Value != "" {
			step += fmt.Sprintf("  value: %q", c.Value)
		}
		fmt.Fprintf(table, "%d\t%s\t%.40s\t%s\n", c.Ref, c.Role, printable(c.Name), printable(step))
	}
	if err := table.Flush(); err != nil || seen.LeftOut == 0 {
		return err
	}
	a.say("Left out %s. Give an instruction to find one of them.", counted(int64(seen.LeftOut), "control"))
	return nil
}

// asYAML writes v's JSON as YAML, in its own order. The mappings that inline picks stand on one line.
func asYAML(v any, inline func(*yaml.Node) bool) (string, error) {
	encoded, err := json.Marshal(v)
	if err != nil {
		return "", err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(encoded, &root); err != nil {
		return "", err
	}
	var restyle func(*yaml.Node)
	restyle = func(n *yaml.Node) {
		if n.Style = 0; n.Kind == yaml.MappingNode && inline(n) {
			n.Style = yaml.FlowStyle
		}
		for _, child := range n.Content {
			restyle(child)
		}
	}
	restyle(&root)
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(&root)
	return out.String(), err
}
