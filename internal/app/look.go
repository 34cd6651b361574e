package app

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/web/polite"
	"github.com/rote/rote/jobs"
)

// A Batch is a batch's counts, and what follows from them.
type Batch struct {
	jobs.Status
	AsOf        string          `json:"as_of" doc:"Give it to a command, to keep that from the jobs that finish or come to wait after this reply."`
	Rate        float64         `json:"jobs_per_second" doc:"Over about the last minute. It is 0 once the batch is finished."`
	SecondsLeft int64           `json:"seconds_left,omitempty" doc:"At that rate."`
	Failures    []views.Failure `json:"failures" doc:"Failed jobs by cause, most first."`
	Cost        *Cost           `json:"cost,omitempty" doc:"It needs ROTE_MODEL_PRICE, and the price of any stronger model."`
	Schedule    string          `json:"schedule,omitempty" doc:"The schedule that made the batch."`
	Removed     bool            `json:"schedule_removed,omitempty" doc:"That schedule has since been removed."`
	Standing    string          `json:"standing" enum:"queued,running,no_worker,waiting,paused,in_doubt,suspect,canceled,failed,partial,succeeded" doc:"The batch in one word. It is partial if only some of its jobs gave a result."`
	CrawlLimit  string          `json:"crawl_limit,omitempty" enum:"max_pages,max_depth,max_empty" doc:"The key of the task's crawl that kept pages out."`
	Changes     *series.Summary `json:"changes,omitempty" doc:"How the run differs from the ones before, if its task watches."`
}

// ListBatches lists batches, newest first.
func (a *App) ListBatches(ctx context.Context, c views.Cursor) (views.Page[jobs.Status], error) {
	found, err := a.Batches(ctx, c.From, c.Limit+1)
	return views.Paged(found, c, func(s jobs.Status) int64 { return s.Batch }), err
}

// ListBatchCounts is [App.ListBatches] for a caller that does not show the failed jobs by code, which are dear to count.
func (a *App) ListBatchCounts(ctx context.Context, c views.Cursor) (views.Page[jobs.Status], error) {
	found, err := a.BatchCounts(ctx, c.From, c.Limit+1)
	return views.Paged(found, c, func(s jobs.Status) int64 { return s.Batch }), err
}

// Batch reads one batch.
func (a *App) Batch(ctx context.Context, id int64) (b Batch, err error) {
	if b.AsOf, err = a.Queue.Moment(ctx, id); err != nil {
		return b, fmt.Errorf("read batch %d: %w", id, err)
	}
	if b.Status, err = a.Status(ctx, id); err != nil {
		return b, err
	}
	if b.Rate, b.Schedule, b.Removed, err = a.Pace(ctx, b.Status, &b.Changes); err != nil {
		return b, fmt.Errorf("read batch %d: %w", id, err)
	}
	stall, err := a.Stall(ctx, id)
	if err != nil {
		return b, err
	}
	b.Standing = Standing(b.Status, stall)
	b.Changes.Cover(resultsOf(b.Status), unreadOf(b.Status))
	if b.CrawlLimit, err = crawls.LimitReached(ctx, a.DB, id); err != nil {
		return b, err
	}
	if !b.FinishedAt.IsZero() || stall.Jobs > 0 {
		b.Rate = 0
	} else if b.Rate > 0 && b.PauseReason == "" {
		b.SecondsLeft = int64(math.Ceil(float64(b.Queued+b.Running) / b.Rate))
	}
	if b.Cost, err = a.Cost(ctx, b.Status); err != nil {
		return b, err
	}
	b.Failures, err = a.Failures(ctx, b.Status)
	for i, f := range b.Failures {
		m := Meaning(f.Code)
		b.Failures[i].Meaning, b.Failures[i].Remedy = m.What, Remedy(f.Code)
	}
	return b, err
}

// MaskedTask returns the task that a batch was enqueued with, less its credentials.
func (a *App) MaskedTask(ctx context.Context, batch int64) (any, error) {
	t, err := a.Task(ctx, batch)
	if err != nil {
		return nil, err
	}
	return t.Masked(), nil
}

// A Story is a job with all that is known of how it went.
type Story = views.Story[tab.Trace]

// Story reads one job.
func (a *App) Story(ctx context.Context, id int64) (Story, error) {
	s, err := views.ReadStory[tab.Trace](ctx, a.Reader, id)
	if s.Error != nil {
		s.Remedy = Remedy(s.Error.Code)
	}
	return s, err
}

// Explain says how a job came by its result.
func (a *App) Explain(ctx context.Context, id int64) (views.Explanation[tab.Trace], error) {
	return views.Explain[tab.Trace](ctx, a.Reader, id)
}

