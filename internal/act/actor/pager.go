package actor

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const (
	maxPages = 2000
	// mostSelected is how many elements the browser gives for one selector.
	mostSelected = 1000
)

// A pager goes through the pages of a loop's list: by its `next`, or else by scrolling. That is never a commit.
type pager struct {
	*Actor

	step   *task.Step
	number string
	// turning is the step under way while it does so.
	turning *task.Step
	// start is the address of the first page, or "" if that cannot be loaded again.
	start string
	// levels is how far above a match its card is, once a page with several has shown that.
	levels int
	begun  bool
}

func newPager(a *Actor, s *task.Step, number string) *pager {
	turning := &task.Step{Repeatable: true, Timeout: s.Timeout}
	return &pager{Actor: a, step: s, number: number, turning: turning, levels: math.MaxInt}
}

// address returns that of the page, or "" if loading it would send something again or may not show the same.
func (p *pager) address() string {
	if p.View.Posted || p.View.Tabs > 1 || p.View.Load == p.recovery.afterCommit || len(p.step.Reopen) > 0 {
		return ""
	}
	return p.View.Page.URL()
}

// read returns the records of the page, once it has finished.
func (p *pager) read(ctx context.Context) ([]outline.Record, error) {
	p.SetStep(p.turning)
	if err := p.LookToDecide(ctx); err != nil {
		return nil, err
	}
	if !p.begun {
		p.start, p.begun = p.address(), true
	}
	return p.records(ctx)
}

func (p *pager) records(ctx context.Context) ([]outline.Record, error) {
	target := p.step.ForEachMatch
	matches, err := p.finder.ByTarget(target).Pick(ctx)
	if len(matches) >= mostSelected && target.CSS+target.XPath != "" {
		return nil, fault.New(fault.LimitReached,
			"a selector gives at most %d matches on a page: pick them by role", mostSelected)
	}
	records := p.Outline.Records(matches, p.levels)
	if len(records) > 1 && p.levels == math.MaxInt {
		p.levels = slices.MaxFunc(records, func(a, b outline.Record) int { return a.Levels - b.Levels }).Levels
	}
	return records, err
}

// walk shows visit the records of this page and of each that follows, until it reports that it is done.
func (p *pager) walk(ctx context.Context, visit func(records []outline.Record, scrolled bool) (bool, error)) error {
	seen := map[uint64]bool{}
	// Bringing the last record into view loads more of a lazy list. One that draws only what is in view needs a push.
	ways := []string{"", "down"}
	for tried, asksPassword := 0, false; ; {
		records, err := p.read(ctx)
		if err != nil {
			return err
		}
		asks := slices.ContainsFunc(p.Outline.Elements, outline.Element.Password)
		if len(seen) == 0 {
			asksPassword = asks
		}
		if p.View.Status >= http.StatusBadRequest || asks && !asksPassword {
			return fault.New(fault.Unexpected, "a page of the list did not load: the site answered with %s, and %s",
				tab.StatusText(p.View.Status), p.Summary()).Retry()
		}
		if id := p.pageID(records); !seen[id] {
			if done, err := visit(records, len(seen) > 0 && p.step.Next == nil); err != nil || done {
				return err
			}
			if seen[id], tried = true, 0; len(seen) > maxPages {
				return fault.New(fault.LimitReached, "the list has more than %d pages", maxPages)
			}
		} else if tried++; p.step.Next != nil || tried == len(ways) {
			return nil // the last page leads to itself, or round to the first
		}
		var moved bool
		if p.step.Next != nil {
			moved, err = p.next(ctx)
		} else if moved = len(records) > 0; moved {
			err = p.scroll(ctx, records[len(records)-1].Node, ways[tried])
		}
		if err != nil || !moved {
			return err
		}
	}
}

// pageID is the same for two views of one page, though a clock on it has moved on.
func (p *pager) pageID(records []outline.Record) uint64 {
	if len(records) == 0 {
		return digest(p.Outline.Text())
	}
	id := outline.Blur(p.Outline.Text())
	for _, r := range records {
		id += fmt.Sprint(r.Parts, r.URL)
	}
	return digest(id)
}

var disabledClass = regexp.MustCompile(`(?i)(^|[ _-])disabled( |$)`)

// next clicks the control that leads to the next page, and reports whether there is one.
func (p *pager) next(ctx context.Context) (bool, error) {
	q := p.finder.ByTarget(p.step.Next)
	pick := q.Pick
	q.Pick = func(ctx context.Context) ([]outline.Element, error) {
		found, err := pick(ctx)
		found = slices.DeleteFunc(slices.Clone(found), disabled)
		// A list may have the same pager above it and below.
		if len(found) == 2 && found[0].String() == found[1].String() && found[0].Node.Attr("href") == found[1].Node.Attr("href") {
			found = found[:1]
		}
		return found, err
	}
	if found, err := q.Pick(ctx); err != nil || len(found) == 0 {
		return false, err
	}
	if err := p.performer.Perform(ctx, widget.Move{Method: page.Click, Find: q, Own: true}); err != nil {
		return false, err
	}
	return true, p.gate.Halted()
}

func disabled(e outline.Element) bool {
	return slices.ContainsFunc([]dom.Node{e.Node, e.Node.Parent()}, func(n dom.Node) bool {
		return n.HasAttr("disabled") || n.Attr("aria-disabled") == "true" || disabledClass.MatchString(n.Attr("class"))
	})
}

// scroll brings the end of the list that a record is in into view, and scrolls on from there in some way, or "".
func (p *pager) scroll(ctx context.Context, last dom.Node, way string) error {
	for n := last; n.OK(); n = n.Next() {
		if !n.IsText() && !n.Hidden() && n.Tag() == last.Tag() && n.HasText() {
			last = n
		}
	}
	in := page.Input{Method: page.Scroll, Node: last, Text: page.Plain(way)}
	if err := p.performer.Send(ctx, in, false); !page.NotSent(err) {
		return err
	}
	return p.Pause(ctx, tab.Poll)
}

// load shows a page of the list anew.
func (p *pager) load(ctx context.Context, address string) error {
	if err := p.performer.finish(ctx, false); err != nil {
		return err
	}
	p.Note("loading the list again")
	return p.recovery.restart(ctx, address, nil)
}

// reopen shows the first page of the list.
func (p *pager) reopen(ctx context.Context) error {
	switch {
	case len(p.step.Reopen) > 0:
		return p.runSteps(ctx, p.step.Reopen, p.number+".reopen")
	case p.start == "":
		return fault.New(fault.NotActionable, "the list of %s came from a form or a popup, and cannot be loaded again. "+
			"Give the step `reopen`, with the steps that show its first page", find.DescribeTarget(p.step.ForEachMatch))
	}
	return p.load(ctx, p.start)
}
