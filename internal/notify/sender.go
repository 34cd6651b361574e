// Package notify sends the messages of the outbox: to webhooks, email and chat, files and commands.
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

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/web/guard"
)

// waits are the pauses between attempts, about three days in all.
var waits = []time.Duration{
	5 * time.Second, 30 * time.Second, 5 * time.Minute, 30 * time.Minute,
	2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 24 * time.Hour, 24 * time.Hour,
}

const maxInFlight = 16

// A Sender empties the outbox, beside any number of others.
type Sender struct {
	db     *pgxpool.Pool
	log    zerolog.Logger
	client *http.Client
	// settings hold the credentials for a schedule's s3:// file.
	settings settings.Settings
	// named holds this worker's channels and pipes, by target.
	named map[outbox.Target]string

	slots    chan struct{}
	attempts sync.WaitGroup
}

// NewSender returns a sender whose webhooks go through the network guard.
func NewSender(db *pgxpool.Pool, s settings.Settings, log zerolog.Logger) (*Sender, error) {
	g, err := guard.New(settings.AllowHosts.Get(s))
	if err != nil {
		return nil, err
	}
	sender := &Sender{db: db, log: log, slots: make(chan struct{}, maxInFlight), named: map[outbox.Target]string{}}
	sender.settings = s
	sender.client = &http.Client{
		Transport: g.Transport(), Timeout: 15 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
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

// A finalError is one that no later attempt would fix.
type finalError struct{ error }

// SendDue is StartDue and Wait.
func (s *Sender) SendDue(ctx context.Context, batch int64) error {
	defer s.Wait()
	return s.StartDue(ctx, batch)
}

// StartDue begins an attempt at each message that is due: those of one batch, or all if batch is 0. A slow receiver
// holds up no later call. Its error is the database's, not a receiver's.
func (s *Sender) StartDue(ctx context.Context, batch int64) error {
	for {
		s.slots <- struct{}{}
		m, err := outbox.Claim(ctx, s.db, batch, slices.Collect(maps.Keys(s.named)))
		if err != nil || m == nil {
			<-s.slots
			return pg.Wrap("read the outbox", err)
		}
		s.attempts.Go(func() {
			defer func() { <-s.slots }()
			if err := s.attempt(ctx, m); err != nil {
				s.log.Warn().Err(err).Str("message", m.ID).Msg("cannot update the outbox; the message may be sent again")
			}
		})
	}
}

// Wait returns when the attempts that have begun are recorded.
func (s *Sender) Wait() { s.attempts.Wait() }

// attempt sends a message for as long as it holds the claim, and records the result.
func (s *Sender) attempt(ctx context.Context, m *outbox.Delivery) error {
	held, release := m.Keep(ctx)
	result := s.send(held, m)
	stopped := held.Err() != nil
	release()
	switch {
	case result == nil:
		return m.Sent(ctx)
	case stopped:
		return m.Release(ctx)
	case errors.Is(result, outbox.ErrOutdated):
		s.log.Info().Err(result).Int64("batch", m.Batch).Str("target", outbox.Describe(m.Target)).Msg("dropped")
		return m.Drop(ctx)
	}
	s.log.Warn().Err(result).Int64("batch", m.Batch).Str("target", outbox.Describe(m.Target)).
		Msg("not delivered; see `rote notifications`")
	if _, final := errors.AsType[finalError](result); final || m.Attempts > len(waits) {
		return m.Failed(ctx, result, nil)
	}
	return m.Failed(ctx, result, &waits[m.Attempts-1])
}

func (s *Sender) send(ctx context.Context, m *outbox.Delivery) error {
	kind, address, _ := strings.Cut(m.Target, ":")
	setting, named := s.named[m.Target]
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
	return sendToChannel(ctx, setting, m.Text)
}
