package queue

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

const (
	// jobsPerDelete is how many jobs one step of a prune removes.
	jobsPerDelete = 20_000
	// dropTries is how often a partition is tried that somebody else has locked, such as a backup.
	dropTries = 5
	// mostRewritten is how many jobs are worth copying, to give back the space around them.
	mostRewritten = 25_000

	lockNotAvailable = "55P03"
	queryCanceled    = "57014"
	dependentObjects = "2BP01"
)

// contents says what is left in a partition: whether any batch, and how many jobs of pruned ones.
type contents struct {
	Partition     pg.Partition
	End, Pruned   int64
	Newest, Empty bool
}

// reclaim removes the jobs of pruned batches. Where none of a partition's batches is left, it drops its files.
func (q *Queue) reclaim(ctx context.Context) error {
	all, err := pg.Rows[contents](ctx, q.db, `SELECT first_batch, end_batch,
			(SELECT coalesce(sum(jobs), 0)::bigint FROM rote.pruned WHERE batch_id >= first_batch AND batch_id < end_batch),
			newest, NOT EXISTS (SELECT FROM rote.batches WHERE id >= first_batch AND id < end_batch)
		FROM rote.partitions ORDER BY first_batch`)
	for _, c := range all {
		// Another worker may have dropped it meanwhile.
		if failed := q.reclaimFrom(ctx, c); !pg.HasCode(failed, pg.UndefinedTable) {
			err = cmp.Or(err, failed)
		}
	}
	return err
}

func (q *Queue) reclaimFrom(ctx context.Context, c contents) error {
	if c.Empty && c.Newest && c.Pruned > jobsPerDelete { // worth beginning the next partition early
		if err := pg.Exec(ctx, q.db, `SELECT rote.make_room($1)`, c.End); err != nil {
			return err
		}
		c.Newest = false
	}
	if c.Empty && !c.Newest {
		if dropped, err := q.drop(ctx, c.Partition); dropped || err != nil {
			return err
		}
	}
	if c.Pruned > 0 {
		if err := q.deleteJobs(ctx, c.Partition, c.End); err != nil {
			return err
		}
	}
	return q.shrink(ctx, c.Partition, c.End)
}

// drop leaves a partition that stays locked, or that a user's own view names.
func (q *Queue) drop(ctx context.Context, p pg.Partition) (dropped bool, err error) {
	for range dropTries {
		dropped, err = pg.Value[bool](ctx, q.db, `SELECT rote.drop_partition($1)`, int64(p))
		if pg.HasCode(err, dependentObjects) {
			break
		} else if !pg.HasCode(err, lockNotAvailable) {
			return dropped, err
		}
		pause(ctx, 300*time.Millisecond, nil)
	}
	return false, nil
}

// deleteJobs removes pruned jobs row by row, from the end of each batch.
func (q *Queue) deleteJobs(ctx context.Context, p pg.Partition, end int64) error {
	sql := `WITH due AS (
			SELECT batch_id, jobs FROM rote.pruned WHERE batch_id >= $1 AND batch_id < $2
			ORDER BY batch_id LIMIT 500 FOR UPDATE SKIP LOCKED
		), step AS (
			SELECT batch_id, batch_id * 1000000000 AS base, jobs, greatest(upto - $3, 0) AS rest
			FROM (SELECT *, sum(jobs) OVER (ROWS UNBOUNDED PRECEDING)::bigint AS upto FROM due) d WHERE upto - jobs < $3
		), jobs AS (
			DELETE FROM ` + p.Jobs() + ` USING step WHERE id > base + rest AND id <= base + jobs
		), attempts AS (
			DELETE FROM ` + p.Attempts() + ` USING step WHERE job_id > base + rest AND job_id <= base + jobs
		), begun AS (
			UPDATE rote.pruned p SET jobs = rest FROM step WHERE p.batch_id = step.batch_id AND rest > 0
		), done AS (
			DELETE FROM rote.pruned p USING step WHERE p.batch_id = step.batch_id AND rest = 0
		)
		SELECT count(*) FROM step`
	for {
		var batches int
		if err := pg.Indexed(ctx, q.db, pg.Into(&batches), sql, int64(p), end, jobsPerDelete); err != nil || batches == 0 {
			return err
		}
	}
}

// shrink writes a partition anew if it is mostly empty, as when a job in doubt keeps one batch in it. Queries that touch
// it wait meanwhile, so it is left as it is if that would take long.
func (q *Queue) shrink(ctx context.Context, p pg.Partition, end int64) error {
	// A table that another worker is dropping has no size.
	hollow, err := pg.Value[bool](ctx, q.db, `SELECT open = 0 AND jobs <= $3
			AND coalesce(pg_relation_size($4::text::regclass) + pg_indexes_size($4::text::regclass), 0) > (1 << 20) + 4096 * jobs
		FROM (SELECT count(*) - count(finished_at) AS open, coalesce(sum(total), 0) AS jobs FROM rote.batches
			WHERE id >= $1 AND id < $2) kept`, int64(p), end, mostRewritten, p.Jobs())
	if err != nil || !hollow {
		return err
	}
	for _, table := range []string{p.Attempts(), p.Jobs()} {
		// Afterwards the primary key leads only to the rows that are left.
		if err := pg.Exec(ctx, q.db, `VACUUM `+table, pgx.QueryExecModeExec); err != nil {
			return err
		}
		rewrite := pg.IndexedBatch(nil,
			`SELECT set_config('lock_timeout', '200ms', true), set_config('statement_timeout', '2s', true)`)
		rewrite.Queue(`CLUSTER ` + table + ` USING ` + table[len("rote."):] + `_pkey`)
		if err := q.db.SendBatch(ctx, rewrite).Close(); err != nil && !pg.HasCode(err, lockNotAvailable, queryCanceled) {
			return err
		}
	}
	return nil
}
