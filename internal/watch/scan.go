package watch

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// pageRows is how many jobs or records are in memory at a time.
const pageRows = 500

type job struct {
	id                    int64
	url, code, incomplete string
	state                 jobs.State
	input                 task.Row
	data, meta            []byte
	hidden                bool
	page, origin          id
}

// A miss is a page that gave no record.
type miss struct {
	kind  missKind
	tally *tally
	// leads is set for a page of a crawl whose links are followed.
	leads  bool
	origin id
}

// Once may be a glitch, so a blank or gone page is believed the second time.
type missKind string

const (
	failed missKind = ""
	blank  missKind = "blank"
	gone   missKind = "gone"
)

// A tally counts one host's jobs.
type tally struct {
	jobs, failed int64
	code         string // of one that failed
}

// A scan is what one pass over a batch found. Its records are in the
// temporary table found_records, and its input rows in found_origins.
type scan struct {
	misses  map[id]miss
	hosts   map[string]*tally
	filled  map[string]int64
	records int64
	partial string
}

func (r *rules) scan(ctx context.Context, tx pgx.Tx, batch int64, keep bool) (*scan, error) {
	s := &scan{misses: map[id]miss{}, hosts: map[string]*tally{}, filled: map[string]int64{}}
	if keep {
		_, err := tx.Exec(ctx, `DROP TABLE IF EXISTS pg_temp.found_records, pg_temp.found_origins, pg_temp.run_records;
			CREATE TEMPORARY TABLE found_records (key uuid, page uuid, origin uuid, digest uuid, url text, input json, data json, place bigint) ON COMMIT DROP;
			CREATE TEMPORARY TABLE found_origins (origin uuid) ON COMMIT DROP`)
		if err != nil {
			return nil, err
		}
	}
	for after := batch * pg.BatchSpan; ; {
		page, err := readJobs(ctx, tx, batch, after)
		if err != nil || len(page) == 0 {
			return s, err
		}
		var records, origins [][]any
		for _, j := range page {
			after, j.page, j.origin = j.id, hash(j.url), origin(j.input)
			if r.byInput {
				j.page = j.origin
			} else if !r.crawls {
				j.origin = j.page
			}
			records, origins = append(records, s.add(r, j)...), append(origins, []any{j.origin})
		}
		if !keep {
			continue
		}
		columns := []string{"key", "page", "origin", "digest", "url", "input", "data", "place"}
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{"found_records"}, columns, pgx.CopyFromRows(records)); err != nil {
			return nil, err
		}
		if _, err := tx.CopyFrom(ctx, pgx.Identifier{"found_origins"}, []string{"origin"}, pgx.CopyFromRows(origins)); err != nil {
			return nil, err
		}
	}
}

func readJobs(ctx context.Context, tx pgx.Tx, batch, after int64) ([]*job, error) {
	rows, _ := tx.Query(ctx, `SELECT id, url, coalesce(error_code, ''), coalesce(incomplete, ''), CASE WHEN suspect THEN 'suspect' ELSE state::text END, input, data, meta, hidden
		FROM rote.jobs WHERE id > $1 AND id <= least($1::bigint + $2, $3) ORDER BY id`, after, pageRows, (batch+1)*pg.BatchSpan)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*job, error) {
		j := new(job)
		return j, row.Scan(&j.id, &j.url, &j.code, &j.incomplete, (*string)(&j.state), (*[]byte)(&j.input), &j.data, &j.meta, &j.hidden)
	})
}

// add counts a job, and returns its records as rows of found_records.
func (s *scan) add(r *rules, j *job) (rows [][]any) {
	host := task.Host(j.url)
	if s.hosts[host] == nil {
		s.hosts[host] = new(tally)
	}
	m := miss{tally: s.hosts[host], leads: r.crawls && crawl.Leads(j.meta), origin: j.origin}
	switch j.state {
	case jobs.Succeeded:
		m.tally.jobs++
	case jobs.Failed, jobs.InDoubt:
		m.tally.jobs++
		m.tally.failed++
		if m.tally.code = j.code; j.code == string(fault.NotFound) {
			m.kind = gone
		}
		s.misses[j.page] = m
		return nil
	default:
		s.misses[j.page] = m
		s.cut("job %d is %s", j.id, j.state)
		return nil
	}
	if j.incomplete != "" {
		s.cut("the list of job %d is incomplete", j.id)
	}
	if m.kind = blank; j.hidden {
		if crawl.DeadEnd(j.data) {
			s.misses[j.page] = m
		}
		return nil
	}
	records := r.records(j.data)
	if len(records) == 0 {
		s.misses[j.page] = m
	}
	for _, record := range records {
		s.records++
		for _, name := range r.fields {
			if !empty(field(record, name)) {
				s.filled[name]++
			}
		}
		rows = append(rows, []any{r.key(j, record), j.page, j.origin, r.digest(record), j.url, []byte(j.input), []byte(record.Raw), s.records})
	}
	return rows
}

// cut marks the run as partial. The first reason is kept.
func (s *scan) cut(format string, args ...any) {
	s.partial = cmp.Or(s.partial, fmt.Sprintf(format, args...))
}
