package widget

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// A unit is what one section of a date or a time holds. They are entered in this order, as a day may depend on its month.
type unit int

const (
	years unit = iota
	months
	days
	hours
	minutes
	seconds
	halfDays
)

// unitNames match what the sections are called, and what they show while they are empty.
var unitNames = []*regexp.Regexp{
	regexp.MustCompile(`^(years?\b|y{2,4}$)`), regexp.MustCompile(`^months?\b`), regexp.MustCompile(`^(day\b|dd$)`),
	regexp.MustCompile(`^(hours?\b|hh$)`), regexp.MustCompile(`^minutes?\b`), regexp.MustCompile(`^(seconds?\b|ss$)`),
	regexp.MustCompile(`^(meridiem|am/pm|aa$|[ap]\.?m\.?$)`),
}

// A section is one part of a field that takes a date or a time part by part.
type section struct {
	outline.Element

	unit unit
}

// sectionsOf returns the sections that a group consists of, or none.
func (f *Filler) sectionsOf(group outline.Element) []section {
	if group.Node.Tag() == "input" || group.Node.Tag() == "select" {
		return nil
	}
	return readSections(f.Outline.Where(func(e outline.Element) bool {
		return e.Node != group.Node && group.Node.Contains(e.Node) && !e.Node.HasAttr(page.Clipped)
	}))
}

// readSections tells each section's unit by its name or, in any language, by the most that it takes.
func readSections(parts []outline.Element) (sections []section) {
	fields := keep(parts, func(e outline.Element) bool {
		return e.Role == "spinbutton" || e.Role == "textbox" || halfOption(e, "a") != ""
	})
	most := func(i int) int {
		if i >= len(fields) {
			return 0
		}
		n, _ := strconv.Atoi(cmp.Or(fields[i].Node.Attr("aria-valuemax"), fields[i].Node.Attr("max"))) // 0 for none
		return n
	}
	for i, e := range fields {
		u := unit(slices.IndexFunc(unitNames, func(name *regexp.Regexp) bool {
			return name.MatchString(strings.ToLower(e.Name)) || name.MatchString(strings.ToLower(says(e)))
		}))
		afterMinutes := len(sections) > 0 && slices.Contains([]unit{minutes, seconds}, sections[len(sections)-1].unit)
		switch n := most(i); {
		case e.Node.Tag() == "select", u < 0 && afterMinutes && n == 0 && says(e) == "--":
			u = halfDays
		case u >= 0:
		case n == 59 && afterMinutes:
			u = seconds
		case n == 59:
			u = minutes
		case n == 23 || n == 24 || (n == 11 || n == 12) && most(i+1) == 59:
			u = hours
		case n == 1 || n == 12 && afterMinutes:
			u = halfDays
		case n == 12:
			u = months
		case n >= 28 && n <= 31:
			u = days
		case n >= 9999:
			u = years
		default:
			continue
		}
		sections = append(sections, section{e, u})
	}
	if has(sections, months) && (has(sections, years) || has(sections, days)) || has(sections, hours) && has(sections, minutes) {
		return sections
	}
	return nil
}

// halfOption returns the option of a native list for the half of the day that begins with a letter, or "".
func halfOption(list outline.Element, letter string) string {
	for option := range list.Node.Find("option") {
		if m := meridiem.FindStringSubmatch(option.Text()); m != nil && strings.EqualFold(m[1], letter) {
			return option.Text()
		}
	}
	return ""
}

// groupOf returns the field that e is the first section of, as a label may name that for the whole. Otherwise it returns e.
func (f *Filler) groupOf(e outline.Element) outline.Element {
	const levels = 3
	for n, level := e.Node.Parent(), 0; e.Role == "spinbutton" && level < levels && !endsFrame(n); level++ {
		if sections := f.sectionsOf(f.Outline.At(n)); len(sections) > 0 && sections[0].Node == e.Node {
			return f.Outline.At(n)
		}
		n = n.Parent()
	}
	return e
}

func has(sections []section, u unit) bool {
	return slices.ContainsFunc(sections, func(s section) bool { return s.unit == u })
}

// sectionsText returns the sections' texts, with the marks that a date and a time are read by.
func sectionsText(sections []section) string {
	var text string
	named := slices.ContainsFunc(sections, func(s section) bool {
		return s.unit == months && strings.ContainsFunc(says(s.Element), unicode.IsLetter)
	})
	for _, end := range byEnd(sections) {
		for i, s := range end {
			switch {
			case s.unit == minutes || s.unit == seconds:
				text += ":"
			case i > 0 && s.unit <= days && end[i-1].unit <= days && !named:
				text += "-"
			default:
				text += " "
			}
			text += says(s.Element)
		}
	}
	return text
}

// keys returns what to type into a section.
func (s section) keys(m moment, twelveHours bool) string {
	layout := []string{"2006", "01", "02", "15", "04", "05", "PM"}[s.unit]
	switch {
	case s.unit == years && len(says(s.Element)) == 2 && s.Node.Tag() != "input":
		layout = "06"
	case s.unit == hours && twelveHours:
		layout = "03"
	case s.unit == halfDays:
		return m.time().Format("pm")[:1]
	}
	return m.time().Format(layout)
}

// shows reports whether a section holds what some keys should have made of it.
func (s section) shows(keys string) bool {
	text := says(s.Element)
	if s.unit == halfDays {
		if meridiem.MatchString(text) {
			return strings.EqualFold(text[:1], keys)
		}
		return s.Node.HasAttr("aria-valuenow") && (s.Node.Attr("aria-valuenow") == "0") == (keys == "a")
	}
	numbers, month := literal.DateParts(text)
	want, _ := strconv.Atoi(keys) // digits
	return len(numbers) == 1 && numbers[0] == want || s.unit == months && len(numbers) == 0 && month == want
}

