package widget

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

var meridiem = regexp.MustCompile(`(?i)^([ap])\.? ?m\.?$`)

// A dial is what a time picker offers: a list of whole times, or a list each for the hour, the minute, the second and
// the half of the day.
type dial struct {
	times, halves []outline.Element
	numbers       [][]outline.Element
}

func readDial(parts []outline.Element) (d dial) {
	var lists [][]outline.Element
	var last dom.Node
	for _, e := range leaves(parts) {
		list := outline.Closest(e.Node.Parent(), func(n dom.Node) bool { return n.Tag() == "ul" || n.Attr("role") == "listbox" })
		if m, ok := readMoment(says(e)); ok && !m.dated() && e.Role != "listbox" && (list.OK() || e.Control()) && !e.Field() {
			d.times = append(d.times, e)
		} else if meridiem.MatchString(says(e)) {
			d.halves = append(d.halves, e)
		} else if n, err := strconv.Atoi(says(e)); err == nil && n < 60 && list.OK() {
			if list != last {
				lists, last = append(lists, nil), list
			}
			lists[len(lists)-1] = append(lists[len(lists)-1], e)
		}
	}
	if len(lists) > 1 {
		d.numbers = lists
	}
	return d
}

func isClock(parts []outline.Element) bool {
	const fewest = 4
	d := readDial(parts)
	return len(d.times) >= fewest || len(d.numbers) > 0
}

// picks returns, for each click that a time takes, the function that finds its element in a dial.
func (d dial) picks(m moment) (picks []func(dial) dom.Node) {
	first := func(list []outline.Element, fits func(string) bool) dom.Node {
		if at := slices.IndexFunc(list, func(e outline.Element) bool { return fits(says(e)) }); at >= 0 {
			return list[at].Node
		}
		return dom.Node{}
	}
	if len(d.numbers) == 0 {
		return append(picks, func(d dial) dom.Node {
			return first(d.times, func(text string) bool {
				shown, _ := readMoment(text)
				return shown.clock == m.clock
			})
		})
	}
	hour, minute, second := m.time().Clock()
	for i, want := range []int{hour, minute, second}[:min(len(d.numbers), 3)] {
		picks = append(picks, func(d dial) dom.Node {
			if i >= len(d.numbers) {
				return dom.Node{}
			}
			return first(d.numbers[i], func(text string) bool {
				n, _ := strconv.Atoi(text) // it was read as a number
				return n == want || i == 0 && len(d.halves) > 0 && n%12 == want%12
			})
		})
	}
	if len(d.halves) > 0 {
		picks = append(picks, func(d dial) dom.Node { return first(d.halves, m.inHalf) })
	}
	return picks
}

// inHalf reports whether a text, such as "PM", names the half of the day that the moment is in.
func (m moment) inHalf(text string) bool {
	return text != "" && strings.EqualFold(text[:1], m.time().Format("PM")[:1])
}

// pickClock sets a time in the open popup, and reports false if that does not offer it.
func (p *picker) pickClock(ctx context.Context, m moment) (picked bool, err error) {
	parts := p.shown()
	if sections := readSections(parts); len(sections) > 0 && sections[len(sections)-1].unit >= minutes {
		return true, p.fillClock(ctx, sections, m)
	}
	d := readDial(parts)
	picks := d.picks(m)
	if slices.ContainsFunc(picks, func(pick func(dial) dom.Node) bool { return !pick(d).OK() }) {
		return false, nil
	}
	for _, pick := range picks {
		if err := p.click(ctx, func() dom.Node { return pick(readDial(p.shown())) }); errors.Is(err, errBarred) {
			return false, p.notOffered(m)
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

// fillClock sets the fields for the hour and the minute that a popup has, and the switch between AM and PM.
func (p *picker) fillClock(ctx context.Context, sections []section, m moment) error {
	halves := readDial(p.shown()).halves
	for _, s := range sections {
		if s.unit >= hours {
			if err := p.typeSection(ctx, s, s.keys(m, len(halves) > 0)); err != nil {
				return err
			}
		}
	}
	halves = readDial(p.shown()).halves
	for _, e := range halves {
		if m.inHalf(says(e)) == (len(halves) > 1) {
			return p.click(ctx, p.same(e.Node))
		}
	}
	return nil
}

// typeClock types a time in the ways that fields write one, until the field keeps it. The day stays as the field wrote it.
func (p *picker) typeClock(ctx context.Context, m moment) error {
	held, layouts := p.text(false), []string{"15:04", "3:04 PM", "03:04 PM", "3:04 pm", "15:04:05"}
	if old := clockLike.FindStringSubmatch(held); old != nil && old[4] != "" || len(readDial(p.shown()).halves) > 0 {
		layouts = layouts[1:4]
	}
	for _, layout := range layouts {
		text := m.time().Format(m.clockLayout(layout))
		if at := clockLike.FindStringIndex(held); m.dated() && at == nil {
			return fault.New(fault.ValueRefused, "%s holds %.80q, and takes no time of day", p.what, held)
		} else if m.dated() {
			text = held[:at[0]] + text + held[at[1]:]
		}
		if err := cmp.Or(p.typeInto(ctx, p.control(), page.Fill, text), p.finish(ctx)); err != nil || p.gone() ||
			showsMoments(p.text(false), []moment{m}) {
			return err
		}
	}
	return nil
}
