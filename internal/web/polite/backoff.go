package polite

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
)

const (
	// backoffsKey is a sorted set of hosts, by the time until which each is left alone.
	backoffsKey = "rote:backoffs"
	// refreshEvery is how often a busy worker reads it.
	refreshEvery = 100 * time.Millisecond

	maxRetryAfter = time.Hour
	// A job fails at its own maxRefusals-th refusal, or at the host's maxStrikes-th in a row.
	maxRefusals = 6
	maxStrikes  = 8
)

// backoffs is this worker's copy of the set, so that a job need not ask Redis.
type backoffs struct {
	mu      sync.Mutex
	until   map[string]time.Time // also hosts whose wait has ended, until they answer well
	read    time.Time
	reading chan struct{}
}

var listBackoffs = script(`
local found = redis.call('ZRANGEBYSCORE', KEYS[1], now - 1000, '+inf', 'WITHSCORES')
for i = 2, #found, 2 do found[i] = tostring(math.ceil(found[i] - now)) end
return found`)

// BackingOff returns the hosts that workers are leaving alone, and until when.
// It includes those whose wait ended within the last second.
func BackingOff(ctx context.Context, rdb redis.UniversalClient) (map[string]time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	pairs, err := listBackoffs.Run(ctx, rdb, []string{backoffsKey}).StringSlice()
	if err != nil {
		return nil, fmt.Errorf("read the hosts that are backing off: %w", err)
	}
	until := make(map[string]time.Time, len(pairs)/2)
	for i := 0; i+1 < len(pairs); i += 2 {
		left, _ := strconv.Atoi(pairs[i+1])
		until[pairs[i]] = time.Now().Add(time.Duration(left) * time.Millisecond)
	}
	return until, nil
}

// backoff returns how long the host is still to be left alone. A copy that is
// a little old is renewed in the background, and only a stale one is waited for.
func (h *Hosts) backoff(ctx context.Context, host string) time.Duration {
	b := &h.backoffs
	b.mu.Lock()
	defer b.mu.Unlock()
	age := time.Since(b.read)
	if age > refreshEvery && b.reading == nil {
		b.reading = make(chan struct{})
		go h.readBackoffs(context.WithoutCancel(ctx))
	}
	if reading := b.reading; age > 3*refreshEvery {
		b.mu.Unlock()
		_ = clock.Sleep(ctx, redisTimeout, reading)
		b.mu.Lock()
	}
	if until, ok := b.until[host]; ok {
		return time.Until(until)
	}
	return 0
}

func (h *Hosts) readBackoffs(ctx context.Context) {
	latest, err := BackingOff(ctx, h.redis)
	b := &h.backoffs
	b.mu.Lock()
	defer b.mu.Unlock()
	for host, until := range latest {
		b.note(host, until)
	}
	for host, until := range b.until {
		if time.Since(until) > 10*time.Minute {
			delete(b.until, host)
		}
	}
	if b.read = time.Now(); err != nil {
		// With Redis away, the worker goes by what it knows and asks less often.
		b.read = b.read.Add(2 * time.Second)
	}
	close(b.reading)
	b.reading = nil
}

func (b *backoffs) note(host string, until time.Time) {
	if until.After(b.until[host]) {
		b.until[host] = until
	}
}

func (v *Visit) awaitBackoff(ctx context.Context) (err error) {
	for err == nil {
		wait := v.hosts.backoff(ctx, v.host)
		if wait <= 0 {
			return ctx.Err()
		}
		if deadline, limited := ctx.Deadline(); v.mayPutBack() || limited && time.Until(deadline) < wait {
			return fault.New(fault.RateLimited, "%s has asked for a pause", v.host).After(wait)
		}
		v.job.Idle(func() { err = clock.Sleep(ctx, wait, nil) })
	}
	return err
}

// A strike is a refusal that begins a pause. Refusals of requests that were already under way are held against their
// jobs only once the host has refused everything for a while, so that a burst fails no job.
var strike = script(`
local backoffs, strikesKey, refusalsKey = KEYS[1], KEYS[2], KEYS[3]
local host, asked = ARGV[1], tonumber(ARGV[2])
local held = tonumber(redis.call('ZSCORE', backoffs, host) or 0)
local first = held <= now
local strikes = redis.call('INCRBY', strikesKey, first and 1 or 0)
local wait = asked
if asked == 0 and first then wait = math.min(500 * 2 ^ strikes, 60000) end
held = math.max(held, now + wait)
redis.call('ZADD', backoffs, held, host)
redis.call('ZREMRANGEBYSCORE', backoffs, '-inf', now - 1000)
redis.call('PEXPIRE', strikesKey, math.ceil(held - now) + 600000)
local refusals = redis.call('INCRBY', refusalsKey, (first or strikes >= 3) and 1 or 0)
local over = refusals >= tonumber(ARGV[3]) or strikes >= tonumber(ARGV[4])
redis.call('EXPIRE', refusalsKey, over and 0 or 86400)
return {math.ceil(held - now), first and 1 or 0, over and 1 or 0}`)

func strikesKey(host string) string { return "rote:strikes:" + host }

// refused backs all workers off the host, and returns what becomes of the job.
func (v *Visit) refused(ctx context.Context, status int, header http.Header) error {
	h, asked := v.hosts, retryAfter(header, time.Now())
	problem := fault.New(fault.RateLimited, "%s answered %d %s", v.host, status, http.StatusText(status))
	wait, first, over := max(asked, time.Second), false, false
	keys := []string{backoffsKey, strikesKey(v.host), fmt.Sprint("rote:refusals:", v.job.ID)}
	if reply, err := h.call(ctx, strike, keys, v.host, asked.Milliseconds(), maxRefusals, maxStrikes).Int64Slice(); err == nil {
		wait, first, over = time.Duration(max(reply[0], 1))*time.Millisecond, reply[1] == 1, reply[2] == 1
	}
	h.backoffs.mu.Lock()
	h.backoffs.note(v.host, time.Now().Add(wait))
	h.backoffs.mu.Unlock()
	if first {
		h.log.Warn().Str("host", v.host).Int("status", status).Str("pause", wait.Round(time.Second).String()).
			Msg("the site asks for a pause")
	}
	if over {
		return fault.New(fault.RateLimited, "%s, again and again after pauses; "+
			"retry later, or lower the task's `rate`", problem.Message)
	}
	return problem.After(wait)
}

// resetStrikes ends a host's run of strikes, if it has one.
func (h *Hosts) resetStrikes(ctx context.Context, host string) {
	b := &h.backoffs
	b.mu.Lock()
	until, hasStrikes := b.until[host]
	if hasStrikes && time.Now().After(until) {
		delete(b.until, host)
	}
	b.mu.Unlock()
	if hasStrikes {
		ctx, cancel := context.WithTimeout(ctx, redisTimeout)
		defer cancel()
		h.redis.Del(ctx, strikesKey(host)) // The key expires by itself if this fails.
	}
}

// retryAfter reads the header's seconds or date. It returns 0 if there is none.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The site's clock, where it gives it, may differ from this machine's.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(date.Sub(now), 0), maxRetryAfter)
}
