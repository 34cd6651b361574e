package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/store/pagekey"
	"github.com/rote/rote/internal/store/pg"
)

// This file finds what a job's page gave in an earlier run. repeats.go does so within a batch.

// An Earlier is what another job of the same task made of the same page. It may be shared, and must not be changed.
type Earlier struct {
	Job int64
	// Data is that job's [Outcome.Reading], and Fields says where its values came from, as in its evidence.
	Data, Fields, Memo         json.RawMessage
	Source, Engine, Incomplete string
	Recipe                     int64
	RecipeVersion              int
	// Code and Message say why it failed, if it did.
	Code, Message string
	// FalseValidators is set if the site has been seen to change a page and not its validators.
	FalseValidators bool
}

const earlierColumns = `j.id, j.evidence->'fields', j.memo, coalesce(j.source, ''), coalesce(j.engine, ''),
	coalesce(j.incomplete, ''), coalesce(j.recipe_id, 0), coalesce(j.recipe_version, 0),
	coalesce(j.error_code, ''), coalesce(j.error_message, '')`

// asRead is a job's data as it was read, which a task that refines its records has in its evidence.
const asRead = `coalesce(j.reading, j.evidence->'read', j.data)`

// scan reads earlierColumns, the data, and then any further columns into more.
func (e *Earlier) scan(row pgx.Row, more ...any) error {
	return row.Scan(append([]any{&e.Job, (*[]byte)(&e.Fields), (*[]byte)(&e.Memo), &e.Source, &e.Engine, &e.Incomplete,
		&e.Recipe, &e.RecipeVersion, &e.Code, &e.Message, (*[]byte)(&e.Data)}, more...)...)
}

// pages is what a worker knows about a batch's pages from elsewhere.
type pages struct {
	// keys is nil if the batch's jobs act.
	keys *pagekey.Keys
	// repeats is set if rows name the same page, and validated if earlier runs have stored validators.
	repeats, validated bool
}

// loadPages looks at a sample of what the task has stored, which is a random one since keys are hashes.
func (r *runner) loadPages(ctx context.Context, b *batch) error {
	if b.keys = pagekey.For(b.task); b.keys == nil {
		return nil
	}
	first, last := b.keys.Range()
	err := pg.Indexed(ctx, r.db, pg.Into(&b.repeats, &b.validated), `SELECT repeats, EXISTS (
			SELECT FROM (SELECT id, memo FROM rote.jobs WHERE page_key BETWEEN $2 AND $3 ORDER BY page_key LIMIT 1000) sample
			WHERE id < $4 AND memo->'validators' IS NOT NULL)
		FROM rote.batches WHERE id = $1`, b.id, first, last, b.id*pg.BatchSpan)
	return pg.Wrap(fmt.Sprint("look for earlier runs of batch ", b.id), err)
}

// Validated reports whether earlier runs of the job's task have stored validators, so that [Job.Earlier] is worth
// asking before each page is loaded.
func (j *Job) Validated() bool { return j.batch != nil && j.batch.validated }

// Afresh reports whether the job has finished before, and is back because its page is to be read again.
func (j *Job) Afresh() bool { return j.rerun || j.Closes }

// A lookup holds the earlier results of the jobs of one claim. One query reads them all, when a job first asks.
type lookup struct {
	once  sync.Once
	jobs  []*Job
	found map[int64]*Earlier // by the job that asks
}

// maxGrouped is the size of the largest result that comes with the others of its claim.
const maxGrouped = 32 << 10

// Earlier returns the latest result of the job's page, in an earlier batch, that was stored with an [Outcome.Memo]. It
// returns nil if there is none, if anything has cast doubt on it since, or if Postgres cannot say.
func (j *Job) Earlier(ctx context.Context) *Earlier {
	l := j.lookup
	if l == nil || j.batch.keys == nil {
		return nil
	}
	l.once.Do(func() { l.found, l.jobs = j.runner.findEarlier(ctx, l.jobs, maxGrouped), nil })
	e := l.found[j.ID]
	if e != nil && e.Data == nil {
		return j.runner.findEarlier(ctx, []*Job{j}, math.MaxInt32)[j.ID]
	}
	return e
}

// Only the latest result counts: if that is in doubt, so are those before it. A recipe's results are in doubt once it
// is forgotten, found wrong on any page, or replaced by an import. Only its last hundred versions can show the latter.
const findEarlier = `
SELECT ` + earlierColumns + `,
	CASE WHEN octet_length(` + asRead + `::text) <= $4 THEN ` + asRead + ` END,
	coalesce(r.false_validators, false), wanted.job
FROM unnest($1::bigint[], $2::bytea[]) AS wanted(job, key)
CROSS JOIN LATERAL (SELECT * FROM rote.jobs WHERE page_key = wanted.key AND id < $3 ORDER BY id DESC LIMIT 1) j
CROSS JOIN LATERAL (SELECT coalesce(j.recipe_version, 0) AS version) used
LEFT JOIN rote.recipes r ON r.id = j.recipe_id
WHERE j.state = 'succeeded' AND NOT j.suspect AND (j.recipe_id IS NULL OR r.version < used.version + 100
	AND NOT EXISTS (SELECT FROM rote.bad_spans WHERE recipe_id = r.id AND version >= used.version)
	AND NOT EXISTS (SELECT FROM rote.audits WHERE recipe_id = r.id AND version >= used.version AND result <> 'passed')
	AND NOT EXISTS (SELECT FROM rote.recipe_versions WHERE recipe_id = r.id AND version > used.version AND reason = 'imported'))`

// findEarlier leaves out the data of results that are larger than maxBytes.
func (r *runner) findEarlier(ctx context.Context, asking []*Job, maxBytes int32) map[int64]*Earlier {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queryTimeout) // others wait for it
	defer cancel()
	ids, keys, found := make([]int64, len(asking)), make([][]byte, len(asking)), map[int64]*Earlier{}
	for i, j := range asking {
		ids[i], keys[i] = j.ID, j.pageKey()
	}
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var job int64
		e := new(Earlier)
		err := e.scan(row, &e.FalseValidators, &job)
		found[job] = e
		return err
	}, findEarlier, ids, keys, asking[0].Batch*pg.BatchSpan, maxBytes)
	if err != nil {
		r.outages.Warn().Err(err).Msg("cannot look up earlier results, so their pages are read again")
		return nil
	}
	return found
}

func (j *Job) pageKey() []byte {
	key := j.batch.keys.Of(j.URL, j.Input)
	return key[:]
}

// remembered returns the columns by which later jobs find and use an outcome. Most outcomes need none.
func (j *Job) remembered(o Outcome) (key, memo, read []byte) {
	b := j.batch
	if o.Reading == nil || b == nil || b.keys == nil {
		return nil, nil, nil
	}
	if len(o.Memo) > 0 {
		key, memo = j.pageKey(), cleanJSON(o.Memo)
	}
	if (memo != nil || b.repeats && j.sameAs == nil) && !bytes.Equal(o.Reading, o.Data) &&
		gjson.GetBytes(o.Evidence, "read").Raw != string(o.Reading) {
		read = cleanJSON(o.Reading)
	}
	return key, memo, read
}
