package polite

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"sync"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
)

const (
	// seatLife is how long a dead worker's page loads still count against a host.
	seatLife = 15 * time.Second
	// ahead is how early a load may book its time, which keeps a high rate exact in spite of round trips.
	ahead = 20 * time.Millisecond
	// seatPoll is how often a job asks whether another worker has freed a seat.
	seatPoll = 50 * time.Millisecond
	// placeLife is how long a job that has stopped asking for a seat keeps its place.
	placeLife = 5 * seatPoll
)

// A line holds one batch's jobs that wait for one host in this worker. Only
// its head asks Redis, so that batches on a host take turns.
type line struct {
	head  chan struct{}
	freed chan struct{}
	// Guarded by Hosts.mu. users counts the waiting jobs and the loads in progress.
	waiting, users int
	// loadTime is a moving average, and moved is when a load last began.
	loadTime time.Duration
	moved    time.Time
}

type lineKey struct {
	host  string
	batch int64
}

// book lets one load begin. Tasks with the same limits share them, and all
// together keep to the most generous limits in use, so that a strict task gets
// turns beside a lax one. Seats go to those that have waited longest. It
// answers {1, wait} for a booking, and else {0, wait}, with -1 for no free seat.
var book = script(`
local anyLast, ownLast, seats, backoffs, waiting, seen = unpack(KEYS)
local host, token = ARGV[1], ARGV[2]
local interval, limit, life, ahead, patience = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local last, itsInterval = string.match(redis.call('GET', anyLast) or '0 0', '(%S+) (%S+)')
local at = math.max(now, last + math.min(interval, tonumber(itsInterval)),
	tonumber(redis.call('GET', ownLast) or 0) + interval, tonumber(redis.call('ZSCORE', backoffs, host) or 0))
if at - now > ahead then return {0, math.ceil((at - now - ahead) * 1000)} end
if limit > 0 then
	redis.call('ZREMRANGEBYSCORE', seats, '-inf', now)
	for _, gone in ipairs(redis.call('ZRANGEBYSCORE', seen, '-inf', now - patience)) do
		redis.call('ZREM', seen, gone)
		redis.call('ZREM', waiting, gone)
	end
	local taken, own, most = redis.call('ZRANGE', seats, 0, -1), 0, limit
	for _, seat in ipairs(taken) do
		local itsLimit = tonumber(string.match(seat, '^%d+'))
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
	redis.call('ZADD', seats, now + life, token)
	redis.call('PEXPIRE', seats, life)
end
redis.call('SET', anyLast, string.format('%.3f %.3f', at, interval), 'PX', math.ceil(interval) + 60000)
redis.call('SET', ownLast, string.format('%.3f', at), 'PX', math.ceil(interval) + 60000)
return {1, math.ceil((at - now) * 1000)}`)

// park spaces the jobs that are put back at the host's pace, so that each comes back about once.
var park = script(`
local at = math.max(now + ARGV[1], tonumber(redis.call('GET', KEYS[1]) or 0) + ARGV[2])
redis.call('SET', KEYS[1], string.format('%.3f', at), 'PX', math.ceil(at - now))
return math.ceil(at - now)`)

