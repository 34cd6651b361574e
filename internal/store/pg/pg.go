// Package pg holds what rote's queries share: job ids, partitions, ways to run a statement, and the kinds of error.
package pg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// BatchSpan is the number of job ids that each batch owns: a job's id is its
// batch's id times BatchSpan, plus its row number from 1.
const BatchSpan = 1_000_000_000

// A Sender is a pool, a connection or a transaction.
type Sender interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
}

// Exec runs a statement of which only the error matters.
func Exec(ctx context.Context, db Sender, sql string, args ...any) error {
	_, err := db.Exec(ctx, sql, args...)
	return err
}

// Changed runs a statement, and reports whether it touched any row.
func Changed(ctx context.Context, db Sender, sql string, args ...any) (bool, error) {
	tag, err := db.Exec(ctx, sql, args...)
	return tag.RowsAffected() > 0, err
}

// Rows returns a query's rows, with the columns in the order of T's fields.
func Rows[T any](ctx context.Context, db Sender, sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...) // CollectRows returns the error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// Column returns the values of a query with one column.
func Column[T any](ctx context.Context, db Sender, sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[T])
}

// Value returns the one value of a query's first row, or [pgx.ErrNoRows].
func Value[T any](ctx context.Context, db Sender, sql string, args ...any) (value T, err error) {
	err = db.QueryRow(ctx, sql, args...).Scan(&value)
	return value, err
}

const indexesOnly = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true), set_config('enable_hashjoin', 'off', true), set_config('jit', 'off', true),
	set_config('enable_mergejoin', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)`

// Indexed runs one statement, in one round trip, with a plan that walks an index, and calls each for every row.
// Statistics are no guide to the jobs table: a million rows arrive at once, and the planner would sort them all to find
// the first hundred. In a transaction, the rule holds until it ends.
func Indexed(ctx context.Context, db Sender, each func(pgx.Rows) error, sql string, args ...any) error {
	return db.SendBatch(ctx, IndexedBatch(each, sql, args...)).Close()
}

// Into is a function for Indexed that scans the only row.
func Into(targets ...any) func(pgx.Rows) error {
	return func(row pgx.Rows) error { return row.Scan(targets...) }
}

// IndexedBatch is what Indexed sends. Statements that are added share its transaction and round trip. each may be nil.
func IndexedBatch(each func(pgx.Rows) error, sql string, args ...any) *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(indexesOnly)
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		for each != nil && rows.Next() {
			if err := each(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	return batch
}

// Classes of SQLSTATE that blame the server and not the statement: connection,
// read-only or timed-out transaction, deadlock, full disk, shutdown, I/O.
var outageClasses = []string{"08", "25", "40", "53", "57", "58"}

// Down reports whether Postgres refused a connection or said that it cannot work now.
func Down(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code != "25P02" && slices.Contains(outageClasses, refusal.Code[:2])
}

// Outage reports whether a query's error may pass by itself. The statement may have been committed all the same.
func Outage(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || Down(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || pgconn.Timeout(err)
}

// UndefinedTable is the SQLSTATE code for a table that is not there.
const UndefinedTable = "42P01"

// HasCode reports whether Postgres answered with one of these SQLSTATE codes.
func HasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// Wrap says what was being done when err occurred. It returns nil if err is.
func Wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// Text makes s fit a text column: NUL is dropped, and bytes that are not UTF-8 become U+FFFD.
func Text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\uFFFD")
}

// Unattended begins a transaction that Postgres ends if its process freezes
// in it, so that the rows it has locked pass to another worker.
var Unattended = pgx.TxOptions{BeginQuery: `BEGIN; SET LOCAL idle_in_transaction_session_timeout = '20s'`}

// A Tx is a transaction that code outside the store hands from one table's owner to another.
type Tx = pgx.Tx
