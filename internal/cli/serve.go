package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server"
	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/server/mcp"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/tokens"
)

const dashboardAddress = "127.0.0.1:7683"

func dashboardCommand(a *program) *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve the dashboard, the HTTP API and metrics",
		Long: "Serve the dashboard, the HTTP API and metrics, until stopped. It queues work and does none.\n" +
			"On loopback it prints a link that signs you in. Anywhere else, use a token from `rote token create`.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			return a.withDashboard(ctx, c, address, func(ctx context.Context, _ *health.Monitor) error {
				c.Queue.Reap(ctx, a.log)
				return nil
			})
		}),
	}
	cmd.Flags().StringVar(&address, "listen", dashboardAddress, "the `ADDRESS` to listen on")
	return cmd
}

func upCommand(a *program) *cobra.Command {
	var address string
	var options queue.Options
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run the dashboard and a worker together",
		Long:  "Run `rote dashboard` and `rote worker` in one process, until stopped.",
		Args:  arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			return a.withDashboard(ctx, c, address, working(c, options))
		}),
	}
	cmd.Flags().StringVar(&address, "listen", dashboardAddress, "the `ADDRESS` to listen on")
	cmd.Flags().StringSliceVar(&options.Queues, "queue", []string{"default"}, "the queues to take jobs from")
	mountConcurrency(cmd, &options)
	return cmd
}

// whileServing is what a process does for as long as its server is up.
type whileServing = func(context.Context, *health.Monitor) error

// withDashboard serves the dashboard for as long as f runs. If a newer rote migrates the database, f's context ends.
func (a *program) withDashboard(ctx context.Context, c *app.App, address string, f whileServing) error {
	current := func(ctx context.Context, m *health.Monitor) error {
		return c.WhileCurrent(ctx, func(ctx context.Context) error { return f(ctx, m) })
	}
	return a.withServer(ctx, c, address, current, func(m *health.Monitor, at *net.TCPAddr) (http.Handler, error) {
		if !at.IP.IsLoopback() {
			a.say("The dashboard listens on %s, without TLS. Sign in with a token from `rote token create NAME`.", at)
			return server.New(c, m, ""), nil
		}
		link := tokens.NewSecret()
		a.say("The dashboard is open until Ctrl-C. This link signs you in:")
		_, err := fmt.Fprintf(a.stdout, "http://%s/?token=%s\n", at, link) // to stdout alone, so that it stays out of the log
		return server.New(c, m, link), err
	})
}

// withChecks serves a worker's health, readiness and metrics for as long as f runs, if there is an address.
func (a *program) withChecks(ctx context.Context, c *app.App, address string, f whileServing) error {
	if address == "" {
		return f(ctx, health.New(c))
	}
	return a.withServer(ctx, c, address, f, func(m *health.Monitor, at *net.TCPAddr) (http.Handler, error) {
		mux := http.NewServeMux()
		m.Mount(mux, auth.Gate{Tokens: c.Tokens})
		a.log.Info().Stringer("address", at).Msg("serving /healthz, /readyz and /metrics")
		return mux, nil
	})
}

// withServer serves what build gives for as long as f runs. If serving fails, f's context ends.
func (a *program) withServer(ctx context.Context, c *app.App, address string, f whileServing,
	build func(*health.Monitor, *net.TCPAddr) (http.Handler, error),
) error {
	if err := c.ConnectRedis(ctx); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give --listen another address, such as 127.0.0.1:8000", err)
	}
	defer listener.Close()
	m := health.New(c)
	handler, err := build(m, listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: log.New(a.log, "", 0)}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop()
	}()

	err = f(serving, m)
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		server.Close()
	}
	if failed := <-served; !errors.Is(failed, http.ErrServerClosed) {
		return errors.Join(err, failed)
	}
	return err
}

func workerCommand(a *program) *cobra.Command {
	var address string
	var options queue.Options
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Work on queued jobs and fire schedules, until stopped",
		Long: "Take jobs from every batch, fire schedules and send notifications. Run any number of workers,\n" +
			"on any machines that share Postgres and Redis. Ctrl-C or SIGTERM hands unfinished jobs back.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			return a.withChecks(ctx, c, address, working(c, options))
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "", "serve /healthz, /readyz and /metrics at this `ADDRESS`, such as :7684")
	cmd.Flags().StringSliceVar(&options.Queues, "queue", []string{"default"}, "the queues to take jobs from")
	mountConcurrency(cmd, &options)
	return cmd
}

func mountConcurrency(cmd *cobra.Command, options *queue.Options) {
	cmd.Flags().IntVar(&options.Concurrency, "concurrency", 0, "the most jobs in progress at a time (default 4096)")
	cmd.Flags().IntVar(&options.BrowserConcurrency, "browser-concurrency", 0,
		"the most of those that use the browser (default twice the cores, from 4 to 16)")
}

// working is a whole worker, whose attempts the monitor counts.
func working(c *app.App, options queue.Options) whileServing {
	return func(ctx context.Context, m *health.Monitor) error {
		return c.WithWorker(ctx, func(w *app.Worker) error { return w.Work(ctx, m.WatchAttempts(w.Handle), options) })
	}
}

func mcpCommand(a *program) *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Offer extract, act, observe, enqueue and results to an agent",
		Long: "Serve the Model Context Protocol on stdin and stdout. Each call goes through the queue, with the\n" +
			"same recipes, network guard and commit rules as any job. This process works on the batches that it makes.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *app.App, _ []string) error {
			if err := c.ReadyFiles(ctx); err != nil {
				return err
			}
			return c.WhileCurrent(ctx, func(ctx context.Context) error {
				return c.WithWorker(ctx, func(w *app.Worker) error { return mcp.Serve(ctx, c, w) })
			})
		}),
	}
}
