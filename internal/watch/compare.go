// Package watch compares a run with the runs before it. It errs towards
// silence: what a failed or partial run lacks is never reported as removed.
package watch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/task"
)

// A Run is a finished batch, as the next of a series.
type Run struct {
	Series string
	Batch  int64
	// Task's Watch, if nil, leaves records uncompared.
	Task *task.Task
	// Changes is given the changes, some hundreds at a time. It may use the transaction.
	Changes func([]series.Change) error

	// allRows also reports as removed the records of input rows that the run does not have.
	allRows bool
}

// An Outcome is what a run added to its series.
type Outcome struct {
	series.Summary
	// Began and Ended are the failures that started and stopped with this run.
	Began, Ended Failures
}

// A comparison is one run being taken into its series.
type comparison struct {
	Run
	*scan

	stored  *series.Series
	health  health
	outcome Outcome
	// takenBack holds the pages whose results in the last run have been found wrong since it was compared.
	takenBack map[id]bool
}

// Compare takes a run into its series, and waits for any other that is being
// taken in. A batch that is older than the series' last changes nothing.
func Compare(ctx context.Context, tx pg.Tx, run Run) (Outcome, error) {
	c := &comparison{Run: run, scan: newScan(run.Task)}
	if err := c.compare(ctx, tx); err != nil {
		return Outcome{}, fmt.Errorf("compare batch %d with earlier runs: %w", run.Batch, err)
	}
	return c.outcome, nil
}

// Between compares two batches by t's watch, and stores nothing.
func Between(ctx context.Context, db *pgxpool.Pool, t *task.Task, older, newer int64,
	changes func([]series.Change) error) (series.Summary, error) {
	tx, err := db.Begin(ctx)
	if err != nil {
		return series.Summary{}, err
	}
	defer tx.Rollback(context.WithoutCancel(ctx))
	run := Run{Series: rand.Text(), Batch: older, Task: t, Changes: changes, allRows: true}
	if first, err := Compare(ctx, tx, run); err != nil || !first.Baseline {
		return series.Summary{}, cmp.Or(err, errors.New("the first batch has no results to compare with"))
	}
	run.Batch = newer
	second, err := Compare(ctx, tx, run)
	return second.Summary, err
}

func (c *comparison) compare(ctx context.Context, tx pg.Tx) (err error) {
	if c.stored, err = series.Lock(ctx, tx, c.Series, &c.health); err != nil {
		return err
	}
	if c.Batch < c.stored.LastBatch && !c.allRows {
		c.outcome.Partial = "a later run had already been compared"
		return nil
	}
	if err := c.readJobs(ctx, tx); err != nil {
		return err
	}
	var gonePages []id
	if c.watched {
		if err := c.distrustLastRun(ctx, tx); err != nil {
			return err
		}
		if gonePages, err = c.compareMisses(ctx, tx); err != nil {
			return err
		}
	}
	c.outcome.Began, c.outcome.Ended = c.health.update(c.scan)
	if c.watched && c.canCompare() {
		c.stored.Layout = new(c.layout())
		if err := c.compareRecords(ctx, gonePages); err != nil {
			return err
		}
	}
	return c.stored.Save(ctx, c.Batch, c.health)
}

// readJobs scans the batch and, if the task is watched, adds its records to the series' run.
func (c *comparison) readJobs(ctx context.Context, tx pg.Tx) (err error) {
	if c.watched {
		if c.missedBefore, err = c.stored.TakeMisses(ctx); err == nil {
			err = c.stored.BeginRun(ctx)
		}
	}
	for read := int64(0); err == nil; {
		var chunk []queue.StoredJob
		if chunk, err = queue.StoredJobs(ctx, tx, c.Batch, read, series.ChunkRows); len(chunk) == 0 {
			break
		}
		read = chunk[len(chunk)-1].ID % pg.BatchSpan
		if records, origins := c.add(chunk); c.watched {
			err = c.stored.AddToRun(ctx, records, origins)
		}
	}
	return err
}

// distrustLastRun keeps the results that were taken back from being compared with, so that a right value
// does not pass for a change. The last run is this one if it has been read again.
func (c *comparison) distrustLastRun(ctx context.Context, tx pg.Tx) error {
	if c.allRows {
		return nil
	}
	c.takenBack = map[id]bool{}
	err := queue.TakenBack(ctx, tx, c.stored.LastBatch, c.Batch == c.stored.LastBatch, func(url string, input []byte) {
		page := c.page(url, input)
		if m, missed := c.missedBefore[page]; !missed || m.Kind == blank { // or the result was never taken in
			c.takenBack[page] = true
		}
	})
	if err != nil || len(c.takenBack) == 0 {
		return err
	}
	return c.stored.Distrust(ctx, slices.Collect(maps.Keys(c.takenBack)))
}

// compareMisses starts a new baseline if one is needed, replaces the last
// run's misses with this one's, and returns the pages now known to be gone.
func (c *comparison) compareMisses(ctx context.Context, tx pg.Tx) (gonePages []id, err error) {
	if c.outcome.Baseline = c.stored.Layout == nil || *c.stored.Layout != c.layout(); c.outcome.Baseline {
		if err := c.stored.Reset(ctx); err != nil {
			return nil, err
		}
	}
	had, err := c.stored.HadRecords(ctx, slices.Collect(maps.Keys(c.misses)))
	if err != nil {
		return nil, err
	}
	misses, gonePages := c.judgeMisses(had, c.Batch == c.stored.LastBatch)
	if c.crawls {
		limit, err := crawls.LimitReached(ctx, tx, c.Batch)
		if err != nil {
			return nil, err
		} else if limit != "" {
			c.markPartial("the crawl reached %s", limit)
		}
		c.markListings(misses)
	}
	return gonePages, c.stored.AddMisses(ctx, misses)
}

