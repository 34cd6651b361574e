package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/internal/app/teach"
	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/task"
)

// teaching holds what teaching by pointing needs, from its first use. Its browser ends by itself when it is idle.
type teaching struct {
	mu     sync.Mutex
	worker *worker.Worker
	studio *teach.Studio
}

func (a *App) studio(ctx context.Context) (*teach.Studio, error) {
	a.teaching.mu.Lock()
	defer a.teaching.mu.Unlock()
	if a.teaching.studio != nil {
		return a.teaching.studio, nil
	}
	if err := a.ConnectRedis(ctx); err != nil {
		return nil, err
	}
	w, err := worker.New(worker.Config{DB: a.DB, Redis: a.Redis, Settings: a.settings, Log: a.Log})
	if err != nil {
		return nil, err
	}
	a.teaching.worker, a.teaching.studio = w, teach.New(w.Pages())
	return a.teaching.studio, nil
}

// StopTeaching ends the browser that captures pages, and drops the captures.
func (a *App) StopTeaching() {
	a.teaching.mu.Lock()
	defer a.teaching.mu.Unlock()
	if w := a.teaching.worker; w != nil {
		w.Close()
	}
	a.teaching.worker, a.teaching.studio = nil, nil
}

// inStudio runs f with the studio. What goes wrong there is the doing of the caller, or of the site that they named.
func inStudio[T any](ctx context.Context, a *App, f func(*teach.Studio) (T, error)) (T, error) {
	s, err := a.studio(ctx)
	if err != nil {
		return *new(T), err
	}
	result, err := f(s)
	if errors.Is(err, teach.ErrGone) {
		return result, err
	}
	// A site that cannot be reached is no outage of rote's own.
	if site, ok := errors.AsType[*fault.Error](err); ok && site.Code != fault.Internal {
		return result, BadInput.errorf("%s", site.Message)
	}
	return result, blameInput(err)
}

// pageAddress reads an address as a row's is read, so a bare domain will do.
func pageAddress(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", Malformed.errorf("give the address of a page, such as https://shop.example/p/1")
	}
	address, err := task.Row(nil).WithText("url", text).FillURL("{{url}}")
	return address, blameInput(err)
}

// A CaptureRequest names a page to teach with, and how its task will load pages.
type CaptureRequest struct {
	URL    string `json:"url"`
	Login  string `json:"login,omitempty" doc:"The name of a login that is signed in."`
	Scroll bool   `json:"scroll,omitempty" doc:"Load a lazy list to its end."`
}

// Capture loads a page as a job would, and returns what can be pointed at in it.
func (a *App) Capture(ctx context.Context, q CaptureRequest) (teach.Capture, error) {
	address, err := pageAddress(q.URL)
	if err != nil {
		return teach.Capture{}, err
	}
	t := &task.Task{Name: "teach", Scroll: q.Scroll}
	if q.Login != "" {
		t.Login = &task.Login{Name: q.Login}
	}
	return inStudio(ctx, a, func(s *teach.Studio) (teach.Capture, error) { return s.Capture(ctx, t, address) })
}

// Picture returns that of a capture, as a JPEG.
func (a *App) Picture(ctx context.Context, capture string) ([]byte, error) {
	return inStudio(ctx, a, func(s *teach.Studio) ([]byte, error) { return s.Picture(capture) })
}

// Pick says what can be taken at a spot of a capture.
func (a *App) Pick(ctx context.Context, capture string, q teach.Pointer) (teach.Pick, error) {
	return inStudio(ctx, a, func(s *teach.Studio) (teach.Pick, error) { return s.Pick(capture, q) })
}

// Sources finds ways from a capture to the site's other pages.
func (a *App) Sources(ctx context.Context, capture string, wish teach.SourceWish) (_ []teach.PageSource, err error) {
	if wish.Listing != "" {
		if wish.Listing, err = pageAddress(wish.Listing); err != nil {
			return nil, err
		}
	}
	return inStudio(ctx, a, func(s *teach.Studio) ([]teach.PageSource, error) { return s.Sources(ctx, capture, wish) })
}

