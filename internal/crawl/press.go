package crawl

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// Pressing stops at whichever of these comes first. The bytes are those of packed pages.
const (
	maxPresses    = 5000
	maxShownBytes = 64 << 20
	maxPressing   = 30 * time.Minute
)

// A Pager is a listing that stays open in the browser.
type Pager interface {
	// Read waits for the page to settle, and for as long as busy is true, within a limit. CutShort says why it is not whole.
	Read(ctx context.Context, busy func() bool) (p *dom.Page, cutShort string, err error)
	// Press clicks the control that choose finds, at the host's rate. It reports false if that finds none.
	Press(ctx context.Context, choose func(*dom.Page) dom.Node) (bool, error)
}

// turnPages presses a Next that has no address. The pages that it shows cannot be loaded again, so each that has to be
// read is queued with a copy of itself.
func (v *visit) turnPages(ctx context.Context, o *queue.Outcome) error {
	if v.Next == nil || v.hasNext || v.page == nil || v.page.IsData() || !v.Leads || v.Shown != nil ||
		o.Err != nil && !fault.Is(o.Err, fault.NoRecord) {
		return nil
	}
	hasButton := v.nextButton(v.page, false).OK()
	if _, posts := v.task.PostAt(v.job.URL); posts || v.task.Render == task.RenderNever {
		if why := "the task has render: never"; hasButton {
			if posts {
				why = "a browser cannot send the task's body; use crawl.paging"
			}
			o.Incomplete = cmp.Or(o.Incomplete, "the next page is behind a button or a script, and "+why)
		}
		return nil
	}
	// A script may add the Next. That is not looked for on the last page of a list whose HTML has had links.
	mayHide := v.Trail.List == "" && (v.start || v.task.Shape().Kind != task.Object || !v.Read) || v.Scripted
	if !hasButton && (!mayHide || len(v.page.ScriptShapes()) == 0 || o.Engine != "http" && !v.mentionsNext(v.page)) {
		return nil
	}
	t := &turning{visit: v, o: o, gate: &readOnly{trusted: v.task.Repeatable, inScope: v.inScope}, shown: map[string]bool{}}
	own := v.page
	err := v.reader.Open(ctx, v.job.URL, t.gate.intercept, func(p Pager) error { return t.run(ctx, p) })
	if v.page = own; err != nil {
		return err
	}
	// A list that has grown says for itself that it is not whole. If this job failed, its retry would store the list again.
	if last := len(t.copies) - 1; v.repeats && last >= 0 {
		grown, _ := t.copies[last].Meta.(role)
		grown.CutShort, o.Incomplete = o.Incomplete, ""
		t.copies[last].Meta = grown
	}
	v.hasNext = v.hasNext || len(t.copies) > 0
	v.links = append(v.links, t.copies...)
	return nil
}

// A turning is one walk through a listing's pages.
type turning struct {
	*visit

	o    *queue.Outcome
	gate *readOnly

	began time.Time
	last  content
	// shown holds the digests of the pages so far, both exact and without their numbers and times.
	shown          map[string]bool
	repeated, idle int
	copies         []crawls.Link
	bytes          int
}

func (t *turning) stop(format string, args ...any) {
	t.o.Incomplete = cmp.Or(t.o.Incomplete, fmt.Sprintf(format, args...))
}

func (t *turning) run(ctx context.Context, pager Pager) error {
	busy := func() bool { return t.gate.report().open > 0 }
	first, _, err := pager.Read(ctx, busy)
	if err != nil {
		return err
	}
	t.page, t.began = first, time.Now()
	if t.addAnchors(); t.hasNext { // a script has added a plain link
		t.markScripted()
		return nil
	}
	t.isNew(first)
	for number := 2; ; number++ {
		pressed, err := pager.Press(ctx, func(live *dom.Page) dom.Node {
			next := t.nextButton(live, number > 2)
			if next.OK() {
				t.gate.press()
			}
			return next
		})
		if !pressed && err == nil {
			return nil
		}
		var p *dom.Page
		var cutShort string
		if err == nil {
			p, cutShort, err = pager.Read(ctx, busy)
		}
		if ended, err := t.judge(ctx, number, err); ended {
			return err
		}
		if goOn, err := t.take(p, number, cutShort); !goOn || err != nil {
			return err
		}
	}
}

