package polite

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"sync"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/lease"
)

const (
	// slotTerm is how long a dead worker's page loads still count against a host.
	slotTerm = 15 * time.Second
	// ahead is how early a load may reserve its time, which keeps a high rate exact in spite of round trips.
	ahead = 20 * time.Millisecond
	// slotPoll is how often a job asks whether another worker has freed a slot.
	slotPoll = 50 * time.Millisecond
	// placeLife is how long a job that has stopped asking for a slot keeps its place.
	placeLife = 5 * slotPoll
	// maxUnlimited is how many pages a worker loads at once from one host without limits, in batches of
	// several hosts. It is half of what a worker first holds of a batch, so that the other half moves on.
	maxUnlimited = 256
)

// A waitList holds one batch's jobs that wait for one host in this worker.
// Only the job at its head asks Redis, so that batches on a host alternate.
type waitList struct {
	head, freed chan struct{}
	// Guarded by Hosts.mu. users counts the waiting jobs and the loads in progress.
	waiting, users int
	// loadTime is a moving average, and moved is when a load last began.
	loadTime time.Duration
	moved    time.Time
}

type waitKey struct {
	host  string
	batch int64 // -1 for the list that all batches share for a host without limits
}

// reserve lets one load begin. Tasks with the same limits share them, and all together keep to the most
// generous limits in use, so that a strict task is not starved by a lax one. Slots go to those that have
// waited longest. It answers {1, wait} for a reservation, and else {0, wait}, with -1 for no free slot.
var reserve = script(`
local anyLast, ownLast, slots, backoffs, waiting, seen = unpack(KEYS)
local host, token = ARGV[1], ARGV[2]
local interval, limit = tonumber(ARGV[3]), tonumber(ARGV[4])
local life, ahead, placeLife = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local last, itsInterval = string.match(redis.call('GET', anyLast) or '0 0', '(%S+) (%S+)')
local at = math.max(now, last + math.min(interval, tonumber(itsInterval)),
	tonumber(redis.call('GET', ownLast) or 0) + interval, tonumber(redis.call('ZSCORE', backoffs, host) or 0))
if at - now > ahead then return {0, math.ceil((at - now - ahead) * 1000)} end
if limit > 0 then
	redis.call('ZREMRANGEBYSCORE', slots, '-inf', now)
	for _, gone in ipairs(redis.call('ZRANGEBYSCORE', seen, '-inf', now - placeLife)) do
		redis.call('ZREM', seen, gone)
		redis.call('ZREM', waiting, gone)
	end
	local taken, own, most = redis.call('ZRANGE', slots, 0, -1), 0, limit
	for _, slot in ipairs(taken) do
		local itsLimit = tonumber(string.match(slot, '^%d+'))
		most = math.max(most, itsLimit)
		if itsLimit == limit then own = own + 1 end
	end
	if own >= limit and most > limit then return {0, -1} end
	if own >= limit or #taken + (redis.call('ZRANK', waiting, token) or redis.call('ZCARD', waiting)) >= most then
		redis.call('ZADD', waiting, 'NX', now, token)
		redis.call('ZADD', seen, now, token)
		redis.call('PEXPIRE', waiting, life)
		redis.call('PEXPIRE', seen, life)
		return {0, -1}
	end
	redis.call('ZREM', waiting, token)
	redis.call('ZADD', slots, now + life, token)
	redis.call('PEXPIRE', slots, life)
end
redis.call('SET', anyLast, string.format('%.3f %.3f', at, interval), 'PX', math.ceil(interval) + 60000)
redis.call('SET', ownLast, string.format('%.3f', at), 'PX', math.ceil(interval) + 60000)
return {1, math.ceil((at - now) * 1000)}`)

// spaceOut spaces the jobs that are put back at the host's pace, so that each comes back about once.
var spaceOut = script(`
local at = math.max(now + ARGV[1], tonumber(redis.call('GET', KEYS[1]) or 0) + ARGV[2])
redis.call('SET', KEYS[1], string.format('%.3f', at), 'PX', math.ceil(at - now))
return math.ceil(at - now)`)

