package events

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/watch"
)

// fields are the data of an event, as a webhook gets them.
type fields = map[string]any

func (r *report) postFinish(ctx context.Context) error {
	limit, err := crawls.LimitReached(ctx, r.Tx, r.Batch)
	if err != nil {
		return err
	}
	s, data := r.status, fields{"status": r.status}
	text := fmt.Sprintf("batch %d finished\n%d succeeded, %d failed, %d in doubt, %d canceled.",
		r.Batch, s.Succeeded, s.Failed, s.InDoubt, s.Canceled)
	if s.Skipped > 0 {
		text += fmt.Sprintf(" %d were skipped.", s.Skipped)
	}
	if s.Suspect > 0 {
		text += fmt.Sprintf(" %d are suspect.", s.Suspect)
	}
	if limit != "" {
		text, data["limit_reached"] = text+" The crawl reached "+limit+".", limit
	}
	return r.post(ctx, "finished", "batch.finished", r.finish, data, text)
}

func (r *report) postChanges(ctx context.Context, s series.Summary, first []series.Change) error {
	if s.Total() == 0 {
		return nil
	}
	lines := []string{s.String()}
	for _, c := range first[:min(len(first), textChanges)] {
		lines = append(lines, c.String())
	}
	if s.Total() >= int64(len(lines)) {
		lines = append(lines, fmt.Sprintf("See all with `rote diff %d`.", r.Batch))
	}
	data := fields{"summary": s, "changes": first, "truncated": s.Total() > int64(len(first))}
	return r.post(ctx, "changes", "records.changed", r.finish, data, strings.Join(lines, "\n"))
}

func (r *report) postHealth(ctx context.Context, o watch.Outcome) (err error) {
	if o.Began.Any() {
		text := fmt.Sprintf("started failing\nAffected: %s. See `rote status %d`.", o.Began, r.Batch)
		err = r.post(ctx, "health", "task.failing", r.finish, fields{"trouble": o.Began}, text)
	}
	if err == nil && o.Ended.Any() {
		text := fmt.Sprintf("recovered\nWorking again: %s.", o.Ended)
		err = r.post(ctx, "health", "task.recovered", r.finish, fields{"trouble": o.Ended}, text)
	}
	return err
}

// postSuspect tells of results that were handed over, and then found to rest on a wrong recipe.
func (r *report) postSuspect(ctx context.Context) error {
	n := r.status.Suspect
	if n == 0 {
		return nil
	}
	text := fmt.Sprintf("%d results of batch %d are suspect\nTheir recipe was found wrong, or corrected. "+
		"To read them again, run `rote retry --suspect %[2]d`.", n, r.Batch)
	return r.post(ctx, "health", "results.suspect", fmt.Sprint(r.finish, " ", n), fields{"status": r.status}, text)
}

// postPause tells once of each reason. A paused run would otherwise hold up its schedule in silence.
func (r *report) postPause(ctx context.Context, reason string) error {
	if reason == "" {
		return nil
	}
	text := fmt.Sprintf("batch %d is paused\nThe reason: %s. To carry on, run `rote resume %[1]d`.", r.Batch, reason)
	return r.post(ctx, "health", "batch.paused", fmt.Sprintf("%x", sha256.Sum256([]byte(reason))), fields{"reason": reason}, text)
}

// postBlocked tells of each job that needs a person, once for each attempt.
func (r *report) postBlocked(ctx context.Context) error {
	for after := int64(0); len(r.task.Notify) > 0; {
		found, err := outbox.Unannounced(ctx, r.Tx, r.Batch, after, r.targets("approval") != nil, r.targets("in_doubt") != nil)
		if err != nil || len(found) == 0 {
			return err
		}
		for _, j := range found {
			topic, kind, state, advice := "in_doubt", "job.in_doubt", "is in doubt", "Check the site, then run `rote resolve"
			if j.Waiting {
				topic, kind, state, advice = "approval", "job.needs_approval", "needs approval", "Run `rote approve"
			}
			text := fmt.Sprintf("job %d %s\n%s\n%s\n%s %[1]d`.", j.ID, state, j.URL, j.Reason, advice)
			data := fields{"job": fmt.Sprint(j.ID), "url": j.URL, "input": json.RawMessage(j.Input), "reason": j.Reason}
			if err := r.post(ctx, topic, kind, fmt.Sprintf("%d.%d", j.ID, j.Attempt), data, text); err != nil {
				return err
			}
			after = j.ID
		}
	}
	return nil
}

func (r *report) targets(topic string) (targets []outbox.Target) {
	for _, n := range r.task.Notify {
		if slices.Contains(n.Events, topic) || len(n.Events) == 0 && (topic != "finished" || r.task.Watch == nil) {
			targets = append(targets, outbox.To(n))
		}
	}
	return targets
}

func (r *report) post(ctx context.Context, topic, kind, occurrence string, data fields, text string) error {
	data["task"], data["batch"] = r.task.Name, fmt.Sprint(r.Batch)
	if r.Schedule != "" {
		data["schedule"] = r.Schedule
	}
	text = cmp.Or(r.Schedule, r.task.Name) + ": " + text
	event := outbox.Event{Batch: r.Batch, Occurrence: kind + " " + occurrence, Type: kind, Data: data, Text: text}
	return outbox.Post(ctx, r.Tx, event, r.targets(topic)...)
}
