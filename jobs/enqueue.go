package jobs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pagekey"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// Options change how a batch is enqueued. The zero value is the default.
type Options struct {
	// Queue names the workers that may take the batch. Empty means "default".
	Queue string
	// Priority is "high", "normal" or "low". Empty means "normal".
	Priority string
	// IdempotencyKey makes a repeat of the same request return the first
	// batch. With another task or other rows, the error is [ErrKeyReused].
	IdempotencyKey string
	// SkipInvalid stores a bad row as a failed job. Without it, one bad row refuses the batch.
	SkipInvalid bool
	// Rows that the task has already sent refuse the batch with a [*SentError]. With SkipSent their jobs send nothing,
	// and with Resend they are sent again. A task with a key never sends a key twice, and needs neither.
	SkipSent, Resend bool
	// CarryOn returns the batch that the same request left unfinished within the last day, in place of a new one. For a
	// task that sends forms, that is done without CarryOn and at any age. An idempotency key turns both off.
	CarryOn bool
	// Attended keeps the batch from ordinary workers, for a process in which a person watches it.
	Attended bool
	// Recurring is Resend for a run of a schedule. In a chain, it leaves out the tasks whose rows were read from a site.
	Recurring bool
	// Aliases name the columns that only repeat another, under the name of a variable. A row that was sent is also known
	// without them.
	Aliases []string
	// MaxHandedOn limits the rows of each later task of a chain. Zero means no limit.
	MaxHandedOn int
}

// A Receipt says what an enqueue did.
type Receipt struct {
	// Batch is, for a chain, that of the last task. It is finished when the whole chain is.
	Batch int64
	// Jobs counts every row, and Invalid those that were stored as failed.
	Jobs, Invalid int64
	// Repeated means that the idempotency key or the same request named this batch, and nothing was added.
	Repeated bool
}

// ErrKeyReused means that an idempotency key already names a different request.
var ErrKeyReused = errors.New("the idempotency key was already used with another task or other rows")

// A RowError is a row that the task cannot run on. It is the last row that was read.
type RowError struct {
	// Row counts from 1.
	Row int64
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("row %d: %v", e.Row, e.Err) }

func (e *RowError) Unwrap() error { return e.Err }

// Rows turns maps or structs into rows for [Client.Enqueue].
func Rows[T any](values ...T) iter.Seq2[task.Row, error] {
	return func(yield func(task.Row, error) bool) {
		for _, value := range values {
			if !yield(task.NewRow(value)) {
				return
			}
		}
	}
}

// Enqueue stores one job for each row, or none at all. Rows are streamed, so memory does not grow with their number. An
// error from rows refuses the batch, unless it is the task package's verdict on one row and [Options.SkipInvalid] is
// set.
func (c *Client) Enqueue(ctx context.Context, t *task.Task, rows iter.Seq2[task.Row, error],
	options Options) (Receipt, error) {
	if err := pg.ExpectBatches(ctx, c.db, len(slices.Collect(t.Chain()))); err != nil {
		return Receipt{}, err
	}
	return enqueue(ctx, c.db, t, rows, options)
}

// EnqueueTx is [Client.Enqueue] inside the caller's transaction: workers see
// the batch if and when that commits. After an error, tx is as it was before.
func (c *Client) EnqueueTx(ctx context.Context, tx pgx.Tx, t *task.Task, rows iter.Seq2[task.Row, error],
	options Options) (Receipt, error) {
	return enqueue(ctx, tx, t, rows, options)
}

var queueName = regexp.MustCompile(`^[\w.-]{1,64}$`)

func (o *Options) check() error {
	o.Queue, o.Priority = cmp.Or(o.Queue, "default"), cmp.Or(o.Priority, "normal")
	switch {
	case !queueName.MatchString(o.Queue):
		return fault.New(fault.BadInput, "%q is not a queue's name: "+
			"use up to 64 letters, digits, dots, dashes and underscores", o.Queue)
	case !slices.Contains([]string{"high", "normal", "low"}, o.Priority):
		return fault.New(fault.BadInput, "the priority must be high, normal or low, not %q", o.Priority)
	case o.SkipSent && o.Resend:
		return fault.New(fault.BadInput, "rows that were sent can be passed over or sent again, not both")
	case len(o.IdempotencyKey) > 500 || pg.Text(o.IdempotencyKey) != o.IdempotencyKey:
		return fault.New(fault.BadInput, "an idempotency key is text of at most 500 bytes")
	}
	return nil
}

type beginner interface {
	Begin(ctx context.Context) (pgx.Tx, error)
}

