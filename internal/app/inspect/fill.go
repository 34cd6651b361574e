package inspect

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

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

const (
	sampleJobs  = 1000
	sampleBytes = 2 << 20
)

// Fill looks at up to a thousand results, spread over the batch.
func (in *Inspector) Fill(ctx context.Context, batch int64) (Fill, error) {
	fill := Fill{Fields: []FieldFill{}}
	t, err := in.jobs.Task(ctx, batch)
	if err != nil || t.Shape() == nil {
		return fill, err
	}
	record, _ := t.Shape().Records()
	for _, field := range record.Fields {
		fill.Fields = append(fill.Fields, FieldFill{Name: field.Name})
	}
	// Jobs start in input order, so the results are among about the first `begun`.
	var begun, results int64
	err = in.db.QueryRow(ctx, `SELECT least(total, succeeded + failed + in_doubt + $2), succeeded - hidden FROM rote.batches WHERE id = $1`, batch, sampleJobs).
		Scan(&begun, &results)
	if err != nil {
		return fill, fmt.Errorf("read batch %d: %w", batch, err)
	}
	err = pg.Indexed(ctx, in.db, func(row pgx.Rows) error {
		var data []byte
		err := row.Scan(&data)
		results--
		for _, r := range Records(t.Shape(), data) {
			values := r.Map()
			fill.Records++
			for i, f := range fill.Fields {
				if v := values[f.Name]; v.Type != gjson.Null && v.Raw != `""` && v.Raw != "[]" {
					fill.Fields[i].Filled++
				}
			}
		}
		return err
	}, `SELECT data FROM (
			SELECT data, sum(pg_column_size(data)) OVER (ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS before
			FROM unnest($1::bigint[]) AS sample (id) JOIN rote.jobs USING (id) WHERE data IS NOT NULL AND NOT hidden) j
		WHERE coalesce(before, 0) < $2`, sample(batch, begun), sampleBytes)
	fill.Sampled = results > 0
	return fill, err
}

// sample picks one job from each of a thousand stretches of a batch's first n,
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
