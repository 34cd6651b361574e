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

	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func init() {
	register(groupStart, extractCommand)
	register(groupStart, initCommand)
}

// draftFlags describe a task that has no file yet.
type draftFlags struct {
	fields, save string
	list         bool
}

func (f *draftFlags) mount(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.fields, "fields", "",
		"the `FIELDS` to read, as name,price:number,tags[]; the types are "+strings.Join(draft.Types, ", ")+". Unset, the model proposes them")
	cmd.Flags().BoolVar(&f.list, "list", false, "the page holds many records, each with the fields")
}

func extractCommand(a *app) *cobra.Command {
	var flags draftFlags
	var plan runPlan
	cmd := &cobra.Command{
		Use:     `extract URL "WHAT YOU WANT" [--fields FIELDS]`,
		Short:   "Read one page, with no task file",
		Example: `  rote extract https://shop.example/p/K1 "the product" --fields name,price:number --save products.yaml`,
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := flags.draft(cmd.Context(), a, args[0], args[1])
			if err != nil {
				return err
			}
			if plan.task, err = d.Task(); err != nil {
				return err
			}
			if plan.rows, err = (input.Source{}).Given(plan.task, time.Now(), args[:1]); err != nil {
				return err
			}
			if flags.save != "" {
				if err := flags.write(a, d); err != nil {
					return err
				}
			}
			return a.run(cmd.Context(), &plan)
		},
	}
	flags.mount(cmd)
	plan.to.mount(cmd)
	cmd.Flags().StringVar(&flags.save, "save", "", "also write the task to a new `FILE`, for rote run")
	return cmd
}

func initCommand(a *app) *cobra.Command {
	var flags draftFlags
	cmd := &cobra.Command{
		Use:     `init URL "WHAT YOU WANT" [--out FILE]`,
		Short:   "Draft a task file for pages like this one",
		Example: `  rote init https://shop.example/p/K1 "the product and its price" --out products.yaml`,
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			d, err := flags.draft(cmd.Context(), a, args[0], args[1])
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

func (f *draftFlags) draft(ctx context.Context, a *app, url, wish string) (d draft.Draft, err error) {
	d = draft.Draft{Wish: wish, List: f.list}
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
	if f.fields != "" {
		d.Fields, err = draft.ParseFields(f.fields)
		return d, err
	}
	if !llm.New(a.settings).Ready() {
		return d, errors.New("it takes a model to propose fields: set OPENAI_API_KEY, or name them yourself, as in name,price:number")
	}
	t, err := draft.Proposal(wish)
	if err != nil {
		return d, err
	}
	err = a.withOwnWorker(ctx, func(c *connection, w *worker.Worker) error {
		receipt, err := c.queue.Enqueue(ctx, t, jobs.Rows(map[string]string{"url": d.URL}), jobs.Options{})
		if err != nil {
			return err
		}
		return c.queue.Run(ctx, receipt.Batch, w.Handle, a.withSettings(queue.Options{}), jobs.Query{}, func(r jobs.Result) error {
			if r.Error != nil {
				return errors.New(r.Error.Message)
			}
			return json.Unmarshal(r.Data, &d)
		})
	})
	d.List = d.List || f.list
	return d, err
}

func (f *draftFlags) write(a *app, d draft.Draft) error {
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
