package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/store/evidence"
	"github.com/rote/rote/internal/store/queue"
)

func init() { register(groupInspect, explainCommand) }

func explainCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain JOB",
		Short: "Show where each of a job's values came from, or why the model was asked",
		Args:  arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *connection, args []string) error {
			target, err := queue.ParseTarget(args[0])
			if err != nil {
				return err
			}
			if !target.IsJob() {
				return fmt.Errorf("%s is a batch; give the id of one of its results", args[0])
			}
			e, err := evidence.Explain(ctx, c.DB, int64(target))
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(a.stdout, e)
			}
			writeExplanation(a.stdout, e)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func writeExplanation(w io.Writer, e evidence.Explanation) {
	line := func(format string, args ...any) { fmt.Fprintln(w, printable(fmt.Sprintf(format, args...))) }
	line("Job %d %s: %s", e.Job, strings.Replace(e.Status, "suspect", "is suspect", 1), e.URL)
	engine := map[string]string{"http": " over plain HTTP", "browser": " in the browser"}[e.Engine]
	switch {
	case e.Source == "replay" && e.Recipe != 0:
		line("Replayed%s by recipe %d, version %d.", engine, e.Recipe, e.Version)
	case e.Source == "model" && e.Steps == nil:
		line("Read%s by the model.", engine)
	}
	if e.Asked != "" {
		line("Why the model was asked: %s.", e.Asked)
	}
	if e.Audited {
		line("An audit checked it, and agreed.")
	}
	if e.Suspect {
		line("Its recipe was later found wrong, or corrected. To run it again: rote retry --suspect %d", e.Job)
	}
	if e.Error != "" {
		line("Error: %s", e.Error)
	}
	if p := e.Partial; p != nil {
		line("In doubt: %s. Sure: %.400s", strings.Join(p.Doubtful, ", "), p.Data)
	}
	writeTrace(line, e.Steps)
	for _, f := range e.Fields {
		fmt.Fprintln(w)
		value := []rune(string(f.Value))
		if len(value) > 160 {
			value = append(value[:160], '…')
		}
		line("%s = %s", f.Name, string(value))
		switch {
		case f.Element != "" && f.Text != "":
			line("  from %s: %q", f.Element, f.Text)
		case f.Element != "":
			line("  from %s", f.Element)
		case string(f.Value) == "null" || string(f.Value) == "[]":
			line("  not on the page")
		default:
			line("  from no one element")
		}
		for _, locator := range f.Locators {
			line("  ✓ %s", locator)
		}
	}
}
