package widget

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// A moment is a day, a time of day, or both.
type moment struct {
	// day is zero for a time alone.
	day time.Time
	// timed is set if it has a time, which is then clock.
	timed bool
	clock time.Duration
}

func (m moment) time() time.Time { return m.day.Add(m.clock) }

func (m moment) dated() bool { return !m.day.IsZero() }

// needsClock is false for a day at midnight, which is how spreadsheets hold a day alone.
func (m moment) needsClock() bool { return m.timed && (m.clock != 0 || !m.dated()) }

func (m moment) String() string {
	var layout []string
	if m.dated() {
		layout = append(layout, time.DateOnly)
	}
	if m.needsClock() {
		layout = append(layout, m.clockLayout("15:04"))
	}
	return m.time().Format(strings.Join(layout, " "))
}

// clockLayout adds seconds to a layout such as "3:04 PM", if the moment has any.
func (m moment) clockLayout(layout string) string {
	if m.time().Second() == 0 || strings.Contains(layout, ":05") {
		return layout
	}
	return strings.Replace(layout, "04", "04:05", 1)
}

var (
	clockLike = regexp.MustCompile(`(?i)(\d{1,2})(?::(\d\d)(?::(\d\d)(?:\.\d+)?)?(?: ?([ap])\.? ?m\b\.?)?| ?([ap])\.?m\b\.?)`)
	rangeMark = regexp.MustCompile(`(?i)\s*(\n|\.\.|[;~→–—])\s*|\s+(to|until|bis|-|/)\s+`)
	threeNums = regexp.MustCompile(`^(\d{1,2})([/-])(\d{1,2})[/-](\d{4}|\d{2})$`)
	dayMarks  = regexp.MustCompile(`^[\d\s.,/'\pL\pM-]+$`)
)

// plain takes the marks of direction out of a text, which pickers put around their parts.
func plain(text string) string {
	return dom.Squeeze(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, literal.ASCIIDigits(text)))
}

// clocksIn returns the times of day in a text, and the text without them.
func clocksIn(text string) (clocks []time.Duration, rest string) {
	rest = clockLike.ReplaceAllStringFunc(plain(text), func(match string) string {
		m := clockLike.FindStringSubmatch(match)
		var n [3]int
		for i := range n {
			n[i], _ = strconv.Atoi(m[i+1]) // a part that is left out is 0
		}
		half := strings.ToLower(m[4] + m[5])
		if n[0] > 23 || n[1] > 59 || n[2] > 59 || half != "" && n[0] > 12 {
			return match
		}
		if half != "" {
			if n[0] %= 12; half == "p" {
				n[0] += 12
			}
		}
		clocks = append(clocks, time.Duration(n[0]*3600+n[1]*60+n[2])*time.Second)
		return " "
	})
	return clocks, strings.TrimLeft(strings.TrimRight(rest, " ,@TZ"), " ,@")
}

// readMoment reads a text that can be read in only one way.
func readMoment(text string) (m moment, ok bool) {
	clocks, rest := clocksIn(text)
	if len(clocks) > 1 {
		return m, false
	}
	if m.timed = len(clocks) == 1; m.timed {
		if m.clock = clocks[0]; rest == "" {
			return m, true
		}
	}
	m.day, ok = literal.OnlyDay(rest)
	return m, ok && dayMarks.MatchString(rest)
}

// ends returns the two ends of a range, or else the text.
func ends(text string) []string {
	if parts := rangeMark.Split(strings.TrimSpace(text), -1); len(parts) == 2 {
		return parts
	}
	return []string{text}
}

// readMoments reads one moment, or the two of a range.
func readMoments(text string) (when []moment, ok bool) {
	if m, ok := readMoment(text); ok {
		return []moment{m}, true
	}
	for _, end := range ends(text) {
		m, ok := readMoment(end)
		if !ok {
			return nil, false
		}
		when = append(when, m)
	}
	return when, true
}

// unclear returns the error for a text with a date such as 03/04/2027, whose day and month could be swapped, or nil.
func unclear(what, text string) error {
	for _, end := range ends(text) {
		_, rest := clocksIn(end)
		m := threeNums.FindStringSubmatch(rest)
		if m == nil {
			continue
		}
		first, _ := strconv.Atoi(m[1]) // digits
		second, _ := strconv.Atoi(m[3])
		if first != second && min(first, second) > 0 && max(first, second) <= 12 {
			return fault.New(fault.ValueRefused, "%s cannot be given %q, which may be %d %s or %d %s. Write the year first, "+
				`as in 2027-03-04, or convert the column with date(COLUMN, "dmy") or "mdy"`,
				what, rest, first, time.Month(second), second, time.Month(first))
		}
	}
	return nil
}

