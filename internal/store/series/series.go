// Package series stores what the runs of a watched task have seen, and finds the records in which a new run
// differs. It owns the tables series, seen_records and missed_pages. Package watch decides what to report.
package series

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

// An ID is a hash, stored as a uuid.
type ID = [16]byte

// A Series is the runs of one task or schedule, locked by a transaction.
type Series struct {
	LastBatch int64
	// Layout is a hash of the watched fields and the key, or nil while there is no baseline.
	Layout *ID

	tx pgx.Tx
	id int64
}

// OfSchedule returns the name of a schedule's series.
func OfSchedule(name string) string { return "schedule " + name }

// OfLink returns the name of the series of a task that another follows, in a schedule's chain. No schedule's name has a slash.
func OfLink(schedule, task string) string { return OfSchedule(schedule) + "/" + task }

// Lock waits for a series, which it makes if need be, and decodes its stored health.
func Lock(ctx context.Context, tx pgx.Tx, name string, health any) (*Series, error) {
	s := &Series{tx: tx}
	return s, tx.QueryRow(ctx, `INSERT INTO rote.series (name) VALUES ($1) ON CONFLICT (name) DO UPDATE SET name = excluded.name
		RETURNING id, last_batch, layout, health`, name).Scan(&s.id, &s.LastBatch, &s.Layout, health)
}

// Save stores the layout and the health, with batch as the last run.
func (s *Series) Save(ctx context.Context, batch int64, health any) error {
	return pg.Exec(ctx, s.tx, `UPDATE rote.series SET last_batch = $2, layout = $3, health = $4 WHERE id = $1`,
		s.id, batch, s.Layout, health)
}

// Reset drops the baseline and every record seen.
func (s *Series) Reset(ctx context.Context) error {
	s.Layout = nil
	return pg.Exec(ctx, s.tx, `DELETE FROM rote.seen_records WHERE series_id = $1`, s.id)
}

// Delete drops all of a schedule's series, so that the next run of that name is a baseline.
func Delete(ctx context.Context, tx pgx.Tx, schedule string) error {
	return pg.Exec(ctx, tx, `DELETE FROM rote.series WHERE name = $1 OR starts_with(name, $2)`,
		OfSchedule(schedule), OfLink(schedule, ""))
}

// A Miss is a page that gave no record in a run. Package watch names the kinds.
type Miss struct {
	Kind string
	// Unread is set if the page has failed ever since the baseline, or since its result was taken back.
	Unread bool
}

// TakeMisses removes and returns the last run's misses, by page.
func (s *Series) TakeMisses(ctx context.Context) (map[ID]Miss, error) {
	var page ID
	var m Miss
	misses := map[ID]Miss{}
	rows, _ := s.tx.Query(ctx, `DELETE FROM rote.missed_pages WHERE series_id = $1 RETURNING page, kind, unread`, s.id)
	_, err := pgx.ForEachRow(rows, []any{&page, &m.Kind, &m.Unread}, func() error { misses[page] = m; return nil })
	return misses, err
}

// AddMisses stores this run's misses.
func (s *Series) AddMisses(ctx context.Context, misses map[ID]Miss) error {
	var rows [][]any
	for page, m := range misses {
		rows = append(rows, []any{s.id, page, m.Kind, m.Unread})
	}
	_, err := s.tx.CopyFrom(ctx, pgx.Identifier{"rote", "missed_pages"}, []string{"series_id", "page", "kind", "unread"},
		pgx.CopyFromRows(rows))
	return err
}

// HadRecords has a key for each of the pages that ever held a record. Its value is false if all have been removed.
func (s *Series) HadRecords(ctx context.Context, pages []ID) (map[ID]bool, error) {
	var page ID
	var live bool
	had := map[ID]bool{}
	rows, _ := s.tx.Query(ctx, `SELECT page, bool_or(NOT removed)
		FROM rote.seen_records JOIN unnest($2::uuid[]) AS m(page) USING (page) WHERE series_id = $1 GROUP BY page`, s.id, pages)
	_, err := pgx.ForEachRow(rows, []any{&page, &live}, func() error { had[page] = live; return nil })
	return had, err
}

// noDigest is the digest of a record whose values cannot be trusted. It differs from that of any record that is read.
const noDigest = `'00000000-0000-0000-0000-000000000000'::uuid`

// Distrust makes the pages' records [Record.Distrusted], until a run has them again.
func (s *Series) Distrust(ctx context.Context, pages []ID) error {
	return pg.Exec(ctx, s.tx, `UPDATE rote.seen_records s SET digest = `+noDigest+` FROM unnest($2::uuid[]) AS m(page)
		WHERE series_id = $1 AND s.page = m.page AND NOT removed`, s.id, pages)
}
