package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/web/polite"
)

// An Overview is the whole system now, and over a span that ends now.
type Overview struct {
	Concerns []Concern `json:"concerns" doc:"What needs a person, most urgent first."`
	Backlog  int64     `json:"backlog" doc:"Jobs that are not in a final state."`
	Activity Activity  `json:"activity"`
	Workers  []Worker  `json:"workers"`
	Hosts    []Host    `json:"hosts" doc:"Hosts that workers are leaving alone."`
	// RedisDown leaves Hosts unknown.
	RedisDown bool `json:"redis_down,omitempty"`
}

// A Worker is a process whose lease has not run out.
type Worker struct {
	Name      string    `json:"name"`
	Queues    []string  `json:"queues"`
	Batch     int64     `json:"batch,string,omitempty" doc:"The only batch that it takes, if it is a rote run."`
	StartedAt time.Time `json:"started_at"`
	Running   int       `json:"running" doc:"Jobs that it holds."`
	Report    Report    `json:"report"`
}

// A Host has answered 429 or 503.
type Host struct {
	Name  string    `json:"name"`
	Until time.Time `json:"until"`
}

// Overview reads everything at once.
func (in *Inspector) Overview(ctx context.Context, span time.Duration) (o Overview, err error) {
	if o.Concerns, err = in.Concerns(ctx); err != nil {
		return o, err
	}
	if o.Activity, err = in.activity(ctx, span); err != nil {
		return o, err
	}
	o.Backlog = o.Activity.Points[points-1].Backlog
	if o.Workers, err = in.Workers(ctx); err != nil {
		return o, err
	}
	hosts, down := in.Hosts(ctx)
	o.Hosts, o.RedisDown = hosts, down != nil
	return o, nil
}

// Workers lists the live workers, oldest first.
func (in *Inspector) Workers(ctx context.Context) ([]Worker, error) {
	rows, _ := in.db.Query(ctx, `SELECT name, queues, coalesce(batch_id, 0), started_at, running, coalesce(report, $1)
		FROM rote.workers WHERE lease_until > now() ORDER BY id`, json.RawMessage("{}"))
	workers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Worker])
	if err != nil {
		return nil, fmt.Errorf("read the workers: %w", err)
	}
	return workers, nil
}

// Hosts lists the hosts that are backing off, longest first.
func (in *Inspector) Hosts(ctx context.Context) ([]Host, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // the client would go on dialling a Redis that is away
	defer cancel()
	hosts := []Host{}
	until, err := polite.BackingOff(ctx, in.redis)
	for name, at := range until {
		if time.Until(at) > 0 {
			hosts = append(hosts, Host{name, at})
		}
	}
	slices.SortFunc(hosts, func(a, b Host) int { return cmp.Or(b.Until.Compare(a.Until), cmp.Compare(a.Name, b.Name)) })
	return hosts, err
}
