package views

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A Reading is one result, with how it was read.
type Reading struct {
	Job                  int64
	URL                  string
	Data                 []byte
	Suspect, Incomplete  bool
	Source, Engine, Kept string
	Recipe               int64
}

const (
	readingColumns = `id, url, data, ` + isSuspect + `, incomplete IS NOT NULL, coalesce(source, ''), coalesce(engine, ''),
		coalesce(kept, ''), coalesce(recipe_id, 0)`
	hasReading = `(state = 'succeeded' OR ` + rereading + `) AND NOT hidden`
)

func (g *Reading) scan(row pgx.Row, more ...any) error {
	return row.Scan(append([]any{&g.Job, &g.URL, &g.Data, &g.Suspect, &g.Incomplete, &g.Source, &g.Engine, &g.Kept,
		&g.Recipe}, more...)...)
}

// HasRecord reports whether it holds anything of the page. One that was filtered out or skipped does not.
func (g *Reading) HasRecord() bool {
	return g.Data != nil && string(g.Data) != "null" && g.Source != string(jobs.Skipped)
}

// A Sample is some or all of a batch's results, in input order.
type Sample struct {
	Readings []Reading
	// Of is how many results the batch has.
	Of int64
}

// Partial reports whether the batch has results that the sample lacks.
func (s Sample) Partial() bool { return int64(len(s.Readings)) < s.Of }

const (
	sampleJobs = 2000
	// sampleBytes ends a sample early, counted both as its data is stored and as it is read.
	sampleBytes = 1 << 20
)

// Sample reads up to two thousand results, spread over the batch, and fewer if they are large.
func (r Reader) Sample(ctx context.Context, batch int64) (s Sample, err error) {
	// Jobs start in input order, so the results are among about the first `begun`.
	var total, finished, reread int64
	err = pg.Indexed(ctx, r.db, pg.Into(&total, &finished, &s.Of, &reread), `SELECT total,
		succeeded + failed + in_doubt + canceled, succeeded - hidden,
		(SELECT count(*) FROM rote.jobs WHERE batch_id = $1 AND `+rereading+`) FROM rote.batches WHERE id = $1`, batch)
	if err != nil {
		return s, fmt.Errorf("read batch %d: %w", batch, err)
	}
	s.Of += reread
	var stored, read int64
	cut := false
	err = pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		if cut = read >= sampleBytes; cut {
			return nil
		}
		var g Reading
		err := g.scan(row, &stored)
		s.Readings, read = append(s.Readings, g), read+int64(len(g.Data))
		return err
	}, `SELECT `+readingColumns+`, upto FROM (
			SELECT *, sum(size) OVER (ROWS UNBOUNDED PRECEDING) AS upto FROM (
				SELECT j.*, coalesce(pg_column_size(data), 0) AS size FROM unnest($1::bigint[]) AS sample (wanted),
					LATERAL (SELECT * FROM rote.jobs WHERE id = wanted OFFSET 0) j WHERE `+hasReading+`) found) sized
		WHERE upto - size < $2::bigint`, sample(batch, min(total, max(finished+reread+sampleJobs/2, sampleJobs))), sampleBytes)
	if total <= sampleJobs && !cut && stored < sampleBytes { // it has them all, whatever has finished meanwhile
		s.Of = int64(len(s.Readings))
	}
	slices.SortFunc(s.Readings, func(a, b Reading) int { return cmp.Compare(a.Job, b.Job) })
	return s, pg.Wrap(fmt.Sprint("read a sample of batch ", batch), err)
}

// sample picks one job from each of two thousand equal parts of a batch's first n,
// in no order. It picks the same ones every time.
func sample(batch, n int64) []int64 {
	random := rand.New(rand.NewPCG(uint64(batch), 0))
	ids := make([]int64, min(n, sampleJobs))
	for i := range ids {
		from, to := int64(i)*n/int64(len(ids)), int64(i+1)*n/int64(len(ids))
		ids[i] = batch*pg.BatchSpan + 1 + from + random.Int64N(to-from)
	}
	random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

// EachReading calls f with every result of a batch, in input order. Its time grows with the batch.
func (r Reader) EachReading(ctx context.Context, batch int64, f func(Reading)) error {
	const perStatement = 5000
	for after, n := batch*pg.BatchSpan, perStatement; n == perStatement; {
		n = 0
		err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
			var g Reading
			if err := g.scan(row); err != nil {
				return err
			}
			after, n = g.Job, n+1
			f(g)
			return nil
		}, `SELECT `+readingColumns+` FROM rote.jobs WHERE id > $1 AND id < $2 AND `+hasReading+` ORDER BY id LIMIT $3`,
			after, (batch+1)*pg.BatchSpan, perStatement)
		if err != nil {
			return fmt.Errorf("read the results of batch %d: %w", batch, err)
		}
	}
	return nil
}

// Fill says how often each field of a batch's records has a value.
type Fill struct {
	Records int         `json:"records" doc:"How many records were looked at."`
	Sampled bool        `json:"sampled" doc:"Set if the batch has more results than were looked at."`
	Fields  []FieldFill `json:"fields"`
}

// FieldFill counts the records in which a field is not null, nor an empty text or list.
type FieldFill struct {
	Name   string `json:"name"`
	Filled int    `json:"filled"`
}

// Fill looks at a [Sample].
func (r Reader) Fill(ctx context.Context, batch int64) (Fill, error) {
	fill := Fill{Fields: []FieldFill{}}
	t, err := jobs.New(r.db).Task(ctx, batch)
	if err != nil || t.Shape() == nil {
		return fill, err
	}
	record, _ := t.ResultShape().Records()
	for _, field := range record.Fields {
		fill.Fields = append(fill.Fields, FieldFill{Name: field.Name})
	}
	s, err := r.Sample(ctx, batch)
	for _, reading := range s.Readings {
		for _, record := range Records(t.ResultShape(), reading.Data) {
			values := record.Map()
			fill.Records++
			for i, f := range fill.Fields {
				if v := values[f.Name]; v.Type != gjson.Null && v.Raw != `""` && v.Raw != "[]" {
					fill.Fields[i].Filled++
				}
			}
		}
	}
	fill.Sampled = s.Partial()
	return fill, err
}

// Records returns the records that a result's data holds: its list, or else itself.
func Records(shape *task.Shape, data []byte) []gjson.Result {
	all := gjson.ParseBytes(data)
	switch record, list := shape.Records(); {
	case all.Type == gjson.Null:
		return nil
	case record == shape:
		return []gjson.Result{all}
	case list != "":
		return all.Get(gjson.Escape(list)).Array()
	}
	return all.Array()
}
