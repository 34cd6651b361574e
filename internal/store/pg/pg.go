// Package pg holds what rote's queries share: ids, plans and the kinds of error.
package pg

import (
	"context"
	"errors"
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
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
}

const indexesOnly = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
	set_config('enable_sort', 'off', true), set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
	set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)`

// Indexed runs one statement, in one round trip, with a plan that walks an
// index, and calls each for every row. Statistics are no guide to the jobs
// table: a million rows arrive at once, and the planner would sort them all to
// find the first hundred. In a transaction, the rule holds until it ends.
func Indexed(ctx context.Context, db Sender, each func(pgx.Rows) error, sql string, args ...any) error {
	return db.SendBatch(ctx, indexed(each, sql, args)).Close()
}

// A Statement is SQL with its arguments.
type Statement struct {
	SQL  string
	Args []any
}

// IndexedThen is Indexed with a second statement, in the same transaction and round trip.
func IndexedThen(ctx context.Context, db Sender, first, then Statement) error {
	batch := indexed(nil, first.SQL, first.Args)
	batch.Queue(then.SQL, then.Args...)
	return db.SendBatch(ctx, batch).Close()
}

func indexed(each func(pgx.Rows) error, sql string, args []any) *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(indexesOnly)
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) error {
		for rows.Next() {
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

// Outage reports whether a query's error may pass by itself. The statement may
// have been committed all the same.
func Outage(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || Down(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, pgconn.ErrConnClosed) || pgconn.Timeout(err)
}

// Text makes s fit a text column: NUL is dropped, and bytes that are not UTF-8 become U+FFFD.
func Text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\uFFFD")
}
