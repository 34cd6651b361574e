package queue

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/rote/rote/jobs"
)

// Each batch with jobs that are ready has one turn in asynq. The worker that
// gets it claims as many jobs as it has room for, and sends the turn to the
// back of the line. So batches share the workers whatever their sizes, no job
// waits in a busy worker, and Redis holds one task per batch.
const (
	turnType = "turn"
	// dealEvery is how often one of the workers gives a turn to each batch that
	// lacks one: a new batch, one whose retry is due, one whose turn was lost.
	dealEvery = 250 * time.Millisecond
	// redisTimeout bounds a call, in case the server has vanished without a word.
	redisTimeout = 2 * time.Second
	// quietFor is how long a lane with room and ready jobs waits for a turn before it goes without.
	quietFor = time.Second
)

// Of the turns that wait, each priority gets a share by its weight, so none starves.
var weights = map[string]int{"high": 25, "normal": 5, "low": 1}

// line names the asynq queue of a kind of batch.
func line(queue string, l *lane, priority string) string {
	return "rote:" + queue + ":" + l.name + ":" + priority
}

// A dealer feeds one lane.
type dealer struct {
	*runner

	lane      *lane
	redis     redis.UniversalClient
	client    atomic.Pointer[asynq.Client]
	inspector *asynq.Inspector

	// feeding lets one claim or wait for room run at a time, and guards refused.
	feeding  sync.Mutex
	refused  map[int64]bool
	lastTurn atomic.Int64
}

// takeTurns feeds the worker from all its queues until ctx ends.
func (r *runner) takeTurns(ctx context.Context, rdb redis.UniversalClient) error {
	var group errgroup.Group
	for _, l := range []*lane{r.http, r.browser} {
		d := &dealer{runner: r, lane: l, redis: rdb, inspector: asynq.NewInspectorFromRedisClient(rdb), refused: map[int64]bool{}}
		d.client.Store(asynq.NewClientFromRedisClient(rdb))
		group.Go(func() error { return d.serve(ctx) })
	}
	group.Go(func() error { r.retain(ctx); return nil })
	return group.Wait()
}

func (d *dealer) serve(ctx context.Context) error {
	lines := map[string]int{}
	for _, queue := range d.options.Queues {
		for priority, weight := range weights {
			lines[line(queue, d.lane, priority)] = weight
		}
	}
	server := asynq.NewServerFromRedisClient(d.redis, asynq.Config{
		Concurrency: 1, Queues: lines, TaskCheckInterval: 100 * time.Millisecond, ShutdownTimeout: time.Second,
		LogLevel: asynq.FatalLevel, // deal reports an outage.
	})
	err := server.Start(asynq.HandlerFunc(func(turn context.Context, t *asynq.Task) error {
		from, _ := asynq.GetQueueName(turn)
		if batch, err := strconv.ParseInt(string(t.Payload()), 10, 64); err == nil {
			d.takeTurn(ctx, batch, from)
		}
		return nil
	}))
	if err != nil {
		return fmt.Errorf("start asynq: %w", err)
	}
	for ok := true; ok; ok = pause(ctx, dealEvery, nil) {
		if err := d.deal(ctx); err != nil && ctx.Err() == nil {
			d.outages.Warn().Err(err).Msg("cannot deal turns; trying again")
		}
	}
	// With Redis away, asynq takes long to stop. Its handler claims nothing now.
	stopped := make(chan struct{})
	go func() { defer close(stopped); server.Shutdown() }()
	pause(context.WithoutCancel(ctx), time.Second, stopped)
	d.feeding.Lock()
	defer d.feeding.Unlock()
	return nil
}

// takeTurn claims from a batch, and returns when the lane has room for another turn.
func (d *dealer) takeTurn(ctx context.Context, batch int64, from string) {
	d.feeding.Lock()
	defer d.feeding.Unlock()
	d.lastTurn.Store(time.Now().UnixNano())
	started, more := d.feed(ctx, batch)
	if more {
		_ = d.offer(ctx, batch, from) // deal makes up for a turn that is lost.
	}
	if started > 0 {
		clear(d.refused)
	} else if more {
		// The worker holds its fill of this batch. Once every turn has come round in vain, it rests.
		if d.refused[batch] {
			d.await(ctx, d.lane, 100*time.Millisecond, d.roomForRefused)
			clear(d.refused)
		}
		d.refused[batch] = true
	}
	for full := true; full && ctx.Err() == nil; {
		d.awaitRoom(ctx, d.lane, nil)
		d.mu.Lock()
		free, _ := d.room(d.lane, nil)
		d.mu.Unlock()
		full = free == 0
		d.lastTurn.Store(time.Now().UnixNano())
	}
}

func (d *dealer) roomForRefused() bool {
	for id := range d.refused {
		if b := d.batches[id]; b != nil {
			if free, share := d.room(d.lane, b); free >= share {
				return true
			}
		}
	}
	return false
}

func (d *dealer) feed(ctx context.Context, id int64) (started int, more bool) {
	b, err := d.load(ctx, id)
	if err == nil && b.lane == d.lane {
		started, more, err = d.claim(ctx, b)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, jobs.ErrNotFound) {
		d.outages.Warn().Err(err).Msg("cannot claim jobs")
	}
	return started, more
}

func (d *dealer) offer(ctx context.Context, batch int64, to string) error {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	_, err := d.client.Load().EnqueueContext(ctx, asynq.NewTask(turnType, strconv.AppendInt(nil, batch, 10)), asynq.Queue(to), asynq.MaxRetry(0))
	return err
}
