package queue

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/hibiken/asynq"
	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

// maxTurns limits the batches that have a turn in one lane of one queue. Later ones wait for these.
const maxTurns = 10_000

// deal makes Redis agree with Postgres, for each queue that no other worker has just dealt.
func (d *dealer) deal(ctx context.Context) error {
	var problem error
	for _, queue := range d.options.Queues {
		call, cancel := context.WithTimeout(ctx, redisTimeout)
		mine, err := d.redis.SetNX(call, "rote:dealt:"+queue+":"+d.lane.name, d.name, dealEvery*4/5).Result()
		cancel()
		if mine {
			err = d.dealQueue(ctx, queue)
		}
		problem = errors.Join(problem, err)
	}
	if problem != nil {
		return errors.Join(problem, d.goWithout(ctx))
	}
	return nil
}

func (d *dealer) dealQueue(ctx context.Context, queue string) error {
	ready, err := d.ready(ctx, []string{queue})
	if err != nil {
		return err
	}
	byLine := map[string][]int64{}
	for _, b := range ready {
		to := line(queue, d.lane, b.priority)
		byLine[to] = append(byLine[to], b.id)
	}
	for to, batches := range byLine {
		waiting, err := d.waiting(to)
		if err != nil {
			return err
		}
		for _, batch := range batches {
			if !waiting[batch] {
				if err := d.offer(ctx, batch, to); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// waiting returns the batches that have a turn in a line. A turn that was in a
// worker's hands at the last deal has a twin by now, which is removed.
func (d *dealer) waiting(line string) (map[int64]bool, error) {
	turns, err := d.inspector.ListPendingTasks(line, asynq.PageSize(2*maxTurns))
	if errors.Is(err, asynq.ErrQueueNotFound) {
		// A client registers a queue only once, which a Redis that was wiped has forgotten.
		d.client.Store(asynq.NewClientFromRedisClient(d.redis))
	} else if err != nil {
		return nil, err
	}
	waiting := map[int64]bool{}
	for _, turn := range turns {
		batch, _ := strconv.ParseInt(string(turn.Payload), 10, 64)
		if waiting[batch] {
			_ = d.inspector.DeleteTask(line, turn.ID) // It fails if a worker has just taken the turn.
		}
		waiting[batch] = true
	}
	return waiting, nil
}

type readyBatch struct {
	id       int64
	priority string
}

func (d *dealer) ready(ctx context.Context, queues []string) ([]readyBatch, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var ready []readyBatch
	// From the back of each batch's queue, where there are no dead index entries to step over.
	err := pg.Indexed(ctx, d.db, func(row pgx.Rows) error {
		var b readyBatch
		err := row.Scan(&b.id, &b.priority)
		ready = append(ready, b)
		return err
	}, `SELECT b.id, b.priority FROM rote.batches b, LATERAL (
			SELECT FROM rote.jobs WHERE state = 'queued' AND batch_id = b.id AND run_at <= now() ORDER BY run_at DESC, id DESC LIMIT 1) j
		WHERE b.finished_at IS NULL AND b.queue = ANY ($1) AND b.browser = $2 AND b.paused IS NULL LIMIT $3`,
		queues, d.lane == d.browser, maxTurns)
	return ready, err
}

// goWithout keeps the lane fed for a while when Redis hands out no turns.
// Batches then share it by chance, whatever their priority.
func (d *dealer) goWithout(ctx context.Context) error {
	if time.Since(time.Unix(0, d.lastTurn.Load())) < quietFor || !d.feeding.TryLock() {
		return nil
	}
	defer d.feeding.Unlock()
	ready, err := d.ready(ctx, d.options.Queues)
	for until := time.Now().Add(quietFor); len(ready) > 0 && time.Now().Before(until) && ctx.Err() == nil; {
		d.awaitRoom(ctx, d.lane, nil)
		i := rand.N(len(ready))
		if started, more := d.feed(ctx, ready[i].id); !more {
			ready = append(ready[:i], ready[i+1:]...)
		} else if started == 0 {
			pause(ctx, gather, nil)
		}
	}
	return err
}
