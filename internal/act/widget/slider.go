package widget

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// A slider moves the thumbs of one track.
type slider struct{ *popup }

// position returns a thumb's value.
func position(thumb dom.Node) float64 {
	n, _ := strconv.ParseFloat(cmp.Or(thumb.Attr("value"), thumb.Attr("aria-valuenow")), 64) // 0 for none
	return n
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(1, math.Abs(a)) }

// positionsIn reads a number, or the two of a range.
func positionsIn(value string) (numbers []float64, ok bool) {
	for _, end := range ends(value) {
		n, err := strconv.ParseFloat(strings.Trim(end, " %"), 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, slices.IsSorted(numbers)
}

// slide brings a slider to a number, or its two thumbs to the ends of a range.
func (f *Filler) slide(ctx context.Context, m Move, e outline.Element, value string) error {
	want, ok := positionsIn(value)
	thumbsOf := func(e outline.Element) []outline.Element {
		thumbs := f.Outline.Thumbs(e)
		// A thumb can be set alone if the step can have meant no other.
		last := thumbs[len(thumbs)-1]
		if len(want) == 1 && (thumbs[0] != e || f.Outline.Labelled(last.Node) && last.Name != e.Name) {
			return []outline.Element{e}
		}
		return thumbs
	}
	s, thumbs := slider{f.popupOf(m, e)}, thumbsOf(e)
	if !ok || len(want) != len(thumbs) {
		return fault.New(fault.ValueRefused, "%s takes %s, which %.80q is not", e,
			[]string{"a number", "a range such as 10 to 20"}[len(thumbs)-1], value)
	}
	order := []int{0, 1}[:len(want)]
	if len(want) > 1 && want[0] >= position(thumbs[1].Node) {
		slices.Reverse(order) // one thumb may not pass the other
	}
	for _, i := range order {
		if err := s.moveThumb(ctx, thumbs[i].Node, want[i]); err != nil || s.gone() {
			// Only a native thumb gets to its place in one move.
			last := order[len(order)-1]
			return cmp.Or(err, s.wentAway(thumbs[i].Node.Tag() != "input" ||
				i != last && !near(position(thumbs[last].Node), want[last])))
		}
	}
	if err := s.close(ctx); err != nil || s.gone() {
		return err
	}
	positions := func(e outline.Element) (now []float64) {
		for _, thumb := range thumbsOf(e) {
			now = append(now, position(thumb.Node))
		}
		return now
	}
	f.holds = func(e outline.Element) bool { return slices.EqualFunc(positions(e), want, near) }
	if e = f.Outline.At(s.control()); !f.holds(e) {
		return fault.New(fault.ValueRefused, "%s stops at %v, and cannot be set to %.80q", s.what, positions(e), value)
	}
	return nil
}

// moveThumb sets a native slider. Any other is dragged close to its place if that is far, and then moved by the arrow keys.
func (s slider) moveThumb(ctx context.Context, thumb dom.Node, want float64) error {
	const mostKeys, fewKeys, rounds = 500, 25, 6
	now := s.same(thumb)
	if near(position(thumb), want) {
		return nil
	}
	if thumb.Tag() == "input" {
		return s.send(ctx, page.Input{Method: page.Fill, Text: page.Plain(strconv.FormatFloat(want, 'f', -1, 64))}, true, now)
	}
	// step is what one key adds. It is negative where the keys work the other way round.
	step, dragged := 0.0, false
	for range rounds {
		if thumb = now(); !thumb.OK() {
			break
		}
		from, keys := position(thumb), 1.0
		if step != 0 {
			keys = math.Round((want - from) / step)
		} else if want < from {
			keys = -1
		}
		if near(from, want) || keys == 0 {
			break
		}
		if by := wayTo(thumb, want); math.Abs(keys) > fewKeys && !dragged && by != (image.Point{}) {
			dragged = true
			if err := s.send(ctx, page.Input{Method: page.Drag, Point: by}, true, now); err != nil {
				return err
			}
			continue
		}
		keys = max(min(keys, mostKeys), -mostKeys)
		if err := s.pressArrows(ctx, now, int(keys)); err != nil || !now().OK() || near(position(now()), from) {
			return err
		}
		if step == 0 {
			step = (position(now()) - from) / keys
		}
	}
	return nil
}

func (s slider) pressArrows(ctx context.Context, thumb func() dom.Node, times int) error {
	in := page.Input{Method: page.Press, Text: page.Plain("ArrowRight")}
	if times < 0 {
		in.Text, times = page.Plain("ArrowLeft"), -times
	}
	err := s.send(ctx, in, true, thumb)
	for ; times > 1 && err == nil; times-- {
		err = s.driver.Send(ctx, in, false)
	}
	return cmp.Or(err, s.look(ctx))
}

// wayTo returns how far a thumb is from a value's place on its track, in pixels.
func wayTo(thumb dom.Node, want float64) image.Point {
	least, _ := strconv.ParseFloat(thumb.Attr("aria-valuemin"), 64) // 0 is the default
	most, err := strconv.ParseFloat(thumb.Attr("aria-valuemax"), 64)
	own := page.BoxOf(thumb)
	track := outline.Closest(thumb, func(n dom.Node) bool {
		return !n.HasAttr(page.Floats) && max(page.BoxOf(n).Dx(), page.BoxOf(n).Dy()) > 3*own.Dx()
	})
	if err != nil || most <= least || !track.OK() {
		return image.Point{}
	}
	part := (max(min(want, most), least) - position(thumb)) / (most - least)
	if box := page.BoxOf(track); box.Dy() > box.Dx() {
		return image.Pt(0, -int(part*float64(box.Dy())))
	}
	return image.Pt(int(part*float64(page.BoxOf(track).Dx())), 0)
}
