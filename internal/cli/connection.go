package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/internal/store/queue"
)

// A connection is a command's hold on Postgres and Redis.
type connection struct {
	*connect.Servers

	queue *queue.Queue
}

// connect runs f with the servers that the settings name, or the private ones.
func (a *app) connect(ctx context.Context, f func(*connection) error) error {
	config := connect.Config{DatabaseURL: settings.DatabaseURL.Get(a.settings), RedisURL: settings.RedisURL.Get(a.settings)}
	var err error
	if config.Home, err = a.settings.HomeDir(); err != nil && config.DatabaseURL == "" {
		return err
	}
	s, err := connect.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() {
		if err := s.Close(); err != nil {
			a.log.Warn().Err(err).Msg("could not let go of the servers")
		}
	}()
	return f(&connection{s, queue.New(s.DB)})
}

// connected makes the RunE of a command that needs the servers from its start.
func (a *app) connected(run func(ctx context.Context, c *connection, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.connect(cmd.Context(), func(c *connection) error { return run(cmd.Context(), c, args) })
	}
}

// batch reads a batch's id from the first argument. With none, it is the newest batch.
func (c *connection) batch(ctx context.Context, args []string) (int64, error) {
	if len(args) > 0 {
		target, err := queue.ParseTarget(args[0])
		if err == nil && target.IsJob() {
			err = fmt.Errorf("%s is a job; its batch is %d", args[0], target.Batch())
		}
		return target.Batch(), err
	}
	newest, err := c.queue.Batches(ctx, 0, 1)
	if err != nil {
		return 0, err
	}
	if len(newest) == 0 {
		return 0, errors.New("there are no batches yet; start one with `rote run`")
	}
	return newest[0].Batch, nil
}

// warnIfNoWorker says so if nobody would take a batch's jobs, or a new batch's if batch is 0.
func (a *app) warnIfNoWorker(ctx context.Context, c *connection, queueName string, batch int64) {
	var served bool
	err := c.DB.QueryRow(ctx, `SELECT EXISTS (SELECT FROM rote.workers
		WHERE lease_until > now() AND (batch_id = $2 OR batch_id IS NULL AND $1 = ANY (queues)))`, queueName, batch).Scan(&served)
	switch {
	case err != nil || served:
	case queueName == "default":
		a.log.Warn().Msg("no worker is running; start one with `rote worker`")
	default:
		a.log.Warn().Msgf("no worker takes this queue; start one with `rote worker --queue %s`", queueName)
	}
}