// byEnd parts the sections of a range into those of its two ends.
func byEnd(sections []section) [][]section {
	for i, s := range sections {
		if has(sections[:i], s.unit) {
			return [][]section{sections[:i], sections[i:]}
		}
	}
	return [][]section{sections}
}

// sectionMoments reads a value for some sections. Where its day and month could be swapped, it must be written just as
// they write a date, and not with slashes.
func (p *picker) sectionMoments(sections []section, value string) ([]moment, error) {
	if doubt := unclear(p.what, value); doubt != nil {
		clocks, rest := clocksIn(value)
		order := ""
		for _, s := range sections {
			order += []string{"y", "m", "d", "", "", "", ""}[s.unit]
		}
		dates := literal.Dates(rest)
		if strings.Contains(value, "/") || !strings.Contains(p.control().Text(), "-") || len(dates) != 1 || len(clocks) > 1 ||
			order != "dmy" && order != "mdy" {
			return nil, doubt
		}
		day, _ := dates[0].Value(order, "") // a day that there is not is refused below
		value = strings.Replace(value, rest, day, 1)
	}
	when, ok := readMoments(value)
	if !ok || len(when) != len(byEnd(sections)) {
		return nil, fault.New(fault.ValueRefused, "%s takes %s, which %.80q is not", p.what, wants(sections), value)
	}
	for _, m := range when {
		dated := has(sections, days) || has(sections, months)
		if m.dated() != dated || m.needsClock() && !has(sections, hours) || !m.timed && has(sections, hours) ||
			m.time().Second() > 0 && !has(sections, seconds) {
			return nil, fault.New(fault.ValueRefused, "%s takes %s, which %.80q is not", p.what, wants(sections), value)
		}
	}
	return when, nil
}

// wants gives an example of what some sections take.
func wants(sections []section) string {
	var example []string
	if has(sections, months) {
		example = append(example, "2027-03-04")
	}
	if has(sections, hours) {
		example = append(example, "14:30")
	}
	return "a value such as " + strings.Join(slices.Repeat([]string{strings.Join(example, " ")}, len(byEnd(sections))), " to ")
}

// enterSections types each part of a value into its own section, or else uses the picker if they take no keys.
func (p *picker) enterSections(ctx context.Context, sections []section, value string) error {
	if strings.TrimSpace(value) == "" {
		return p.clearSections(ctx, sections)
	}
	when, err := p.sectionMoments(sections, value)
	if err != nil {
		return err
	}
	if readOnly(sections[0].Node) {
		if opened, err := p.open(ctx, false); err != nil || !opened {
			return cmp.Or(err, error(fault.New(fault.ValueRefused, "%s takes no keys, and opens no picker", p.what)))
		}
		return p.pick(ctx, when)
	}
	p.noteDays(when)
	keys := map[int64]string{}
	for i, end := range byEnd(sections) {
		for _, s := range slices.SortedFunc(slices.Values(end), func(a, b section) int { return int(a.unit - b.unit) }) {
			keys[s.Node.Handle()] = s.keys(when[i], has(end, halfDays))
			if err := p.typeSection(ctx, s, keys[s.Node.Handle()]); err != nil || p.gone() {
				return cmp.Or(err, p.wentAway(len(keys) < len(sections)))
			}
		}
	}
	if err := p.finish(ctx); err != nil || p.gone() {
		return err
	}
	now := p.sectionsOf(p.Outline.At(p.control()))
	if !slices.EqualFunc(sections, now, func(was, is section) bool { return is.shows(keys[was.Node.Handle()]) }) {
		return fault.New(fault.ValueRefused, "%s holds %.80q, not %.80q", p.what, p.text(false), value)
	}
	return p.accept(false)
}

func (p *picker) typeSection(ctx context.Context, s section, keys string) error {
	if s.Node.Tag() == "select" {
		return p.typeInto(ctx, s.Node, page.Select, halfOption(s.Element, keys))
	}
	if s.Node.Tag() == "input" && s.unit != halfDays {
		return p.typeInto(ctx, s.Node, page.Fill, keys)
	}
	// A section selects its own text when it gets the focus.
	in := page.Input{Method: page.Press, Node: p.same(s.Node)(), Text: page.Plain(keys[:1])}
	if !in.Node.OK() {
		return page.ErrStale
	}
	if err := p.driver.Send(ctx, in, p.commit); err != nil {
		return err
	}
	p.commit = false
	return p.driver.Send(ctx, page.Input{Method: page.Type, Text: page.Plain(keys[1:])}, false)
}

func (p *picker) clearSections(ctx context.Context, sections []section) error {
	filled := func(s section) bool {
		return strings.ContainsFunc(says(s.Element), unicode.IsDigit) || s.Node.HasAttr("aria-valuenow")
	}
	for _, s := range sections {
		// Some sections lose one digit to a key.
		for i := 0; i < len("2027") && s.Node.OK() && filled(s); i++ {
			key := page.Input{Method: page.Press, Text: page.Plain("Backspace")}
			if err := p.send(ctx, key, true, p.same(s.Node)); err != nil {
				return err
			}
			if s.Node = p.same(s.Node)(); s.Node.OK() {
				s.Element = p.Outline.At(s.Node)
			}
		}
	}
	if err := p.close(ctx); err != nil || p.gone() || !strings.ContainsFunc(p.text(false), unicode.IsDigit) {
		return err
	}
	return fault.New(fault.ValueRefused, "%s holds %.80q, and cannot be emptied", p.what, p.text(false))
}
