// Package evidence keeps, with each job that read a page, where its values came
// from, and spells that out for people.
package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/jobs"
)

// Stored is what a job's row holds. It is small, since it names locators by their
// place in the recipe's version.
type Stored struct {
	// Asked is why the model was asked.
	Asked   string               `json:"asked,omitempty"`
	Audited bool                 `json:"audited,omitempty"`
	Fields  []extractor.Evidence `json:"fields,omitempty"`
	// Partial is part of a failed job's result.
	Partial *jobs.Partial `json:"partial,omitempty"`
}

// JSON returns s as it is stored.
func (s Stored) JSON() json.RawMessage {
	text, _ := json.Marshal(s) // it holds only strings, integers and JSON
	return text
}

// ErrNoJob means that there is no job with that id.
var ErrNoJob = errors.New("no such job")

// Explanation says how a job came by its result.
type Explanation struct {
	Job     int64  `json:"job,string"`
	URL     string `json:"url"`
	Status  string `json:"status"`
	Error   string `json:"error,omitempty"`
	Source  string `json:"source,omitempty"`
	Engine  string `json:"engine,omitempty"`
	Recipe  int64  `json:"recipe,string,omitempty"`
	Version int    `json:"recipe_version,omitempty"`
	Suspect bool   `json:"suspect,omitempty"`
	// Asked is why the model was asked, and Audited is set if it agreed with a replay.
	Asked   string  `json:"asked,omitempty"`
	Audited bool    `json:"audited,omitempty"`
	Fields  []Field `json:"fields"`
	// Partial is what was sure, if the job failed over some of its fields.
	Partial *jobs.Partial `json:"partial,omitempty"`
	// Steps are those of the job's last attempt.
	Steps actor.Trace `json:"steps,omitempty"`
}

// Field says where one value came from. For a list of records there is one for
// the list, and one for each field of its first record.
type Field struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
	// Element is empty if no one element holds the value.
	Element string `json:"element,omitempty"`
	// Text is what the element says, if that is not the value itself.
	Text string `json:"text,omitempty"`
	// Locators are those that agreed. There are none for a value from the model,
	// or once the recipe's version is gone.
	Locators []string `json:"locators,omitempty"`
}

// Explain reads a job's evidence.
func Explain(ctx context.Context, db *pgxpool.Pool, job int64) (Explanation, error) {
	e := Explanation{Job: job, Fields: []Field{}}
	var stored Stored
	var data []byte
	err := db.QueryRow(ctx, `SELECT url, CASE WHEN suspect THEN 'suspect' ELSE state::text END, coalesce(error_code || ': ' || error_message, ''), coalesce(source, ''), coalesce(engine, ''),
		coalesce(recipe_id, 0), coalesce(recipe_version, 0), suspect, data, coalesce(evidence, '{}'),
		(SELECT trace FROM rote.attempts WHERE job_id = $1 ORDER BY attempt DESC LIMIT 1) FROM rote.jobs WHERE id = $1`, job).
		Scan(&e.URL, &e.Status, &e.Error, &e.Source, &e.Engine, &e.Recipe, &e.Version, &e.Suspect, &data, &stored, &e.Steps)
	if errors.Is(err, pgx.ErrNoRows) {
		return e, fmt.Errorf("%w: %d", ErrNoJob, job)
	}
	if err != nil {
		return e, fmt.Errorf("read job %d: %w", job, err)
	}
	e.Asked, e.Audited, e.Partial = stored.Asked, stored.Audited, stored.Partial
	var recipe *extractor.Recipe
	if e.Source == "replay" {
		if recipe, err = cache.NewShelf(db).Recipe(ctx, e.Recipe, e.Version); err != nil && !errors.Is(err, cache.ErrNotFound) {
			return e, err
		}
	}
	for i, locators := range recipe.Locators(stored.Fields, e.Engine == "http") {
		if f := stored.Fields[i]; data != nil {
			e.Fields = append(e.Fields, Field{f.Field, valueAt(data, f.Field), f.Element, f.Text, locators})
		}
	}
	return e, nil
}

// valueAt follows a field's path, into the first item of each list on the way.
func valueAt(data []byte, path string) json.RawMessage {
	value := gjson.ParseBytes(data)
	for step := range strings.SplitSeq(path, ".") {
		name := strings.TrimRight(step, "[]")
		if name != "" {
			value = value.Get(gjson.Escape(name))
		}
		for range strings.Count(step, "[]") {
			value = value.Get("0")
		}
	}
	if !value.Exists() {
		return json.RawMessage("null")
	}
	return json.RawMessage(value.Raw)
}
