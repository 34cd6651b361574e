package xhr

import (
	"errors"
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
type Doubt string

func (d Doubt) Error() string { return string(d) }

// ErrNoSuchPart is what a [Send] returns for an address that does not exist. It ends a list that comes in parts.
var ErrNoSuchPart = errors.New("the site has nothing at that address")

// Send makes a request, and returns the body of an answer that is a success. shared is set for a request that is the
// same for all pages and gives no value, so that a recent answer will do.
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
	if p.Samples < samplesToTrust {
		return Reading{}, Doubt("too few pages have been seen")
	}
	if p.Scripts.changed(page) || p.Scripts.added(page) {
		return Reading{}, Doubt("the page's scripts have changed")
	}
	in, made := page.inputs(), map[string]Request{}
	if why := p.Around.novelty(surveyOf(in.only(htmlRoot), page.Now), func(string) bool { return true }); why != "" {
		return Reading{}, Doubt(why)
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

// Covers reports whether the proof is sure of a sample, if the site answers as it answered the browser. Only then is
// Read worth trying, to confirm it.
func (p *Proof) Covers(shape *task.Shape, s *Sample) bool {
	in, left := s.inputs(), slices.Clone(s.Exchanges)
	for _, c := range p.Calls {
		if own := *c; !own.follow(in, &left, &s.Page) {
			return false
		}
	}
	v := in.only(addressRoot, recordRoot, repliesRoot)
	data, doubt := p.Model.read(shape, v, surveyOfPage(v, s.Now), &s.Page, nil)
	return doubt == "" && p.Samples >= samplesToTrust && equal(data, s.Data)
}

// Same reports whether two records are.
func Same(a, b any) bool { return equal(a, b) }

// load returns a call's reply, with all parts of its list.
func (c *call) load(request Request, in inputs, page *Page, send Send) (any, error) {
	get := func(r Request) (any, error) {
		body, err := send(r, !c.Used && c.First.constant() && c.Next == nil)
		reply, ok := decode(body)
		if err == nil && !ok {
			err = Doubt("the answer to " + r.String() + " is not JSON")
		}
		return reply, err
	}
	first, err := get(request)
	if err != nil || c.Next == nil {
		return first, err
	}
	list := newParts(first)
	for more := len(list.items) > 0; more; {
		request, ended, doubt := c.Next.request(list.inputs(in), page)
		if len(list.seen) > maxParts || len(list.items) > maxItems {
			doubt = "the list is too long"
		}
		if doubt != "" {
			return nil, Doubt(doubt)
		} else if ended {
			break
		}
		part, err := get(request)
		if errors.Is(err, ErrNoSuchPart) {
			break
		} else if err != nil {
			return nil, err
		}
		var isList bool
		if isList, more = list.add(part); !isList {
			return nil, Doubt("the answer to " + request.String() + " holds no list")
		}
	}
	return list.whole(), nil
}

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
