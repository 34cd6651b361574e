package small

import (
	"slices"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/small/excerpt"
)

func unsure(format string, args ...any) error {
	const advice = "; describe the field, give an example, or name a stronger model in ROTE_STRONG_MODEL"
	return fault.New(fault.ModelUnsure, format+advice, args...)
}

// objection refuses a value that has won, and that the page does not bear out. Where a small model cannot find a value, it
// gives the heading, words from a menu or another field's value. It does so however it is asked, and on every page alike.
func (r *reading) objection(p *poll, value, record any) error {
	if p.labelled || p.judged {
		return nil
	}
	if p.declared != nil && !strings.EqualFold(quoted(value), quoted(p.declared)) {
		return unsure("the model gave %.200s for %s, where the page's own data says %s",
			quoted(value), p.name(), quoted(p.declared))
	}
	text, _ := value.(string)
	if text == "" || !p.isText() || p.declared != nil {
		return nil
	}
	fields, _ := record.(map[string]any)
	for name, other := range fields {
		if len(strings.Fields(text)) > 2 && same(value, other) {
			return unsure("the model gave %.200s for both %s and %s", quoted(value), name, p.name())
		}
	}
	if !same(value, r.expected[p.key()]) && !r.excerpt.Marks(p.signs(), r.task.Extract, text) {
		return unsure("the model gave %.200s for %s, but nothing on the page marks it as that", quoted(value), p.name())
	}
	return nil
}

// declared returns the value that the page's data gives for a field, if a reader sees it too or it is one of the
// field's own labels.
func (r *reading) declared(f field) any {
	text, ok := excerpt.Declared(r.page, f.signs())
	visible := func() bool { return strings.Contains(strings.ToLower(r.page.Root().Text()), strings.ToLower(text)) }
	if ok && !f.judged && (slices.Contains(f.item.Enum, any(text)) || f.isText() && visible()) {
		return text
	}
	return nil
}
