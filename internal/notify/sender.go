package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/web/guard"
)

// waits are the pauses between attempts, about three days in all.
var waits = []time.Duration{
	5 * time.Second, 30 * time.Second, 5 * time.Minute, 30 * time.Minute,
	2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 24 * time.Hour, 24 * time.Hour,
}

const (
	// lease is how long after a sender's death its message is sent again.
	lease = 15 * time.Second
	// unclaimed is how long a message waits for a worker that has its channel or pipe.
	unclaimed = time.Minute
	atOnce    = 16
)

// A Sender empties the outbox, beside any number of others.
type Sender struct {
	db     *pgxpool.Pool
	log    zerolog.Logger
	client *http.Client
	// named holds this worker's channels and pipes, by target.
	named map[string]string

	slots    chan struct{}
	attempts sync.WaitGroup
}

// NewSender returns a sender whose webhooks go through the network guard.
func NewSender(db *pgxpool.Pool, s settings.Settings, log zerolog.Logger) (*Sender, error) {
	g, err := guard.New(settings.AllowHosts.Get(s))
	if err != nil {
		return nil, err
	}
	sender := &Sender{db: db, log: log, slots: make(chan struct{}, atOnce), named: map[string]string{}, client: &http.Client{
		Transport: g.Transport(), Timeout: 15 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for variable, address := range settings.Channels.Get(s) {
		if _, err := locate(address); err != nil {
			return nil, fmt.Errorf("%s: %w", variable, err)
		}
		sender.named["channel:"+variable] = address
	}
	for variable, command := range settings.Pipes.Get(s) {
		sender.named["pipe:"+variable] = command
	}
	return sender, nil
}

type message struct {
	id, target, text string
	batch            int64
	payload          []byte
	attempts         int
}

// A final error is one that no later attempt would mend.
type finalError struct{ error }

// SendDue is StartDue and Wait.
func (s *Sender) SendDue(ctx context.Context, batch int64) error {
	defer s.Wait()
	return s.StartDue(ctx, batch)
}

// StartDue begins an attempt at each message that is due: those of one batch,
// or all if batch is 0. A slow receiver holds up no later call. Its error is
// the database's, not a receiver's.
func (s *Sender) StartDue(ctx context.Context, batch int64) error {
	for {
		s.slots <- struct{}{}
		m, err := s.claim(ctx, batch)
		if err != nil {
			<-s.slots
			if errors.Is(err, pgx.ErrNoRows) {
				return nil
			}
			return fmt.Errorf("read the outbox: %w", err)
		}
		s.attempts.Go(func() {
			defer func() { <-s.slots }()
			s.attempt(ctx, m)
		})
	}
}

// Wait returns when the attempts that have begun are recorded.
func (s *Sender) Wait() { s.attempts.Wait() }

func (s *Sender) claim(ctx context.Context, batch int64) (m message, err error) {
	err = s.db.QueryRow(ctx, `
		UPDATE rote.outbox SET next_at = now() + $2::interval, attempts = attempts + 1, error = NULL
		WHERE id = (SELECT id FROM rote.outbox WHERE next_at <= now() AND $1 IN (0::bigint, batch_id)
				AND (target !~ '^(channel|pipe):' OR target = ANY ($3) OR next_at < now() - $4::interval)
			ORDER BY next_at, created_at LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id::text, target, text, batch_id, payload, attempts`,
		batch, lease, slices.Collect(maps.Keys(s.named)), unclaimed).Scan(&m.id, &m.target, &m.text, &m.batch, &m.payload, &m.attempts)
	return m, err
}

func (s *Sender) attempt(ctx context.Context, m message) {
	sent := make(chan error, 1)
	go func() { sent <- s.send(ctx, m) }()
	// What was sent must be recorded, even by a worker that is stopping.
	update := func(set string, args ...any) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease/3)
		defer cancel()
		if _, err := s.db.Exec(ctx, `UPDATE rote.outbox SET `+set+` WHERE id = $1 AND attempts = $2`, append([]any{m.id, m.attempts}, args...)...); err != nil {
			s.log.Warn().Err(err).Str("message", m.id).Msg("cannot update the outbox; the message may be sent again")
		}
	}
	for renew := time.Tick(lease / 3); ; {
		select {
		case <-renew:
			update(`next_at = now() + $3::interval`, lease)
		case err := <-sent:
			_, final := errors.AsType[finalError](err)
			switch {
			case err == nil:
				update(`next_at = NULL, sent_at = now()`)
				return
			case ctx.Err() != nil:
				update(`next_at = now(), attempts = attempts - 1`)
				return
			case final || m.attempts > len(waits):
				update(`next_at = NULL, error = $3`, pg.Text(err.Error()))
			default:
				update(`next_at = now() + $4::interval, error = $3`, pg.Text(err.Error()), waits[m.attempts-1])
			}
			s.log.Warn().Err(err).Int64("batch", m.batch).Stringer("target", Target(m.target)).Msg("not delivered; see `rote notifications`")
			return
		}
	}
}

func (s *Sender) send(ctx context.Context, m message) error {
	kind, address, _ := strings.Cut(m.target, ":")
	setting, named := s.named[m.target]
	switch {
	case kind == "webhook":
		return s.sendWebhook(ctx, m, address)
	case kind == "file":
		return s.writeFile(ctx, m, address)
	case !named:
		return fmt.Errorf("no running worker has %s set", address)
	case kind == "pipe":
		return s.feedPipe(ctx, m, setting)
	}
	return sendToChannel(ctx, setting, m.text)
}
