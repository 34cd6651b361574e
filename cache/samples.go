package cache

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
)

// keptSamples bounds, by origin, what each family of a recipe is worked out from. The oldest go first.
var keptSamples = map[extractor.Origin]int{extractor.FromModel: 48, extractor.FromReplay: 24, extractor.FromValues: 8, extractor.FromExample: 200}

type storedSample struct {
	id                              int64
	exampleURL, exampleDigest, task string
	extractor.Sample
}

func newest(stored []storedSample) (kept []storedSample) {
	type kind struct {
		family int
		origin extractor.Origin
	}
	count := map[kind]int{}
	for _, s := range slices.Backward(stored) {
		k := kind{s.Family, s.Origin}
		if count[k]++; count[k] <= keptSamples[s.Origin] {
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	return kept
}

// samples loads those of the given families, or of all for nil.
func (l *Learner) samples(ctx context.Context, families []int) ([]storedSample, error) {
	rows, _ := l.entry.db.Query(ctx, `SELECT id, retired, family, coalesce(example_url, ''), coalesce(example_digest, ''), body
		FROM rote.samples WHERE recipe_id = $1 AND ($2::integer[] IS NULL OR family = ANY ($2)) ORDER BY id`, l.ID, families)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s storedSample, err error) {
		var body []byte
		if err := row.Scan(&s.id, &s.Retired, &s.Family, &s.exampleURL, &s.exampleDigest, &body); err != nil {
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

// queueSamples makes the rows of the samples that were loaded those of the samples in kept.
func (l *Learner) queueSamples(batch *pgx.Batch, loaded, kept []storedSample) error {
	var dropped, retired []int64
	for _, s := range loaded {
		if !slices.ContainsFunc(kept, func(other storedSample) bool { return other.id == s.id }) {
			dropped = append(dropped, s.id)
		}
	}
	for _, s := range kept {
		if s.Retired {
			retired = append(retired, s.id)
		}
		if s.id != 0 {
			continue
		}
		var body bytes.Buffer
		zipped := gzip.NewWriter(&body)
		if err := errors.Join(json.NewEncoder(zipped).Encode(s.Sample), zipped.Close()); err != nil {
			return err
		}
		batch.Queue(`INSERT INTO rote.samples (recipe_id, origin, url, family, example_url, example_digest, task, body)
			VALUES ($1, $2, $3, $4, nullif($5, ''), nullif($6, ''), nullif($7, ''), $8)`,
			l.ID, string(s.Origin), s.URL(), s.Family, s.exampleURL, s.exampleDigest, s.task, body.Bytes())
	}
	batch.Queue(`DELETE FROM rote.samples WHERE id = ANY ($1)`, dropped)
	batch.Queue(`UPDATE rote.samples SET retired = true WHERE id = ANY ($1) AND NOT retired`, retired)
	return nil
}

// Sampled returns the addresses of up to n pages that the recipe was learned from, newest first.
func (e *Entry) Sampled(ctx context.Context, k *Known, n int) ([]string, error) {
	rows, _ := e.db.Query(ctx, `SELECT url FROM rote.samples WHERE recipe_id = $1 GROUP BY url ORDER BY max(id) DESC LIMIT $2`, k.ID, n)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Retired returns the addresses of up to n pages whose samples no longer count, newest first.
func (e *Entry) Retired(ctx context.Context, k *Known, n int) ([]string, error) {
	rows, _ := e.db.Query(ctx, `SELECT url FROM rote.samples WHERE recipe_id = $1 AND retired ORDER BY id DESC LIMIT $2`, k.ID, n)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
