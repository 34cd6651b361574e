package small

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/small/excerpt"
)

// askTogether gives each poll its first vote. Asked for all fields at once, the model sees which value is whose.
func (r *reading) askTogether(ctx context.Context) error {
	var lines []string
	var schema []any
	tokens := 0
	for _, p := range r.polls {
		if choices, closed := p.choices(r.shown(p.part), p.part); !closed || len(choices) > 0 {
			lines, schema, tokens = append(lines, p.line()), append(schema, p.name(), p.schema(choices)), tokens+p.tokens()
		}
	}
	var reply map[string]any
	var err error
	if len(lines) > 0 {
		reply, err = r.question(ctx, excerpt.Part{}, "Give:\n- "+strings.Join(lines, "\n- "), llm.Object(schema...), tokens)
	}
	if errors.Is(err, llm.ErrCutOff) {
		return nil
	} else if err != nil {
		return err
	}
	for _, p := range r.polls {
		p.given = reply[p.name()]
		if value, err := r.value(ctx, p.field, p.part, p.given); err == nil {
			p.votes = append(p.votes, value)
		} else if !errors.Is(err, errNotShown) {
			return err
		}
	}
	return nil
}

// askAlone adds a vote from a question about one field. A text that has been found is held against its rivals.
// Any other value is asked for again, in later parts too if need be.
func (r *reading) askAlone(ctx context.Context, p *poll) error {
	if given, _ := p.given.(string); p.isText() && given != "" {
		return r.askAmong(ctx, p, r.rivals(p, given), 2-min(1, len(p.votes)))
	}
	for i, part := range append([]excerpt.Part{p.part}, p.later...) {
		choices, closed := p.choices(r.shown(part), part)
		if closed && len(choices) == 0 {
			continue
		}
		value, err := r.askField(ctx, p.field, part, choices)
		if errors.Is(err, errNotShown) {
			value, err = r.askField(ctx, p.field, part, pieces(r.shown(part)))
		}
		if err != nil {
			return err
		}
		if !isEmpty(value) {
			if i > 0 { // that it was absent from another part is no vote against it
				p.part, p.votes = part, slices.DeleteFunc(p.votes, isEmpty)
			}
			p.votes = append(p.votes, value)
			return nil
		}
	}
	p.votes = append(p.votes, nil)
	return nil
}

// rivals returns the texts that a field may be in place of the one given, and then that one, if the page holds it.
func (r *reading) rivals(p *poll, given string) []string {
	const most = 4
	var texts []string
	shown := r.excerpt.Lead() + "\n" + p.part.Text
	for _, piece := range pieces(shown) {
		isLabel := strings.Contains("\n"+shown, "\n"+piece+" | ") || strings.Contains(shown, piece+": ") ||
			strings.HasSuffix(piece, ":")
		if !r.isGiven(piece) && !isLabel && !strings.EqualFold(piece, p.name()) {
			texts = append(texts, piece)
		}
	}
	// A text that overlaps the answer may be what the model meant to copy.
	overlaps := func(text string) bool {
		a, b := strings.ToLower(text), strings.ToLower(given)
		return strings.Contains(a, b) || strings.Contains(b, a)
	}
	texts = slices.Concat(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !overlaps(text) }), texts)
	texts = unique(texts)
	if texts = texts[:min(len(texts), most)]; strings.Contains(r.shown(p.part), given) {
		return append(texts, given)
	}
	return texts
}

const absent = "not shown"

// askAmong has the model choose a text so many times, in another order each time. Each choice is a vote.
func (r *reading) askAmong(ctx context.Context, p *poll, texts []string, times int) error {
	for options := append([]string{absent}, texts...); times > 0; times-- {
		chosen, err := r.choice(ctx, p, options)
		if err != nil {
			return err
		}
		if chosen == absent {
			p.votes = append(p.votes, nil)
		} else if slices.Contains(texts, chosen) {
			p.votes = append(p.votes, r.excerpt.Whole(chosen))
		}
		options = rotated(options)
	}
	return nil
}

// askToChoose adds a last vote, by a choice between the answers so far. A small model leans to a place
// in the list, so the vote counts only if it stays in another order.
func (r *reading) askToChoose(ctx context.Context, p *poll) error {
	var options []string
	values := map[string]any{}
	for _, vote := range append(slices.Clip(p.votes), nil, nil)[:max(2, len(p.votes))] {
		option, isText := vote.(string)
		if isEmpty(vote) {
			option = absent
		} else if !isText {
			option = quoted(vote)
		}
		options, values[option] = unique(append(options, option)), vote
	}
	first, err := r.choice(ctx, p, options)
	if err != nil {
		return err
	}
	options = rotated(options)
	second, err := r.choice(ctx, p, options)
	if value, ok := values[first]; ok && first == second {
		p.votes = append(p.votes, value)
	}
	return err
}

func (r *reading) choice(ctx context.Context, p *poll, options []string) (string, error) {
	wish := fmt.Sprintf("Which of these is the %s?\n- %s", p.line(), strings.Join(options, "\n- "))
	reply, err := r.question(ctx, p.part, wish, llm.Object(p.name(), llm.OneOf(options...)), listTokens)
	chosen, _ := reply[p.name()].(string)
	return chosen, err
}
