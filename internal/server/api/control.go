package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
)

// Effect is the reply to a command. Repeating a command is safe: it then finds nothing to change.
type Effect struct {
	Changed int64 `json:"changed" doc:"How many jobs or plans the command changed, or 1 for a batch, recipe or schedule as a whole."`
}

type retry struct {
	Failed   bool     `json:"failed,omitempty" doc:"The default, if no other kind is named."`
	Canceled bool     `json:"canceled,omitempty"`
	Suspect  bool     `json:"suspect,omitempty"`
	InDoubt  bool     `json:"in_doubt,omitempty" doc:"These may then act a second time."`
	Codes    []string `json:"codes,omitempty" doc:"Only jobs with one of these error codes."`
}

type resolution struct {
	TookEffect *bool `json:"took_effect" doc:"True makes the job succeed. False makes it fail, after which it can be retried."`
}

type pause struct {
	Reason string `json:"reason,omitempty" doc:"Shown with a paused batch."`
}

type nothing struct{}

// controlRoutes are the same for a batch and for a job.
func (a *API) controlRoutes() (routes []route) {
	for _, kind := range []string{"batch", "job"} {
		routes = append(routes,
			command(kind, "cancel", "Cancel what has not finished or begun its commit step",
				func(ctx context.Context, t queue.Target, _ nothing) (int64, error) { return a.queue.Cancel(ctx, t) }),
			command(kind, "pause", "Keep queued jobs from starting",
				func(ctx context.Context, t queue.Target, p pause) (int64, error) {
					if t.IsJob() {
						return count(a.queue.PauseJob(ctx, int64(t)))
					}
					return 1, a.queue.PauseBatch(ctx, t.Batch(), cmp.Or(p.Reason, "somebody paused it"))
				}),
			command(kind, "resume", "Undo a pause",
				func(ctx context.Context, t queue.Target, _ nothing) (int64, error) {
					return count(a.queue.Resume(ctx, t))
				}),
			command(kind, "retry", "Queue finished jobs again",
				func(ctx context.Context, t queue.Target, r retry) (int64, error) {
					if codes := strings.Join(r.Codes, ""); pg.Text(codes) != codes {
						return 0, problem.BadInput.New("an error code is plain text, such as not_found")
					}
					return a.queue.Retry(ctx, t, queue.Selection{Failed: r.Failed, Canceled: r.Canceled, Suspect: r.Suspect, InDoubt: r.InDoubt, Codes: r.Codes})
				}),
			command(kind, "approve", "Let waiting jobs go on to their commit",
				func(ctx context.Context, t queue.Target, _ nothing) (int64, error) { return a.queue.Approve(ctx, t) }),
			command(kind, "resolve", "Settle jobs in doubt",
				func(ctx context.Context, t queue.Target, r resolution) (int64, error) {
					if r.TookEffect == nil {
						return 0, problem.BadRequest.New(`say what you found on the site: {"took_effect": true} or {"took_effect": false}`)
					}
					return a.queue.Resolve(ctx, t, *r.TookEffect)
				}),
		)
	}
	return routes
}

func command[Body any](kind, verb, summary string, do func(context.Context, queue.Target, Body) (int64, error)) route {
	path := map[string]string{"batch": "/batches/{batch}/", "job": "/jobs/{job}/"}[kind] + verb
	return accept("POST "+path, verb+strings.ToUpper(kind[:1])+kind[1:], summary, func(r *http.Request, body Body) (Effect, error) {
		id, err := ID(r, kind)
		if err != nil {
			return Effect{}, err
		}
		// A command goes through a large batch in parts, and must not stop halfway if the client leaves.
		n, err := do(queue.WithCaller(context.WithoutCancel(r.Context()), "token "+auth.Caller(r.Context()).Name), queue.Target(id), body)
		return Effect{n}, err
	})
}

func count(changed bool, err error) (int64, error) {
	if changed {
		return 1, err
	}
	return 0, err
}
