// Package cache stores recipes: their versions and samples in Postgres, and a copy in each worker's memory.
// One job at a time, over all workers, may change a recipe. The package holds no page's result.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/task"
)

// maxStaleness is how long a worker may go on with a recipe that another has replaced.
// What it reads meanwhile with one that was found wrong is never stored: see [Span].
const maxStaleness = time.Second

// An Entry is one process's copy of the recipe for a task on a site. It is safe for concurrent use.
type Entry struct {
	db     *pgxpool.Pool
	digest []byte
	site   string
	task   *task.Task
	group  *Group // nil for an entry that checks for changes by itself

	known   atomic.Pointer[Known]
	checked atomic.Int64 // when known was last compared with Postgres, in Unix nanoseconds
	loading sync.Mutex

	counting sync.Mutex
	counted  int64 // replays that were counted in Postgres in advance, and have yet to happen
	block    int64 // how many to count in advance next time
}

// Known is a recipe as it stood at one time.
type Known struct {
	ID      int64
	Version int
	// Recipe is nil while nothing has been learned.
	Recipe *extractor.Recipe
	// Corrections are examples that people gave for the recipe, outside any task.
	Corrections []task.Example
	// Mistakes are the wrong values that the corrections replaced.
	Mistakes []extractor.Mistake

	// ExamplesBatch is the last batch whose task changed or withdrew an example.
	ExamplesBatch int64

	revision       int
	askBefore      []int64
	lastBadVersion int              // the last version that is in a Span, or -1
	examples       []learnedExample // the examples that are among the samples
	outdated       chan struct{}    // closed when a later Known is loaded
}

type learnedExample struct{ URL, Digest, Task string }

// SiteOf returns the scheme, host and port of a URL, or "" if it has none.
func SiteOf(url string) string {
	scheme, _, ok := strings.Cut(url, "://")
	if !ok {
		return ""
	}
	return strings.ToLower(scheme) + "://" + task.Host(url)
}

// NewEntry returns the entry for a task's pages on a site, as SiteOf names it.
// Tasks that ask for the same thing in the same way share a recipe.
func NewEntry(db *pgxpool.Pool, t *task.Task, site string) *Entry {
	return &Entry{db: db, digest: digestOf(t), site: site, task: t, block: 1}
}

// Serves reports whether the recipe is for tasks that ask what t does.
func (s Summary) Serves(t *task.Task) bool { return s.Digest == hex.EncodeToString(digestOf(t)) }

// digestOf is stored, so what goes into it must stay as it is.
func digestOf(t *task.Task) []byte {
	var schema any
	_ = json.Unmarshal(t.Schema, &schema) // the task has checked it; decoding evens out spacing and order
	text, _ := json.Marshal([]any{t.Extract, schema, slices.Sorted(slices.Values(t.Judge)), t.Scroll,
		t.Render == task.RenderNever})
	sum := sha256.Sum256(append(appendPins(text, t.Pins), t.Body...)) // another body may ask for other things under the same keys
	return sum[:]
}

// appendPins leaves out what the pins allow, so that accepting one change does not hide any other.
func appendPins(text []byte, pins map[string]*task.Pin) []byte {
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		p := pins[name]
		text = fmt.Appendf(text, "%q", []string{name, p.CSS, p.XPath, p.Attr, p.JSON, p.Regex, p.Pick})
		text = appendPins(text, p.Fields)
	}
	return text
}

// HasLearned reports whether an example has been learned from, with these very values.
func (k *Known) HasLearned(example task.Example) bool {
	digest := exampleDigest(example)
	return slices.ContainsFunc(k.examples, func(known learnedExample) bool { return known.Digest == digest })
}

// Corrects reports whether a person has corrected the page at url.
func (k *Known) Corrects(url string) bool {
	return slices.ContainsFunc(k.Corrections, func(c task.Example) bool { return c.URL == url })
}

