package queue

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

// Each batch with jobs that are ready has one ticket in asynq. The worker that gets it claims as many jobs as it
// has capacity for, and sends the ticket to the back of the queue. So batches share the workers whatever their
// sizes, no job waits in a busy worker, and Redis holds one task per batch.
const (
	ticketType = "turn"
	// dispatchEvery is how often one of the workers gives a ticket to each batch that
	// lacks one: a new batch, one whose retry is due, one whose ticket was lost.
	dispatchEvery = 250 * time.Millisecond
	// maxTickets limits the batches that have a ticket in one lane of one queue. Later ones wait for these.
	maxTickets = 10_000
	// redisTimeout bounds a call, in case the server has vanished without a word.
	redisTimeout = 2 * time.Second
	// ticketTimeout is how long a lane waits for a ticket, while Redis fails, before it claims jobs without one.
	ticketTimeout = time.Second
)

// Of the tickets that wait, each priority gets a share by its weight, so none starves.
var weights = map[string]int{"high": 25, "normal": 5, "low": 1}

// asynqQueue names the asynq queue of a kind of batch.
func asynqQueue(queue string, l *lane, priority string) string {
	return "rote:" + queue + ":" + l.name + ":" + priority
}

// A dispatcher feeds one lane.
type dispatcher struct {
	*runner

	lane      *lane
	redis     redis.UniversalClient
	client    atomic.Pointer[asynq.Client]
	inspector *asynq.Inspector

	// feeding lets one claim or wait for capacity run at a time. It guards full, which holds the batches
	// whose last ticket started nothing, because the worker had all the jobs of them that it may hold.
	feeding    sync.Mutex
	full       map[int64]bool
	lastTicket atomic.Int64
}

func (r *runner) newDispatcher(l *lane, rdb redis.UniversalClient) *dispatcher {
	d := &dispatcher{runner: r, lane: l, redis: rdb, inspector: asynq.NewInspectorFromRedisClient(rdb), full: map[int64]bool{}}
	d.client.Store(asynq.NewClientFromRedisClient(rdb))
	return d
}

// serveQueues feeds the worker from all its queues until ctx ends.
func (r *runner) serveQueues(ctx context.Context, rdb redis.UniversalClient) error {
	var group errgroup.Group
	group.Go(func() error { return r.newDispatcher(r.http, rdb).serve(ctx) })
	group.Go(func() error { return r.newDispatcher(r.browser, rdb).serve(ctx) })
	group.Go(func() error { r.applyRetention(ctx); return nil })
	return group.Wait()
}

