package record

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// columns are the values of the recorded row, and what the task has made of them so far.
type columns struct {
	// row also holds what the task computes. Names are the file's own columns.
	row   task.Row
	names []string
	// unique holds the columns in which no other row has this row's value.
	unique map[string]bool
	// used holds the columns that have been entered or picked by, and sought those that were searched for.
	used, sought map[string]bool
	// computed holds the new compute steps, and known the variable of each expression.
	computed []task.Step
	known    map[string]string
	// fields are the actions that set one.
	fields []*action
}

func newColumns(rows []task.Row, at int) *columns {
	c := &columns{row: task.Row("{}"), unique: map[string]bool{}, used: map[string]bool{}, sought: map[string]bool{},
		known: map[string]string{}}
	if at >= len(rows) {
		return c
	}
	c.row = rows[at]
	c.names = slices.DeleteFunc(c.row.Names(), func(name string) bool {
		return strings.ContainsAny(name, "{}") || task.IsSecret(name) || strings.TrimSpace(name) == ""
	})
	for _, name := range c.names {
		_, yesOrNo := literal.YesNo(c.cell(name))
		c.unique[name] = (!yesOrNo || c.cell(name) == "1" && len(rows) > 2) &&
			!slices.ContainsFunc(rows, func(other task.Row) bool {
				value, _ := other.Text(name)
				return strings.EqualFold(dom.Squeeze(value), c.cell(name)) && string(other) != string(c.row)
			})
	}
	return c
}

func variable(name string) string { return "{{" + name + "}}" }

func (c *columns) cell(name string) string {
	value, _ := c.row.Text(name)
	return dom.Squeeze(value)
}

func (c *columns) fill(template string) string {
	filled, err := c.row.Fill(template)
	if err != nil {
		return template
	}
	return filled
}

func (c *columns) use(templates ...string) {
	for _, name := range task.Variables(strings.Join(templates, " ")) {
		c.used[name] = true
	}
}

// seek notes that the variables of a template are searched for.
func (c *columns) seek(template string) {
	for _, name := range task.Variables(template) {
		c.sought[name] = true
	}
}

// usedAny reports whether any column has been used, and whether one has that tells this row from the others.
func (c *columns) usedAny() (used, keyed bool) {
	keyed = !slices.ContainsFunc(c.names, func(name string) bool { return c.unique[name] })
	for _, name := range c.names {
		used, keyed = used || c.used[name], keyed || c.used[name] && c.unique[name]
	}
	return used, keyed
}