// File reads a screenshot or a download of a job.
func (a *App) File(ctx context.Context, job, id int64) (files.File, error) {
	f, err := a.Files.Read(ctx, id)
	if err == nil && f.Job != job {
		err = files.ErrGone
	}
	if err != nil {
		return files.File{}, fmt.Errorf("file %d: %w", id, err)
	}
	return f, nil
}

// An Overview is the whole system now, and over a span that ends now.
type Overview struct {
	Concerns []views.Concern      `json:"concerns" doc:"What needs a person, most urgent first."`
	Backlog  int64                `json:"backlog" doc:"Jobs that are not in a final state."`
	Activity views.Activity       `json:"activity"`
	Workers  []views.Worker       `json:"workers"`
	Hosts    []Host               `json:"hosts" doc:"Hosts that workers are leaving alone."`
	Sites    []views.TroubledSite `json:"sites" doc:"Hosts that were down, in error or unwilling during the span."`
	Models   []views.Model        `json:"models"`
	// RedisDown leaves Hosts unknown.
	RedisDown bool `json:"redis_down,omitempty"`
}

// A Host has answered 429 or 503.
type Host struct {
	Name  string    `json:"name"`
	Until time.Time `json:"until"`
}

// Overview reads everything at once, over one of the [views.Spans].
func (a *App) Overview(ctx context.Context, spanName string) (o Overview, err error) {
	span, err := views.ParseSpan(spanName)
	if err != nil {
		return o, err
	}
	var errs [5]error
	o.Concerns, errs[0] = a.Concerns(ctx)
	o.Activity, errs[1] = a.Activity(ctx, span)
	o.Workers, errs[2] = a.Workers(ctx)
	o.Sites, errs[3] = a.TroubledSites(ctx, span)
	o.Models, errs[4] = a.Models(ctx, o.Workers)
	if err := cmp.Or(errs[:]...); err != nil {
		return o, err
	}
	if o.Concerns, err = a.dateSuspects(ctx, o.Concerns); err != nil {
		return o, err
	}
	o.Backlog = o.Activity.Points[len(o.Activity.Points)-1].Backlog
	hosts, down := a.Hosts(ctx)
	o.Hosts, o.RedisDown = hosts, down != nil
	return o, nil
}

// dateSuspects gives each concern about suspect results its as_of, and counts them anew, since that must come first.
func (a *App) dateSuspects(ctx context.Context, concerns []views.Concern) (dated []views.Concern, err error) {
	dated = concerns[:0]
	for _, c := range concerns {
		if c.Kind == "suspect" {
			if c.AsOf, err = a.Queue.Moment(ctx, c.Batch); err != nil {
				return nil, fmt.Errorf("read batch %d: %w", c.Batch, err)
			}
			now, err := a.BatchCounts(ctx, c.Batch+1, 1)
			if err != nil {
				return nil, err
			} else if len(now) == 0 || now[0].Batch != c.Batch || now[0].Suspect == 0 {
				continue
			}
			c.Count = now[0].Suspect
		}
		dated = append(dated, c)
	}
	return dated, nil
}

// Hosts lists the hosts that are backing off, longest first.
func (a *App) Hosts(ctx context.Context) ([]Host, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // the client would go on dialling a Redis that is away
	defer cancel()
	hosts := []Host{}
	until, err := polite.BackingOff(ctx, a.Redis)
	for name, at := range until {
		if time.Until(at) > 0 {
			hosts = append(hosts, Host{name, at})
		}
	}
	slices.SortFunc(hosts, func(a, b Host) int { return cmp.Or(b.Until.Compare(a.Until), cmp.Compare(a.Name, b.Name)) })
	return hosts, err
}

// Demand says how many jobs of each queue could be in progress now, given enough workers.
func (a *App) Demand(ctx context.Context) (map[string]views.Demand, error) {
	hosts, _ := a.Hosts(ctx) // With Redis away, no host is known to be backing off.
	resting := map[string]bool{}
	for _, host := range hosts {
		resting[host.Name] = true
	}
	return a.Runnable(ctx, resting)
}

// Concerns lists what needs a person.
func (a *App) Concerns(ctx context.Context) ([]views.Concern, error) {
	concerns, err := a.StoredConcerns(ctx)
	if err != nil {
		return nil, err
	}
	schedules, err := a.ListSchedules(ctx)
	for _, s := range schedules {
		if s.Problem != "" && !s.Paused {
			concerns = append(concerns,
				views.Concern{Kind: "schedule", Schedule: s.Name, Batch: s.LastBatch, Detail: s.Problem})
		}
	}
	return concerns, err
}

// Grouped writes 12345 as 12,345.
func Grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", Grouped(n/1000), n%1000)
}

// Counted writes "1 job" or "2 jobs".
func Counted(n int64, noun string) string {
	if n != 1 && strings.HasSuffix(noun, "ch") {
		noun += "es"
	} else if n != 1 {
		noun += "s"
	}
	return Grouped(n) + " " + noun
}
