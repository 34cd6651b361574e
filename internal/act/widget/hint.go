package widget

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

var (
	dayPattern = regexp.MustCompile(`(?i)\b(d{1,2}|tt|jj|gg|m{1,4}|y{2,4}|j{4}|a{4})([-/., ]+)` +
		`(d{1,2}|tt|jj|gg|m{1,4})([-/., ]+)(d{1,2}|m{1,2}|tt|y{2,4}|j{4}|jj|a{4}|aa)\b`)
	clockPattern = regexp.MustCompile(`(?i)\b(h{1,2}):mm(:ss)?(( ?)(aa?\b|am/pm|tt\b|\(a\|p\)m))?`)
)

// layoutOf turns a hint such as "DD.MM.YYYY" or "hh:mm aa" into a layout for a moment. It is "" if the hint does
// not say how to write all of the moment.
func layoutOf(hint string, m moment) string {
	hint = plain(hint)
	var day, clock string
	if c := clockPattern.FindStringSubmatch(hint); c != nil {
		if clock = "15:04"; c[3] != "" {
			clock = "03"[2-len(c[1]):] + ":04"
		}
		if c[2] != "" {
			clock += ":05"
		}
		if c[3] != "" {
			clock += c[4] + "PM"
		}
		hint = strings.Replace(hint, c[0], "", 1)
	}
	if d := dayPattern.FindStringSubmatch(strings.ToLower(hint)); d != nil {
		day = dayLayout(d[1:], m.day.Year())
	}
	if m.dated() != (day != "") || m.needsClock() && clock == "" || m.time().Second() > 0 && !strings.Contains(clock, ":05") {
		return ""
	}
	return strings.TrimSpace(day + " " + clock)
}

// dayLayout takes the three parts of a pattern with the two marks between them.
func dayLayout(parts []string, year int) string {
	layouts := map[string]string{
		"d": "2", "dd": "02", "tt": "02", "gg": "02", "jj": "02", "m": "1", "mm": "01", "mmm": "Jan", "mmmm": "January",
		"yy": "06", "aa": "06", "yyyy": "2006", "jjjj": "2006", "aaaa": "2006",
	}
	if slices.Contains(parts, "tt") || slices.Contains(parts, "dd") {
		layouts["jj"] = "06" // in German and Dutch it is the year, and in French the day
	}
	layout := layouts[parts[0]] + parts[1] + layouts[parts[2]] + parts[3] + layouts[parts[4]]
	// The layout must give back the year, and tell the day from the month.
	probe := time.Date(year, time.November, 23, 0, 0, 0, 0, time.UTC)
	if back, err := time.Parse(layout, probe.Format(layout)); err != nil || !back.Equal(probe) {
		return ""
	}
	return layout
}

// layout returns how the field's hints say to write a moment, or "".
func (p *picker) layout(input dom.Node, m moment) string {
	hints := []string{input.Attr("placeholder"), input.Attr("value"), input.Attr("title"), p.Outline.At(input).Name}
	for _, n := range p.Outline.Referred(input, "aria-describedby") {
		hints = append(hints, n.Text())
	}
	for _, hint := range hints {
		if layout := layoutOf(hint, m); layout != "" {
			return layout
		}
	}
	return ""
}

// typeByHint types the moments as the field's hints say, and reports whether it has taken them.
func (p *picker) typeByHint(ctx context.Context, when []moment) (taken bool, err error) {
	if p.gone() {
		return false, nil
	}
	inputs := []dom.Node{p.control()}
	if len(when) > 1 {
		inputs = p.inputs()
	}
	var texts []string
	for i, input := range inputs {
		if layout := p.layout(input, when[i]); layout != "" && takesText(input) {
			texts = append(texts, when[i].time().Format(layout))
		}
	}
	if len(texts) != len(when) {
		return false, nil
	}
	p.noteDays(when)
	// A mask may take only keys.
	for _, method := range []page.Method{page.Fill, page.Type} {
		for i, input := range inputs {
			if err := p.typeInto(ctx, input, method, texts[i]); err != nil {
				return false, err
			}
		}
		if err := p.finish(ctx); err != nil || p.gone() {
			return true, err
		}
		if held := p.text(len(when) > 1); sameParts(held, strings.Join(texts, " ")) {
			return true, p.accept(len(when) > 1)
		} else if method == page.Type && p.layer == 0 && !p.button().OK() {
			return false, fault.New(fault.ValueRefused, "%s holds %.80q, not %.80q", p.what, held, strings.Join(texts, " "))
		}
	}
	return false, nil
}

// sameParts reports two texts with the same words and numbers, in the same order.
func sameParts(a, b string) bool {
	return slices.EqualFunc(literal.Words(a), literal.Words(b), func(x, y string) bool {
		return strings.EqualFold(strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0"))
	})
}

func (p *picker) typeInto(ctx context.Context, input dom.Node, method page.Method, text string) error {
	if method == page.Type {
		if err := p.send(ctx, page.Input{Method: page.Fill}, false, p.same(input)); err != nil {
			return err
		}
	}
	return p.send(ctx, page.Input{Method: method, Text: page.Plain(text)}, true, p.same(input))
}

// typeAsItIs is for a date such as 03-04-2027, which only a field that writes its dates just so can be given. With
// slashes, that says nothing: both orders are common with them.
func (p *picker) typeAsItIs(ctx context.Context, value string, doubt error) error {
	if strings.Contains(value, "/") || len(ends(value)) > 1 || !takesText(p.control()) {
		return doubt
	}
	p.driver.NoteText(p.move, p.Outline.At(p.control()), value)
	if err := cmp.Or(p.typeInto(ctx, p.control(), page.Fill, value), p.finish(ctx)); err != nil || p.gone() {
		return err
	}
	if p.text(false) != plain(value) {
		return doubt
	}
	return p.accept(false)
}