// keys returns the columns by which a record may be known, the likeliest first.
func (c *columns) keys() []string {
	keys := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		return c.cell(name) == "" || !c.sought[name] && !c.unique[name]
	})
	rank := func(name string) int {
		if c.sought[name] {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(keys, func(a, b string) int { return rank(a) - rank(b) })
	return keys
}

// distinctive reports a value that is unlikely to be part of a page's own words by chance.
func (c *columns) distinctive(name string) bool {
	const short, long = 3, 7
	value := c.cell(name)
	odd := len(value) >= long || strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
	return c.sought[name] && value != "" || len(value) >= short && c.unique[name] && (odd || c.used[name])
}

// chooseRow settles which row was entered: the one that was asked for, unless only another's own values were.
func (c *composer) chooseRow(address string, actions []*action) {
	seen := map[string]bool{}
	for _, text := range addressParts.FindAllString(address, -1) {
		plain, _ := url.QueryUnescape(text) // else it is no value
		seen[strings.ToLower(plain)] = true
	}
	for _, a := range actions {
		seen[strings.ToLower(dom.Squeeze(a.value))] = true
		if row := outline.Closest(a.element.Node, isRow); a.method == page.Click && row.OK() {
			for n := range row.All() {
				seen[strings.ToLower(n.Text())] = true
			}
		}
	}
	matches := func(row task.Row) (names []string) {
		return slices.DeleteFunc(row.Names(), func(name string) bool {
			value, _ := row.Text(name)
			return value == "" || !seen[strings.ToLower(dom.Squeeze(value))]
		})
	}
	keyed := func(at int) bool {
		own := newColumns(c.Rows, at)
		return slices.ContainsFunc(matches(c.Rows[at]), func(name string) bool { return own.unique[name] })
	}
	best := c.Options.Row
	if len(c.Rows) > 1 && !keyed(best) {
		most := len(matches(c.Rows[best]))
		for at, row := range c.Rows {
			if n := len(matches(row)); n > most {
				best, most = at, n
			}
		}
		if best != c.Options.Row && !keyed(best) {
			best = c.Options.Row
		} else if best != c.Options.Row && !c.imported {
			c.note("You entered the values of row %d, not of row %d, so that is the row that was sent.", best+1, c.Options.Row+1)
		}
	}
	c.Result.Row, c.columns = best, newColumns(c.Rows, best)
	c.fields = slices.DeleteFunc(slices.Clone(actions), func(a *action) bool { return !a.setsField() })
}

// adopt takes in what an earlier task computes, so that it is not computed twice.
func (c *composer) adopt(earlier *task.Task) {
	if earlier == nil {
		return
	}
	for _, s := range earlier.Steps {
		if value, err := c.row.Compute(s.Compute); s.Compute != "" && err == nil && s.If == nil {
			encoded, _ := json.Marshal(value) // a value of an expression
			c.row, c.known[s.Compute] = c.row.With(s.As, encoded), s.As
		}
	}
}

var capital = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

func wordsOf(name string) []string {
	return literal.Words(strings.ToLower(capital.ReplaceAllString(name, "$1 $2")))
}

// likeness says how much a column is called as a field is, from 0 to 1.
func likeness(column string, labels ...string) (best float64) {
	own := wordsOf(column)
	for _, label := range labels {
		words, shared := wordsOf(label), 0
		if len(own) > 0 && strings.Join(own, "") == strings.Join(words, "") {
			return 1
		}
		for _, w := range own {
			if slices.ContainsFunc(words, func(other string) bool {
				return other == w || min(len(w), len(other)) > 2 && (strings.HasPrefix(w, other) || strings.HasPrefix(other, w))
			}) {
				shared++
			}
		}
		if shared > 0 {
			best = max(best, 0.9*float64(shared)/float64(max(len(own)+len(words)-shared, len(own))))
		}
	}
	return best
}

// labels returns all that an action's field is called.
func (a *action) labels() []string {
	e := a.element
	if !e.Node.OK() {
		return nil
	}
	name := e.FormName()
	if inner := strings.LastIndexAny(strings.TrimRight(name, "[]"), "[."); inner >= 0 {
		name = name[inner:] // as of fields[email]
	}
	labels := []string{e.Name, name, e.Node.Attr("id")}
	if scopes := a.on.Scopes(e.Node); len(scopes) > 0 {
		if labels = append(labels, scopes[0]+" "+e.Name); e.Role == "radio" {
			labels = append(labels, scopes[0])
		}
	}
	return labels
}

// choose picks, of the columns that hold what was entered, the one that the field is for.
func (c *composer) choose(candidates []string, what string, labels []string) string {
	score := func(name string) float64 {
		own := likeness(name, labels...)
		if own == 0 && slices.ContainsFunc(c.fields, func(f *action) bool { return likeness(name, f.labels()...) > 0.5 }) {
			return -1 // it is for another field
		}
		return own
	}
	var best []string
	for _, name := range candidates {
		if len(best) == 0 || score(name) > score(best[0]) {
			best = []string{name}
		} else if score(name) == score(best[0]) {
			best = append(best, name)
		}
	}
	pick := best[max(slices.IndexFunc(best, func(name string) bool { return !c.used[name] }), 0)]
	differ := len(c.Rows) < 2 || slices.ContainsFunc(c.Rows, func(row task.Row) bool {
		own, _ := row.Text(pick)
		return slices.ContainsFunc(best, func(name string) bool { other, _ := row.Text(name); return other != own })
	})
	if len(best) > 1 && differ {
		c.note("The columns %s hold the same in this row, and nothing says which is for %s. The task takes %s: check that.",
			quoted(best), what, variable(pick))
	}
	return pick
}

func quoted(names []string) string { return `"` + strings.Join(names, `", "`) + `"` }

func (c *columns) holding(fits func(cell string) bool) []string {
	return slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return c.cell(name) == "" || !fits(c.cell(name)) })
}

// inText puts variables in the place of some columns' values, where they stand in a text as whole words.
func (c *columns) inText(text string, names []string) string {
	var variables []outline.Variable
	for _, name := range names {
		variables = append(variables, outline.Variable{Name: name, Value: c.cell(name), Named: true})
	}
	return outline.NewMask(variables).Text(text)
}

// inName is inText for what a page says, where only a distinctive value is taken for the row's.
func (c *columns) inName(text string) string {
	return c.inText(text, slices.DeleteFunc(c.keys(), func(name string) bool { return !c.distinctive(name) }))
}

func isRow(n dom.Node) bool {
	role := n.Attr("role")
	return n.Tag() == "tr" || n.Tag() == "li" || n.Tag() == "article" || role == "row" || role == "listitem"
}