func (d *dispatcher) serve(ctx context.Context) error {
	asynqQueues := map[string]int{}
	for _, queue := range d.options.Queues {
		for priority, weight := range weights {
			asynqQueues[asynqQueue(queue, d.lane, priority)] = weight
		}
	}
	server := asynq.NewServerFromRedisClient(d.redis, asynq.Config{
		Concurrency: 1, Queues: asynqQueues, TaskCheckInterval: 100 * time.Millisecond, ShutdownTimeout: time.Second,
		LogLevel: asynq.FatalLevel, // dispatch reports an outage.
	})
	err := server.Start(asynq.HandlerFunc(func(ticket context.Context, t *asynq.Task) error {
		from, _ := asynq.GetQueueName(ticket)
		if batch, err := strconv.ParseInt(string(t.Payload()), 10, 64); err == nil {
			d.handleTicket(ctx, batch, from)
		}
		return nil
	}))
	if err != nil {
		return fmt.Errorf("start asynq: %w", err)
	}
	for ok := true; ok; ok = pause(ctx, dispatchEvery, nil) {
		if err := d.dispatch(ctx); err != nil && ctx.Err() == nil {
			d.outages.Warn().Err(err).Msg("cannot dispatch tickets; trying again")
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

// handleTicket claims from a batch, and returns when the lane has capacity for another ticket.
func (d *dispatcher) handleTicket(ctx context.Context, batch int64, from string) {
	d.feeding.Lock()
	defer d.feeding.Unlock()
	d.lastTicket.Store(time.Now().UnixNano())
	started, more := d.feed(ctx, batch)
	if more {
		_ = d.sendTicket(ctx, batch, from) // dispatch replaces a ticket that is lost.
	}
	if started > 0 {
		clear(d.full)
	} else if more {
		// When a full batch's ticket comes a second time, no batch has anything to start, so the worker waits.
		if d.full[batch] {
			d.await(ctx, d.lane, 100*time.Millisecond, d.fullBatchHasCapacity)
			clear(d.full)
		}
		d.full[batch] = true
	}
	for free := 0; free == 0 && ctx.Err() == nil; {
		free = d.awaitCapacity(ctx, d.lane, nil)
		d.lastTicket.Store(time.Now().UnixNano())
	}
}

func (d *dispatcher) fullBatchHasCapacity() bool {
	for id := range d.full {
		if b := d.batches[id]; b != nil {
			if free, share := d.capacity(d.lane, b); free >= share {
				return true
			}
		}
	}
	return false
}

func (d *dispatcher) feed(ctx context.Context, id int64) (started int, more bool) {
	b, err := d.load(ctx, id)
	if err == nil && b.lane == d.lane {
		started, more, err = d.claim(ctx, b)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, jobs.ErrNotFound) {
		d.outages.Warn().Err(err).Msg("cannot claim jobs")
	}
	return started, more
}

func (d *dispatcher) sendTicket(ctx context.Context, batch int64, to string) error {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	ticket := asynq.NewTask(ticketType, strconv.AppendInt(nil, batch, 10))
	_, err := d.client.Load().EnqueueContext(ctx, ticket, asynq.Queue(to), asynq.MaxRetry(0))
	return err
}

// dispatch makes Redis agree with Postgres, for each queue that no other worker has just dispatched.
func (d *dispatcher) dispatch(ctx context.Context) (problem error) {
	for _, queue := range d.options.Queues {
		call, cancel := context.WithTimeout(ctx, redisTimeout)
		mine, err := d.redis.SetNX(call, "rote:dealt:"+queue+":"+d.lane.name, d.name, dispatchEvery*4/5).Result()
		cancel()
		if mine {
			err = d.dispatchQueue(ctx, queue)
		}
		problem = errors.Join(problem, err)
	}
	if problem != nil {
		return errors.Join(problem, d.claimWithoutTickets(ctx))
	}
	return nil
}

func (d *dispatcher) dispatchQueue(ctx context.Context, queue string) error {
	ready, err := d.ready(ctx, []string{queue})
	waiting := map[string]map[int64]bool{}
	for _, b := range ready {
		to := asynqQueue(queue, d.lane, b.priority)
		if err == nil && waiting[to] == nil {
			waiting[to], err = d.waiting(to)
		}
		if err == nil && !waiting[to][b.id] {
			err = d.sendTicket(ctx, b.id, to)
		}
	}
	return err
}

// waiting returns the batches that have a ticket in an asynq queue. A batch whose ticket
// a worker was handling at the last dispatch has two by now, and one is removed.
func (d *dispatcher) waiting(asynqQueue string) (map[int64]bool, error) {
	tickets, err := d.inspector.ListPendingTasks(asynqQueue, asynq.PageSize(2*maxTickets))
	if errors.Is(err, asynq.ErrQueueNotFound) {
		// A client registers a queue only once, which a Redis that was wiped has forgotten.
		d.client.Store(asynq.NewClientFromRedisClient(d.redis))
	} else if err != nil {
		return nil, err
	}
	waiting := map[int64]bool{}
	for _, ticket := range tickets {
		batch, _ := strconv.ParseInt(string(ticket.Payload), 10, 64)
		if waiting[batch] {
			_ = d.inspector.DeleteTask(asynqQueue, ticket.ID) // It fails if a worker has just taken the ticket.
		}
		waiting[batch] = true
	}
	return waiting, nil
}

type readyBatch struct {
	id       int64
	priority string
}

func (d *dispatcher) ready(ctx context.Context, queues []string) (ready []readyBatch, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	// From the back of each batch's queue, where there are no dead index entries to step over.
	err = pg.Indexed(ctx, d.db, func(row pgx.Rows) error {
		var b readyBatch
		err := row.Scan(&b.id, &b.priority)
		ready = append(ready, b)
		return err
	}, `SELECT b.id, b.priority FROM rote.batches b, LATERAL (
			SELECT FROM rote.jobs WHERE state = 'queued' AND batch_id = b.id AND run_at <= now()
				AND id BETWEEN b.id * 1000000000 AND b.id * 1000000000 + b.total
				ORDER BY run_at DESC, id DESC LIMIT 1) j
		WHERE b.finished_at IS NULL AND b.queue = ANY ($1) AND b.browser = $2 AND b.paused IS NULL
			AND NOT b.attended AND b.handover IS DISTINCT FROM 'pending' LIMIT $3`,
		queues, d.lane == d.browser, maxTickets)
	return ready, err
}

// claimWithoutTickets keeps the lane fed for a while when Redis hands out no tickets.
// Batches then share it by chance, whatever their priority.
func (d *dispatcher) claimWithoutTickets(ctx context.Context) error {
	if time.Since(time.Unix(0, d.lastTicket.Load())) < ticketTimeout || !d.feeding.TryLock() {
		return nil
	}
	defer d.feeding.Unlock()
	ready, err := d.ready(ctx, d.options.Queues)
	for until := time.Now().Add(ticketTimeout); len(ready) > 0 && time.Now().Before(until) && ctx.Err() == nil; {
		d.awaitCapacity(ctx, d.lane, nil)
		i := rand.N(len(ready))
		if started, more := d.feed(ctx, ready[i].id); !more {
			ready = slices.Delete(ready, i, i+1)
		} else if started == 0 {
			pause(ctx, gatherSlots, nil)
		}
	}
	return err
}
