package events

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/jobs"
)

func (r *report) postOutcome(ctx context.Context, s jobs.Status, limit string, o watch.Outcome, first []watch.Change) error {
	text := fmt.Sprintf("batch %d finished\n%d succeeded, %d failed, %d in doubt, %d canceled.", r.batch, s.Succeeded, s.Failed, s.InDoubt, s.Canceled)
	if s.Suspect > 0 {
		text += fmt.Sprintf(" %d are suspect.", s.Suspect)
	}
	data := map[string]any{"status": s}
	if limit != "" {
		text, data["limit_reached"] = text+" The crawl reached "+limit+".", limit
	}
	err := r.post(ctx, "finished", "batch.finished", r.finish, data, text)
	if err == nil && o.Total() > 0 {
		lines := []string{o.String()}
		for _, c := range first[:min(len(first), textChanges)] {
			lines = append(lines, c.String())
		}
		if o.Total() >= int64(len(lines)) {
			lines = append(lines, fmt.Sprintf("See all with `rote diff %d`.", r.batch))
		}
		data := map[string]any{"summary": o.Summary, "changes": append([]watch.Change{}, first...), "truncated": o.Total() > int64(len(first))}
		err = r.post(ctx, "changes", "records.changed", r.finish, data, strings.Join(lines, "\n"))
	}
	if err == nil && o.Began.Any() {
		text := fmt.Sprintf("started failing\nAffected: %s. See `rote status %d`.", o.Began, r.batch)
		err = r.post(ctx, "health", "task.failing", r.finish, map[string]any{"trouble": o.Began}, text)
	}
	if err == nil && o.Ended.Any() {
		err = r.post(ctx, "health", "task.recovered", r.finish, map[string]any{"trouble": o.Ended}, fmt.Sprintf("recovered\nWorking again: %s.", o.Ended))
	}
	return err
}

// postSuspect tells of results that were handed over, and then found to rest on a wrong recipe.
func (r *report) postSuspect(ctx context.Context, s jobs.Status) error {
	if s.Suspect == 0 {
		return nil
	}
	text := fmt.Sprintf("%d results of batch %d are suspect\nTheir recipe was found wrong, or corrected. To read them again, run `rote retry --suspect %[2]d`.", s.Suspect, r.batch)
	return r.post(ctx, "health", "results.suspect", fmt.Sprint(r.finish, " ", s.Suspect), map[string]any{"status": s}, text)
}

// postPause tells once of each reason. A paused run would otherwise hold up its schedule in silence.
func (r *report) postPause(ctx context.Context, reason string) error {
	if reason == "" {
		return nil
	}
	text := fmt.Sprintf("batch %d is paused\nThe reason: %s. To carry on, run `rote resume %[1]d`.", r.batch, reason)
	return r.post(ctx, "health", "batch.paused", fmt.Sprintf("%x", sha256.Sum256([]byte(reason))), map[string]any{"reason": reason}, text)
}

// postAttention tells of each job that needs a person, once for each attempt.
func (r *report) postAttention(ctx context.Context) error {
	type needy struct {
		State, Occurrence string
		ID                int64
		URL, Reason       string
		Input             []byte
	}
	for after := int64(0); len(r.task.Notify) > 0; {
		rows, _ := r.tx.Query(ctx, `SELECT state::text, id || '.' || attempt, id, url, coalesce(error_message, ''), input FROM rote.jobs j
			WHERE batch_id = $1 AND id > $2 AND (state = 'waiting' AND $3 OR state = 'in_doubt' AND $4) AND state IN ('waiting', 'in_doubt')
			AND NOT EXISTS (SELECT FROM rote.outbox o WHERE o.batch_id = $1
				AND occurrence = CASE state WHEN 'waiting' THEN 'job.needs_approval ' ELSE 'job.in_doubt ' END || j.id || '.' || attempt)
			ORDER BY id LIMIT 200`, r.batch, after, len(r.targets("approval")) > 0, len(r.targets("in_doubt")) > 0)
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[needy])
		if err != nil || len(found) == 0 {
			return err
		}
		for _, j := range found {
			topic, kind, text := "in_doubt", "job.in_doubt", "job %d is in doubt\n%s\n%s\nCheck the site, then run `rote resolve %[1]d`."
			if j.State == string(jobs.Waiting) {
				topic, kind, text = "approval", "job.needs_approval", "job %d needs approval\n%s\n%s\nRun `rote approve %[1]d`."
			}
			data := map[string]any{"job": fmt.Sprint(j.ID), "url": j.URL, "input": json.RawMessage(j.Input), "reason": j.Reason}
			if err := r.post(ctx, topic, kind, j.Occurrence, data, fmt.Sprintf(text, j.ID, j.URL, j.Reason)); err != nil {
				return err
			}
			after = j.ID
		}
	}
	return nil
}

func (r *report) targets(topic string) (targets []notify.Target) {
	for _, n := range r.task.Notify {
		if slices.Contains(n.Events, topic) || len(n.Events) == 0 && (topic != "finished" || r.task.Watch == nil) {
			targets = append(targets, notify.To(n))
		}
	}
	return targets
}

func (r *report) post(ctx context.Context, topic, kind, occurrence string, data map[string]any, text string) error {
	data["task"], data["batch"] = r.task.Name, fmt.Sprint(r.batch)
	if r.schedule != "" {
		data["schedule"] = r.schedule
	}
	event := notify.Event{Batch: r.batch, Occurrence: kind + " " + occurrence, Type: kind, Data: data, Text: cmp.Or(r.schedule, r.task.Name) + ": " + text}
	return notify.Post(ctx, r.tx, event, r.targets(topic))
}
