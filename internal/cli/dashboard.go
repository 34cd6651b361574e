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

	"github.com/rote/rote/internal/server"
	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/store/queue"
)

func init() {
	register(groupInspect, dashboardCommand)
	register(groupWork, upCommand)
}

const dashboardAddress = "127.0.0.1:7683"

func dashboardCommand(a *app) *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve the dashboard, the HTTP API and metrics",
		Long: "Serve the dashboard, the HTTP API and metrics, until stopped. It queues work and does none.\n" +
			"On loopback it prints a link that signs you in. Anywhere else, use a token from `rote token create`.",
		Args: arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *connection, _ []string) error {
			return a.withDashboard(ctx, c, address, func(ctx context.Context, _ *health.Monitor) error {
				<-ctx.Done()
				return nil
			})
		}),
	}
	cmd.Flags().StringVar(&address, "listen", dashboardAddress, "the `ADDRESS` to listen on")
	return cmd
}

func upCommand(a *app) *cobra.Command {
	var address string
	var options queue.Options
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run the dashboard and a worker together",
		Long:  "Run `rote dashboard` and `rote worker` in one process, until stopped.",
		Args:  arguments(0, 0),
		RunE: a.connected(func(ctx context.Context, c *connection, _ []string) error {
			return a.withDashboard(ctx, c, address, func(ctx context.Context, m *health.Monitor) error { return a.work(ctx, c, options, m) })
		}),
	}
	cmd.Flags().StringVar(&address, "listen", dashboardAddress, "the `ADDRESS` to listen on")
	cmd.Flags().StringSliceVar(&options.Queues, "queue", []string{"default"}, "the queues to take jobs from")
	mountConcurrency(cmd, &options)
	return cmd
}

// withDashboard serves the dashboard for as long as f runs.
func (a *app) withDashboard(ctx context.Context, c *connection, address string, f func(context.Context, *health.Monitor) error) error {
	return a.withServer(ctx, c, address, f, func(m *health.Monitor, at *net.TCPAddr) (http.Handler, error) {
		rdb, err := c.Redis(ctx)
		if err != nil {
			return nil, err
		}
		config := server.Config{DB: c.DB, Redis: rdb, Log: a.log, Monitor: m}
		// The link goes to stdout alone, so that it stays out of the log.
		if at.IP.IsLoopback() {
			config.Link = auth.NewSecret()
			a.say("The dashboard is open until Ctrl-C. This link signs you in:")
			_, err = fmt.Fprintf(a.stdout, "http://%s/?token=%s\n", at, config.Link)
		} else {
			a.say("The dashboard listens on %s, without TLS. Sign in with a token from `rote token create NAME`.", at)
		}
		return server.New(config), err
	})
}

// withChecks serves a worker's health, readiness and metrics for as long as f runs.
func (a *app) withChecks(ctx context.Context, c *connection, address string, f func(context.Context, *health.Monitor) error) error {
	return a.withServer(ctx, c, address, f, func(m *health.Monitor, at *net.TCPAddr) (http.Handler, error) {
		mux := http.NewServeMux()
		m.Mount(mux, auth.Gate{Tokens: auth.NewTokens(c.DB)})
		a.log.Info().Stringer("address", at).Msg("serving /healthz, /readyz and /metrics")
		return mux, nil
	})
}

// withServer serves what build gives for as long as f runs. If serving fails, f's context ends.
func (a *app) withServer(ctx context.Context, c *connection, address string, f func(context.Context, *health.Monitor) error,
	build func(*health.Monitor, *net.TCPAddr) (http.Handler, error),
) error {
	rdb, err := c.Redis(ctx)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give --listen another address, such as 127.0.0.1:8000", err)
	}
	defer listener.Close()
	m := health.New(c.DB, rdb)
	handler, err := build(m, listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(a.log, "", 0)}
	serving, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(listener)
		stop()
	}()

	err = f(serving, m)
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(patience) != nil {
		server.Close()
	}
	if failed := <-served; !errors.Is(failed, http.ErrServerClosed) {
		return errors.Join(err, failed)
	}
	return err
}