var renewSlot = script(`
redis.call('ZADD', KEYS[1], 'XX', now + ARGV[2], ARGV[1])
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)

// join enters the visit in a list whose head has room for width jobs. The caller holds Hosts.mu.
func (v *Visit) join(key waitKey, width int) *waitList {
	l := v.hosts.waitLists[key]
	if l == nil {
		l = &waitList{head: make(chan struct{}, width), freed: make(chan struct{}, 1), moved: time.Now()}
		v.hosts.waitLists[key] = l
	}
	l.users++
	v.slot = &slot{hosts: v.hosts, key: key, list: l, release: func() {}}
	return l
}

// awaitLocalSlot keeps a batch of many hosts from spending all of a worker on one that has no limits.
// It needs no Redis. If the host's loads have stalled, it puts the job back.
func (v *Visit) awaitLocalSlot(ctx context.Context) (err error) {
	h := v.hosts
	h.mu.Lock()
	l := v.join(waitKey{v.host, -1}, maxUnlimited)
	maxWait := maxWaitInPlace - time.Since(l.moved)
	h.mu.Unlock()
	if !clock.Signal(l.head) {
		v.job.Idle(func() { err = v.awaitHead(ctx, time.After(maxWait), time.Millisecond) })
	}
	if err == nil {
		v.slot.release = func() {
			h.mu.Lock()
			defer h.mu.Unlock()
			<-l.head
			l.moved = time.Now() // Here a load's end is what shows progress.
		}
	}
	return err
}

func (v *Visit) awaitHead(ctx context.Context, giveUp <-chan time.Time, pace time.Duration) error {
	select {
	case v.slot.list.head <- struct{}{}:
		return nil
	case <-giveUp:
		return v.putBack(ctx, time.Second, pace)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitSlot waits until the host's rate and concurrency allow one more load.
func (v *Visit) awaitSlot(ctx context.Context, interval time.Duration) (err error) {
	h := v.hosts
	h.mu.Lock()
	l, pace := v.join(waitKey{v.host, v.job.Batch}, 1), interval
	if pace == 0 {
		pace = min(max(l.loadTime/time.Duration(v.limits.Concurrency), 2*time.Millisecond), 200*time.Millisecond)
	}
	// The list holds about a second's loads, and none behind a head that is stuck.
	long := l.waiting >= min(max(int(time.Second/pace), 2), 64) || l.waiting > 0 && time.Since(l.moved) > maxWaitInPlace
	l.waiting++
	h.mu.Unlock()

	if long && v.mayPutBack() {
		err = v.putBack(ctx, time.Second, pace)
	} else {
		v.job.Idle(func() { err = v.queueUp(ctx, interval, pace) })
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.waiting--; err == nil {
		l.moved, v.slot.began = time.Now(), time.Now()
	}
	return err
}

func (v *Visit) queueUp(ctx context.Context, interval, pace time.Duration) (err error) {
	for err == nil {
		var wait time.Duration
		if wait, err = v.reserveSlot(ctx, interval, pace); err == nil {
			err = clock.Sleep(ctx, wait, nil)
		}
		// A pause may have begun since the reservation.
		if err != nil || v.hosts.backoff(ctx, v.host) <= 0 {
			break
		}
		v.slot.release()
		err = v.awaitBackoff(ctx)
	}
	return err
}

// reserveSlot returns how long it is until the time that it has reserved.
func (v *Visit) reserveSlot(ctx context.Context, interval, pace time.Duration) (time.Duration, error) {
	// A job that is under way goes before those that have not begun, which may be waiting for what it learns.
	if *v.job.Visits == 0 {
		var giveUp <-chan time.Time
		if v.mayPutBack() {
			giveUp = time.After(maxWaitInPlace + pace)
		}
		if err := v.awaitHead(ctx, giveUp, pace); err != nil {
			return 0, err
		}
		defer func() { <-v.slot.list.head }()
	}
	token := fmt.Sprint(v.limits.Concurrency, ":", rand.Text())
	keys := []string{"rote:last:" + v.host, fmt.Sprint("rote:last:", v.host, "/", interval), slotsKey(v.host),
		backoffsKey, "rote:waiting:" + v.host, "rote:seen:" + v.host}
	for {
		reply, err := v.hosts.call(ctx, reserve, keys, v.host, token, millis(interval), v.limits.Concurrency,
			slotTerm.Milliseconds(), millis(ahead), millis(placeLife)).Int64Slice()
		if err != nil {
			// With no way to keep the host's limits, the job waits until there is one.
			if ctx.Err() != nil || v.job.Batch == 0 {
				return 0, cmp.Or(ctx.Err(), fmt.Errorf("ask Redis for the host's limits: %w", err))
			}
			reply = []int64{0, time.Second.Microseconds()}
		}
		switch wait := time.Duration(reply[1]) * time.Microsecond; {
		case reply[0] == 1:
			if v.limits.Concurrency > 0 {
				v.slot.keep(context.WithoutCancel(ctx), token)
			}
			return wait, nil
		case wait > maxWaitInPlace && v.mayPutBack():
			return 0, v.putBack(ctx, wait, pace)
		case wait < 0:
			err = clock.Sleep(ctx, slotPoll, v.slot.list.freed)
		case *v.job.Visits == 0:
			// The jitter gives every waiting list the same chance at the host's next load.
			err = clock.Sleep(ctx, wait+ahead/4+mathrand.N(ahead/2), nil)
		default:
			err = clock.Sleep(ctx, wait, nil)
		}
		if err != nil {
			return 0, err
		}
	}
}

func (v *Visit) putBack(ctx context.Context, least, pace time.Duration) error {
	key := fmt.Sprintf("rote:parked:%d:%s", v.job.Batch, v.host)
	if wait, err := v.hosts.call(ctx, spaceOut, []string{key}, millis(least), millis(pace)).Int64(); err == nil {
		least = time.Duration(wait) * time.Millisecond
	}
	return fault.New(fault.RateLimited, "waiting for its turn at %s", v.host).After(least)
}

// A slot is one page load's share of a host's concurrency.
type slot struct {
	hosts   *Hosts
	key     waitKey
	list    *waitList
	began   time.Time
	release func()
	left    sync.Once
}

func slotsKey(host string) string { return "rote:seats:" + host }

// keep renews a slot that was just reserved in Redis, until its release. A load that loses
// its slot goes on: a limit is a courtesy to the site, and no fault of Redis may cut a form short.
func (s *slot) keep(ctx context.Context, token string) {
	key := slotsKey(s.key.host)
	_, s.release = lease.Lease{
		Term: slotTerm,
		Renew: func(ctx context.Context) (bool, error) {
			return s.hosts.call(ctx, renewSlot, []string{key}, token, slotTerm.Milliseconds()).Bool()
		},
		Release: func(ctx context.Context) { s.hosts.redis.ZRem(ctx, key, token); clock.Signal(s.list.freed) },
	}.Keep(ctx, time.Now())
}

// leave ends the load. It does nothing for a nil slot, or a second time.
func (s *slot) leave() {
	if s == nil {
		return
	}
	s.left.Do(func() {
		s.release()
		s.hosts.mu.Lock()
		defer s.hosts.mu.Unlock()
		if !s.began.IsZero() {
			s.list.loadTime += (time.Since(s.began) - s.list.loadTime) / 8
		}
		if s.list.users--; s.list.users == 0 {
			delete(s.hosts.waitLists, s.key)
		}
	})
}
