package cache

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// An Update changes a recipe's samples. An empty one rebuilds an outdated recipe from the samples that it has.
type Update struct {
	Samples []extractor.Sample
	// Examples holds the example that each of the first samples shows. The samples of
	// an earlier example for the same page, with other values, are dropped.
	Examples []task.Example
	// Withdrawn are the addresses of examples whose samples are dropped.
	Withdrawn []string
	// Batch is that of the job which learns.
	Batch int64
	// Retire stops the earlier samples in the new ones' families from counting, except people's examples.
	Retire bool
	// Audit starts the schedule of audits again, as Retire does.
	Audit bool
	// Doubts, if set, is given the new recipe before it is saved, with the samples that no
	// longer count. It may return a span of results, which is saved with it.
	Doubts func(next *extractor.Recipe, discarded []extractor.Sample) *Span
	// Reason is kept with the new version, for people.
	Reason string
}

// Learn applies an update to the recipe's samples, and saves what x makes of them.
func (l *Learner) Learn(ctx context.Context, x *extractor.Extractor, update Update) error {
	added, families := l.assignFamilies(x, update)
	earlier, wanted := l.Recipe, families
	// A family may lose its last sample, so all are worked out again.
	changesExamples := len(update.Withdrawn) > 0 ||
		slices.ContainsFunc(l.examples, func(known learnedExample) bool { return replaces(added, known.URL, known.Digest) })
	if earlier.Outdated() || changesExamples {
		earlier, wanted = earlier.Emptied(), nil
	}
	if update.Retire {
		earlier = earlier.Retired()
	}
	loaded, err := l.samples(ctx, wanted)
	if err != nil {
		return fmt.Errorf("load the recipe's samples: %w", err)
	}
	var kept []storedSample
	var discarded []extractor.Sample
	for _, s := range loaded {
		dropped := slices.Contains(update.Withdrawn, s.exampleURL) || replaces(added, s.exampleURL, s.exampleDigest)
		retired := update.Retire && !s.Retired && s.Origin != extractor.FromExample && slices.Contains(families, s.Family)
		if dropped || retired {
			discarded = append(discarded, s.Sample)
		}
		if s.Retired = s.Retired || retired; !dropped {
			kept = append(kept, s)
		}
	}
	kept = newest(append(kept, added...))
	samples := make([]extractor.Sample, len(kept))
	for i, s := range kept {
		samples[i] = s.Sample
	}
	next := x.Learn(samples, earlier)
	var span *Span
	if update.Doubts != nil {
		span = update.Doubts(next, discarded)
	}
	// The requests were held against what the recipe read before.
	if span != nil || update.Audit || len(update.Examples) > 0 {
		next = next.WithoutRequests()
	}
	var batch pgx.Batch
	if err := l.queueSamples(&batch, loaded, kept); err != nil {
		return fmt.Errorf("save the recipe's samples: %w", err)
	}
	if update.Retire || update.Audit || span != nil {
		batch.Queue(`UPDATE rote.recipes SET audits_from = replays, next_audit = replays + $2 WHERE id = $1`, l.ID, firstAudit)
	}
	if changesExamples {
		batch.Queue(`UPDATE rote.recipes SET examples_batch = greatest(examples_batch, $2) WHERE id = $1`, l.ID, update.Batch)
	}
	return l.save(ctx, next, update.Reason, span, &batch)
}

// assignFamilies gives each of an update's samples its family, and lists those. The list is never nil.
func (l *Learner) assignFamilies(x *extractor.Extractor, update Update) (added []storedSample, families []int) {
	families = []int{}
	for i, sample := range update.Samples {
		s := storedSample{Sample: sample}
		s.Family = x.FamilyFor(l.Recipe, sample)
		if i < len(update.Examples) {
			s.exampleURL, s.exampleDigest = update.Examples[i].URL, exampleDigest(update.Examples[i])
			if !l.Corrects(s.exampleURL) {
				s.task = l.entry.task.Name
			}
		}
		added, families = append(added, s), append(families, s.Family)
	}
	return added, families
}

// replaces reports whether one of the added samples is an example of the same page with other values.
func replaces(added []storedSample, url, digest string) bool {
	return url != "" &&
		slices.ContainsFunc(added, func(s storedSample) bool { return s.exampleURL == url && s.exampleDigest != digest })
}

// keptSamples limits the samples of each origin in each family of a recipe. The oldest go first.
var keptSamples = map[extractor.Origin]int{extractor.FromModel: 48, extractor.FromReplay: 24,
	extractor.FromValues: 8, extractor.FromExample: 200}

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

// queueSamples adds the statements that replace the loaded samples with those in kept.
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

// SampleURLs returns the addresses of up to n pages that the recipe was learned from, newest first.
func (e *Entry) SampleURLs(ctx context.Context, k *Known, n int) ([]string, error) {
	return pg.Column[string](ctx, e.db, `SELECT url FROM rote.samples WHERE recipe_id = $1
		GROUP BY url ORDER BY max(id) DESC LIMIT $2`, k.ID, n)
}

// RetiredURLs returns the addresses of up to n pages whose samples no longer count, newest first.
func (e *Entry) RetiredURLs(ctx context.Context, k *Known, n int) ([]string, error) {
	return pg.Column[string](ctx, e.db, `SELECT url FROM rote.samples WHERE recipe_id = $1 AND retired
		ORDER BY id DESC LIMIT $2`, k.ID, n)
}