var (
	dayCode   = regexp.MustCompile(`%-?[de]`)
	monthCode = regexp.MustCompile(`%-?m`)
)

// yearFirst writes the dates of a value anew if the task itself has formatted them, and so has said which part is the
// day. Template is the value with its {{variables}}.
func yearFirst(value, template string, steps []task.Step) string {
	if unclear("", value) == nil {
		return value
	}
	orders := map[string]bool{}
	for _, name := range task.Variables(template) {
		order := ""
		for s := range task.AllSteps(steps) {
			day, month := dayCode.FindStringIndex(s.Compute), monthCode.FindStringIndex(s.Compute)
			if s.As == name && strings.HasPrefix(s.Compute, "formatDate(") && day != nil && month != nil {
				order = map[bool]string{true: "dmy", false: "mdy"}[day[0] < month[0]]
				orders[order] = true
			}
		}
		orders[order] = true
	}
	if len(orders) != 1 || orders[""] {
		return value
	}
	for _, d := range slices.Backward(literal.Dates(value)) {
		if day, ok := d.Value(map[bool]string{true: "dmy", false: "mdy"}[orders["dmy"]], ""); ok {
			value = value[:d.From] + day + value[d.To:]
		}
	}
	return value
}

// showsMoments reports a field's text that has each of the moments, and no other. It takes a day and a month in either
// order, so it is for what was picked from a calendar.
func showsMoments(text string, when []moment) bool {
	clocks, rest := clocksIn(text)
	dates := literal.Dates(rest)
	for i, m := range when {
		if m.timed && (m.needsClock() || len(clocks) > 0) && (len(clocks) != len(when) || clocks[i] != m.clock) {
			return false
		}
		switch {
		case !m.dated():
		case len(dates) == len(when):
			if !slices.ContainsFunc(literal.Orders, func(order string) bool {
				day, ok := dates[i].Value(order, "")
				// The century of a year in two digits is not shown.
				want := m.day.Format(time.DateOnly)
				return ok && (day == want || !yearLike.MatchString(rest) && day[2:] == want[2:])
			}) {
				return false
			}
		case len(dates) > len(when), len(when) > 1 && len(dates) == 1 && !mentionsTwo(rest), !mentionsDay(rest, m.day):
			return false
		}
	}
	return true
}

// mentionsTwo reports a text with more numbers than one date has, as "4 – 9 March 2027" has.
func mentionsTwo(text string) bool {
	numbers, month := literal.DateParts(text)
	return len(numbers) > 3 || month > 0 && len(numbers) == 3
}

// mentionsDay is for a text that leaves out a year or a month, as "4 Mar" and "4 – 9 March 2027" do.
func mentionsDay(text string, day time.Time) bool {
	numbers, _ := literal.DateParts(text)
	at := slices.Index(numbers, day.Day())
	if at < 0 || yearLike.MatchString(text) && !slices.Contains(numbers, day.Year()) {
		return false
	}
	for _, word := range literal.Words(text) {
		if _, month := literal.DateParts(word); month > 0 {
			if month == int(day.Month()) {
				return true
			}
			numbers = nil
		}
	}
	return numbers != nil && slices.Contains(slices.Delete(numbers, at, at+1), int(day.Month()))
}

// sameEntry is literal.SameValue for what was typed into a plain field. A time may be written anew. A date whose day and
// month could be swapped may not, unless it was typed in a way that no field can misread.
func sameEntry(typed, held string) bool {
	m, ok := readMoment(typed)
	if !ok || dom.Squeeze(typed) == dom.Squeeze(held) {
		return literal.SameValue(typed, held)
	}
	if shown, ok := readMoment(held); ok {
		return shown.time().Equal(m.time())
	}
	if numbers, month := literal.DateParts(typed); m.dated() && month == 0 && numbers[0] <= 12 && numbers[0] != numbers[1] {
		return false
	}
	return literal.SameValue(typed, held) || showsMoments(held, []moment{m})
}
