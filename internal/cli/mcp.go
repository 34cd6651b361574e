package cli

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/server/mcp"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/task"
)

func init() { register(groupWork, mcpCommand) }

func mcpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer extract, act, observe, enqueue and results to an agent",
		Long: "Serve the Model Context Protocol on stdin and stdout. Each call goes through the queue, with the\n" +
			"same recipes, network guard and commit rules as any job. This process works on the batches that it makes.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *connection, _ []string) error {
			return a.withWorker(ctx, c, func(w *worker.Worker) error { return a.serveAgent(ctx, c, w) })
		}),
	}
}

func (a *app) serveAgent(ctx context.Context, c *connection, w *worker.Worker) error {
	rdb, err := c.Redis(ctx)
	if err != nil {
		return err
	}
	sender, err := notify.NewSender(c.DB, a.settings, a.log)
	if err != nil {
		return err
	}
	return mcp.Serve(ctx, &sdk.StdioTransport{}, mcp.Config{
		Queue: c.queue, Inspect: inspect.New(c.DB, rdb), Log: a.log,
		Work: func(ctx context.Context, batch int64) error {
			stopChores := a.startChores(ctx, c, sender, batch)
			err := c.queue.WorkBatch(ctx, batch, w.Handle, a.withSettings(queue.Options{Report: w.Report}))
			if stopChores(); err != nil || ctx.Err() != nil {
				return err
			}
			return a.finishChores(ctx, c, sender, batch)
		},
		Observe: func(ctx context.Context, q mcp.Look) (any, []byte, error) {
			seen, err := w.Observe(ctx, worker.Sighting{
				URL: q.URL, Instruction: q.Instruction, Row: task.Row(q.Values.RawMessage), Login: q.Login, Screenshot: q.Screenshot,
			})
			if err != nil {
				return nil, nil, err
			}
			return seen, seen.Screenshot, nil
		},
	})
}
