package xhr

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/rote/rote/task"
)

const (
	// maxCalls is how many of a page's requests are learned.
	maxCalls = 16
	// maxTraits bounds what a proof remembers of a site whose every page is new.
	maxTraits = 6000
	// After maxFailures fresh starts, each within failureMemory of the last, a site stays in the browser for retryAfter.
	maxFailures   = 3
	failureMemory = time.Hour
	retryAfter    = 6 * time.Hour
	// maxUnready is how many samples a proof may take to become ready.
	maxUnready = 100
)

// An Exchange is a request that the browser made for a script, with its answer.
type Exchange struct {
	Request
	// Reply is nil unless the answer was a success. Empty is set if it said that there is nothing, as a 404 does.
	Reply []byte
	Empty bool
	// Reads is set if the request is known to change nothing. No other is ever made again.
	Reads bool
}

// A Sample is a page that was rendered.
type Sample struct {
	Page
	// Exchanges are in the order in which they began.
	Exchanges []Exchange
	// Scripts holds the Sum of each linked script that may have drawn the values, by its address.
	Scripts map[string]string
	// Data is what the recipe read from the rendered page.
	Data any
}

// A call is a request that every sample has made.
type call struct {
	Name  string    `json:"name"`
	First *template `json:"first"`
	// Next asks for the further parts of a list.
	Next *template `json:"next,omitempty"`
	// Parts counts the requests that Next has fitted.
	Parts int `json:"parts,omitempty"`
	// Used is set if a value, or another request, is made of its reply.
	Used bool `json:"used,omitempty"`
}

// With returns the proof after one more sample. It starts afresh if the sample shows that the site has changed, or
// that nothing fits.
func (p *Proof) With(shape *task.Shape, s *Sample) *Proof {
	next := p.clone()
	if next.Samples >= samplesToTrust && next.Scripts.changed(&s.Page) {
		next = &Proof{Failures: p.Failures, FailedAt: p.FailedAt}
	}
	fresh := next.Samples == 0
	if !next.Rewritten(s.Scripts) && next.learn(shape, s) && (next.Ready || next.Samples <= maxUnready) {
		return next
	}
	if next = next.Failed(s.Now); !fresh && !next.Stalled(s.Now) {
		return next.With(shape, s)
	}
	return next
}

// Failed returns a proof that knows nothing, but for one more failure.
func (p *Proof) Failed(now time.Time) *Proof {
	if p == nil || now.Sub(p.FailedAt) > failureMemory {
		return &Proof{Failures: 1, FailedAt: now}
	}
	return &Proof{Failures: p.Failures + 1, FailedAt: now}
}

// Confirmed returns the proof after its own requests, over plain HTTP, have given what the browser showed.
func (p *Proof) Confirmed() *Proof {
	next := *p
	next.Ready = true
	return &next
}

func (p *Proof) clone() *Proof {
	next := &Proof{}
	decoder := json.NewDecoder(bytes.NewReader(constant(p)))
	decoder.UseNumber()
	_ = decoder.Decode(next) // it was written just now
	return next
}

// learn reports whether the proof may still come to read the site.
func (p *Proof) learn(shape *task.Shape, s *Sample) bool {
	in, left := s.inputs(), slices.Clone(s.Exchanges)
	p.Scripts.add(s, p.Samples == 0)
	var kept []*call
	for _, c := range p.Calls {
		switch {
		case c.follow(in, &left, &s.Page):
			kept = append(kept, c)
		case p.Ready && c.Used:
			return false
		default:
			p.forget(c)
			p.Blind = p.Blind || !c.First.constant()
		}
	}
	for i := 0; p.Samples == 0 && i < len(left) && len(kept) < maxCalls; i++ {
		c := &call{Name: strconv.Itoa(len(kept) + 1)}
		if _, ok := left[i].json(); ok {
			c.First = newTemplate(left[i].Request, in, &s.Page)
		}
		if rest := slices.Clone(left[i:]); c.First != nil && c.follow(in, &rest, &s.Page) {
			kept, left, i = append(kept, c), append(left[:i], rest...), i-1
		}
	}
	p.Calls, p.Samples = kept, p.Samples+1
	// What is never asked for cannot be watched, and could be where a value that has been constant comes from.
	p.Blind = p.Blind || slices.ContainsFunc(left, func(e Exchange) bool { return e.mayBear(s.HTML.URL()) })
	// Nor can a request that must not or cannot be made be left out, if it asks the site about this very page.
	if slices.ContainsFunc(left, func(e Exchange) bool { return e.mayBear(s.HTML.URL()) && e.names(in, &s.Page) }) {
		return false
	}
	p.Around.add(surveyOf(in.only(htmlRoot), s.Now))
	v := in.only(addressRoot, recordRoot, repliesRoot)
	p.Model.learn(shape, v, surveyOfPage(v, s.Now), s.Data, &s.Page)
	p.Model.conclude(shape, p.Blind)
	if p.Samples >= samplesToTrust && p.skipUnused(s.HTML.URL()) {
		p.Model.conclude(shape, p.Blind)
	}
	return len(p.Calls) > 0 && p.Model.viable() && len(p.Around.Traits)+len(p.Model.Guard.Traits) <= maxTraits
}

func (e Exchange) json() (any, bool) {
	if !e.Reads || e.Reply == nil || acknowledgement.Match(e.Reply) {
		return nil, e.Reads && e.Empty
	}
	return decode(e.Reply)
}

