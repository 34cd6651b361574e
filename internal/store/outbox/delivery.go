package outbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/pg"
)

// claimTerm is how long after a sender's death its message is sent again.
const claimTerm = 15 * time.Second

// A Delivery is a message that one sender has claimed for an attempt. Its
// methods change nothing once another sender has claimed the message.
type Delivery struct {
	ID, Text string
	Target   Target
	Batch    int64
	Payload  []byte
	// Attempts counts this one.
	Attempts int

	db      *pgxpool.Pool
	claimed time.Time
}

// Claim takes the message that has been due longest, of one batch or of all if batch is 0. It returns nil if there
// is none. A message for a channel or pipe that is not among own first waits a minute for a worker that has it.
func Claim(ctx context.Context, db *pgxpool.Pool, batch int64, own []Target) (*Delivery, error) {
	d := &Delivery{db: db, claimed: time.Now()}
	err := db.QueryRow(ctx, `UPDATE rote.outbox SET next_at = now() + $2::interval, attempts = attempts + 1, error = NULL
		WHERE id = (SELECT id FROM rote.outbox WHERE next_at <= now() AND $1 IN (0::bigint, batch_id)
				AND (target !~ '^(channel|pipe):' OR target = ANY ($3) OR next_at < now() - interval '1 minute')
			ORDER BY next_at, created_at LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id::text, target, text, batch_id, payload, attempts`,
		batch, claimTerm, own).Scan(&d.ID, &d.Target, &d.Text, &d.Batch, &d.Payload, &d.Attempts)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return d, err
}

// Keep renews the claim until release is called. Held ends if the claim is lost, or cannot be renewed.
func (d *Delivery) Keep(ctx context.Context) (held context.Context, release func()) {
	return lease.Lease{Term: claimTerm, Renew: func(ctx context.Context) (bool, error) {
		// A renewal that arrives after the attempt was recorded must change nothing.
		return pg.Changed(ctx, d.db, `UPDATE rote.outbox SET next_at = now() + $3::interval
			WHERE id = $1 AND attempts = $2 AND sent_at IS NULL AND error IS NULL`, d.ID, d.Attempts, claimTerm)
	}}.Keep(ctx, d.claimed)
}

// Sent records that the message has arrived.
func (d *Delivery) Sent(ctx context.Context) error {
	return d.set(ctx, `next_at = NULL, sent_at = now()`)
}

// Release makes the message due again, and does not count the attempt.
func (d *Delivery) Release(ctx context.Context) error {
	return d.set(ctx, `next_at = now(), attempts = attempts - 1`)
}

// Failed records why the attempt failed, and how long to wait for the next. With a nil wait, there is no next.
func (d *Delivery) Failed(ctx context.Context, cause error, wait *time.Duration) error {
	return d.set(ctx, `error = $3, next_at = now() + $4::interval`, pg.Text(cause.Error()), wait)
}

// ErrOutdated means that another message stands for this one, which should be dropped.
var ErrOutdated = errors.New("the results are out of date")

// Drop deletes the message.
func (d *Delivery) Drop(ctx context.Context) error {
	return pg.Exec(ctx, d.db, `DELETE FROM rote.outbox WHERE id = $1 AND attempts = $2`, d.ID, d.Attempts)
}

// WhileFinished calls read, and fails unless the message's batch was finished all the while. For one that
// is open again, the error is [ErrOutdated], since its next finish posts another message.
func (d *Delivery) WhileFinished(ctx context.Context, read func() error) error {
	finished := func() (time.Time, error) {
		at, err := pg.Value[*time.Time](ctx, d.db, `SELECT finished_at FROM rote.batches WHERE id = $1`, d.Batch)
		if err != nil || at == nil {
			return time.Time{}, cmp.Or(err, fmt.Errorf("%w: the batch is running again", ErrOutdated))
		}
		return *at, nil
	}
	before, err := finished()
	if err != nil {
		return err
	}
	if err := read(); err != nil {
		return err
	}
	after, err := finished()
	if err == nil && !after.Equal(before) {
		return errors.New("the batch changed while its results were read")
	}
	return err
}

// AwaitTurn is for a target that each message overwrites. It returns [ErrOutdated] if there is a later message for it,
// and otherwise waits for the attempts at earlier ones. As each sender has claimed its message before it looks, of two
// that overlap either the earlier gives way or the later waits.
func (d *Delivery) AwaitTurn(ctx context.Context) error {
	const others = `SELECT EXISTS (SELECT FROM rote.outbox own JOIN rote.outbox o USING (target) WHERE own.id = $1 AND `
	later, err := pg.Value[bool](ctx, d.db, others+`(o.batch_id, o.created_at) > (own.batch_id, own.created_at)
		AND o.batch_id >= $2)`, d.ID, d.Batch)
	if err != nil || later {
		return cmp.Or(err, fmt.Errorf("%w: a later run takes their place", ErrOutdated))
	}
	return clock.Poll(ctx, 100*time.Millisecond, func() (bool, error) {
		claimed, err := pg.Value[bool](ctx, d.db, others+`(o.batch_id, o.created_at) < (own.batch_id, own.created_at)
			AND o.next_at > now() AND o.attempts > 0 AND o.error IS NULL)`, d.ID)
		return !claimed, err
	})
}

// set outlasts ctx, since what was sent must be recorded even by a worker that is stopping.
func (d *Delivery) set(ctx context.Context, columns string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimTerm/3)
	defer cancel()
	args = append([]any{d.ID, d.Attempts}, args...)
	return pg.Exec(ctx, d.db, `UPDATE rote.outbox SET `+columns+` WHERE id = $1 AND attempts = $2`, args...)
}

// SigningKeys returns the current key for webhooks, made on first use, and then any that it replaced.
func SigningKeys(ctx context.Context, db *pgxpool.Pool) ([][]byte, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it never fails
	if _, err := db.Exec(ctx, `INSERT INTO rote.webhook_keys (key) VALUES ($1) ON CONFLICT DO NOTHING`, key); err != nil {
		return nil, err
	}
	return pg.Column[[]byte](ctx, db, `SELECT key FROM rote.webhook_keys
		WHERE coalesce(expires_at > now(), true) ORDER BY expires_at NULLS FIRST`)
}

// Secret returns what receivers verify webhooks with. With rotate it is a new
// one, and the old one signs beside it for another day.
func Secret(ctx context.Context, db *pgxpool.Pool, rotate bool) (string, error) {
	if rotate {
		_, err := db.Exec(ctx, `UPDATE rote.webhook_keys SET expires_at = now() + interval '1 day' WHERE expires_at IS NULL`)
		if err != nil {
			return "", err
		}
	}
	keys, err := SigningKeys(ctx, db)
	if err != nil {
		return "", err
	}
	return "whsec_" + base64.StdEncoding.EncodeToString(keys[0]), nil
}
