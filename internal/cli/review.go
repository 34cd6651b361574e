package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/app/review"
)

func reviewCommand(a *program) *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "review [BATCH]",
		Short: "Show what each field of a batch holds, its oddest rows and its audits",
		Long: "Show how often each field is empty, its range or commonest values, the oddest rows, and what was audited.\n" +
			"Each value comes with its job, its page and its element. The default is the newest batch.",
		Example: "  rote review 7\n  rote review 7 --all --json | jq .oddest",
		Args:    arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			batch, err := batchArg(ctx, c, args)
			if err != nil {
				return err
			}
			r, err := c.Review(ctx, batch, all)
			if err != nil || asJSON {
				return a.printJSON(r, err)
			}
			writeReview(a.stdout, batch, r)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "look at every result of a large batch, and not at a sample")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

const auditTime = "2 Jan 2006, 15:04 MST"

func writeReview(w io.Writer, batch int64, r *app.Review) {
	line := func(format string, args ...any) { fmt.Fprintln(w, printable(fmt.Sprintf(format, args...))) }
	cite := func(label string, c review.Citation) {
		where := []string{fmt.Sprint("job ", c.Job), c.URL, c.Element}
		if c.Record > 0 {
			where[0] += fmt.Sprint(", record ", c.Record)
		}
		if c.Suspect {
			where[0] += ", suspect"
		}
		line("  %-9s %.80s  (%s)", label, c.Value, strings.TrimSuffix(strings.Join(where, "; "), "; "))
	}
	if r.Sampled {
		line("Batch %d: a sample of %s of its %s. With --all, it looks at every one.", batch, grouped(r.LookedAt),
			counted(r.Results, "result"))
	} else {
		line("Batch %d: %s.", batch, counted(r.Results, "result"))
	}
	for _, way := range r.Ways {
		line("%9s %s", grouped(way.Count), way)
	}
	for _, f := range r.Fields {
		line("\n%s (%s): empty in %s of %s, %s", f.Name, cmp.Or(f.Origin, f.Kind), grouped(f.Empty), grouped(f.Count),
			counted(int64(f.Distinct), "different value"))
		for _, end := range f.Ends() {
			cite(end.Label, end.Citation)
		}
		for _, common := range f.Commonest {
			cite(grouped(common.Count)+" ×", common.Citation)
		}
	}
	switch {
	case r.TooFew():
		line("\nThere are too few results to tell which are odd.")
	case r.OddRows == 0:
		line("\nNo row stands out. That does not show that the values are right.")
	default:
		line("\nOdd rows: %s. The oddest:", grouped(r.OddRows))
	}
	for _, row := range r.Oddest {
		for _, v := range row.Values {
			cite(v.Field, v.Citation)
			line("%12s%s", "", v.Reason)
		}
	}
	line("\n%s", cmp.Or(r.Unaudited(), fmt.Sprintf("Audits: %d passed, %d failed.", r.Audits.Passed, r.Audits.Failed)))
	for _, p := range r.Audits.Latest {
		line("  %-9s %s  (job %d; %s) %s", p.Result, p.At.Format(auditTime), p.Job, p.URL, p.Differences)
	}
	for _, back := range r.TakenBack {
		line("On %s, results of recipe %d were taken back. %s", back.At.Format(auditTime), back.Recipe, back.Reason)
	}
}
