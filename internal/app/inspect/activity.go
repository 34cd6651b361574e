package inspect

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
)

// points is how many steps a span is cut into.
const points = 60

// Spans name the lengths of time that an [Activity] can cover. A step of each
// is a whole number of the ten seconds in which throughput is kept.
var Spans = []string{"10m", "1h", "6h", "24h", "7d"}

// ParseSpan reads one of Spans. Empty text is the shortest.
func ParseSpan(text string) (time.Duration, error) {
	span, ok := map[string]time.Duration{
		"": 10 * time.Minute, "10m": 10 * time.Minute, "1h": time.Hour, "6h": 6 * time.Hour, "24h": 24 * time.Hour, "7d": 7 * 24 * time.Hour,
	}[text]
	if !ok {
		return 0, fault.New(fault.BadInput, "the span must be one of %v, not %q", Spans, text)
	}
	return span, nil
}

// Counts are what was finished and spent in some time.
type Counts struct {
	Succeeded  int64 `json:"succeeded"`
	Failed     int64 `json:"failed" doc:"Or in doubt."`
	Replayed   int64 `json:"replayed"`
	ModelCalls int64 `json:"model_calls"`
	Tokens     int64 `json:"tokens"`
}

func (c *Counts) add(d Counts) {
	*c = Counts{c.Succeeded + d.Succeeded, c.Failed + d.Failed, c.Replayed + d.Replayed, c.ModelCalls + d.ModelCalls, c.Tokens + d.Tokens}
}

// A Point is one step of an Activity.
type Point struct {
	At time.Time `json:"at" doc:"When the step began."`
	Counts
	Backlog int64 `json:"backlog" doc:"At the step's end, worked back from the present. Retries and crawls make the past look a little high."`
}

// Activity is the work of a span that ends now.
type Activity struct {
	Counts
	TokensSaved int64   `json:"tokens_saved" doc:"An estimate: the replays, times the tokens of an average model call."`
	StepSeconds int64   `json:"step_seconds"`
	Points      []Point `json:"points" doc:"Oldest first. The last is still under way."`
}

func (in *Inspector) activity(ctx context.Context, span time.Duration) (Activity, error) {
	step := span / points
	a := Activity{StepSeconds: int64(step.Seconds()), Points: make([]Point, points)}
	var start time.Time
	var tokensPerCall float64
	err := in.db.QueryRow(ctx, `SELECT to_timestamp((floor(extract(epoch FROM now()) / $1::bigint) + 1 - $2::int) * $1),
		coalesce(sum(prompt_tokens + completion_tokens) / nullif(sum(model_calls), 0), 0) FROM rote.batches`, a.StepSeconds, points).Scan(&start, &tokensPerCall)
	if err != nil {
		return a, fmt.Errorf("read the activity: %w", err)
	}
	for i := range a.Points {
		a.Points[i].At = start.Add(time.Duration(i) * step).UTC()
	}

	// Each batch comes with its steps, newest first, so its backlog can be worked backwards.
	rows, _ := in.db.Query(ctx, `
		SELECT b.id, b.created_at, b.total, b.total - b.succeeded - b.failed - b.in_doubt - b.canceled,
			coalesce(step, 0), coalesce(t.succeeded, 0), coalesce(t.failed, 0), coalesce(t.canceled, 0),
			coalesce(t.replayed, 0), coalesce(t.model_calls, 0), coalesce(tokens, 0)
		FROM rote.batches b LEFT JOIN (
			SELECT batch_id, least(floor(date_part('epoch', at - $1) / $2)::int, $3 - 1) AS step, sum(succeeded)::bigint AS succeeded, sum(failed)::bigint AS failed,
				sum(canceled)::bigint AS canceled, sum(replayed)::bigint AS replayed, sum(model_calls)::bigint AS model_calls, sum(tokens)::bigint AS tokens
			FROM rote.throughput WHERE at >= $1 GROUP BY 1, 2) t ON t.batch_id = b.id
		WHERE b.finished_at IS NULL OR step IS NOT NULL ORDER BY b.id, step DESC`, start, step.Seconds(), points)
	var (
		batch, last, total, open, canceled, backlog int64
		created, lastCreated                        time.Time
		at, next                                    int
		c                                           Counts
	)
	fillDownTo := func(first int) {
		for ; next >= first && a.Points[next].At.Add(step).After(lastCreated); next-- {
			a.Points[next].Backlog += backlog
		}
	}
	_, err = pgx.ForEachRow(rows, []any{&batch, &created, &total, &open, &at, &c.Succeeded, &c.Failed, &canceled, &c.Replayed, &c.ModelCalls, &c.Tokens}, func() error {
		if batch != last {
			fillDownTo(0)
			last, lastCreated, backlog, next = batch, created, open, points-1
		}
		fillDownTo(at)
		backlog = min(total, backlog+c.Succeeded+c.Failed+canceled)
		a.Points[at].add(c)
		a.add(c)
		return nil
	})
	if err != nil {
		return a, fmt.Errorf("read the activity: %w", err)
	}
	fillDownTo(0)
	a.TokensSaved = int64(float64(a.Replayed) * tokensPerCall)
	return a, nil
}
