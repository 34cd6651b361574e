package extractjob

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/worker/pageload"
)

// A pageAnswer is what the model made of a whole page, in however many calls.
type pageAnswer struct {
	extractor.Answer
	why, incomplete string
	// given is how long a list was when it was last found to be short.
	given int
	// open names the texts that may go on after the lines read so far, and cut those whose rest was not found.
	open, cut []string
	linesRead int
}

// How a view is split, in bytes. A part with records is small, since the reply
// is about as long as it, and the rest of a list is replayed.
const (
	maxPart        = 120_000
	maxRecordsPart = 20_000
	minPart        = 1000
	overlapLines   = 10
	maxParts       = 60
)

// readParts reads a view part by part, until nothing is missing.
func (a *asker) readParts(
	ctx context.Context, m exam.Model, p *pageload.Page, lines []dom.Line, note string, mistakes []extractor.Mistake,
) (o pageAnswer, err error) {
	size, from, stopped := maxPart, 0, false
	if a.x.HasRecords() {
		size = maxRecordsPart
	}
	for calls, partNote := 0, note; from < len(lines); calls++ {
		if calls == maxParts {
			o.incomplete = fmt.Sprintf("the page is too long: only its first %d parts were read", maxParts)
			break
		}
		text, to := partOf(lines, from, size)
		reply, err := llm.Extract(ctx, m.Ask, a.whole, p.URL(), text, partNote+o.textNote()+warning(mistakes))
		if mayHalve(err, text, to-from) {
			size = len(text) / 2
			continue
		}
		if err != nil {
			return o, err
		}
		answer := a.x.Ground(p.Page, text, reply.Data, reply.Quotes)
		if from > 0 && len(answer.Invented()) > 0 { // it may give again what an earlier part showed
			answer = a.x.Ground(p.Page, dom.JoinLines(lines[:to]), reply.Data, reply.Quotes)
		}
		before := o.Data
		if o.Answer = a.x.Join(p.Page, o.Answer, answer); o.why == "" {
			o.why = reply.Why
		}
		a.followTexts(&o, before, answer, lines, from, to)
		next := to
		if to < len(lines) {
			next = max(to-overlapLines, (from+to+1)/2)
		}
		// Once the model has said that no more items are wanted, it is believed.
		if short := a.x.Shortfall(p.Page, o.Data); short != nil && (!stopped || a.x.Differing(before, o.Data) != nil) {
			next, stopped = a.resumeList(&o, p.Page, lines, short, next, stopped)
			partNote = fmt.Sprintf("%s This is a later part of the page. %d items of %s were taken from before it. "+
				"Give further items only if the task asks for them.", note, short.Given, short.Field)
		}
		if from = next; !a.x.Lacks(o.Data) && !a.x.HasList() && len(o.open) == 0 {
			break
		}
	}
	if o.cut = append(o.cut, o.open...); len(o.cut) > 0 {
		o.incomplete = listed(o.cut) + ": the text may go on past the part of the page that the model could take at once"
	}
	if o.Empty() && !a.x.HasList() {
		o.Data = nil
	}
	return o, nil
}

// mayHalve reports whether a part of so many lines was too much for the model, and can be made smaller.
func mayHalve(err error, text string, lines int) bool {
	return (errors.Is(err, llm.ErrCutOff) || errors.Is(err, llm.ErrTooLarge)) && len(text)/2 >= minPart && lines > 1
}

// followTexts joins the open texts with the answer about lines[from:to], and notes which are open after those.
func (a *asker) followTexts(o *pageAnswer, before any, later extractor.Answer, lines []dom.Line, from, to int) {
	if to <= o.linesRead && len(o.open) > 0 {
		return // the part showed nothing new
	}
	var cut []string
	o.Answer, cut = a.x.JoinTexts(o.Answer, later, o.open)
	o.cut, o.open, o.linesRead = append(o.cut, cut...), nil, to
	if to < len(lines) && lines[to].At.Order() > 0 { // the page's own text goes on
		o.open = a.x.OpenTexts(before, o.Data, lines[from:to])
	}
}

func (o *pageAnswer) textNote() string {
	if len(o.open) == 0 {
		return ""
	}
	return " The record began before this part of the page, which may start in the middle of " + strings.Join(o.open, " and ") +
		". Give all of that text that this part shows, from its first line."
}

// resumeList handles a list that the page has more of, and returns the line to go on
// at. If the model was shown the rest and stopped anyway, it may have been right
// to, so it is asked about the rest once before that is replayed.
func (a *asker) resumeList(
	o *pageAnswer, p *dom.Page, lines []dom.Line, short *extractor.Shortfall, next int, stopped bool,
) (int, bool) {
	rest := lineAt(lines, short.Next.Order())
	if !stopped && (rest < next-1 || rest < next && next == len(lines)) {
		o.given = short.Given
		return rest, true
	}
	if whole, ok := a.x.Complete(p, o.Answer); ok {
		if o.Answer = whole; !a.x.Lacks(o.Data) {
			return len(lines), false
		}
		return lineAt(lines, short.Last.Order()+short.Last.Size()), false
	}
	if short.Given == o.given {
		o.incomplete = fmt.Sprintf("%s: the page seems to hold %d items, and the model gave %d",
			short.Field, short.OnPage, short.Given)
		return len(lines), false
	}
	o.given = short.Given
	return min(rest, next), stopped
}

// lineAt returns the first line of the page's own text that starts at or after a
// node, or the first line past that text.
func lineAt(lines []dom.Line, order int) int {
	if i := slices.IndexFunc(lines, func(l dom.Line) bool { return l.At.Order() >= order || l.At.Order() == 0 }); i >= 0 {
		return i
	}
	return len(lines)
}

// partOf returns about size bytes of lines, under the header of the table that
// they start in, and the line that it stopped before.
func partOf(lines []dom.Line, from, size int) (string, int) {
	var text strings.Builder
	for i := from - 1; i >= 0 && lines[i].At.Tag() == "tr" && lines[from].At.Tag() == "tr"; i-- {
		if lines[i].Header {
			text.WriteString(lines[i].Text + "\n")
			break
		}
	}
	to := from
	for ; to < len(lines) && (to == from || text.Len()+len(lines[to].Text) <= size); to++ {
		text.WriteString(lines[to].Text + "\n")
	}
	return strings.TrimSuffix(text.String(), "\n"), to
}
