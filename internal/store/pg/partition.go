package pg

import (
	"context"
	"fmt"
)

// A Partition holds the jobs and attempts of a range of batches, and is known by the first. Postgres adds them as
// batches come: see rote.make_room in the migrations. Enqueues, claims and outcomes name theirs, so that they neither
// lock nor plan for the others, and cost the same however many there are.
type Partition int64

// PartitionOf returns the partition of a batch that exists.
func PartitionOf(ctx context.Context, db Sender, batch int64) (Partition, error) {
	return Value[Partition](ctx, db, `SELECT max(first_batch) FROM rote.partitions WHERE first_batch <= $1`, batch)
}

// Suffix ends the names of its tables.
func (p Partition) Suffix() string { return fmt.Sprint("_", int64(p)) }

// Jobs names its table of jobs, with the schema.
func (p Partition) Jobs() string { return "rote.jobs" + p.Suffix() }

// Attempts names its table of attempts, with the schema.
func (p Partition) Attempts() string { return "rote.attempts" + p.Suffix() }

// ExpectBatches makes sure that the next n batches have a partition. An enqueue would see to that itself, but others
// would then wait for the end of its transaction, which may be long. So db must be in none.
func ExpectBatches(ctx context.Context, db Sender, n int) error {
	return Wrap("make room for the batch", Exec(ctx, db, `SELECT rote.expect_batches($1)`, n))
}
