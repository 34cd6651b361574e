package sent

import (
	"context"
	"encoding/json"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// A Tally compares rows that are not queued yet with those that their task has had before.
type Tally struct {
	// Of all the Rows, Sent were or may have been sent, and Pending have a job that has yet to send them.
	Rows, Sent, Pending int64
	// Unapproved rows wait for approval in another batch, or were rejected there.
	Unapproved int64
	// Clashing rows will not be sent, since their key was with other values, or an earlier row has it too.
	Clashing int64
	// FirstUnsent is nil if all have been sent.
	FirstUnsent task.Row
}

// Before tallies checked rows, and changes nothing.
func Before(ctx context.Context, db pg.Sender, t *task.Task, rows iter.Seq2[task.Row, error], s Spellings) (Tally, error) {
	stored, err := json.Marshal(t)
	if err != nil {
		return Tally{}, err
	}
	c := &counter{marker: newMarker(t), copies: map[digest]int32{}, answered: map[int64]bool{}}
	c.marker.Spellings = s
	c.lineage, err = pg.Value[string](ctx, db, `SELECT coalesce(
		(SELECT lineage FROM rote.task_names WHERE name = $1 ORDER BY id LIMIT 1),
		(SELECT lineage FROM rote.task_names WHERE steps = rote.steps_digest($2) AND NOT (chosen AND $3)
			ORDER BY id DESC LIMIT 1), $1)`, t.Name, string(stored), !t.NamedAfterFile())
	if err != nil {
		return Tally{}, pg.Wrap("look up the task's sent rows", err)
	}
	var page []task.Row
	for row, err := range rows {
		if page = append(page, row); err == nil && len(page) == pageJobs {
			page, err = nil, c.add(ctx, db, page)
		}
		if err != nil {
			return Tally{}, err
		}
	}
	err = c.add(ctx, db, page)
	return c.Tally, err
}

type counter struct {
	Tally

	marker  *marker
	lineage string
	// copies counts the rows so far that have each mark, as [Ledger.Record] would.
	copies map[digest]int32
	// answered holds the jobs that have been counted for a row. Each has sent only one.
	answered map[int64]bool
}

// A history is what other jobs have done with a row.
type history struct {
	sent, pending, unapproved, clashes bool
	// senders are the jobs that have sent it.
	senders []int64
}

func (c *counter) add(ctx context.Context, db pg.Sender, rows []task.Row) error {
	var places, copies []int32
	var digests []pgtype.UUID
	var contents [][]byte
	past := make([]history, len(rows))
	for i, row := range rows {
		url, err := c.marker.task.PageURL(row)
		if err != nil {
			return err
		}
		for _, m := range c.marker.marks(row, url) {
			if c.copies[m.digest]++; m.contents != nil {
				past[i].clashes, c.copies[m.digest] = c.copies[m.digest] > 1, 1
			}
			places, copies, contents = append(places, int32(i)), append(copies, c.copies[m.digest]), append(contents, m.contents)
			digests = append(digests, pgtype.UUID{Bytes: m.digest, Valid: true})
		}
	}
	err := pg.Indexed(ctx, db, func(found pgx.Rows) error {
		var place int
		var job int64
		var sent, pending, unapproved, differs bool
		if err := found.Scan(&place, &job, &sent, &pending, &unapproved, &differs); err != nil {
			return err
		}
		h := &past[place]
		h.sent, h.pending, h.unapproved = h.sent || sent, h.pending || pending, h.unapproved || unapproved
		if h.clashes = h.clashes || sent && differs; sent {
			h.senders = append(h.senders, job)
		}
		return nil
	}, `SELECT own.place, m.job_id, j.id IS NULL OR `+wasSent+`, j.finished_at IS NULL,
			coalesce(j.state = 'waiting' OR j.finished_at IS NULL AND NOT j.approved
				AND (SELECT task->>'approve' = 'true' FROM rote.batches WHERE id = j.batch_id), false)
			OR EXISTS (SELECT FROM rote.approvals a
				WHERE a.batch_id = j.batch_id AND a.job_id = j.id AND a.verdict = 'refused'),
			coalesce(m.contents <> own.contents, false)
		FROM unnest($1::int[], $2::uuid[], $3::int[], $5::bytea[]) AS own (place, digest, copy, contents)
			JOIN rote.row_marks m ON m.digest = own.digest AND m.copy = own.copy LEFT JOIN rote.jobs j ON j.id = m.job_id
		WHERE (SELECT lineage FROM rote.task_names WHERE id = m.task_id) = $4`,
		places, digests, copies, c.lineage, contents)
	for i, row := range rows {
		h := past[i]
		if at := slices.IndexFunc(h.senders, func(job int64) bool { return !c.answered[job] }); at >= 0 {
			c.answered[h.senders[at]] = true
		} else {
			h.sent = false
		}
		c.count(row, h)
	}
	return pg.Wrap("look for rows that were sent", err)
}

func (t *Tally) count(row task.Row, h history) {
	t.Rows++
	switch {
	case h.clashes:
		t.Clashing++
		return
	case h.sent:
		t.Sent++
		return
	case h.unapproved:
		t.Unapproved++
	case h.pending:
		t.Pending++
	}
	if t.FirstUnsent == nil {
		t.FirstUnsent = row
	}
}
