package teach

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/task"
)

// maxRead limits the examples of one reading, and its other pages.
const maxRead = 40

// The states of a PageReading.
const (
	Sure   = "sure"
	Unsure = "unsure"
	Failed = "failed"
)

// A PageReading is what a recipe makes of one page.
type PageReading struct {
	URL    string       `json:"url"`
	Status string       `json:"status" enum:"sure,unsure,failed" doc:"With no model, a job fails on a page of which the recipe is unsure."`
	Why    string       `json:"why,omitempty" doc:"Why it is unsure, or why the page could not be loaded."`
	Fields []FieldGuess `json:"fields"`
}

// A FieldGuess is what a recipe reads for one field, sure or not. A list of records is one field.
type FieldGuess struct {
	Name  string      `json:"name" doc:"The path to the value. It is empty if the whole result is a list."`
	Found bool        `json:"found" doc:"Without it, there is no guess. With it, a null value means that the page has none."`
	Value any         `json:"value"`
	Doubt string      `json:"doubt,omitempty"`
	Boxes []Rectangle `json:"boxes" doc:"Where it is in the picture of the page's latest capture."`
}

// ReadByExamples learns a recipe from a task's examples alone, and reads their pages and the others with it, as a worker
// with no model would. It stores nothing.
func (s *Studio) ReadByExamples(ctx context.Context, t *task.Task, others []string) ([]PageReading, error) {
	var urls []string
	for _, example := range t.Examples {
		urls = append(urls, example.URL)
	}
	for _, url := range others {
		if !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	}
	if len(t.Examples) > maxRead || len(others) > maxRead {
		return nil, fmt.Errorf("up to %d examples can be tried at once, on as many other pages", maxRead)
	}
	pages, errs := make([]*loaded, len(urls)), make([]error, len(urls))
	each(len(urls), func(i int) { pages[i], errs[i] = s.page(ctx, t, urls[i]) })

	x, recipes := extractor.New(t).WithoutModel(), map[string]*extractor.Recipe{}
	samples, wanted := map[string][]extractor.Sample{}, map[int]extractor.Sample{}
	for i, example := range t.Examples {
		if errs[i] != nil {
			continue
		}
		data, _ := jsonschema.UnmarshalJSON(bytes.NewReader(example.Data)) // the task has checked it
		answer := x.Ground(pages[i].Page.Page, pages[i].shown(), data, nil)
		if missing := answer.Invented(); len(missing) > 0 {
			errs[i] = fmt.Errorf("the page does not hold %s", strings.Join(missing, ", "))
			continue
		}
		sample := extractor.Sample{Origin: extractor.FromExample, Rendered: pages[i].Page.Page, Data: answer.Data}
		if pages[i].Raw {
			sample.Rendered, sample.Raw = nil, sample.Rendered
		}
		site := cache.SiteOf(example.URL)
		sample.Family = x.FamilyFor(nil, sample)
		samples[site], wanted[i] = append(samples[site], sample), sample
	}
	for site, all := range samples {
		recipes[site] = x.Learn(all, nil)
	}
	readings := make([]PageReading, len(urls))
	for i, url := range urls {
		if errs[i] != nil {
			readings[i] = PageReading{URL: url, Status: Failed, Why: errs[i].Error(), Fields: []FieldGuess{}}
			continue
		}
		recipe := recipes[cache.SiteOf(url)]
		readings[i] = pages[i].read(t, x, recipe, url)
		if sample, ok := wanted[i]; ok && readings[i].Status == Sure && !x.Reproduces(recipe, sample) {
			readings[i].Status, readings[i].Why = Unsure, "the other examples have it read in another way"
		}
	}
	return readings, ctx.Err()
}

func (p *loaded) read(t *task.Task, x *extractor.Extractor, recipe *extractor.Recipe, url string) PageReading {
	r := PageReading{URL: url, Status: Sure, Fields: []FieldGuess{}}
	reading, doubt := x.Replay(recipe, p.Page.Page, p.Raw)
	switch {
	case doubt != nil:
		r.Status, r.Why = Unsure, doubt.String()
	case reading.Data == nil:
		r.Status, r.Why = Failed, "the page holds no record"
	case len(t.Judge) == 0:
		if err := t.Validate(reading.Data); err != nil {
			r.Status, r.Why = Unsure, fmt.Sprint("what is read does not fit the schema: ", err)
		}
	}
	for _, g := range x.Inspect(recipe, p.Page.Page, p.Raw) {
		r.Fields = append(r.Fields, FieldGuess{g.Field, g.Found, g.Value, g.Doubt, p.boxes(g.Nodes...)})
	}
	return r
}

// Read says what a stored recipe, which may be nil, makes of a capture.
func (s *Studio) Read(c Capture, t *task.Task, recipe *extractor.Recipe) (PageReading, error) {
	p, err := s.capture(c.ID)
	if err != nil {
		return PageReading{}, err
	}
	return p.read(t, extractor.New(t).WithoutModel(), recipe, c.URL), nil
}

// Lacks loads a page anew as a job of the first task would, and returns by field why it does not hold the values that
// are given for the second. It returns none if the page cannot be loaded, since a job will find that out.
func (s *Studio) Lacks(ctx context.Context, loading, t *task.Task, url string, values map[string]any) map[string]error {
	problems := map[string]error{}
	p, err := s.load(ctx, loading, url, false)
	if err != nil {
		return problems
	}
	for name, value := range values {
		data := value
		if name != "" {
			data = map[string]any{name: value}
		}
		if missing := p.lacks(t, data); len(missing) > 0 {
			problems[name] = errors.New("the page does not say " + strings.TrimPrefix(missing[0], name+" "))
		}
	}
	return problems
}
