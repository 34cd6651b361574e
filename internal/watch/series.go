package watch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/task"
)

// A Run is a finished batch, as the next of a series.
type Run struct {
	Series string
	Batch  int64
	// Task's Watch, if nil, leaves records uncompared.
	Task *task.Task
	// Changes is given the changes, some hundreds at a time. It may use the transaction.
	Changes func([]Change) error

	// everywhere also reports as removed the records of rows that the run does not have.
	everywhere bool
}

// An Outcome is what a run added to its series.
type Outcome struct {
	Summary
	// Began and Ended are trouble that started and stopped with this run.
	Began, Ended Trouble
}

// A comparison is one run being taken into its series.
type comparison struct {
	Run
	*rules
	*scan

	tx      pgx.Tx
	series  int64
	health  health
	outcome Outcome
	// unread pages have failed ever since the baseline.
	unread map[id]bool
}

// Compare takes a run into its series, and waits for any other that is being
// taken in. A batch that is older than the series' last changes nothing.
func Compare(ctx context.Context, tx pgx.Tx, run Run) (Outcome, error) {
	c := &comparison{Run: run, rules: newRules(run.Task), tx: tx}
	if err := c.compare(ctx); err != nil {
		return Outcome{}, fmt.Errorf("compare batch %d with earlier runs: %w", run.Batch, err)
	}
	return c.outcome, nil
}

func (c *comparison) compare(ctx context.Context) error {
	var last int64
	var layout *id
	err := c.tx.QueryRow(ctx, `INSERT INTO rote.series (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET name = excluded.name
		RETURNING id, last_batch, layout, health`, c.Series).Scan(&c.series, &last, &layout, &c.health)
	if err != nil {
		return err
	}
	if c.Batch < last && !c.everywhere {
		c.outcome.Partial = "a later run had already been compared"
		return nil
	}
	watched := c.Task.Watch != nil
	if c.scan, err = c.rules.scan(ctx, c.tx, c.Batch, watched); err != nil {
		return err
	}
	var gonePages []id
	if watched {
		if c.outcome.Baseline = layout == nil || *layout != c.layout(); c.outcome.Baseline {
			layout = nil
			if _, err := c.tx.Exec(ctx, `DELETE FROM rote.seen_records WHERE series_id = $1`, c.series); err != nil {
				return err
			}
		}
		if gonePages, err = c.weighMisses(ctx, c.Batch == last); err != nil {
			return err
		}
	}
	c.outcome.Began, c.outcome.Ended = c.health.update(c.scan, c.fields)
	switch {
	case !watched:
	case slices.ContainsFunc(c.outcome.Began.Fields, c.identifies):
		c.outcome.Partial = "a field that identifies the records is empty"
	case c.outcome.Baseline && c.scan.records == 0 && c.anyFailed():
		c.outcome.Summary = Summary{Partial: "no page has been read yet"}
	default:
		layout = new(c.layout())
		if err := c.compareRecords(ctx, gonePages); err != nil {
			return err
		}
	}
	_, err = c.tx.Exec(ctx, `UPDATE rote.series SET last_batch = $2, layout = $3, health = $4 WHERE id = $1`, c.series, c.Batch, layout, c.health)
	return err
}

func (c *comparison) anyFailed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(c.misses)), func(m miss) bool { return m.kind != blank })
}

// weighMisses decides what each page without records means, and returns those
// that are now known to be gone. A batch that is taken in again, after a
// retry, is not a second run.
func (c *comparison) weighMisses(ctx context.Context, again bool) (gonePages []id, err error) {
	var page id
	var kind missKind
	var flag bool
	before, had := map[id]missKind{}, map[id]bool{}
	c.unread = map[id]bool{}
	rows, _ := c.tx.Query(ctx, `DELETE FROM rote.missed_pages WHERE series_id = $1 RETURNING page, kind, unread`, c.series)
	if _, err := pgx.ForEachRow(rows, []any{&page, (*string)(&kind), &flag}, func() error {
		before[page], c.unread[page] = kind, flag
		return nil
	}); err != nil {
		return nil, err
	}
	rows, _ = c.tx.Query(ctx, `SELECT page, bool_or(NOT removed) FROM rote.seen_records JOIN unnest($2::uuid[]) AS m(page) USING (page)
		WHERE series_id = $1 GROUP BY page`, c.series, slices.Collect(maps.Keys(c.misses)))
	if _, err := pgx.ForEachRow(rows, []any{&page, &flag}, func() error { had[page] = flag; return nil }); err != nil {
		return nil, err
	}

	stored := map[id][]any{}
	for page, m := range c.misses {
		live, ever := had[page]
		believed := m.kind != failed && before[page] == m.kind && !again
		switch {
		case m.kind == failed && (live || m.leads || c.listed):
			c.cut("some pages failed")
		case m.kind == gone && m.leads && (!ever || !believed):
			c.cut("a listing was not found")
		case m.kind != failed && !believed && (live || m.leads):
			c.cut("a page is blank or not found, which may be a glitch")
		case m.kind == gone && live:
			gonePages = append(gonePages, page)
		}
		if m.kind == gone && ever { // told as gone, so not as failing too
			m.tally.jobs--
			m.tally.failed--
		}
		unread := m.kind != blank && (c.outcome.Baseline || c.unread[page])
		stored[page] = []any{c.series, page, string(m.kind), unread}
		if unread && m.leads { // and so are the pages that it leads to
			stored[m.origin] = []any{c.series, m.origin, string(failed), true}
		}
	}
	_, err = c.tx.CopyFrom(ctx, pgx.Identifier{"rote", "missed_pages"}, []string{"series_id", "page", "kind", "unread"},
		pgx.CopyFromRows(slices.Collect(maps.Values(stored))))
	if err != nil || !c.crawls {
		return gonePages, err
	}
	limit, err := crawl.LimitReached(ctx, c.tx, c.Batch)
	if limit != "" {
		c.cut("the crawl reached %s", limit)
	}
	return gonePages, err
}

// Between compares two batches by t's watch, and stores nothing.
func Between(ctx context.Context, db *pgxpool.Pool, t *task.Task, older, newer int64, changes func([]Change) error) (Summary, error) {
	tx, err := db.Begin(ctx)
	if err != nil {
		return Summary{}, err
	}
	defer tx.Rollback(context.WithoutCancel(ctx))
	run := Run{Series: rand.Text(), Batch: older, Task: t, Changes: changes, everywhere: true}
	first, err := Compare(ctx, tx, run)
	if err != nil {
		return Summary{}, err
	}
	if !first.Baseline {
		return Summary{}, errors.New("the first batch has no results to compare with")
	}
	run.Batch = newer
	second, err := Compare(ctx, tx, run)
	return second.Summary, err
}

// Forget drops what a series has seen, so that its next run is a baseline.
func Forget(ctx context.Context, tx pgx.Tx, series string) error {
	_, err := tx.Exec(ctx, `DELETE FROM rote.series WHERE name = $1`, series)
	return err
}
