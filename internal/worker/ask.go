package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
)

// ask gets the page's values from the model. It asks a second time if they are
// not on the page, do not fit the schema, or go against the recipe.
func (e *extraction) ask(ctx context.Context, p *loadedPage) (*result, error) {
	var recipe *extractor.Recipe
	if e.known != nil {
		recipe = e.known.Recipe
	}
	lines := p.View(e.whole.View)
	if len(lines) == 0 {
		return &result{page: p, source: fromModel}, nil
	}
	o, err := e.opinionOf(ctx, p, lines, "")
	if err != nil {
		return nil, err
	}
	o.Answer = e.x.Overrule(recipe, p.Page, p.raw, o.Answer, e.mistakes())
	var note string
	if err := e.objection(o); fault.Is(err, fault.Invented) {
		note = fmt.Sprintf("An earlier answer had values that are not on the page: %s. Copy each value exactly, or give null.", listed(o.Invented()))
	} else if err != nil || e.x.Suspect(recipe, p.Page, p.raw, o.Answer) {
		note = "Read the page again with care, and give each value whole."
	}
	if note != "" {
		second, err := e.opinionOf(ctx, p, lines, note)
		if err != nil {
			return nil, err
		}
		second.Answer = e.x.Overrule(recipe, p.Page, p.raw, second.Answer, e.mistakes())
		second.Answer = e.x.Settle(recipe, p.Page, p.raw, o.Answer, second.Answer)
		o = second
	}
	if err := e.objection(o); err != nil {
		e.partial = &extractor.Partial{Data: o.Data}
		return nil, err
	}
	r := &result{page: p, source: fromModel, data: o.Data, why: o.why, quotes: o.Quotes, incomplete: o.incomplete}
	r.evidence.Fields = e.x.Evidence(p.Page, o.Answer)
	return r, nil
}

func (e *extraction) objection(o opinion) error {
	if invented := o.Invented(); len(invented) > 0 {
		return fault.New(fault.Invented, "the model gave values that the page does not hold: %s. If a field takes judgement, list it under `judge`", listed(invented))
	}
	if o.Data == nil {
		return nil
	}
	return e.validate(o.Data)
}

func (e *extraction) validate(data any) error {
	if err := e.task.Validate(data); err != nil {
		return fault.New(fault.SchemaMismatch, "the page's values do not fit the schema: %w", err)
	}
	return nil
}

func listed(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// An opinion is what the model made of a whole page, in however many calls.
type opinion struct {
	extractor.Answer
	why, incomplete string
	// given is how long a list was when it was last found to be short.
	given int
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

// opinionOf reads a view part by part, until nothing is missing.
func (e *extraction) opinionOf(ctx context.Context, p *loadedPage, lines []dom.Line, note string) (opinion, error) {
	var o opinion
	size, from, stopped := maxPart, 0, false
	if e.x.HasRecords() {
		size = maxRecordsPart
	}
	for calls, partNote := 0, note; from < len(lines); calls++ {
		if calls == maxParts {
			o.incomplete = fmt.Sprintf("the page is too long: only its first %d parts were read", maxParts)
			break
		}
		text, to := partOf(lines, from, size)
		reply, err := e.call(ctx, e.whole, p, text, partNote)
		if (errors.Is(err, llm.ErrCutOff) || errors.Is(err, llm.ErrTooLarge)) && len(text)/2 >= minPart && to > from+1 {
			size = len(text) / 2
			continue
		}
		if err != nil {
			return o, err
		}
		answer := e.x.Ground(p.Page, text, reply.Data, reply.Quotes)
		if from > 0 && len(answer.Invented()) > 0 { // it may give again what an earlier part showed
			answer = e.x.Ground(p.Page, joinLines(lines[:to]), reply.Data, reply.Quotes)
		}
		before := o.Data
		if o.Answer = e.x.Join(p.Page, o.Answer, answer); o.why == "" {
			o.why = reply.Why
		}
		next := to
		if to < len(lines) {
			next = max(to-overlapLines, (from+to+1)/2)
		}
		// Once the model has said that no more items are wanted, it is believed.
		if short := e.x.Shortfall(p.Page, o.Data); short != nil && (!stopped || e.x.Differing(before, o.Data) != nil) {
			next, stopped = e.goOn(&o, p, lines, short, next, stopped)
			partNote = fmt.Sprintf("%s This is a later part of the page. %d items of %s were taken from before it. Give further items only if the task asks for them.",
				note, short.Given, short.Field)
		}
		if from = next; !e.x.Lacks(o.Data) && !e.x.HasList() {
			break
		}
	}
	if o.Empty() && !e.x.HasList() {
		o.Data = nil
	}
	return o, nil
}

// goOn deals with a list that the page has more of, and returns the line to go on
// at. If the model was shown the rest and stopped anyway, it may have been right
// to, so it is asked about the rest once before that is replayed.
func (e *extraction) goOn(o *opinion, p *loadedPage, lines []dom.Line, short *extractor.Shortfall, next int, stopped bool) (int, bool) {
	rest := lineAt(lines, short.Next.Order())
	if rest < next-1 && !stopped || rest < next && next == len(lines) && !stopped {
		o.given = short.Given
		return rest, true
	}
	if whole, ok := e.x.Complete(p.Page, o.Answer); ok {
		if o.Answer = whole; !e.x.Lacks(o.Data) {
			return len(lines), false
		}
		return lineAt(lines, short.Last.Order()+short.Last.Size()), false
	}
	if short.Given == o.given {
		o.incomplete = fmt.Sprintf("%s: the page seems to hold %d items, and the model gave %d", short.Field, short.OnPage, short.Given)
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

func joinLines(lines []dom.Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return strings.Join(texts, "\n")
}

// call puts one question to the model, within the task's cap, without holding a slot.
func (e *extraction) call(ctx context.Context, q *llm.Extraction, p *loadedPage, view, note string) (reply llm.Extracted, err error) {
	if err := e.job.ReserveModelCall(ctx); err != nil {
		return reply, err
	}
	var usage llm.Usage
	e.job.Idle(func() {
		reply, usage, err = e.model.Extract(ctx, q, p.URL(), view, strings.TrimSpace(note+e.warning()))
	})
	e.usage.Add(usage)
	return reply, err
}

// judge adds the fields that take judgement to a record that was replayed.
func (e *extraction) judge(ctx context.Context, r *result) error {
	p := r.page
	if p.raw && len(p.ScriptShapes()) > 0 && e.mayRender() {
		// The proof for plain HTTP covers the other fields only.
		if err := e.loadRendered(ctx); err != nil {
			return err
		}
		p = e.rendered
	}
	text, _ := partOf(p.View(e.judged.View), 0, maxPart)
	reply, err := e.call(ctx, e.judged, p, text, "")
	if err != nil {
		return err
	}
	record, _ := r.data.(map[string]any)
	judged, _ := reply.Data.(map[string]any)
	for _, f := range e.task.Shape().Fields {
		if value := judged[f.Name]; slices.Contains(e.task.Judge, f.Name) && (value != nil || f.Nullable) {
			record[f.Name] = value
		}
	}
	r.evidence.Asked = "these fields take judgement: " + strings.Join(e.task.Judge, ", ")
	e.partial = &extractor.Partial{Data: record}
	return e.validate(record)
}
