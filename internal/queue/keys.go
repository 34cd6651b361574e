package queue

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// holdKey makes j the one job that may send the row with its key. If another
// job has that right, it returns j's outcome instead.
func (r *runner) holdKey(ctx context.Context, j *Job) (verdict *Outcome, err error) {
	value, _ := j.Input.Text(j.Task.Key)
	if value = strings.TrimSpace(value); value == "" {
		return nil, fault.New(fault.BadInput, "the key column %q is empty", j.Task.Key)
	}
	key, digest := sha256.Sum256([]byte(value)), rowDigest(j.Input)
	err = r.transact(ctx, func(tx pgx.Tx) error {
		var holder int64
		var held []byte
		// The update changes nothing: it locks the key, so that the holder's state is read afresh.
		err := tx.QueryRow(ctx, `INSERT INTO rote.row_keys VALUES ($1, $2, $3, $4)
			ON CONFLICT (task, key) DO UPDATE SET task = excluded.task RETURNING job_id, input_digest`,
			j.Task.Name, key[:], j.ID, digest).Scan(&holder, &held)
		if err != nil || holder == j.ID {
			return err
		}
		state, data := jobs.Succeeded, []byte(nil) // A key outlives its job only if that succeeded.
		err = tx.QueryRow(ctx, `SELECT state::text, data FROM rote.jobs WHERE id = $1`, holder).Scan((*string)(&state), &data)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		switch {
		case state == jobs.Succeeded && bytes.Equal(held, digest):
			verdict = &Outcome{Source: "duplicate", Data: data}
		case state == jobs.Succeeded:
			verdict = &Outcome{Err: fault.New(fault.Duplicate, "job %d already sent a row with %s %q, and other values", holder, j.Task.Key, value)}
		case state == jobs.InDoubt:
			verdict = &Outcome{Err: fault.New(fault.Duplicate, "job %d may have sent the row with %s %q, and is in doubt", holder, j.Task.Key, value)}
		case state == jobs.Running:
			verdict = &Outcome{Err: fault.New(fault.Duplicate, "job %d is sending the row with the same key", holder).After(time.Second)}
		default:
			// The holder has sent nothing, and asks for the key again if it ever runs.
			_, err = tx.Exec(ctx, `UPDATE rote.row_keys SET job_id = $3, input_digest = $4 WHERE task = $1 AND key = $2`, j.Task.Name, key[:], j.ID, digest)
			return err
		}
		return nil
	})
	return verdict, err
}

// rowDigest is the same for a row whose columns were reordered, or whose numbers were saved as text.
func rowDigest(row task.Row) []byte {
	cells := map[string]string{}
	for _, name := range row.Names() {
		if text, _ := row.Text(name); text != "" {
			cells[name] = text
		}
	}
	sorted, _ := json.Marshal(cells) // A map of strings always encodes.
	digest := sha256.Sum256(sorted)
	return digest[:]
}
