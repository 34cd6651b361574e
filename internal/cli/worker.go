package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker"
)

func init() { register(groupWork, workerCommand) }

func workerCommand(a *app) *cobra.Command {
	var address string
	var options queue.Options
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Work on queued jobs and fire schedules, until stopped",
		Long: "Take jobs from every batch, fire schedules and send notifications. Run any number of workers,\n" +
			"on any machines that share Postgres and Redis. Ctrl-C or SIGTERM hands unfinished jobs back.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *connection, _ []string) error {
			work := func(ctx context.Context, m *health.Monitor) error { return a.work(ctx, c, options, m) }
			if address == "" {
				return work(ctx, nil)
			}
			return a.withChecks(ctx, c, address, work)
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "", "serve /healthz, /readyz and /metrics at this `ADDRESS`, such as :7684")
	cmd.Flags().StringSliceVar(&options.Queues, "queue", []string{"default"}, "the queues to take jobs from")
	mountConcurrency(cmd, &options)
	return cmd
}

func mountConcurrency(cmd *cobra.Command, options *queue.Options) {
	cmd.Flags().IntVar(&options.Concurrency, "concurrency", 0, "the most jobs in progress at a time (default 4096)")
	cmd.Flags().IntVar(&options.BrowserConcurrency, "browser-concurrency", 0, "the most of those that use the browser (default twice the cores, from 4 to 16)")
}

// withSettings adds to a worker's flags what the settings say.
func (a *app) withSettings(options queue.Options) queue.Options {
	options.Log = a.log
	options.Grace = settings.Grace.Get(a.settings)
	options.JobTimeout = settings.JobTimeout.Get(a.settings)
	options.Retention = settings.Retention.Get(a.settings)
	return options
}

// work is a whole worker, until ctx ends. m, unless nil, counts its attempts.
func (a *app) work(ctx context.Context, c *connection, options queue.Options, m *health.Monitor) error {
	rdb, err := c.Redis(ctx)
	if err != nil {
		return err
	}
	sender, err := notify.NewSender(c.DB, a.settings, a.log)
	if err != nil {
		return err
	}
	return a.withWorker(ctx, c, func(w *worker.Worker) error {
		handle := w.Handle
		if m != nil {
			handle = m.WatchAttempts(handle)
		}
		options.Report = w.Report
		queues := options.Queues
		if len(queues) == 0 {
			queues = []string{"default"}
		}
		defer a.startChores(ctx, c, sender, 0, func(ctx context.Context) error { return w.ConfirmAbandoned(ctx, queues) })()
		options = a.withSettings(options)
		a.log.Info().Strs("queues", options.Queues).Msg("working")
		return c.queue.Work(ctx, rdb, handle, options)
	})
}