// Readings are what a task's examples would read.
type Readings struct {
	Pages []teach.PageReading `json:"pages" doc:"Those of the examples, and then the others."`
	File  string              `json:"file" doc:"The task, as YAML."`
}

// ReadByExamples reads pages with what a task's examples teach, and no model. It queues and stores nothing.
func (a *App) ReadByExamples(ctx context.Context, t *task.Task, urls []string) (r Readings, err error) {
	if Acts(t) || len(t.Pins) > 0 || len(t.Examples) == 0 {
		return r, BadTask.errorf("this takes a task with examples, and with neither steps nor pins")
	}
	urls = slices.Clone(urls)
	for i, url := range urls {
		if urls[i], err = pageAddress(url); err != nil {
			return r, err
		}
	}
	if r.File, err = draft.File(t); err != nil {
		return r, err
	}
	r.Pages, err = inStudio(ctx, a, func(s *teach.Studio) ([]teach.PageReading, error) { return s.ReadByExamples(ctx, t, urls) })
	return r, err
}

// A JobCapture is a job's page as it is now, ready for its values to be pointed at.
type JobCapture struct {
	Capture teach.Capture     `json:"capture"`
	Reading teach.PageReading `json:"reading" doc:"The job's values or, if it has none, what its recipe guesses."`
	Fields  []PointedField    `json:"fields" doc:"Those that can be pointed at: of the page's record, or of each in its list."`
	List    bool              `json:"list" doc:"The page holds a list of records."`
	Within  string            `json:"within,omitempty" doc:"The field that holds that list, unless the whole result is it."`
}

// A PointedField is one that holds a single value, or a list of them.
type PointedField struct {
	Name    string `json:"name"`
	Type    string `json:"type" enum:"string,number,integer,boolean,date,url"`
	Many    bool   `json:"many"`
	Choices []any  `json:"choices,omitempty" doc:"The only values that it can have."`
}

// CaptureJob loads the page of a job that can be corrected, as the job did.
func (a *App) CaptureJob(ctx context.Context, id int64) (shown JobCapture, err error) {
	c, err := a.correcting(ctx, id)
	if err != nil {
		return shown, err
	}
	record, within := c.learned.Shape().Records()
	shown.List, shown.Within, shown.Fields = record != c.learned.Shape(), within, pointedFields(record, c.learned.Judge)
	if len(shown.Fields) == 0 {
		return shown, Conflict.errorf("this task has no field that can be pointed at; type its values on the job's page")
	}
	recipe, _ := a.Recipes.Recipe(ctx, c.recipe.ID, c.recipe.Version) // it may have learned nothing yet
	shown, err = inStudio(ctx, a, func(s *teach.Studio) (_ JobCapture, err error) {
		if shown.Capture, err = s.Capture(ctx, c.task, c.URL); err == nil {
			shown.Reading, err = s.Read(shown.Capture, c.learned, recipe)
		}
		return shown, err
	})
	if err != nil || c.was == nil || c.partial {
		return shown, err
	}
	shown.Reading.Status, shown.Reading.Why = teach.Sure, ""
	for i, guess := range shown.Reading.Fields {
		stored := c.was
		if record, ok := stored.(map[string]any); ok {
			stored = record[guess.Name]
		}
		if !sameValue(stored, guess.Value) {
			guess.Boxes = []teach.Rectangle{}
		}
		shown.Reading.Fields[i] = teach.FieldGuess{Name: guess.Name, Found: true, Value: stored, Boxes: guess.Boxes}
	}
	return shown, nil
}

func pointedFields(record *task.Shape, judged []string) (fields []PointedField) {
	for _, f := range record.Fields {
		value := cmp.Or(f.Item, f)
		kind := map[task.Kind]string{task.Text: "string", task.Number: "number", task.Integer: "integer",
			task.Boolean: "boolean"}[value.Kind]
		if kind == "" || slices.Contains(judged, f.Name) {
			continue
		}
		kind = cmp.Or(map[string]string{"date": "date", "uri": "url"}[value.Format], kind)
		fields = append(fields, PointedField{f.Name, kind, f.Kind == task.List, f.Enum})
	}
	return fields
}

func encoded(data any) json.RawMessage {
	text, _ := json.Marshal(data) // it came from JSON
	return text
}
