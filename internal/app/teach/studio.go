// Package teach lets a person teach a task by pointing. It captures pages, says what can be taken where they point,
// finds the site's other pages of the kind, and shows what a task's examples would read from those.
//
// It stores nothing. Captures stay in this process's memory for a while, and a task is all that comes of them.
package teach

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"image"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/pointing"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

const (
	keptCaptures = 24
	keptPages    = 96
	// keptFor is how long a page is used again, and how long anything is kept once nobody teaches.
	keptFor = 30 * time.Minute
	// loadLimit includes the wait for the host's rate.
	loadLimit = 90 * time.Second
	// loadsAtOnce is how many pages one request loads side by side.
	loadsAtOnce = 4
	maxSpots    = 20_000
	maxCaption  = 200
)

// ErrGone means that a capture is no longer kept.
var ErrGone = errors.New("rote no longer has that capture; open the page again")

// A Studio is safe for concurrent use.
type Studio struct {
	loader   *pageload.Loader
	captures *lru.Cache[string, *loaded]
	pages    *lru.Cache[string, *loaded]
	loading  singleflight.Group
	idle     *time.Timer
}

// New returns a Studio that loads pages as a job does: through the guard, and under robots.txt, rates and logins.
func New(loader *pageload.Loader) *Studio {
	s := &Studio{loader: loader}
	s.captures, _ = lru.New[string, *loaded](keptCaptures) // these fail only for a size below 1
	s.pages, _ = lru.New[string, *loaded](keptPages)
	s.idle = time.AfterFunc(keptFor, func() {
		s.captures.Purge()
		s.pages.Purge()
	})
	return s
}

// A loaded page is in the fullest form that its task allows.
type loaded struct {
	*pageload.Page
	task *task.Task
	at   time.Time
}

// keyOf is the same for the tasks that would be shown the same page.
func keyOf(t *task.Task, url string) string {
	o := t.OptionsFor(task.Host(url))
	o.Rate, o.Concurrency = task.Rate{}, 0
	key, _ := json.Marshal([]any{url, o, t.Login, t.Request, t.Scroll, t.Render == task.RenderNever}) // a task is JSON
	return string(key)
}

// page returns a page that was loaded lately, or else loads it.
func (s *Studio) page(ctx context.Context, t *task.Task, url string) (*loaded, error) {
	key := keyOf(t, url)
	if p, ok := s.pages.Get(key); ok && time.Since(p.at) < keptFor {
		s.idle.Reset(keptFor)
		return p, nil
	}
	// Each change to a lesson asks for the same pages, often before they have loaded. The load outlives its first caller.
	loading := s.loading.DoChan(key, func() (any, error) { return s.load(context.WithoutCancel(ctx), t, url, false) })
	select {
	case done := <-loading:
		return done.Val.(*loaded), done.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Studio) load(ctx context.Context, t *task.Task, url string, photograph bool) (*loaded, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, loadLimit, fault.New(fault.PageTimeout, "the page did not load in time"))
	defer cancel()
	target := &pageload.Target{Loader: s.loader, Job: &queue.Job{Task: t, URL: url}, Task: t, URL: url,
		Refusals: new(pageload.Refusals), Photograph: photograph}
	began, err := time.Now(), target.LoadRendered(ctx)
	if err == nil && target.Best() == nil {
		err = target.LoadRaw(ctx)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	p := &loaded{target.Best(), t, time.Now()}
	// A plain load that ends later must not take the place of the one that a person is looking at.
	if shown, ok := s.pages.Peek(keyOf(t, url)); photograph || !ok || shown.at.Before(began) {
		s.pages.Add(keyOf(t, url), p)
	}
	s.idle.Reset(keptFor)
	return p, nil
}

// each runs f for 0 to n-1, a few at a time.
func each(n int, f func(i int)) {
	var group sync.WaitGroup
	slots := make(chan struct{}, loadsAtOnce)
	for i := range n {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			f(i)
		})
	}
	group.Wait()
}

// A Capture is a page as a person is shown it: a picture and texts, and none of its markup.
type Capture struct {
	ID      string `json:"id"`
	URL     string `json:"url" doc:"As it was asked for."`
	Title   string `json:"title"`
	Width   int    `json:"width" doc:"Of its picture. It is 0 for a page that has none, such as JSON or a document."`
	Height  int    `json:"height"`
	Spots   []Spot `json:"spots" doc:"What can be pointed at, in the order of the page."`
	LeftOut int    `json:"left_out,omitempty" doc:"Spots past the first 20,000."`
}

// A Spot is a text, a picture or a control.
type Spot struct {
	ID    int         `json:"id"`
	Text  string      `json:"text" doc:"Its start, or a picture's description."`
	Label string      `json:"label,omitempty" doc:"What the page calls it."`
	Kind  string      `json:"kind" enum:"text,image,control"`
	Boxes []Rectangle `json:"boxes,omitempty" doc:"Where it is in the picture."`
}

// A Rectangle is in the pixels of a capture's picture.
type Rectangle struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (p *loaded) boxes(nodes ...dom.Node) []Rectangle {
	all := []Rectangle{}
	for _, n := range nodes {
		var boxes []image.Rectangle
		if p.Photo != nil {
			boxes = p.Photo.Boxes[n]
		}
		for _, b := range boxes {
			all = append(all, Rectangle{b.Min.X, b.Min.Y, b.Dx(), b.Dy()})
		}
	}
	return all
}

// Capture loads a page anew, as a job of the task would.
func (s *Studio) Capture(ctx context.Context, t *task.Task, url string) (Capture, error) {
	p, err := s.load(ctx, t, url, true)
	if err != nil {
		return Capture{}, err
	}
	c := Capture{ID: rand.Text(), URL: url, Title: titleOf(p.Page.Page), Spots: []Spot{}}
	if p.Photo != nil {
		c.Width, c.Height = p.Photo.Bounds.Dx(), p.Photo.Bounds.Dy()
	}
	for n := range p.Root().All() {
		switch {
		case !pointing.IsSpot(n):
		case len(c.Spots) == maxSpots:
			c.LeftOut++
		default:
			spot := Spot{n.Order(), clip(pointing.Caption(n)), pointing.Label(n), "control", p.boxes(n)}
			if n.IsText() {
				spot.Kind = "text"
			} else if n.Tag() == "img" {
				spot.Kind = "image"
			}
			c.Spots = append(c.Spots, spot)
		}
	}
	s.captures.Add(c.ID, p)
	return c, nil
}

func clip(text string) string {
	if len(text) <= maxCaption {
		return text
	}
	return strings.ToValidUTF8(text[:maxCaption], "") + "…"
}

func titleOf(p *dom.Page) string {
	for _, tag := range []string{"title", "h1"} {
		for n := range p.Root().Find(tag) {
			if text := n.Text(); text != "" {
				return clip(text)
			}
		}
	}
	return p.URL()
}

func (s *Studio) capture(id string) (*loaded, error) {
	p, ok := s.captures.Get(id)
	if !ok {
		return nil, ErrGone
	}
	s.idle.Reset(keptFor)
	return p, nil
}

// Picture returns that of a capture, as a JPEG.
func (s *Studio) Picture(id string) ([]byte, error) {
	p, err := s.capture(id)
	if err != nil || p.Photo == nil {
		return nil, ErrGone
	}
	return p.Photo.JPEG, nil
}
