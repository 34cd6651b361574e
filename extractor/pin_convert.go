package extractor

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// withUsualAttr takes the attribute in which an element keeps a value of the field's kind, if the pin names none.
func (f *pinned) withUsualAttr(m pinMatch) pinMatch {
	if m.HasText || m.Path != "" || m.Node.IsText() {
		return m
	}
	var names []string
	switch tag := m.Node.Tag(); {
	case tag == "meta":
		names = []string{"content"}
	case tag == "input":
		names = []string{"value"}
	case tag == "time" && strings.HasPrefix(f.value.Format, "date"):
		names = []string{"datetime"}
	case strings.HasPrefix(f.value.Format, "uri"):
		names = []string{"href", "src"}
	}
	for _, name := range names {
		if value, ok := m.Node.LookupAttr(name); ok {
			m.Attr, m.Text, m.HasText = name, value, true
			break
		}
	}
	return m
}

func (f *pinned) isBlank(m pinMatch) bool {
	switch m = f.withUsualAttr(m); m.Value.(type) {
	case []any, map[string]any:
		return false
	}
	if m.Path == "" && !m.HasText && m.Node.HasText() {
		return false
	}
	return dom.Squeeze(m.String()) == ""
}

// convert returns a match's text and its value. If there is none, problem ends a sentence that quotes the text.
func (r *PinReading) convert(f *pinned, m pinMatch) (text string, value any, problem string) {
	text = strings.TrimSpace(m.String())
	if isNull(m) && text == "" {
		return text, nil, ""
	} else if m.Path != "" && !m.HasText && text == "" {
		written, _ := json.Marshal(m.Value) // it came from JSON
		return string(written), nil, "which is no single value. Lengthen the path"
	}
	line := dom.Squeeze(text)
	if f.meanings != nil {
		for _, key := range []string{strings.ToLower(line), maskNumbers(strings.ToLower(line)), "*"} {
			if meaning, ok := f.meanings[key]; ok {
				return text, meaning, ""
			}
		}
	}
	value, problem = r.valueOf(f, m, text, line)
	isNone := problem != "" && saysNone(line) ||
		f.value.Enum == nil && m.Path == "" && (strings.EqualFold(line, "n/a") || strings.Trim(line, "-–—") == "")
	if isNone && (f.value.Nullable || !f.value.Required && !f.isList()) {
		return text, nil, ""
	}
	return text, value, problem
}

// saysNone reports a placeholder that stands for no value, and not for one that is yet to come.
func saysNone(line string) bool {
	words := fold(line)
	isSymbol := words == "" && strings.Trim(line, "-–—−./?… ") != "" // such as ✗ or ★★★, which says something
	return isPlaceholder(line) && !isSymbol && !strings.Contains(line, "{{") && words != "loading"
}

// inData reports a match in JSON or XML.
func inData(m pinMatch) bool { return m.Path != "" || m.Node.OK() && m.Node.Page().IsData() }

var fullAddress = regexp.MustCompile(`^(/|[a-zA-Z][a-zA-Z0-9+.-]*:)\S+$`)

const mapIt = "Say what it means under the pin's `values`"

func (r *PinReading) valueOf(f *pinned, m pinMatch, text, line string) (value any, problem string) {
	shape := f.value
	switch {
	case shape.Kind == task.Number || shape.Kind == task.Integer:
		return r.number(f, m, line)
	case shape.Kind == task.Boolean:
		if yes, ok := literal.YesNo(line); ok {
			return yes, ""
		}
		return nil, "which is neither yes nor no. " + mapIt + ", or use `exists: true`"
	case shape.Enum != nil:
		for _, same := range []func(string) bool{
			func(choice string) bool { return strings.EqualFold(choice, line) },
			func(choice string) bool {
				return !strings.ContainsAny(line, "0123456789+#") && fold(choice) == fold(line)
			},
		} {
			if i := slices.IndexFunc(shape.Enum, func(v any) bool { return same(fmt.Sprint(v)) }); i >= 0 {
				return shape.Enum[i], ""
			}
		}
		return nil, "which is none of the schema's choices. " + mapIt
	case shape.Format == asDate || shape.Format == asTime:
		return r.date(f, line)
	case strings.HasPrefix(shape.Format, "uri"):
		// Words that a reader sees, such as "Unavailable" or "www.acme.example", are no path on this site.
		mayBeRelative := (m.Attr != "" || (m.HasText || inData(m)) && !isPlaceholder(line)) && !strings.HasPrefix(line, "www.")
		if value, ok := toURL(nil, text, m.Node); ok && (mayBeRelative || fullAddress.MatchString(line)) {
			return value, ""
		}
		return nil, "which is no full address. Name the attribute that has it with `attr`, or take `format` off the field"
	case shape.Format == asEmail:
		address, _, _ := strings.Cut(strings.TrimPrefix(line, "mailto:"), "?")
		return spellEmail(address), ""
	case strings.HasPrefix(line, "{{") && strings.HasSuffix(line, "}}") && m.Path == "":
		return nil, "which a script has yet to fill in"
	}
	return text, ""
}

var (
	// In these sums a comma is no decimal mark.
	pointMoney  = regexp.MustCompile(`[$£¥₹₩] ?\d{1,3},\d{3}\b|\d,\d{3} ?[円元원]`)
	unclearUnit = regexp.MustCompile(`^(m| ?[bB]| [MK])\b`)
	digitSeam   = regexp.MustCompile(`\d\x00\d`)
	raisedCents = regexp.MustCompile(`[⁰¹²³⁴-⁹]{2}`)
)

