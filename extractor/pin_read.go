package extractor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	pinselector "github.com/rote/rote/internal/selector"
	"github.com/rote/rote/task"
)

// A PinFault is why a page's pinned fields cannot be stored.
type PinFault int

// The faults of a reading.
const (
	// PinsMatchNothing is a page on which no pin has a match, so that it may hold no record.
	PinsMatchNothing PinFault = iota + 1
	// PinFailed is a pin that gives no value, or several.
	PinFailed
	// PinChanged is a value that may no longer mean what it did.
	PinChanged
)

// PinReading is what the pins read from a page.
type PinReading struct {
	// Data holds the pinned fields alone. With a Fault, it lacks those in Doubtful.
	Data     any
	Evidence []Evidence
	// Fault is zero if there is none. Why then says what is wrong, and what to do.
	Fault    PinFault
	Why      string
	Doubtful []string

	pins     *Pins
	scope    scope
	document *pinDocument
	memory   *pinMemory
	batch    int64
	hits     map[*pinned][]pinHit
	// taken holds the elements that are some field's value, and so no label or rival of another.
	taken map[dom.Node]int
	// absent holds the single values that had no match, each with where it was looked for.
	absent []pinHit
	// records holds the matches of each list of records, by its name.
	records map[string][]pinMatch
	// styles holds, by field, the decimal marks and orders of dates that this page leaves no doubt about.
	styles map[string][]string
	// ambiguous is set if a value failed for want of such a style, and matched if any pin has a match.
	ambiguous, matched bool
	// newClass is set if a figure has a class that a style sheet may hide or cross out.
	newClass bool
	seen     map[*pinned]*pinSighting
}

// A pinHit is a value with where it was found.
type pinHit struct {
	pinMatch
	field *pinned
	// in is the record or page within which it was looked for, and record its number in a list, from 1.
	in     dom.Node
	record int
	text   string
	value  any
}

// Read reads a page for a job of the given batch. The recipe may be nil.
func (p *Pins) Read(r *Recipe, page *dom.Page, batch int64) *PinReading {
	fresh := PinReading{
		pins: p, scope: pageScope(page), document: pinselector.NewDocument(page), memory: r.pinMemory(), batch: batch,
	}
	reading := fresh
	reading.readAll()
	if reading.ambiguous && reading.styles != nil { // a later value has shown how an earlier one is written
		fresh.styles = reading.styles
		reading = fresh
		reading.readAll()
	}
	reading.checkForChange()
	return &reading
}

func (r *PinReading) readAll() {
	first := r.pins.root
	r.Data = r.read(first, r.document.Root(), 0)
	switch {
	case r.matched:
	case r.Fault != 0:
		r.Fault = PinsMatchNothing
	case r.pins.whole && !first.mayBeEmpty():
		for first.query.Source == (pinselector.Source{}) && len(first.fields) > 0 {
			first = first.fields[0]
		}
		r.fail(PinsMatchNothing, first, 0, "%s matches nothing. If pages may be empty, add `allow: [%s]` to the pin",
			first.query, allowEmpty)
	}
}

func (f *pinned) mayBeEmpty() bool {
	return f.allows(allowEmpty) || !f.isList() && slices.ContainsFunc(f.fields, (*pinned).mayBeEmpty)
}

// fail notes a fault. The first one is reported.
func (r *PinReading) fail(fault PinFault, f *pinned, record int, format string, args ...any) {
	outer, _, _ := strings.Cut(f.name, "[]")
	if r.Doubtful = appendNew(r.Doubtful, outer); r.Fault != 0 {
		return
	}
	where := cmp.Or(strings.TrimPrefix(f.name, "[]."), "the page")
	if record > 0 {
		where += fmt.Sprint(", in record ", record)
	}
	r.Fault, r.Why = fault, where+": "+fmt.Sprintf(format, args...)
}

// read returns a field's value within a match, or nil.
func (r *PinReading) read(f *pinned, in pinMatch, record int) any {
	matches, err := f.query.Find(r.document, in)
	if err != nil {
		r.fail(PinFailed, f, record, "%s %v", f.query, err)
		return nil
	}
	if f.isList() && len(f.fields) > 0 && len(matches) == 0 && record == 0 && f.shape.Required && !f.shape.Nullable &&
		!f.allows(allowEmpty) {
		r.fail(PinFailed, f, 0, "%s matches nothing. If the list may be empty, add `allow: [%s]` to the pin", f.query, allowEmpty)
	}
	if f.isList() && len(matches) > 0 && matches[0].Path != "" {
		r.matched = true // even by an empty list
		var items []pinMatch
		for _, m := range matches {
			items = append(items, m.Items()...)
		}
		matches = items
	}
	switch {
	case f.Exists:
		matches = slices.DeleteFunc(matches, func(m pinMatch) bool { return isNull(m) || isUnseen(m) && !f.allows(allowHidden) })
		r.matched = r.matched || len(matches) > 0
		r.note(f, record, pinHit{pinMatch: append(matches, pinMatch{})[0]}, nil)
		return len(matches) > 0
	case f.value.Kind == task.Object:
		return r.readRecords(f, f.preferSeen(slices.DeleteFunc(matches, isNull)), record)
	}
	isLeftOut := func(m pinMatch) bool { return f.isBlank(m) && (!f.keepsNulls() || !isNull(m)) }
	matches = f.preferSeen(slices.DeleteFunc(matches, isLeftOut))
	r.matched = r.matched || len(matches) > 0
	return r.readValues(f, f.pick(matches), in, record)
}

// keepsNulls reports a list whose items may be null. Its values keep their places, as they may line up with another list's.
func (f *pinned) keepsNulls() bool { return f.isList() && f.value.Nullable }