func enqueue(ctx context.Context, db beginner, t *task.Task, rows iter.Seq2[task.Row, error],
	options Options) (Receipt, error) {
	if err := options.check(); err != nil {
		return Receipt{}, err
	}
	stored, err := json.Marshal(t)
	if err != nil {
		return Receipt{}, fmt.Errorf("store the task: %w", err)
	}
	// Rows are checked against the task as workers will read it.
	l := &loader{task: new(task.Task), options: options, digest: sha256.New(), request: sha256.New(), now: time.Now()}
	if err := json.Unmarshal(stored, l.task); err != nil {
		return Receipt{}, fmt.Errorf("task %q: %w", t.Name, err)
	}
	l.digest.Write(stored)
	l.request.Write(stored)
	if t.Then != nil && options.MaxHandedOn > 0 { // a sample must not pass for the whole
		fmt.Fprint(io.MultiWriter(l.digest, l.request), options.MaxHandedOn)
	}
	l.dates, l.repeats = dateVariables(l.task), pagekey.NewRepeats(l.task)
	var stop func()
	l.next, stop = iter.Pull2(rows)
	defer stop()

	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		// A second request with the same key waits here for the first to end.
		err := tx.QueryRow(ctx, `INSERT INTO rote.batches
			(name, task, queue, priority, browser, idempotency_key, resend, attended, finished_at)
			VALUES ($1, $2, $3, $4, $5, nullif($6, ''), $7, $8, now()) ON CONFLICT (idempotency_key) DO NOTHING RETURNING id`,
			t.Name, string(stored), options.Queue, options.Priority, l.task.NeedsBrowser(), options.IdempotencyKey,
			options.Resend || options.Recurring, options.Attended).Scan(&l.receipt.Batch)
		if errors.Is(err, pgx.ErrNoRows) {
			return l.repeat(ctx, tx)
		} else if err != nil {
			return fmt.Errorf("store the batch: %w", err)
		}
		if err := l.store(ctx, tx); err != nil {
			return err
		}
		last, err := l.storeChain(ctx, tx, t)
		if err == nil {
			err = l.checkRepeats(ctx, tx, t)
		}
		if err == nil {
			l.receipt.Batch = last
		}
		return err
	})
	if err != nil && !errors.Is(err, errCarriedOn) {
		return Receipt{}, err
	}
	return l.receipt, nil
}

// A loader checks rows one by one, as the source of a COPY.
type loader struct {
	task    *task.Task
	options Options
	next    func() (task.Row, error, bool)
	now     time.Time
	// digest hashes the task and the rows, and request the same without the variables in dates.
	digest, request hash.Hash
	dates           []string

	repeats   *pagekey.Repeats
	receipt   Receipt
	host      string
	manyHosts bool
	values    []any
	err       error
}

var jobColumns = strings.Fields("id batch_id url input state finished_at finish_order error_code error_message same_as")

func (l *loader) store(ctx context.Context, tx pgx.Tx) error {
	// Through rote.jobs, whose trigger counts them, Postgres would insert the rows one at a time.
	partition, err := pg.PartitionOf(ctx, tx, l.receipt.Batch)
	if err == nil {
		_, err = tx.CopyFrom(ctx, pgx.Identifier{"rote", "jobs" + partition.Suffix()}, jobColumns, l)
	}
	if err != nil {
		return cmp.Or(l.err, fmt.Errorf("store the jobs: %w", err))
	}
	if l.manyHosts {
		l.host = ""
	}
	return pg.Exec(ctx, tx, `UPDATE rote.batches SET host = nullif($2, ''), digest = $3, request = $4, repeats = $5,
			total = $6, failed = $7, finished_at = CASE WHEN $6::bigint = $7::bigint THEN now() END WHERE id = $1`,
		l.receipt.Batch, l.host, l.digest.Sum(nil), l.request.Sum(nil), l.repeats.Found, l.receipt.Jobs, l.receipt.Invalid)
}

func (l *loader) repeat(ctx context.Context, tx pgx.Tx) error {
	for l.Next() {
	}
	if l.err != nil {
		return l.err
	}
	var digest []byte
	err := tx.QueryRow(ctx, `SELECT coalesce(chain[cardinality(chain)], id), digest FROM rote.batches
		WHERE idempotency_key = $1`, l.options.IdempotencyKey).Scan(&l.receipt.Batch, &digest)
	if errors.Is(err, pgx.ErrNoRows) {
		return errors.New("the batch of this idempotency key has just been pruned; enqueue again for a new one")
	} else if err == nil && !bytes.Equal(digest, l.digest.Sum(nil)) {
		return fmt.Errorf("%w, for batch %d", ErrKeyReused, l.receipt.Batch)
	}
	l.receipt.Repeated = true
	return err
}

func (l *loader) Next() bool {
	row, err, ok := l.next()
	if !ok {
		return false
	}
	l.receipt.Jobs++
	n := l.receipt.Jobs
	if n == pg.BatchSpan {
		l.err = fault.New(fault.BadInput, "a batch holds fewer than a billion rows")
		return false
	}
	var url string
	if err == nil {
		if url, err = l.check(row); err != nil && !l.options.SkipInvalid {
			err = &RowError{Row: n, Err: err}
		}
	}
	if err != nil && (!l.options.SkipInvalid || !fault.Is(err, fault.BadInput)) {
		l.err = err
		return false
	}
	if err != nil && !wellFormed(row) {
		row = task.Row("{}")
	}
	l.digest.Write(row)
	l.request.Write(undated(row, l.dates))
	l.values = append(l.values[:0], l.receipt.Batch*pg.BatchSpan+n, l.receipt.Batch, url, []byte(row))
	if err == nil {
		l.values = append(l.values, string(Queued), nil, nil, nil, nil, l.repeats.Add(n, url, row))
		return true
	}
	// A negative order puts the row before every job that a worker finishes.
	l.receipt.Invalid++
	l.values = append(l.values, string(Failed), l.now, n-pg.BatchSpan, string(fault.BadInput), pg.Text(err.Error()), nil)
	return true
}

func (l *loader) check(row task.Row) (string, error) {
	url, err := l.task.JobURL(row)
	if err != nil {
		return "", err
	}
	host := task.Host(url)
	l.host = cmp.Or(l.host, host)
	l.manyHosts = l.manyHosts || host != l.host
	return pg.Text(url), nil
}

func wellFormed(row task.Row) bool {
	return len(row) > 0 && len(row) <= task.MaxRowBytes && row[0] == '{' && utf8.Valid(row) && json.Valid(row)
}

func (l *loader) Values() ([]any, error) { return l.values, nil }

func (l *loader) Err() error { return l.err }
