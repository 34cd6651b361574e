package small

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/small/excerpt"
	"github.com/rote/rote/task"
)

// A Page is one to be read.
type Page struct {
	Page  *dom.Page
	Lines []dom.Line
	// Expected holds, by field, what a recipe that other pages agree with reads on this one.
	Expected map[string]any
	// Labels is that of the page's site, or nil.
	Labels *excerpt.Labels
}

// maxParts is how many excerpts a field is looked for in before it is taken to be absent.
const maxParts = 3

// A reading is the work on one page.
type reading struct {
	ask     llm.Ask
	task    *task.Task
	page    *dom.Page
	excerpt *excerpt.Page
	polls   []*poll
	// common is the likeliest part for each field, which is shown after the lead.
	common   string
	expected map[string]any
	quotes   map[string]string
}

// A poll gathers the answers about one field, until two of them agree.
type poll struct {
	field

	// part is where the value is looked for, and later are the places to try if it is not there.
	part  excerpt.Part
	later []excerpt.Part
	// given is the model's first answer. It is among the votes unless it was not on the page.
	given any
	votes []any
	// declared is what the page's own data says, or nil. labelled is set if the page has a label with the field's name.
	declared any
	labelled bool
}

// Read returns the record of a page, for a shape that it [Suits]. Each value needs two votes: from one question about
// all fields, from the recipe, from the page's label, from a question about that field alone, or from a choice between
// the answers so far. If a field gets no two alike, the error is a fault.ModelUnsure.
func Read(ctx context.Context, ask llm.Ask, t *task.Task, shape *task.Shape, page Page) (llm.Extracted, error) {
	r := &reading{ask: ask, task: t, page: page.Page, excerpt: excerpt.New(page.Lines), quotes: map[string]string{}}
	r.expected = page.Expected
	var texts []string
	for _, f := range fieldsOf(shape, nil, t.Judge) {
		parts := r.excerpt.Parts(f.signs())
		p := &poll{field: f, part: parts[0], later: parts[1:min(len(parts), maxParts)], declared: r.declared(f)}
		if r.polls = append(r.polls, p); p.declared != nil {
			texts = append(texts, fmt.Sprintf("%s: %v", f.name(), p.declared))
		}
		texts = append(texts, parts[0].Text)
	}
	r.common = strings.Join(unique(texts), "\n")
	if err := r.askTogether(ctx); err != nil {
		return llm.Extracted{}, err
	}
	empty := slices.DeleteFunc(slices.Clone(r.polls), func(p *poll) bool { return !isEmpty(p.given) })
	if 2*len(empty) >= len(r.polls) || len(r.polls) == 1 {
		if why, err := r.refusal(ctx); why != "" || err != nil {
			return llm.Extracted{Why: why}, err
		}
	}
	var record any
	for _, p := range r.polls {
		if expected, ok := r.expected[p.key()]; ok {
			p.votes = append(p.votes, expected)
		}
		if value, ok := r.labelled(p.field); ok {
			p.votes, p.labelled = append(p.votes, value), true
		}
		value, err := r.settle(ctx, p)
		if err != nil {
			return llm.Extracted{}, err
		}
		for _, text := range cmp.Or(page.Labels, &excerpt.Labels{}).Foreign(r.excerpt, p.signs()) {
			if !p.isLabel() && slices.ContainsFunc(p.readings(text), func(other any) bool { return same(value, other) }) {
				value = nil
			}
		}
		if err := r.objection(p, value, record); err != nil {
			return llm.Extracted{}, err
		}
		record = with(record, p.path, value)
	}
	return llm.Extracted{Data: record, Quotes: r.quotes}, nil
}

// settle asks about a field until a value has won.
func (r *reading) settle(ctx context.Context, p *poll) (any, error) {
	// A recipe learns a label from the words that tell it, so those are asked for even if the label has won.
	if _, won := p.winner(); !won || p.needsQuote() {
		if err := r.askAlone(ctx, p); err != nil {
			return nil, err
		}
	}
	if _, won := p.winner(); !won && !p.isList() {
		if err := r.askToChoose(ctx, p); err != nil {
			return nil, err
		}
	}
	value, won := p.winner()
	if !won {
		return nil, unsure("the model gave %.300s for %s when asked in different ways", quoted(p.votes), p.name())
	}
	if !same(value, p.votes[len(p.votes)-1]) {
		delete(r.quotes, p.name())
	}
	return value, nil
}

// labelled returns the value that the page itself labels with the field's name, if there is only one way to read that.
func (r *reading) labelled(f field) (any, bool) {
	part, ok := r.excerpt.Labelled(f.signs())
	if !ok || f.isLabel() {
		return nil, false
	}
	var values []any
	switch {
	case f.isLink():
		for _, link := range part.Links {
			values = append(values, r.page.Root().Resolve(link.Target))
		}
	case f.isList():
		return nil, false // where its items end is the model's to say
	default:
		values = f.readings(r.excerpt.Whole(part.Text))
	}
	if f.isList() || len(values) != 1 {
		return values, f.isList() && len(values) > 0
	}
	return values[0], true
}

// shown returns the text of the page in a question about a part.
func (r *reading) shown(part excerpt.Part) string {
	if strings.Contains(r.common, part.Text) {
		part.Text = ""
	}
	return strings.Join(unique([]string{r.excerpt.Lead(), r.common, part.Text}), "\n")
}

func (p *poll) winner() (any, bool) {
	for i, vote := range p.votes {
		if p.judged && !isEmpty(vote) || slices.ContainsFunc(p.votes[i+1:], func(other any) bool { return same(vote, other) }) {
			return vote, true
		}
	}
	return nil, false
}

func isEmpty(value any) bool {
	list, isList := value.([]any)
	return value == nil || isList && len(list) == 0
}

func same(a, b any) bool {
	oneLine := func(value any) string { return dom.Squeeze(strings.ReplaceAll(quoted(value), `\n`, " ")) }
	return isEmpty(a) && isEmpty(b) || oneLine(a) == oneLine(b)
}
