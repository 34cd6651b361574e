package xhr

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/task"
)

// A Proof is what has been learned about reading one site's pages from their requests. It never changes once it is
// made, and a nil one knows nothing. It is stored in the recipe.
type Proof struct {
	Samples int     `json:"samples,omitempty"`
	Calls   []*call `json:"calls,omitempty"`
	Model   model   `json:"model"`
	// Around guards the HTML, and Scripts the code in it.
	Around  guard   `json:"around"`
	Scripts scripts `json:"scripts"`
	// Blind is set if pages get data that the calls do not bring.
	Blind bool `json:"blind,omitempty"`
	// Ready is set once it is Confirmed.
	Ready bool `json:"ready,omitempty"`
	// Failures counts the recent times that it had to start afresh.
	Failures int       `json:"failures,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`
}

// Stalled reports whether more samples would be wasted.
func (p *Proof) Stalled(now time.Time) bool {
	return p != nil && p.Failures >= maxFailures && now.Sub(p.FailedAt) < retryAfter
}

// A Doubt says why a page has to be rendered.
type Doubt string //nolint:errname // as in extractor, where a doubt is no error

func (d Doubt) Error() string { return string(d) }

// Send makes a request, and returns the body of an answer that is a success, or none for a 404. shared is set for a
// request that is the same for all pages and gives no value, so that a recent answer will do.
type Send func(r Request, shared bool) ([]byte, error)

// A Reading is a page's record, with where each field came from.
type Reading struct {
	Data    any
	Origins []Origin
}

// An Origin says in words where a field came from. Place is empty for one that the page has no value for.
type Origin struct{ Field, Place string }

// Read makes a page's requests and returns its record. The error is a [Doubt], or that of send.
func (p *Proof) Read(shape *task.Shape, page *Page, send Send) (Reading, error) {
	in, made := page.inputs(), map[string]Request{}
	if doubt := p.doubtOfHTML(page, in); doubt != "" {
		return Reading{}, Doubt(doubt)
	}
	for _, c := range p.Calls {
		request, _, doubt := c.First.request(in, page)
		if doubt != "" {
			return Reading{}, Doubt(doubt)
		}
		reply, err := c.load(request, in, page, send)
		if err != nil {
			return Reading{}, err
		}
		in.replies()[c.Name], made[c.Name] = reply, request
	}
	var origins []Origin
	v := in.only(addressRoot, recordRoot, repliesRoot)
	data, doubt := p.Model.read(shape, v, surveyOfPage(v, page.Now), page, func(l leaf, w *way) {
		origins = append(origins, Origin{l.name, w.describe(func(call string) string { return made[call].String() })})
	})
	if doubt != "" {
		return Reading{}, Doubt(doubt)
	}
	return Reading{data, origins}, nil
}

func (p *Proof) doubtOfHTML(page *Page, in inputs) string {
	switch {
	case p.Samples < samplesToTrust:
		return "too few pages have been seen"
	case p.Scripts.changed(page) || p.Scripts.added(page):
		return "the page's scripts have changed"
	}
	return p.Around.novelty(surveyOf(in.only(htmlRoot), page.Now), func(string) bool { return true })
}

// Covers reports whether the proof is sure of a sample, if the site answers as it answered the browser. Only then is
// Read worth trying, to confirm it.
func (p *Proof) Covers(shape *task.Shape, s *Sample) bool {
	in, left := s.inputs(), slices.Clone(s.Exchanges)
	if p.doubtOfHTML(&s.Page, in) != "" || p.Rewritten(s.Scripts) {
		return false
	}
	for _, c := range p.Calls {
		// Following a call narrows it. If that drops a reading, its requests were in doubt.
		if own := *c; !own.follow(in, &left, &s.Page) || own.Next != nil && c.Parts < 2 ||
			own.First.Hour != c.First.Hour || c.Next != nil && own.Next.Hour != c.Next.Hour ||
			len(own.First.readings())+len(own.Next.readings()) != len(c.First.readings())+len(c.Next.readings()) {
			return false
		}
	}
	v := in.only(addressRoot, recordRoot, repliesRoot)
	data, doubt := p.Model.read(shape, v, surveyOfPage(v, s.Now), &s.Page, nil)
	return doubt == "" && equal(data, s.Data)
}

// Same reports whether two records are.
func Same(a, b any) bool { return equal(a, b) }

func surveyOfPage(v map[string]any, now time.Time) survey {
	s := surveyOf(v, now)
	for name, reply := range inputs(v).replies() {
		if _, items := longestList(reply, 0); len(items) > 0 {
			s.noteTotals("\x1f"+repliesRoot+"\x1f"+name, reply, len(items))
		}
	}
	return s
}

// describe says where a way's value comes from. request gives a call's request by its name.
func (w *way) describe(request func(call string) string) string {
	if w.Constant != nil {
		return ""
	}
	var places []string
	for _, s := range w.sources() {
		switch {
		case len(s) > 1 && s[0].Key == repliesRoot:
			places = append(places, strings.TrimSpace(s[2:].String()+" in the answer to "+request(s[1].Key)))
		case len(s) > 0 && s[0].Key == recordRoot:
			places = append(places, "the page's HTML")
		default:
			places = append(places, "the page's address")
		}
	}
	return strings.Join(places, " and ")
}

// Places returns, by field, where a proof that is Ready reads it from.
func (p *Proof) Places() map[string][]string {
	places := map[string][]string{}
	if p == nil || !p.Ready {
		return places
	}
	request := func(name string) string {
		if at := slices.IndexFunc(p.Calls, func(c *call) bool { return c.Name == name }); at >= 0 {
			return p.Calls[at].First.String()
		}
		return "a request"
	}
	for name, f := range p.Model.Fields {
		for w := range f.used() {
			place := w.describe(request)
			if w.Constant != nil {
				place = fmt.Sprintf("%s, where the replies are as they were then", w.Constant)
			}
			if !slices.Contains(places[name], place) {
				places[name] = append(places[name], place)
			}
		}
	}
	return places
}