func isNull(m pinMatch) bool { return m.Path != "" && m.Value == nil }

func isUnseen(m pinMatch) bool { return m.Path == "" && !readable(m.Node) && m.Node.Tag() != "script" }

// preferSeen drops hidden matches, such as a template or a copy for small screens, unless all are hidden.
func (f *pinned) preferSeen(matches []pinMatch) []pinMatch {
	if f.allows(allowHidden) || !slices.ContainsFunc(matches, func(m pinMatch) bool { return !isUnseen(m) }) {
		return matches
	}
	return slices.DeleteFunc(matches, isUnseen)
}

func (f *pinned) pick(matches []pinMatch) []pinMatch {
	switch {
	case len(matches) > 1 && f.Pick == "first":
		return matches[:1]
	case len(matches) > 1 && f.Pick == "last":
		return matches[len(matches)-1:]
	}
	return matches
}

func (r *PinReading) readValues(f *pinned, matches []pinMatch, in pinMatch, record int) any {
	var hits []pinHit
	for _, m := range matches {
		hit := pinHit{pinMatch: f.withUsualAttr(m), field: f, in: in.Node, record: record}
		var problem string
		if hit.text, hit.value, problem = r.convert(f, hit.pinMatch); problem != "" {
			r.fail(PinFailed, f, record, "%s says %s, %s", hit.place(), quote(hit.text), problem)
			return nil
		}
		if !f.isList() && len(hits) > 0 && !equal(hit.value, hits[0].value) {
			r.fail(PinFailed, f, record, "%s matches several values, %s in %s and %s in %s. Narrow it, or add `pick: first`",
				f.query, quote(hits[0].text), hits[0].placeWithin(), quote(hit.text), hit.placeWithin())
			return nil
		}
		hits = append(hits, hit)
	}
	values := make([]any, 0, len(hits))
	for _, hit := range hits {
		if put(&r.taken, hit.Node, r.taken[hit.Node]+1); hit.value != nil || f.keepsNulls() {
			values = append(values, hit.value)
		}
	}
	if len(hits) == 0 {
		r.absent = append(r.absent, pinHit{field: f, in: in.Node, record: record})
		r.note(f, record, pinHit{}, nil)
	} else if r.note(f, record, hits[0], hits[0].value); f.isList() {
		put(&r.hits, f, append(r.hits[f], hits...))
	} else {
		put(&r.hits, f, append(r.hits[f], hits[0]))
	}
	switch {
	case f.isList():
		return values
	case len(values) > 0:
		return values[0]
	}
	r.require(f, record)
	return nil
}

func (r *PinReading) require(f *pinned, record int) {
	if f.shape.Required && !f.shape.Nullable || f == r.pins.root {
		r.fail(PinFailed, f, record, "%s matches no value. If the page has changed, mend the pin; "+
			"if some pages lack the field, let it be null in the schema", f.query)
	}
}

func (r *PinReading) readRecords(f *pinned, matches []pinMatch, record int) any {
	if !f.isList() {
		switch matches = f.pick(matches); len(matches) {
		case 0:
			r.require(f, record)
			return nil
		case 1:
			return r.readRecord(f, matches[0], record)
		}
		r.fail(PinFailed, f, record, "%s matches %d times. Narrow it, or add `pick: first`", f.query, len(matches))
		return nil
	}
	matches = slices.DeleteFunc(matches, isFiller)
	if len(matches) > 0 {
		r.matched = true
		put(&r.records, f.name, append(r.records[f.name], matches...))
		r.note(f, record, pinHit{pinMatch: matches[0], text: message(":records", fmt.Sprint(len(matches)))}, nil)
	} else {
		r.note(f, record, pinHit{}, nil)
	}
	records := make([]any, len(matches))
	for i, m := range matches {
		records[i] = r.readRecord(f, m, i+1)
	}
	return records
}

// isFiller reports a table's row that is no record: its header, or a spacer.
func isFiller(m pinMatch) bool {
	if m.Path != "" || m.HasText || m.Node.Tag() != "tr" {
		return false
	}
	return !anyOf(m.Node.Find("td"), func(cell dom.Node) bool { return cell.First().OK() })
}

func (r *PinReading) readRecord(f *pinned, in pinMatch, record int) map[string]any {
	values := make(map[string]any, len(f.value.Fields))
	for _, field := range f.fields {
		if v := r.read(field, in, record); v != nil || field.shape.Nullable {
			values[field.shape.Name] = v
		}
	}
	return values
}

// note adds the evidence for a field. In a list, that is the first record's.
func (r *PinReading) note(f *pinned, record int, hit pinHit, value any) {
	if record > 1 || slices.ContainsFunc(r.Evidence, func(e Evidence) bool { return e.Field == f.name }) {
		return
	}
	e := Evidence{Field: f.name, Pin: f.query.String()}
	if hit.Node.OK() {
		if e.Element = hit.place(); value != hit.text {
			e.Text = shorten(hit.text, maxEvidenceText)
		}
	}
	r.Evidence = append(r.Evidence, e)
}

// place names where a value was found.
func (h pinHit) place() string {
	switch {
	case h.Path != "":
		return h.Path
	case h.Node.Order() == 0:
		return "the page"
	case h.Node.Page().IsData():
		return h.Node.Path()
	case h.Attr != "":
		return describe(h.Node) + "[" + h.Attr + "]"
	}
	return describe(h.Node)
}

// placeWithin is place with the element around it, which may tell two matches apart.
func (h pinHit) placeWithin() string {
	if n := h.element(); n.OK() && n.Parent().Order() > 0 {
		return describe(n.Parent()) + " > " + h.place()
	}
	return h.place()
}

// Matched reports whether any pin has a match.
func (r *PinReading) Matched() bool { return r.matched }
