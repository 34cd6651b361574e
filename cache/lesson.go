package cache

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/task"
)

// Lesson is what there is to learn from. With nothing in it, an outdated recipe is worked out again.
type Lesson struct {
	Samples []extractor.Sample
	// Examples holds the example that each of the first samples shows. The samples of
	// an earlier example for the same page, with other values, are dropped.
	Examples []task.Example
	// Withdrawn are the addresses of examples whose samples are dropped.
	Withdrawn []string
	// Batch is that of the job which learns.
	Batch int64
	// Retire takes the trust from all but people's earlier samples, in the families of the new ones.
	Retire bool
	// Audit starts the schedule of audits again, as Retire does.
	Audit bool
	// Doubts, if set, is given the new recipe before it is saved, with the samples that have
	// ceased to count. It may return a span of results, which is saved with it.
	Doubts func(next *extractor.Recipe, ceased []extractor.Sample) *Span
	// Reason is kept with the new version, for people.
	Reason string
}

// Learn adds a lesson to the recipe's samples, and saves what x makes of them.
func (l *Learner) Learn(ctx context.Context, x *extractor.Extractor, lesson Lesson) error {
	added, families := l.place(x, lesson)
	earlier, wanted := l.Recipe, families
	// A family may lose its last sample, so all are worked out again.
	changesExamples := len(lesson.Withdrawn) > 0 || slices.ContainsFunc(l.taught, func(known taughtExample) bool { return replaces(added, known.URL, known.Digest) })
	if earlier.Outdated() || changesExamples {
		earlier, wanted = earlier.Emptied(), nil
	}
	if lesson.Retire {
		earlier = earlier.Retired()
	}
	loaded, err := l.samples(ctx, wanted)
	if err != nil {
		return fmt.Errorf("load the recipe's samples: %w", err)
	}
	var kept []storedSample
	var ceased []extractor.Sample
	for _, s := range loaded {
		dropped := slices.Contains(lesson.Withdrawn, s.exampleURL) || replaces(added, s.exampleURL, s.exampleDigest)
		retired := lesson.Retire && !s.Retired && s.Origin != extractor.FromExample && slices.Contains(families, s.Family)
		if dropped || retired {
			ceased = append(ceased, s.Sample)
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
	if lesson.Doubts != nil {
		span = lesson.Doubts(next, ceased)
	}
	var batch pgx.Batch
	if err := l.queueSamples(&batch, loaded, kept); err != nil {
		return fmt.Errorf("save the recipe's samples: %w", err)
	}
	if lesson.Retire || lesson.Audit || span != nil {
		batch.Queue(`UPDATE rote.recipes SET audits_from = replays, next_audit = replays + $2 WHERE id = $1`, l.ID, firstAudit)
	}
	if changesExamples {
		batch.Queue(`UPDATE rote.recipes SET examples_batch = greatest(examples_batch, $2) WHERE id = $1`, l.ID, lesson.Batch)
	}
	return l.save(ctx, next, lesson.Reason, span, func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() })
}

// place gives each of a lesson's samples its family, and lists those. The list is never nil.
func (l *Learner) place(x *extractor.Extractor, lesson Lesson) (added []storedSample, families []int) {
	families = []int{}
	for i, sample := range lesson.Samples {
		s := storedSample{Sample: sample}
		s.Family = x.FamilyFor(l.Recipe, sample)
		if i < len(lesson.Examples) {
			s.exampleURL, s.exampleDigest = lesson.Examples[i].URL, exampleDigest(lesson.Examples[i])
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
	return url != "" && slices.ContainsFunc(added, func(s storedSample) bool { return s.exampleURL == url && s.exampleDigest != digest })
}
