// Package lease gives one holder at a time a name, over all workers. It needs
// no session, so it works through a connection pooler.
package lease

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// term is how long a crashed or frozen holder keeps the others waiting.
	term = 10 * time.Second
	poll = 40 * time.Millisecond
)

// ErrLost ends the context of a holder that was too slow to renew.
var ErrLost = errors.New("another worker has taken over")

// Take waits for a name, and holds it until release is called. The context
// that it returns ends if the name passes to another meanwhile.
func Take(ctx context.Context, db *pgxpool.Pool, name string) (held context.Context, release func(), err error) {
	holder := rand.Int64()
	for {
		tag, err := db.Exec(ctx, `INSERT INTO rote.leases AS l VALUES ($1, $2, now() + $3)
			ON CONFLICT (name) DO UPDATE SET holder = $2, held_until = now() + $3 WHERE l.held_until < now()`, name, holder, term)
		if err != nil {
			return nil, nil, fmt.Errorf("take a lease: %w", err)
		}
		if tag.RowsAffected() > 0 {
			break
		}
		select {
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		case <-time.After(poll):
		}
	}
	held, end := context.WithCancelCause(ctx)
	go func() {
		for tick := time.Tick(term / 4); ; {
			select {
			case <-held.Done():
				return
			case <-tick:
			}
			tag, err := db.Exec(held, `UPDATE rote.leases SET held_until = now() + $3 WHERE name = $1 AND holder = $2`, name, holder, term)
			if err == nil && tag.RowsAffected() == 0 {
				end(ErrLost)
			}
		}
	}()
	return held, func() {
		end(nil)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), term/4)
		defer cancel()
		_, _ = db.Exec(ctx, `DELETE FROM rote.leases WHERE name = $1 AND holder = $2`, name, holder) // or else it runs out
	}, nil
}