func (t *turning) markScripted() {
	for i, link := range t.links {
		if child, ok := link.Meta.(role); ok && child.Trail.List != "" {
			child.Scripted = true
			t.links[i].Meta = child
		}
	}
}

const heldAdvice = "Next sends %s, which was kept in as it may change something; " +
	"if it only reads, put repeatable: true on the task"

// judge ends the walk if a press went wrong. What has been found so far is kept, unless another attempt may do better.
func (t *turning) judge(ctx context.Context, number int, err error) (ended bool, _ error) {
	const attempts = 2
	f, wire := fault.From(err), t.gate.report()
	switch {
	case ctx.Err() != nil:
		return true, context.Cause(ctx)
	case wire.held != "":
		t.stop(heldAdvice, wire.held)
	case f != nil && (f.Wait > 0 || f.Transient && t.job.Attempt < attempts):
		return true, err
	case wire.passing && t.job.Attempt < attempts:
		return true, fault.New(fault.BadStatus, "for page %d, %s", number, wire.failed).Retry()
	case fault.Is(err, fault.NotFound): // past the last page
	case err != nil:
		t.stop("page %d did not load: %v", number, err)
	case wire.failed != "":
		t.stop("for page %d, %s", number, wire.failed)
	default:
		return false, nil
	}
	return true, nil
}

// isNew notes a page, and reports whether it differs at all from those before.
func (t *turning) isNew(p *dom.Page) bool {
	t.last = t.contentOf(p)
	exact, whole := digest(t.last.text(anywhere), t.last.linkText(anywhere), fmt.Sprint(t.last.pictures)), digest(t.last.whole())
	if t.repeated++; !t.shown[whole] {
		t.repeated = 0
	}
	isNew := !t.shown[exact]
	t.shown[exact], t.shown[whole] = true, true
	return isNew
}

// take adds the page that a press has led to, and reports whether to press again.
func (t *turning) take(p *dom.Page, number int, cutShort string) (goOn bool, err error) {
	if u := parse(p.URL()); u == nil || !t.inScope(u) || t.exclude.match(u) {
		return false, nil
	}
	before, linked := t.last, len(t.links)
	t.page, t.hasNext = p, false
	t.addPatterned()
	if !t.isNew(p) && len(t.links) == linked {
		if aside := t.gate.report().aside; aside != "" && number == 2 {
			t.stop(heldAdvice, aside)
		} else if t.task.Scroll && number == 2 {
			t.stop("Next did nothing once the page had been scrolled; try it without scroll")
		}
		return false, nil
	}
	if cutShort != "" {
		t.stop("on page %d, %s", number, cutShort)
	}
	change, single := compare(before, t.last), t.Read && t.task.Shape().Kind == task.Object
	if t.Read || t.Follow != "" {
		if err := t.queueCopy(p, number, !single && change.grew); err != nil {
			return false, err
		}
	}
	if t.idle++; len(t.links) > linked {
		t.idle, t.repeated = 0, 0
	} else if !change.slight || change.grew {
		t.idle = 0
	}
	switch {
	case t.repeated >= maxRepeats && !single, len(t.links)+len(t.copies) > cmp.Or(t.MaxPages, defaultMaxPages):
	case t.idle >= cmp.Or(t.MaxEmpty, maxEmptyMonths):
		t.cut = append(t.cut, hash(t.list(), "pressed"))
	case number > maxPresses || t.bytes > maxShownBytes || time.Since(t.began) > maxPressing:
		t.stop("pressing Next stopped at page %d", number)
	default:
		return true, nil
	}
	return false, nil
}