// Withdrawn returns the addresses of the examples that a task of this name once had, and t lacks.
func (k *Known) Withdrawn(t *task.Task) (urls []string) {
	for _, known := range k.examples {
		same := func(example task.Example) bool { return example.URL == known.URL }
		if known.Task != "" && known.Task == t.Name && !slices.ContainsFunc(t.Examples, same) {
			urls = append(urls, known.URL)
		}
	}
	return urls
}

func exampleDigest(example task.Example) string {
	text, _ := json.Marshal(example) // its data is JSON already
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// Current returns the recipe, as of at most a second ago.
func (e *Entry) Current(ctx context.Context) (*Known, error) {
	moment := time.Now().Add(-maxStaleness)
	if e.checked.Load() <= moment.UnixNano() && e.group != nil && e.known.Load() != nil {
		e.group.check(ctx, e, moment)
	}
	return e.AsOf(ctx, moment)
}

// AsOf returns the recipe with every change that was made before a moment.
func (e *Entry) AsOf(ctx context.Context, moment time.Time) (*Known, error) {
	fresh := func() bool { return e.checked.Load() > moment.UnixNano() }
	if fresh() {
		return e.known.Load(), nil
	}
	e.loading.Lock()
	defer e.loading.Unlock()
	if fresh() {
		return e.known.Load(), nil
	}
	return e.load(ctx)
}

// reload reads from Postgres in any case, since no copy is as new as a moment in the future.
func (e *Entry) reload(ctx context.Context) (*Known, error) {
	return e.AsOf(ctx, time.Now().Add(time.Hour))
}

// load creates the recipe's row if it is new, or has been forgotten.
func (e *Entry) load(ctx context.Context) (*Known, error) {
	old, k, began := e.known.Load(), &Known{outdated: make(chan struct{})}, time.Now()
	for {
		err := e.db.QueryRow(ctx, `SELECT id, revision FROM rote.recipes WHERE digest = $1 AND site = $2`, e.digest, e.site).
			Scan(&k.ID, &k.revision)
		if err == nil && old != nil && old.ID == k.ID && old.revision == k.revision {
			k = old
		} else if err == nil {
			err = e.read(ctx, k)
		}
		if err == nil {
			break
		}
		if errors.Is(err, pgx.ErrNoRows) {
			_, err = e.db.Exec(ctx, `INSERT INTO rote.recipes (digest, site, task, instruction)
				VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, e.digest, e.site, e.task.Name, e.task.Extract)
		}
		if err != nil {
			return nil, fmt.Errorf("load the recipe: %w", err)
		}
	}
	e.known.Store(k)
	e.checked.Store(began.UnixNano())
	if old != nil && old != k {
		close(old.outdated)
	}
	return k, nil
}

func (e *Entry) read(ctx context.Context, k *Known) error {
	return e.db.QueryRow(ctx, `SELECT r.revision, r.version, v.recipe, r.examples_batch,
			(SELECT coalesce(max(version), -1) FROM rote.bad_spans WHERE recipe_id = r.id),
			ARRAY(SELECT ask_before FROM rote.bad_spans WHERE recipe_id = r.id AND ask_before IS NOT NULL
				ORDER BY id DESC LIMIT 16),
			(SELECT json_agg(DISTINCT jsonb_build_object('url', example_url, 'digest', example_digest, 'task', task))
				FROM rote.samples WHERE recipe_id = r.id AND example_digest IS NOT NULL),
			(SELECT json_agg(json_build_object('url', url, 'data', data) ORDER BY url)
				FROM rote.corrections WHERE recipe_id = r.id),
			(SELECT json_agg(m) FROM rote.corrections, jsonb_array_elements(mistakes) m WHERE recipe_id = r.id)
		FROM rote.recipes r LEFT JOIN rote.recipe_versions v ON v.recipe_id = r.id AND v.version = r.version
		WHERE r.id = $1`, k.ID).Scan(&k.revision, &k.Version, &k.Recipe, &k.ExamplesBatch, &k.lastBadVersion,
		&k.askBefore, &k.examples, &k.Corrections, &k.Mistakes)
}