var renewSeat = script(`redis.call('ZADD', KEYS[1], 'XX', now + ARGV[2], ARGV[1]) return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)

// awaitTurn waits until the host's rate and concurrency allow one more load.
func (v *Visit) awaitTurn(ctx context.Context, interval time.Duration) (err error) {
	h, key := v.hosts, lineKey{v.host, v.job.Batch}
	h.mu.Lock()
	l := h.lines[key]
	if l == nil {
		l = &line{head: make(chan struct{}, 1), freed: make(chan struct{}, 1), moved: time.Now()}
		h.lines[key] = l
	}
	pace := interval
	if pace == 0 {
		pace = min(max(l.loadTime/time.Duration(v.manners.Concurrency), 2*time.Millisecond), 200*time.Millisecond)
	}
	// The line holds about a second's loads, and none behind a head that is stuck.
	long := l.waiting >= min(max(int(time.Second/pace), 2), 64) || l.waiting > 0 && time.Since(l.moved) > maxWaitInPlace
	l.waiting++
	l.users++
	h.mu.Unlock()

	s := &seat{hosts: h, key: key, line: l}
	if long && v.mayPutBack() {
		err = v.putBack(ctx, time.Second, pace)
	} else {
		v.job.Idle(func() { err = v.queueUp(ctx, s, interval, pace) })
	}
	h.mu.Lock()
	if l.waiting--; err == nil {
		l.moved = time.Now()
	}
	h.mu.Unlock()
	if err != nil {
		s.leave(context.WithoutCancel(ctx))
		return err
	}
	s.began, v.seat = time.Now(), s
	return nil
}

func (v *Visit) queueUp(ctx context.Context, s *seat, interval, pace time.Duration) error {
	for {
		wait, err := v.bookTurn(ctx, s, interval, pace)
		if err != nil {
			return err
		}
		if err := queue.Sleep(ctx, wait, nil); err != nil {
			return err
		}
		// A pause may have begun since the booking.
		if v.hosts.backoff(ctx, v.host) <= 0 {
			return nil
		}
		s.free(ctx)
		if err := v.awaitBackoff(ctx); err != nil {
			return err
		}
	}
}

// bookTurn returns how long it is until the time that it has booked.
func (v *Visit) bookTurn(ctx context.Context, s *seat, interval, pace time.Duration) (time.Duration, error) {
	// A job that is under way goes before those that have not begun, which may be waiting for what it learns.
	if v.job.Visits == 0 {
		var giveUp <-chan time.Time
		if v.mayPutBack() {
			giveUp = time.After(maxWaitInPlace + pace)
		}
		select {
		case <-giveUp:
			return 0, v.putBack(ctx, time.Second, pace)
		case s.line.head <- struct{}{}:
			defer func() { <-s.line.head }()
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	token := fmt.Sprint(v.manners.Concurrency, ":", rand.Text())
	keys := []string{"rote:last:" + v.host, fmt.Sprint("rote:last:", v.host, "/", interval), s.seatsKey(), backoffsKey, "rote:waiting:" + v.host, "rote:seen:" + v.host}
	for {
		reply, err := v.hosts.call(ctx, book, keys, v.host, token, millis(interval), v.manners.Concurrency,
			seatLife.Milliseconds(), millis(ahead), millis(placeLife)).Int64Slice()
		if err != nil {
			// With no way to keep the host's limits, the job waits until there is one.
			if ctx.Err() != nil || v.job.Batch == 0 {
				return 0, cmp.Or(ctx.Err(), fmt.Errorf("ask Redis for the host's limits: %w", err))
			}
			reply = []int64{0, time.Second.Microseconds()}
		}
		switch wait := time.Duration(reply[1]) * time.Microsecond; {
		case reply[0] == 1:
			if v.manners.Concurrency > 0 {
				s.take(context.WithoutCancel(ctx), token)
			}
			return wait, nil
		case wait > maxWaitInPlace && v.mayPutBack():
			return 0, v.putBack(ctx, wait, pace)
		case wait < 0:
			err = queue.Sleep(ctx, seatPoll, s.line.freed)
		case v.job.Visits == 0:
			err = queue.Sleep(ctx, wait+jitter(), nil)
		default:
			err = queue.Sleep(ctx, wait, nil)
		}
		if err != nil {
			return 0, err
		}
	}
}

// jitter gives every waiting line the same chance at a host's next load.
func jitter() time.Duration { return ahead/4 + mathrand.N(ahead/2) }

func (v *Visit) putBack(ctx context.Context, least, pace time.Duration) error {
	key := fmt.Sprintf("rote:parked:%d:%s", v.job.Batch, v.host)
	if wait, err := v.hosts.call(ctx, park, []string{key}, millis(least), millis(pace)).Int64(); err == nil {
		least = time.Duration(wait) * time.Millisecond
	}
	return fault.New(fault.RateLimited, "waiting for its turn at %s", v.host).After(least)
}

// A seat is one page load's share of a host's concurrency.
type seat struct {
	hosts *Hosts
	key   lineKey
	line  *line
	began time.Time
	left  sync.Once

	mu      sync.Mutex
	token   string // empty while Redis holds no seat
	renewal *time.Timer
}

func (s *seat) seatsKey() string { return "rote:seats:" + s.key.host }

// take keeps a seat that was booked for as long as its load lasts.
func (s *seat) take(ctx context.Context, token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = token
	s.renewal = time.AfterFunc(seatLife/3, func() {
		s.hosts.call(ctx, renewSeat, []string{s.seatsKey()}, token, seatLife.Milliseconds())
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.token == token {
			s.renewal.Reset(seatLife / 3)
		}
	})
}

func (s *seat) free(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token == "" {
		return
	}
	s.renewal.Stop()
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	s.hosts.redis.ZRem(ctx, s.seatsKey(), s.token) // The seat expires by itself if this fails.
	s.token = ""
	select {
	case s.line.freed <- struct{}{}:
	default:
	}
}

// leave ends the load. It does nothing for a nil seat, or a second time.
func (s *seat) leave(ctx context.Context) {
	if s == nil {
		return
	}
	s.left.Do(func() {
		s.free(ctx)
		s.hosts.mu.Lock()
		defer s.hosts.mu.Unlock()
		if !s.began.IsZero() {
			s.line.loadTime += (time.Since(s.began) - s.line.loadTime) / 8
		}
		if s.line.users--; s.line.users == 0 {
			delete(s.hosts.lines, s.key)
		}
	})
}
