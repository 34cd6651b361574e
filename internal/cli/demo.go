package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/app/demo"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/jobs"
)

func demoCommand(a *program) *cobra.Command {
	var serve bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See rote at work on a small shop of its own",
		Long: "Serve a shop on loopback, and read its 500 products through the real queue, before and after a redesign.\n" +
			"Then fill in its form from rows. It is taught by three examples, or by the model if one is set up.\n" +
			"On a terminal, the dashboard stays open until you press Enter.",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, address := cmd.Context(), "127.0.0.1:0"
			if serve {
				address = demo.Address
			}
			listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
			if err != nil {
				return err
			}
			t := &tour{program: a, shop: new(demo.Shop), origin: "http://" + listener.Addr().String()}
			server := &http.Server{Handler: t.shop, ReadHeaderTimeout: time.Minute}
			defer server.Close()
			go func() { _ = server.Serve(listener) }() // until Close
			if serve {
				t.tell("The shop is at %s until Ctrl-C.\nTo start a sale or a redesign, open %[1]s/admin", t.origin)
				t.tell("To let rote reach it: export ROTE_ALLOW_HOSTS=127.0.0.1")
				<-ctx.Done()
				return nil
			}
			a.console.prose = true
			a.settings = settings.AllowHosts.With(a.settings,
				slices.Concat(settings.AllowHosts.Get(a.settings), []string{"127.0.0.1"}))
			return a.connect(ctx, func(c *app.App) error {
				if err := t.take(ctx, c); err != nil {
					return err
				}
				return t.linger(ctx, c)
			})
		},
	}
	cmd.Flags().BoolVar(&serve, "serve", false, "only serve the shop, on port 8710, for trying tasks of your own")
	return cmd
}

// linger keeps the shop and the dashboard open until Enter, if somebody is there to press it.
func (t *tour) linger(ctx context.Context, c *app.App) error {
	if keyboard, ok := t.stdin.(*os.File); !ok || !isTerminal(keyboard) || !isTerminal(os.Stdout) {
		t.tell("  %s up", os.Args[0])
		return nil
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	t.tell("")
	return t.withDashboard(ctx, c, "127.0.0.1:0", func(ctx context.Context, m *health.Monitor) error {
		t.tell("Press Enter to finish.")
		go func() {
			_, _ = fmt.Fscanln(t.stdin)
			leave()
		}()
		// A worker that may reach loopback has no place in somebody's fleet.
		if settings.DatabaseURL.Get(t.settings) != "" {
			<-ctx.Done()
			return nil
		}
		quiet := app.New(c.DB, c.Redis, t.settings, t.console.logger("warn"))
		return working(quiet, queue.Options{})(ctx, m)
	})
}

// A tour runs what a user would, from files that it leaves in dir.
type tour struct {
	*program

	shop        *demo.Shop
	origin, dir string
}

func (t *tour) tell(format string, args ...any) { fmt.Fprintf(t.stdout, format+"\n", args...) }

func (t *tour) take(ctx context.Context, c *app.App) error {
	home, err := t.settings.HomeDir()
	if err != nil {
		return err
	}
	t.dir = filepath.Join(home, "demo")
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	byExamples := !app.HasModel(t.settings)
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
			t.tell("To see the demo without a model, unset OPENAI_API_KEY, OPENAI_BASE_URL and ROTE_STRONG_MODEL.\n" +
				"If you have fetched one, also set ROTE_MODEL=none.")
		}
		return err
	}
	t.shop.Redesign()
	t.shop.StartSale()
	t.tell("\n2. The shop gets a new design, and starts a sale.\n   The same task notices, and learns again from %s.",
		teacher)
	last, err := t.readProducts(ctx, c, taskText)
	if err != nil {
		return err
	}
	t.tell("\n3. Compare the two runs. Every page's markup is new, and only the sale shows:")
	_, err = c.Diff(ctx, first.Batch, last.Batch, []string{"sku"}, func(changes []series.Change) error {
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

func (t *tour) addSuppliers(ctx context.Context, c *app.App) error {
	taskText := demo.SupplierTask(t.origin)
	t.tell("\n4. Fill in the shop's form, once for each row of a spreadsheet:\n%s", indented(taskText))
	if _, err := t.runFiles(ctx, c, "suppliers", taskText, demo.SupplierRows); err != nil {
		return err
	}
	received, rows := t.shop.Suppliers(), slices.Collect(strings.Lines(demo.SupplierRows))[1:]
	if len(received) != len(rows) ||
		slices.ContainsFunc(rows, func(row string) bool { return !slices.Contains(received, strings.TrimSpace(row)) }) {
		return fmt.Errorf("the shop received %q, which is not each row once", received)
	}
	t.tell("The shop received each of the %d rows once.", len(rows))
	return nil
}

// runFiles is `rote run NAME.yaml --inputs NAME.csv --out NAME-results.csv`.
func (t *tour) runFiles(ctx context.Context, c *app.App, name, taskText, rows string) (results []jobs.Result, err error) {
	base := filepath.Join(t.dir, name)
	if err := errors.Join(os.WriteFile(base+".yaml", []byte(taskText), 0o600),
		os.WriteFile(base+".csv", []byte(rows), 0o600)); err != nil {
		return nil, err
	}
	var from sourceFlags
	from.file.Name = base + ".csv"
	s, err := from.open(ctx, t.program, base+".yaml")
	if err != nil {
		return nil, err
	}
	defer s.Close()
	req := &runRequest{task: s.task, rows: s.rows, to: sinkFlags{out: base + "-results.csv", inputOrder: true}}
	req.after = func(ctx context.Context, _ *app.App, status jobs.Status) error {
		for result, err := range c.Results(ctx, status.Batch, jobs.Query{InputOrder: true}) {
			if err != nil {
				return err
			}
			results = append(results, result)
		}
		return nil
	}
	err = t.run(ctx, req)
	return results, err
}

func (t *tour) readProducts(ctx context.Context, c *app.App, taskText string) (last jobs.Result, err error) {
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
	t.tell("All %d results match the shop's own records. The last, by %s over %s:\n    %s", len(results), last.Source,
		last.Engine, last.Data)
	return last, nil
}
