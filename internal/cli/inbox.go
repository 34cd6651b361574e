package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
)

func inboxCommand(a *program) *cobra.Command {
	var list listing
	var filter views.InboxFilter
	var decided bool
	cmd := &cobra.Command{
		Use:   "inbox [BATCH]",
		Short: "List all that waits for a person, or who decided what",
		Long: "List sign-ins, paused batches, jobs in doubt and approvals. With --json, a job comes with its row, its steps,\n" +
			"its request and the site's answer. A job is listed as JOB:ATTEMPT. Given so to `rote approve`, `reject`,\n" +
			"`resolve` or `retry`, it is left alone if it has run again since.",
		Example: "  rote inbox --kind approval --search Acme\n  rote approve 7000000002:1\n  rote inbox 7 --decided",
		Args:    arguments(0, 1),
		RunE: a.connected(func(ctx context.Context, c *app.App, args []string) (err error) {
			if len(args) > 0 {
				if filter.Batch, err = batchArg(ctx, c, args); err != nil {
					return err
				}
			}
			if decided {
				all, err := c.Decisions(ctx, filter.Batch, int(list.limit))
				return writeList(a, all, err, list.asJSON, "Nobody has decided anything yet.", "JOB\tTASK\tVERDICT\tBY\tAT",
					func(d views.Decision) []any { return []any{d.Job, d.Task, d.Verdict, d.By, d.At} })
			}
			items, err := a.readInbox(ctx, c, filter, max(int(list.limit), 1))
			return writeList(a, items, err, list.asJSON, "Nothing waits for you.", "KIND\tID\tTASK\tWHY", inboxRow)
		}),
	}
	list.mount(cmd, "item", "jobs", 50)
	cmd.Flags().StringVar(&filter.Kind, "kind", "", "only items of this `KIND`: "+strings.Join(app.InboxKinds, ", "))
	cmd.Flags().StringVar(&filter.Text, "search", "", "only items whose task, row, URL or message holds this `TEXT`")
	cmd.Flags().BoolVar(&decided, "decided", false, "list who approved, rejected or resolved what, and when")
	cmd.MarkFlagsMutuallyExclusive("decided", "kind")
	cmd.MarkFlagsMutuallyExclusive("decided", "search")
	return cmd
}

// readInbox goes on through the short pages of a search, and says so if there is more than the limit.
func (a *program) readInbox(ctx context.Context, c *app.App, f views.InboxFilter, limit int) (items []views.Item, err error) {
	for at := (views.Cursor{Limit: limit}); ; at.Limit = limit - len(items) {
		in, err := c.Inbox(ctx, f, at)
		if items = append(items, in.Items...); err != nil || in.Next == "" {
			return items, err
		}
		if len(items) >= limit {
			a.say("There are more. To see them, raise --limit.")
			return items, nil
		}
		at.From, _ = strconv.ParseInt(in.Next, 10, 64) // views wrote it
	}
}

func inboxRow(i views.Item) []any {
	id, why := fmt.Sprintf("%d:%d", i.Job, i.Attempt), fmt.Sprintf("%.300s", i.Message)
	if i.Job == 0 {
		id, why = cmp.Or(i.Login, strconv.FormatInt(i.Batch, 10)), pauseText(i.Message)
	}
	if i.WantsCode {
		why += fmt.Sprintf(": run `rote login %s --code CODE`", i.Login)
	}
	return []any{i.Kind, id, i.Task, strings.ReplaceAll(why, "\n", " ")}
}

// shownTarget reads an id, or a job's id with the attempt at which `rote inbox` showed it.
func shownTarget(arg string) (t queue.Target, shown app.Shown, err error) {
	id, attempt, found := strings.Cut(arg, ":")
	if t, err = queue.ParseTarget(id); err != nil || !found {
		return t, shown, err
	}
	n, err := strconv.ParseInt(attempt, 10, 32)
	if err != nil || !t.IsJob() {
		return t, shown, fmt.Errorf("%q is not a job and its attempt, as `rote inbox` lists them", arg)
	}
	return t, app.Shown{Jobs: []app.ShownJob{{Job: int64(t), Attempt: int32(n)}}}, nil
}

func rejectCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "reject BATCH|JOB...",
		Short: "Turn down jobs that wait for approval",
		Long:  "Turn down jobs that wait for approval. They end as canceled, and send nothing. Other jobs are left alone.",
		RunE: a.steering(func(ctx context.Context, c *app.App, t queue.Target) error {
			n, err := c.Queue.Reject(ctx, t)
			if t.IsJob() && n == 0 {
				return a.done(err, "Left %v alone: it does not wait for approval, or has run again since it was listed.", t)
			}
			return a.done(err, "Rejected %s of batch %d.", counted(n, "job"), t.Batch())
		}),
	}
}
