package extractjob

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/llm/small"
	"github.com/rote/rote/internal/llm/small/excerpt"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/pageload"
)

// An asker gets records from models for one job, and adds up what that costs. It loads no page and changes no recipe.
type asker struct {
	*spec
	panel  *exam.Panel
	job    *queue.Job
	meter  exam.Meter
	labels *excerpt.Labels
	keeper *keeper
}

// ask gets a page's values from the first model that does not fail at it, unless that has been asked the same before.
// The known recipe may be nil.
func (a *asker) ask(ctx context.Context, p *pageload.Page, known *cache.Known) (*result, error) {
	if r := a.keeper.answer(ctx, p); r != nil {
		return r, nil
	}
	return a.askEach(ctx, a.models, p, known)
}

// askStrongest is for audits: a model would agree with a recipe that it had itself taught wrongly.
func (a *asker) askStrongest(ctx context.Context, p *pageload.Page, known *cache.Known) (*result, error) {
	models := slices.Clone(a.models)
	slices.Reverse(models)
	r, err := a.askEach(ctx, models, p, known)
	if err == nil && r.textCut { // it would overrule a recipe that reads the whole text
		return nil, fault.New(fault.ModelTooLarge, "the page cannot be audited: %s", r.incomplete)
	}
	return r, err
}

func (a *asker) askEach(ctx context.Context, models []*llm.Client, p *pageload.Page, known *cache.Known) (r *result, err error) {
	lines := p.View(a.whole.View)
	if len(lines) == 0 {
		return &result{page: p, source: FromModel}, nil
	}
	known = cmp.Or(known, &cache.Known{})
	var o pageAnswer
	err = a.try(ctx, models, func(m exam.Model) (err error) {
		if m.Small && a.subject == exam.Records {
			o, err = a.readFields(ctx, m, p, lines, known)
		} else {
			o, err = a.readWhole(ctx, m, p, lines, known)
		}
		if err == nil {
			err = a.check(o.Answer)
		}
		if err == nil && (len(o.cut) > 0 || m.Small && (o.Data == nil || o.incomplete != "")) {
			return exam.ErrPass
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r = &result{page: p, source: FromModel, data: o.Data, why: o.why, quotes: o.Quotes, incomplete: o.incomplete}
	r.evidence.Fields, r.rawOnly, r.textCut = a.x.Evidence(p.Page, o.Answer), p.Raw, len(o.cut) > 0
	return r, nil
}

// try works with the models within the task's cap on calls, and holds no slot meanwhile.
func (a *asker) try(ctx context.Context, models []*llm.Client, work func(exam.Model) error) (err error) {
	a.meter.Reserve = a.job.ReserveModelCall
	a.job.Idle(func() { err = a.panel.Try(ctx, models, a.subject, &a.meter, work) })
	return err
}

// readFields asks a small model field by field, with the recipe's guesses as one vote on each.
func (a *asker) readFields(
	ctx context.Context, m exam.Model, p *pageload.Page, lines []dom.Line, known *cache.Known,
) (pageAnswer, error) {
	page := small.Page{Page: p.Page, Lines: lines, Labels: a.labels, Expected: a.x.Guesses(known.Recipe, p.Page, p.Raw)}
	reply, err := small.Read(ctx, m.Ask, a.task, a.task.Shape(), page)
	o := pageAnswer{Answer: a.x.Ground(p.Page, dom.JoinLines(lines), reply.Data, reply.Quotes), why: reply.Why}
	if o.Answer = a.x.Overrule(known.Recipe, p.Page, p.Raw, o.Answer, known.Mistakes); o.Empty() && !a.x.HasList() {
		o.Data = nil
	}
	if short := a.x.Shortfall(p.Page, o.Data); short != nil {
		o.given = short.Given
		a.resumeList(&o, p.Page, lines, short, len(lines), true)
	}
	return o, err
}

// readWhole asks for all fields at once. It asks a second time if they are not on the page, do not fit the schema,
// or go against the recipe.
func (a *asker) readWhole(
	ctx context.Context, m exam.Model, p *pageload.Page, lines []dom.Line, known *cache.Known,
) (pageAnswer, error) {
	read := func(note string) (pageAnswer, error) {
		o, err := a.readParts(ctx, m, p, lines, note, known.Mistakes)
		if err == nil {
			o.Answer = a.x.Overrule(known.Recipe, p.Page, p.Raw, o.Answer, known.Mistakes)
		}
		return o, err
	}
	first, err := read("")
	if err != nil {
		return first, err
	}
	note := "Read the page again with care, and give each value whole."
	if err := a.check(first.Answer); fault.Is(err, fault.Invented) {
		note = fmt.Sprintf("An earlier answer had values that are not on the page: %s. Copy each value exactly, or give null.",
			listed(first.Invented()))
	} else if err == nil && !a.x.Suspect(known.Recipe, p.Page, p.Raw, first.Answer) {
		return first, nil
	}
	second, err := read(note)
	if err != nil {
		return second, err
	}
	both := a.x.Reconcile(known.Recipe, p.Page, p.Raw, first.Answer, second.Answer)
	if len(first.cut) > 0 && a.x.Differing(both.Data, second.Data) != nil { // the first answer's text may have been taken
		second.cut, second.incomplete = first.cut, first.incomplete
	}
	second.Answer = both
	return second, nil
}

// check returns why an answer cannot be stored.
func (a *asker) check(answer extractor.Answer) error {
	if invented := answer.Invented(); len(invented) > 0 {
		return rejectedError{fault.New(fault.Invented, "the model gave values that the page does not hold: %s. "+
			"If a field takes judgement, list it under `judge`", listed(invented)), answer.Data}
	}
	if answer.Data == nil {
		return nil
	}
	return a.validate(answer.Data)
}

// warning tells the model what people have corrected, for pages that the recipe cannot read.
func warning(mistakes []extractor.Mistake) string {
	if len(mistakes) == 0 {
		return ""
	}
	var said []string
	for _, m := range mistakes {
		said = append(said, fmt.Sprintf("%s was %s, not %s", m.Field, m.Right, m.Was))
	}
	return " On other pages of this site, a person corrected these answers: " + listed(said) + ". Avoid mistakes of that kind."
}
