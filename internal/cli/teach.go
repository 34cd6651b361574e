package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/app/teach"
	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/store/queue"
)

func correctCommand(a *program) *cobra.Command {
	const maxFields = 2000
	var keepOthers bool
	cmd := &cobra.Command{
		Use:   "correct JOB DATA",
		Short: "Teach a recipe the right values of a page, and queue the page again",
		Long: "Give the values that were wrong or in doubt: as JSON, or each as FIELD=VALUE, as the page shows it.\n" +
			"If any had been read wrongly, the recipe's other results are taken back too. The batch's jobs that failed for\n" +
			"want of an example are read again. `rote recipes withdraw` undoes it.",
		Example: `  rote correct 7000000002 '{"name": "Cedar Kettle", "price": 24.5}'` + "\n" +
			`  rote correct 7000000002 'price=1.299,00 €' brand=`,
		Args: arguments(2, 1+maxFields),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			job, err := jobArg(args[0])
			if err != nil {
				return err
			}
			done, err := correct(ctx, c, job, args[1:], keepOthers)
			if err != nil {
				return err
			}
			a.say("Corrected job %d. %s", job, takenBack(done))
			return a.warnIfStuck(ctx, c, queue.Target(job).Batch())
		}),
	}
	cmd.Flags().BoolVar(&keepOthers, "keep-others", false, "only this page was read wrongly: leave other results alone")
	return cmd
}

func correct(ctx context.Context, c *app.App, job int64, values []string, keepOthers bool) (app.Corrected, error) {
	if len(values) == 1 && json.Valid([]byte(values[0])) {
		return c.Correct(ctx, job, json.RawMessage(values[0]), keepOthers)
	}
	typed := map[string]string{}
	for _, pair := range values {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || strings.HasPrefix(name, "{") {
			return app.Corrected{}, errors.New(`DATA must be JSON, as in '{"price": 24.5}', or FIELD=VALUE, as in price=24,50`)
		}
		typed[name] = text
	}
	return c.CorrectTyped(ctx, job, typed, keepOthers)
}

func discoverCommand(a *program) *cobra.Command {
	var q app.CaptureRequest
	var wish teach.SourceWish
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "discover URL",
		Short: "Find a site's other pages that are like one",
		Long: "Look at the site's sitemaps, the listings above the page and its links, and print the `url` and `crawl` of a\n" +
			"task for each way to the other pages, likeliest first. That needs no model.",
		Example: "  rote discover https://shop.example/p/K1",
		Args:    arguments(1, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) error {
			q.URL = args[0]
			capture, err := c.Capture(ctx, q)
			if err != nil {
				return err
			}
			sources, err := c.Sources(ctx, capture.ID, wish)
			if err != nil || asJSON {
				return a.printJSON(sources, err)
			}
			if len(sources) == 0 {
				return errors.New("found no other page like this one; name a page that lists them with --listing")
			}
			return a.printSources(sources)
		}),
	}
	cmd.Flags().StringVar(&wish.Listing, "listing", "", "the `URL` of a page that lists them")
	cmd.Flags().StringVar(&q.Login, "login", "", "load pages under the login of this `NAME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, which also has a few of the pages")
	return cmd
}

func (a *program) printSources(sources []teach.PageSource) error {
	var files []string
	for _, s := range sources {
		file, err := draft.File(struct {
			URL   string `json:"url"`
			Crawl any    `json:"crawl"`
		}{s.URL, s.Crawl})
		if err != nil {
			return err
		}
		more := map[bool]string{true: " so far"}[s.More]
		files = append(files, fmt.Sprintf("# %s: %s%s\n%s", s.Kind, counted(int64(s.Found), "page"), more, file))
	}
	return a.printLine(strings.TrimSuffix(strings.Join(files, "---\n"), "\n"), nil)
}