func (r *PinReading) number(f *pinned, m pinMatch, text string) (any, string) {
	if exact, ok := m.Value.(json.Number); ok && !m.HasText {
		return json.Number(literal.Canonical(string(exact))), ""
	} else if m.Node.Kind() == dom.Number && !m.HasText {
		return json.Number(literal.Canonical(text)), ""
	}
	isData := inData(m)
	if !m.HasText && !isData && m.Node.Size() > 2 {
		text = m.Node.Join(" ", seam)
	}
	text = raisedCents.ReplaceAllStringFunc(text, func(cents string) string { return seam + norm.NFKC.String(cents) })
	text = literal.ASCIIDigits(text)
	if seams := digitSeam.FindAllStringIndex(text, -1); seams != nil { // the cents, or else a footnote
		whole, cents := strings.ReplaceAll(text[:seams[0][0]+1], seam, ""), strings.ReplaceAll(text[seams[0][1]-1:], seam, "")
		if len(seams) > 1 || !splitCents.MatchString(text) || !isMoney(whole+cents) {
			return nil, "whose digits are in several elements. Narrow the pin"
		}
		text = whole + map[bool]string{false: ".", true: ","}[f.Decimal == "," || strings.Contains(whole, ".")] + cents
	}
	text = strings.ReplaceAll(text, seam, "")
	found := literal.Numbers(text)
	switch {
	case len(found) == 0:
		return nil, "which is no number. " + mapIt
	case len(found) > 1:
		return nil, "which holds several numbers. Narrow the pin, or cut one out with `regex`"
	case literal.MayBeNegative(text):
		return nil, "which may or may not be negative. Cut the number out with `regex`, and give it its sign under `compute`"
	}
	power, after := found[0].Magnitude(), text[found[0].To:]
	if strings.HasPrefix(after, " m") && power == 6 && !isMoney(text) && wordsOf(after)[0] == "m" {
		power = 0 // metres
	} else if power > 0 && unclearUnit.MatchString(after) && !isMoney(text) {
		return nil, "whose letter may be a unit or a multiple. Cut the number out with `regex`"
	}
	readings := map[string]string{}
	for _, mark := range []string{".", ","} {
		if value, ok := found[0].Value(mark[0]); ok && (f.Decimal == "" || f.Decimal == mark) {
			readings[mark] = literal.Shift(value, power)
		}
	}
	if grouping := strings.Trim(text[found[0].From:found[0].To], "0123456789"); len(readings) == 2 && power == 0 &&
		(f.value.Kind == task.Integer && !isData && !mayBeQuantity(m.Node, text) || pointMoney.MatchString(text)) {
		delete(readings, grouping)
	}
	value, problem := r.settle(f, readings, "number", "Add `decimal: \".\"` or `decimal: \",\"` to the pin")
	return json.Number(value), problem
}

// mayBeQuantity reports "2.000" in a document, which is how stock systems print two.
func mayBeQuantity(n dom.Node, text string) bool {
	return strings.Contains(text, ".000") && n.OK() && n.Page().Root().First().HasAttr("data-document")
}

var dottedDate = regexp.MustCompile(`^\d\d?\. ?\d\d?\. ?\d\d(\d\d)?$`)

func (r *PinReading) date(f *pinned, text string) (any, string) {
	text = literal.ASCIIDigits(text)
	found := literal.Dates(text)
	if len(found) == 0 {
		return nil, "which is no date with a day, a month and a year. " + mapIt
	} else if len(found) > 1 {
		return nil, "which holds several dates. Narrow the pin, or cut one out with `regex`"
	}
	readings, written := map[string]string{}, text[found[0].From:found[0].To]
	for _, order := range literal.Orders {
		// Nobody writes the month first with points, and a year of two digits comes first only where the pin says so.
		if f.DateOrder == "" && (order == "mdy" && dottedDate.MatchString(written) || order == "ymd") {
			continue
		}
		if value, ok := found[0].Value(order, language(r.scope.root.Page())); ok && (f.DateOrder == "" || f.DateOrder == order) {
			readings[order] = value
		}
	}
	value, problem := r.settle(f, readings, "date", "Add `date_order: dmy` or `date_order: mdy` to the pin")
	if clock, ok := found[0].Time(); f.value.Format == asTime && problem == "" {
		if value += clock; !ok {
			problem = "which has no time of day. Make the field's format `date`"
		}
	}
	return value, problem
}

// settle chooses among the readings of a text, by their style. Where they differ, the field's other values on the site
// decide, provided that all of those were written in one way.
func (r *PinReading) settle(f *pinned, readings map[string]string, kind, remedy string) (value, problem string) {
	values := slices.Compact(slices.Sorted(maps.Values(readings)))
	if len(values) == 0 {
		return "", fmt.Sprintf("which is not written as a %s is, or not as the pin says", kind)
	}
	if len(readings) == 1 {
		for style := range readings {
			put(&r.styles, f.name, union(r.styles[f.name], style))
		}
	}
	if len(values) == 1 {
		return values[0], ""
	}
	if styles := union(r.memory.guardOf(f).Styles, r.styles[f.name]...); len(styles) == 1 && readings[styles[0]] != "" {
		return readings[styles[0]], ""
	}
	r.ambiguous = true
	return "", fmt.Sprintf("which may be %s or %s. %s", values[0], values[1], remedy)
}
