package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/store/pg"
)

// A tally is what became of a soak's jobs. Only enqueued is shared: the rest belongs to whoever checks batches.
type tally struct {
	enqueued atomic.Int64
	checked  map[int64]bool
	// ended counts jobs by their task, and by their status or error code.
	ended map[string]map[string]int
	// inDoubt holds the jobs that have been seen in doubt.
	inDoubt []int64
}

// checkBatches checks each batch when it has finished, before retention removes it, until ctx ends.
func (s *soak) checkBatches(ctx context.Context) {
	for clock.Sleep(ctx, 2*time.Second, nil) == nil {
		err := s.attend(ctx)
		if err == nil {
			err = s.checkFinished(ctx)
		}
		if err != nil && ctx.Err() == nil && !pg.Outage(err) {
			s.Error(err)
		}
	}
}

// attend does what waits for a person: it looks up the forms in doubt at the office, and resumes paused batches.
func (s *soak) attend(ctx context.Context) error {
	doubts, err := pg.Rows[struct {
		ID   int64
		Name string
	}](ctx, s.db, `SELECT id, input->>'name' FROM rote.jobs WHERE state = 'in_doubt' AND finished_at < now() - interval '10 s'`)
	if err != nil {
		return err
	}
	for _, job := range doubts {
		if !slices.Contains(s.tally.inDoubt, job.ID) {
			s.tally.inDoubt = append(s.tally.inDoubt, job.ID)
		}
		verdict := "--not-done"
		if s.sites.timesSaved(job.Name) > 0 {
			verdict = "--done"
		}
		s.operate("resolve", job.ID, verdict, "--once")
	}
	paused, err := pg.Column[int64](ctx, s.db, `SELECT id FROM rote.batches WHERE paused IS NOT NULL AND finished_at IS NULL`)
	for _, batch := range paused {
		s.operate("resume", batch)
	}
	return err
}

func (s *soak) checkFinished(ctx context.Context) error {
	batches, err := pg.Column[int64](ctx, s.db, `SELECT id FROM rote.batches WHERE finished_at IS NOT NULL AND in_doubt = 0`)
	if err != nil {
		return err
	}
	for _, batch := range slices.DeleteFunc(batches, func(id int64) bool { return s.tally.checked[id] }) {
		results, err := pg.Rows[soakResult](ctx, s.db, `SELECT id, task, status, coalesce(error_code, ''),
			coalesce(source, ''), coalesce(input->>'name', ''), url || ' ' || coalesce(data::text, ''), `+wrongKettle+`
			FROM rote.results WHERE id BETWEEN $1 AND $2`, batch*pg.BatchSpan, (batch+1)*pg.BatchSpan-1)
		if err != nil {
			return err
		}
		s.tally.checked[batch] = true
		for _, r := range results {
			s.checkResult(r)
		}
	}
	return nil
}

type soakResult struct {
	ID                                         int64
	Task, Status, Code, Source, Supplier, Read string
	Wrong                                      bool
}

func (s *soak) checkResult(r soakResult) {
	if s.tally.ended[r.Task] == nil {
		s.tally.ended[r.Task] = map[string]int{}
	}
	s.tally.ended[r.Task][strings.TrimSpace(r.Status+" "+r.Code)]++
	saved := s.sites.timesSaved(r.Supplier) > 0
	switch {
	case r.Code == "internal" || r.Code == "unstorable":
		s.Errorf("job %d failed as %s", r.ID, r.Code)
	case r.Task != "forms" && r.Status == "succeeded" && r.Wrong:
		s.Errorf("job %d has a wrong result: %s", r.ID, r.Read)
	// Only a row that is enqueued once is sure not to have been sent by another job.
	case r.Task == "forms" && r.Status == "succeeded" && !saved,
		r.Task == "forms" && r.Status == "failed" && saved && strings.HasPrefix(r.Supplier, "Supplier"):
		s.Errorf("job %d %s, but the office has %s: %v", r.ID, r.Status, r.Supplier, saved)
	}
}

func (s *soak) judgeWork() {
	fmt.Println("\n| Task | Jobs | Ended as |\n|---|---|---|")
	var ended int64
	for _, name := range []string{"http", "browser", "forms", "watch"} {
		counts, total := s.tally.ended[name], 0
		var parts []string
		for _, outcome := range slices.Sorted(maps.Keys(counts)) {
			total += counts[outcome]
			parts = append(parts, fmt.Sprint(counts[outcome], " ", outcome))
		}
		fmt.Printf("| %s | %d | %s |\n", name, total, strings.Join(parts, ", "))
		if counts["succeeded"]*5 <= total*4 {
			s.Errorf("only %d of %d %s jobs succeeded", counts["succeeded"], total, name)
		}
		if name != "watch" {
			ended += int64(total)
		}
	}
	// A crash may hide from an enqueue that it was stored, so there can be more.
	if enqueued := s.tally.enqueued.Load(); ended < enqueued {
		s.Errorf("%d jobs were enqueued, and only %d were seen to end", enqueued, ended)
	}
	if s.sites.hooks.Load() == 0 {
		s.Error("no run of the schedule was reported")
	}
	for name, times := range s.sites.saved {
		if times > 1 {
			s.Errorf("the form of %s was sent %d times", name, times)
		}
	}
	fmt.Printf("\nThe office has %d forms, and got %d webhooks. %d jobs were in doubt on the way.\n",
		len(s.sites.saved), s.sites.hooks.Load(), len(s.tally.inDoubt))
}