// mayBear reports whether a request that is not replayed could have brought a value: it is the site's own, and its
// answer is more than an acknowledgement.
func (e Exchange) mayBear(page string) bool {
	return SameSite(e.URL, page) && len(e.Reply) > 0 && !acknowledgement.Match(e.Reply)
}

// acknowledgement matches the answer to a request that tells the site something, such as that a page was seen.
var acknowledgement = regexp.MustCompile(`(?i)^\W*((ok|success|status|result)\W+)?(true|ok|success)\W*$`)

// names reports whether a request that JSON answers holds a part of the page's address, or a value of another reply.
func (e Exchange) names(in inputs, p *Page) bool {
	_, values, _ := apart(e.Request)
	if _, isJSON := decode(e.Reply); !isJSON {
		return false
	}
	return slices.ContainsFunc(values, func(value string) bool {
		return slices.ContainsFunc(spansIn(value, forRequest, in.only(addressRoot, repliesRoot), p), func(s *span) bool {
			return digits.MatchString(value[s.from:s.to]) || s.to-s.from > len("products")
		})
	})
}

// SameSite reports whether two addresses have one registered domain.
func SameSite(a, b string) bool {
	site := func(address string) string {
		u, err := url.Parse(address)
		if err != nil {
			return ""
		}
		if domain, err := publicsuffix.EffectiveTLDPlusOne(u.Hostname()); err == nil && !plainNumber.MatchString(domain) {
			return domain
		}
		return u.Hostname()
	}
	return site(a) == site(b)
}

// follow finds the call's requests among the exchanges, takes them out, and adds their reply to the inputs.
func (c *call) follow(in inputs, exchanges *[]Exchange, p *Page) bool {
	for i, e := range *exchanges {
		reply, ok := e.json()
		if !ok {
			continue
		}
		first := c.First.narrowed(e.Request, in, p)
		if first == nil {
			continue
		}
		list, left := newParts(reply), slices.Clone((*exchanges)[:i])
		for _, later := range (*exchanges)[i+1:] {
			part, ok := later.json()
			if ok && later.URL+later.Body == e.URL+e.Body {
				continue // a script that asks twice
			}
			if _, isList := list.list.in(part).([]any); !ok || !isList || len(list.items) == 0 || !sameEndpoint(e, later) {
				left = append(left, later)
				continue
			}
			if c.Next == nil {
				c.Next = newTemplate(later.Request, list.inputs(in), p)
			} else {
				c.Next = c.Next.narrowed(later.Request, list.inputs(in), p)
			}
			if c.Next == nil {
				return false
			}
			c.Parts++
			list.add(part)
		}
		c.First, in.replies()[c.Name], *exchanges = first, list.whole(), left
		return true
	}
	return false
}

func sameEndpoint(a, b Exchange) bool {
	return digits.ReplaceAllString(a.String(), "") == digits.ReplaceAllString(b.String(), "")
}

// skipUnused drops the requests to other sites that give neither a value nor a part of a request, such as those for
// adverts. It reports whether there were any.
func (p *Proof) skipUnused(page string) (skipped bool) {
	p.Calls = slices.DeleteFunc(slices.Clone(p.Calls), func(c *call) bool {
		if c.Used = p.uses(c); c.Used || SameSite(c.First.Origin, page) {
			return false
		}
		p.forget(c)
		skipped, p.Blind = true, p.Blind || !c.First.constant()
		return true
	})
	return skipped
}

// uses reports whether a field or a request is made of a call's reply.
func (p *Proof) uses(c *call) bool {
	var sources []source
	for _, f := range p.Model.Fields {
		for w := range f.used() {
			sources = append(sources, w.sources()...)
		}
		if slices.ContainsFunc(f.Rules, func(r rule) bool { return strings.Contains(r.On, repliesRoot+"\x1f"+c.Name) }) {
			return true
		}
	}
	for _, other := range p.Calls {
		for _, r := range other.First.readings() {
			sources = append(sources, (&way{Reading: &r}).sources()...)
		}
	}
	return slices.ContainsFunc(sources, c.holds)
}

// holds reports whether a source leads into the call's reply.
func (c *call) holds(s source) bool {
	return len(s) > 1 && s[0].Key == repliesRoot && s[1].Key == c.Name
}

// forget takes a call's reply out of the ways to read a field, out of what the guard expects, and out of the conditions.
func (p *Proof) forget(c *call) {
	for name, f := range p.Model.Fields {
		for _, w := range f.Ways {
			w.Lost = w.Lost || slices.ContainsFunc(w.sources(), c.holds)
		}
		for _, s := range p.Model.Samples {
			s.Fits[name] = slices.DeleteFunc(s.Fits[name], func(i int) bool { return f.Ways[i].Lost })
		}
	}
	within := func(name string) bool {
		rest, ok := strings.CutPrefix(name, "\x1f"+repliesRoot+"\x1f"+c.Name)
		return ok && (rest == "" || strings.ContainsAny(rest[:1], "\x1f[ "))
	}
	maps.DeleteFunc(p.Model.Guard.Traits, func(name string, _ []string) bool { return within(name) })
	maps.DeleteFunc(p.Model.Base, func(name, _ string) bool { return within(name) })
	for _, s := range p.Model.Samples {
		maps.DeleteFunc(s.Differs, func(name, _ string) bool { return within(name) })
	}
}
