package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/rote/rote/internal/app/demo"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/jobs"
)

// A tour runs what a user would, from files that it leaves in dir.
type tour struct {
	*app

	shop        *demo.Shop
	origin, dir string
}

func (t *tour) tell(format string, args ...any) { fmt.Fprintf(t.stdout, format+"\n", args...) }

func (t *tour) take(ctx context.Context, c *connection) error {
	home, err := t.settings.HomeDir()
	if err != nil {
		return err
	}
	t.dir = filepath.Join(home, "demo")
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	byExamples := !llm.New(t.settings).Ready()
	taskText := demo.ProductTask(t.origin, byExamples)
	t.tell("A shop with %d products is open at %s. This is the task:\n%s", demo.Size, t.origin, indented(taskText))
	teacher := "the model"
	if byExamples {
		teacher = "the three examples"
	}

	t.tell("1. Learn from %s, and replay on the other pages.", teacher)
	first, err := t.readProducts(ctx, c, taskText)
	if err != nil {
		if !byExamples && ctx.Err() == nil {
			t.tell("To see the demo without a model, unset OPENAI_API_KEY and OPENAI_BASE_URL.")
		}
		return err
	}
	t.shop.Redesign()
	t.shop.StartSale()
	t.tell("\n2. The shop gets a new design, and starts a sale.\n   The same task notices, and learns again from %s.", teacher)
	last, err := t.readProducts(ctx, c, taskText)
	if err != nil {
		return err
	}
	t.tell("\n3. Compare the two runs. Every page's markup is new, and only the sale shows:")
	_, err = diffBatches(ctx, c, []string{fmt.Sprint(first.Batch), fmt.Sprint(last.Batch)}, []string{"sku"}, func(changes []watch.Change) error {
		for _, one := range changes {
			t.tell("    %s", one)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := t.addSuppliers(ctx, c); err != nil {
		return err
	}

	t.tell("\nThe tasks, rows and results are in %s. Next:", t.dir)
	t.tell("  %s explain %d\n  %[1]s results %[3]d --out products.xlsx", os.Args[0], last.ID, last.Batch)
	return nil
}

func indented(text string) string {
	return "\n    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
}

func (t *tour) addSuppliers(ctx context.Context, c *connection) error {
	taskText := demo.SupplierTask(t.origin)
	t.tell("\n4. Fill in the shop's form, once for each row of a spreadsheet:\n%s", indented(taskText))
	if _, err := t.runFiles(ctx, c, "suppliers", taskText, demo.SupplierRows); err != nil {
		return err
	}
	received, rows := t.shop.Suppliers(), slices.Collect(strings.Lines(demo.SupplierRows))[1:]
	if len(received) != len(rows) || slices.ContainsFunc(rows, func(row string) bool { return !slices.Contains(received, strings.TrimSpace(row)) }) {
		return fmt.Errorf("the shop received %q, which is not each row once", received)
	}
	t.tell("The shop received each of the %d rows once.", len(rows))
	return nil
}

// runFiles is `rote run NAME.yaml --inputs NAME.csv --out NAME-results.csv`.
func (t *tour) runFiles(ctx context.Context, c *connection, name, taskText, rows string) (results []jobs.Result, err error) {
	base := filepath.Join(t.dir, name)
	if err := errors.Join(os.WriteFile(base+".yaml", []byte(taskText), 0o600), os.WriteFile(base+".csv", []byte(rows), 0o600)); err != nil {
		return nil, err
	}
	var from sourceFlags
	from.file.Name = base + ".csv"
	s, err := from.open(t.app, base+".yaml")
	if err != nil {
		return nil, err
	}
	defer s.Close()
	plan := &runPlan{task: s.task, rows: s.dated(), to: sinkFlags{out: base + "-results.csv", inputOrder: true}}
	plan.after = func(ctx context.Context, _ *connection, status jobs.Status) error {
		for result, err := range c.queue.Results(ctx, status.Batch, jobs.Query{InputOrder: true}) {
			if err != nil {
				return err
			}
			results = append(results, result)
		}
		return nil
	}
	err = t.run(ctx, plan)
	return results, err
}

func (t *tour) readProducts(ctx context.Context, c *connection, taskText string) (last jobs.Result, err error) {
	results, err := t.runFiles(ctx, c, "products", taskText, demo.ProductRows())
	if err != nil {
		return last, err
	}
	for n, result := range results {
		var got demo.Product
		if err := json.Unmarshal(result.Data, &got); err != nil || !reflect.DeepEqual(got, t.shop.Product(n)) {
			return last, fmt.Errorf("job %d read %s, which is not what the shop sells", result.ID, result.Data)
		}
		last = result
	}
	t.tell("All %d results match the shop's own records. The last, by %s over %s:\n    %s", len(results), last.Source, last.Engine, last.Data)
	return last, nil
}
