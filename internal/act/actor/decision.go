package actor

import (
	"hash/fnv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A Basis is what the page showed when one of a plan's actions was taken, or when its goal was reached. The model's
// choice may have depended on it, so the plan is replayed only while it is the same. It is stored, so fields are only added.
type Basis struct {
	// Page is a digest of all its text, for an instruction that decides something.
	Page string `json:"page,omitempty"`
	// Rivals is a digest of the records among which the action picked one.
	Rivals string `json:"rivals,omitempty"`
	// Question is a digest of the dialog that the action answered.
	Question string `json:"question,omitempty"`
	// Shown lists the variables of a goal whose values it showed.
	Shown []string `json:"shown,omitempty"`
}

var (
	// deciding matches the words of a condition or a comparison.
	deciding = regexp.MustCompile(`(?i)(^|[^\pL])(` + strings.Join([]string{
		`if|unless|whether|otherwise|else|except|already|only when|whichever|depending|best|worst|least|most|available|free`,
		`(cheap|low|high|dear|larg|bigg|small|near|clos|fast|quick|short|long|old|new|earli|lat|soon|few)est`,
		`wenn|falls|sofern|außer|sonst|bereits|schon|(günstig|billig|teuer|niedrig|höch|neue|älte|frühe|schnell|näch)ste[nmrs]?`,
		`si|s'il|sauf|sinon|déjà|(le|la) (plus|moins)|meilleure?|a menos|salvo|ya|más|menos|mejor`,
		`se|già|altrimenti|più|meno|migliore|já|caso|mais|melhor|als|tenzij|indien|goedkoopste|billigaste?|` +
			`billigste|redan|hvis|jeśli|chyba|naj\pL+`,
		`если|уже|сам(ый|ую|ое)|eğer|en ucuz`,
	}, "|") + `)($|[^\pL])|場合|なければ|あれば|最も|一番|最安|如果|除非|最便宜|最低|最高|경우|가장`)
	// ticksIf is a condition that only passes a yes or no of the row to a box.
	ticksIf = regexp.MustCompile(`\pL+\s+\{\{[^}]*\}\}`)
)

// isConditional reports whether an instruction says that what is to be done depends on the page.
func isConditional(text string, actions []Action) bool {
	text = ticksIf.ReplaceAllStringFunc(text, func(phrase string) string {
		name := task.Variables(phrase)
		ticks := func(x Action) bool { return x.Method == page.Check && slices.Equal(task.Variables(x.Value), name) }
		if slices.ContainsFunc(actions, ticks) {
			return ""
		}
		return strings.Fields(phrase)[0]
	})
	// What is to be typed or clicked may be quoted, and decides nothing.
	return text != dismissal && deciding.MatchString(quoted.ReplaceAllString(text, ""))
}

var quoted = regexp.MustCompile(`"[^"]*"|“[^”]*”|\{\{[^}]*\}\}`)

// basisFor returns what the page shows now that could bear on an action, or on a goal's end if x is nil.
func (pl *planner) basisFor(in *instruction, x *Action) Basis {
	mask := pl.mask(in)
	sum := func(text string) string { return strconv.FormatUint(digest(mask.Text(text)), 36) }
	var fields []string
	for _, e := range pl.Outline.Where(outline.Element.Control) {
		fields = append(fields, e.Name, widget.State(e), strconv.FormatBool(e.Node.HasAttr("disabled")))
	}
	b := Basis{Page: sum(pl.Outline.Text() + "\n" + strings.Join(fields, "\n"))}
	if x != nil && x.Element != nil {
		if found := pl.Outline.Find(*x.Element, pl.Fill); len(found) == 1 {
			if rivals := pl.rivals(in, *x, found[0]); rivals != "" {
				b.Rivals = sum(rivals)
			}
			// A dialog with fields is a form, and may show a record's own data.
			dialog := outline.Around(found[0].Node, "dialog", "alertdialog")
			inDialog := func(e outline.Element) bool { return e.Field() && dialog.Contains(e.Node) }
			if dialog.OK() && in.within == nil && !slices.ContainsFunc(pl.Outline.Elements, inDialog) {
				b.Question = sum(outline.Blur(mask.Text(dialog.Text())))
			}
		}
	}
	for _, name := range pl.distinctive(in) {
		value, _ := pl.Row.Text(name)
		if slices.ContainsFunc(pl.Outline.Elements, func(e outline.Element) bool {
			return !e.Field() && e.Role != "option" && outline.HasWords(e.Name, value)
		}) {
			b.Shown = append(b.Shown, name)
		}
	}
	return b
}

func digest(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

// distinctive returns the variables of a goal whose values would not be on a page by chance, until it has sent a commit.
func (pl *planner) distinctive(in *instruction) []string {
	if !in.goal || pl.gate.Posted() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(pl.variables(in)), func(name string) bool {
		value, _ := pl.Row.Text(name)
		return len(value) < 4
	})
}

// rivals returns the text of the records among which an action picks one by neither a value of
// the row, its position nor a name in the instruction. It is "" for any other action.
func (pl *planner) rivals(in *instruction, x Action, e outline.Element) string {
	id, hasDigit := x.Element, func(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }
	given := func(text string) bool {
		return len(task.Variables(text)) > 0 || text != "" && outline.HasWords(in.key.Instruction, text)
	}
	if x.Method == page.Select {
		if given(x.Value) || !hasDigit(e.Node.Text()) {
			return ""
		}
		return e.Node.Text()
	}
	if e.Field() && e.Role != "radio" && e.Role != "checkbox" || id.Nth != 0 || given(x.Value) || in.within != nil ||
		slices.ContainsFunc(id.Row, func(anchor outline.Anchor) bool { return given(anchor.Text) }) ||
		given(id.Name) && len(id.Row) == 0 && !id.Strict ||
		id.Strict && given(id.Scope) || outline.Around(e.Node, "navigation", "menu").OK() {
		return ""
	}
	peers := pl.Outline.Where(func(other outline.Element) bool {
		return other != e && other.Role == e.Role && tagsOf(other.Node) == tagsOf(e.Node)
	})
	for item := e.Node; item.Parent().OK(); item = item.Parent() {
		list := item.Parent()
		if slices.ContainsFunc(peers, func(peer outline.Element) bool { return list.Contains(peer.Node) }) {
			// Buttons side by side are no records, unless they have figures to compare.
			if item == e.Node && !hasDigit(e.Name) || item.Tag() != "tr" && !hasDigit(item.Text()) && len(id.Row) == 0 {
				return ""
			}
			return list.Text()
		}
	}
	// The only record that there is may have rivals on another row's page.
	if row := outline.Around(e.Node, "row", "listitem"); row.OK() && hasDigit(row.Text()) {
		return row.Parent().Text()
	}
	return ""
}

func tagsOf(n dom.Node) (tags string) {
	for level := 0; n.OK() && level < 4; n, level = n.Parent(), level+1 {
		tags += n.Tag() + "<"
	}
	return tags
}

// stillHolds reports whether the pages so far, and this one, have shown what they did when a plan was learned.
func (pl *planner) stillHolds(in *instruction, p *Plan) bool {
	if p.fresh {
		return true
	}
	var next *Action
	if len(p.Actions) > len(in.done) {
		next = &p.Actions[len(in.done)]
	}
	decides, distinctive := p.Decides || isConditional(in.key.Instruction, p.Actions), pl.distinctive(in)
	seen := append(slices.Clone(in.bases[:len(in.done)]), pl.basisFor(in, next))
	if len(p.Bases) == 0 {
		return !decides && seen[len(in.done)].Rivals == ""
	}
	for i, now := range seen[:min(len(seen), len(p.Bases))] {
		then := p.Bases[i]
		// The page that ends a goal has the site's numbers, and shows what the actions did.
		ends := i == len(p.Actions) && (i > 0 && in.lastSent || !in.goal)
		differs := func(name string) bool { return slices.Contains(now.Shown, name) != slices.Contains(then.Shown, name) }
		if !ends && (decides && now.Page != then.Page || now.Rivals != then.Rivals || now.Question != then.Question ||
			i == len(in.done) && slices.ContainsFunc(distinctive, differs)) {
			return false
		}
	}
	return true
}

// withBases returns a plan that the model has just given, with what the page showed at each action.
func (in *instruction) withBases(p Plan) Plan {
	p.Decides, p.Bases, p.fresh = in.decides || isConditional(in.key.Instruction, p.Actions), slices.Clone(in.bases), false
	if !p.Decides {
		for i := range p.Bases {
			p.Bases[i].Page = ""
		}
	}
	return p
}

// decided reports a plan that holds only for pages like those that it was learned on.
func (p Plan) decided() bool {
	return p.Decides || slices.ContainsFunc(p.Bases, func(b Basis) bool { return b.Rivals != "" })
}
