package cache

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/task"
)

// keptSamples bounds, by origin, what a recipe is worked out from. The oldest go first.
var keptSamples = map[extractor.Origin]int{extractor.FromModel: 48, extractor.FromReplay: 24, extractor.FromExample: 200}

// Lesson is what there is to learn from.
type Lesson struct {
	Samples []extractor.Sample
	// Examples, if set, holds the example that each sample shows. The samples of
	// an earlier example for the same page, with other values, are dropped.
	Examples []task.Example
	// Retire takes the trust from all earlier samples but people's, and starts
	// the schedule of audits again.
	Retire bool
	// Reason is kept with the new version, for people.
	Reason string
}

type storedSample struct {
	id                        int64
	exampleURL, exampleDigest string
	extractor.Sample
}

// Learn adds a lesson to the recipe's samples, and saves what x makes of them.
func (l *Learner) Learn(ctx context.Context, x *extractor.Extractor, lesson Lesson) error {
	stored, err := l.samples(ctx)
	if err != nil {
		return fmt.Errorf("load the recipe's samples: %w", err)
	}
	earlier := l.Recipe
	if lesson.Retire {
		earlier = nil
		for i := range stored {
			stored[i].Retired = stored[i].Origin != extractor.FromExample
		}
	}
	for i, sample := range lesson.Samples {
		added := storedSample{Sample: sample}
		if lesson.Examples != nil {
			added.exampleURL, added.exampleDigest = lesson.Examples[i].URL, exampleDigest(lesson.Examples[i])
			stored = slices.DeleteFunc(stored, func(s storedSample) bool {
				return s.exampleURL == added.exampleURL && s.exampleDigest != added.exampleDigest
			})
		}
		stored = append(stored, added)
	}
	stored = newest(stored)
	samples := make([]extractor.Sample, len(stored))
	for i, s := range stored {
		samples[i] = s.Sample
	}
	return l.save(ctx, x.Learn(samples, earlier), lesson.Reason, func(tx pgx.Tx) error { return l.store(ctx, tx, stored, lesson.Retire) })
}

func newest(stored []storedSample) []storedSample {
	var kept []storedSample
	count := map[extractor.Origin]int{}
	for _, s := range slices.Backward(stored) {
		if count[s.Origin]++; count[s.Origin] <= keptSamples[s.Origin] {
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (l *Learner) samples(ctx context.Context) ([]storedSample, error) {
	rows, _ := l.entry.db.Query(ctx, `SELECT id, retired, coalesce(example_url, ''), coalesce(example_digest, ''), body
		FROM rote.samples WHERE recipe_id = $1 ORDER BY id`, l.ID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s storedSample, err error) {
		var body []byte
		if err := row.Scan(&s.id, &s.Retired, &s.exampleURL, &s.exampleDigest, &body); err != nil {
			return s, err
		}
		unzipped, err := gzip.NewReader(bytes.NewReader(body))
		if err != nil {
			return s, err
		}
		decoder := json.NewDecoder(unzipped)
		decoder.UseNumber()
		err = decoder.Decode(&s.Sample)
		return s, err
	})
}

// store makes the recipe's rows of samples those in kept.
func (l *Learner) store(ctx context.Context, tx pgx.Tx, kept []storedSample, retire bool) error {
	ids := make([]int64, len(kept))
	for i, s := range kept {
		ids[i] = s.id
	}
	var batch pgx.Batch
	batch.Queue(`DELETE FROM rote.samples WHERE recipe_id = $1 AND id <> ALL ($2)`, l.ID, ids)
	if retire {
		batch.Queue(`UPDATE rote.samples SET retired = true WHERE recipe_id = $1 AND origin <> 'example'`, l.ID)
		batch.Queue(`UPDATE rote.recipes SET audits_from = replays, next_audit = replays + $2 WHERE id = $1`, l.ID, firstAudit)
	}
	for _, s := range kept {
		if s.id != 0 {
			continue
		}
		var body bytes.Buffer
		zipped := gzip.NewWriter(&body)
		if err := errors.Join(json.NewEncoder(zipped).Encode(s.Sample), zipped.Close()); err != nil {
			return err
		}
		batch.Queue(`INSERT INTO rote.samples (recipe_id, origin, url, example_url, example_digest, body) VALUES ($1, $2, $3, nullif($4, ''), nullif($5, ''), $6)`,
			l.ID, string(s.Origin), cmp.Or(s.Rendered, s.Raw).URL(), s.exampleURL, s.exampleDigest, body.Bytes())
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// Sampled returns the addresses of up to n pages that the recipe was learned from, newest first.
func (e *Entry) Sampled(ctx context.Context, k *Known, n int) ([]string, error) {
	rows, _ := e.db.Query(ctx, `SELECT url FROM rote.samples WHERE recipe_id = $1 GROUP BY url ORDER BY max(id) DESC LIMIT $2`, k.ID, n)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
