package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app/demo"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
)

func init() { register(groupStart, demoCommand) }

func demoCommand(a *app) *cobra.Command {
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
			t := &tour{app: a, shop: new(demo.Shop), origin: "http://" + listener.Addr().String()}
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
			a.settings = settings.AllowHosts.With(a.settings, slices.Concat(settings.AllowHosts.Get(a.settings), []string{"127.0.0.1"}))
			return a.connect(ctx, func(c *connection) error {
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
func (t *tour) linger(ctx context.Context, c *connection) error {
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
		t.log = t.console.logger("warn")
		return t.work(ctx, c, queue.Options{Queues: []string{"default"}}, m)
	})
}