// markListings adds a mark for each listing that was read. A partial run keeps the earlier marks too.
func (c *comparison) markListings(misses map[id]series.Miss) {
	for _, page := range c.listings {
		misses[ledMark(page)] = series.Miss{Kind: led}
	}
	for mark, m := range c.missedBefore {
		if m.Kind == led && c.partial != "" && !c.outcome.Baseline {
			misses[mark] = m
		}
	}
}

// judgeMisses decides what each page without records means; had is from [series.Series.HadRecords]. A batch that
// is compared again, after a retry, does not count as the second run that confirms a blank or gone page.
func (c *comparison) judgeMisses(had map[id]bool, again bool) (misses map[id]series.Miss, gonePages []id) {
	misses = map[id]series.Miss{}
	for page, m := range c.misses {
		live, ever := had[page]
		before, missed := c.missedBefore[page]
		confirmed := m.kind != failed && before.Kind == m.kind && !again
		listing := !ever && (m.start || c.missedBefore[ledMark(page)].Kind == led) // and not merely a dead link
		switch {
		case m.kind == failed && (live || m.leads || c.listed):
			c.markPartial("some pages failed")
		case m.kind == gone && m.leads && (listing || !confirmed):
			c.markPartial("a listing was not found")
		case m.kind != failed && !confirmed && (live || m.leads):
			c.markPartial("a page is blank or not found, which may be a glitch")
		case m.kind == gone && live:
			gonePages = append(gonePages, page)
		}
		if m.kind == gone && ever { // it is reported as gone, so not as failing too
			m.tally.jobs--
			m.tally.failed--
		}
		unread := c.outcome.Baseline || before.Unread || c.takenBack[page] || c.opened[m.origin] && !ever && !missed
		misses[page] = series.Miss{Kind: m.kind, Unread: unread && m.kind != blank}
	}
	return misses, gonePages
}

// canCompare reports whether the run's records are fit to compare and keep. If not, the outcome says why.
func (c *comparison) canCompare() bool {
	anyFailed := slices.ContainsFunc(slices.Collect(maps.Values(c.misses)), func(m miss) bool { return m.kind != blank })
	switch {
	case slices.ContainsFunc(c.health.Fields, c.identifies):
		c.outcome.Summary = series.Summary{Partial: "a field that identifies the records is empty"}
	case c.outcome.Baseline && c.found == 0 && anyFailed:
		c.outcome.Summary = series.Summary{Partial: "no page has been read yet"}
	}
	return c.outcome.Partial == ""
}

func (c *comparison) compareRecords(ctx context.Context, gonePages []id) error {
	err := c.stored.IndexRun(ctx)
	if err == nil && !c.outcome.Baseline {
		c.outcome.Partial = c.partial
		err = c.stored.EachDifferent(ctx, c.reportDifferent)
	}
	if err == nil {
		err = c.stored.StoreRun(ctx)
	}
	if err != nil || c.outcome.Baseline {
		return err
	}
	pages, err := c.stored.RemovePages(ctx, gonePages)
	if err == nil {
		err = c.reportLost(series.Gone, pages)
	}
	if err != nil || c.partial != "" {
		return err
	}
	return c.stored.RemoveMissing(ctx, c.allRows, func(lost []series.Record) error { return c.reportLost(series.Removed, lost) })
}

// reportDifferent reports records as added or changed, and returns those that must keep some of their old values.
func (c *comparison) reportDifferent(records []series.Record) (edited []series.Record, err error) {
	var changes []series.Change
	for _, r := range records {
		data := gjson.ParseBytes(r.Data)
		if r.Old == nil || r.Removed {
			// A page that has failed since the baseline may have held the record, or led to it, all along.
			unread := r.Old == nil && (c.missedBefore[r.Page].Unread || c.opened[r.Origin])
			if !unread && !c.takenBack[r.Page] && c.wants(series.Added, data, r.Removed) {
				changes = append(changes, c.change(series.Added, r, nil))
			}
			continue
		}
		if r.Distrusted {
			continue
		}
		fields, kept := c.differences(gjson.ParseBytes(r.Old), data, c.health.Fields)
		if len(fields) > 0 && c.wants(series.Changed, data, true) {
			changes = append(changes, c.change(series.Changed, r, fields))
		}
		if string(kept) != data.Raw {
			edited = append(edited, series.Record{Key: r.Key, Data: kept, Digest: c.digest(gjson.ParseBytes(kept))})
		}
	}
	return edited, c.report(changes)
}

// reportLost reports removed records that pass the task's filters, or pages that are gone.
func (c *comparison) reportLost(kind series.Kind, records []series.Record) error {
	var changes []series.Change
	for _, r := range records {
		if kind == series.Gone || !r.Distrusted && c.wants(kind, gjson.ParseBytes(r.Data), true) {
			changes = append(changes, c.change(kind, r, nil))
		}
	}
	return c.report(changes)
}

func (c *comparison) report(changes []series.Change) error {
	if len(changes) == 0 {
		return nil
	}
	for _, change := range changes {
		c.outcome.Count(change.Kind)
	}
	return c.Changes(changes)
}
