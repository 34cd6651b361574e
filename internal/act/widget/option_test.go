package widget

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
)

func elements(t *testing.T, markup string) []outline.Element {
	t.Helper()
	return outline.Read(dom.Parse("https://erp.test/", markup)).Elements
}

func TestAnOptionIsNamedByItsWholeLabel(t *testing.T) {
	options := optionsAmong(elements(t, `<div role=listbox><p>Asia</p>
		<div role=option data-value=IN-US><b>India</b>na</div><div role=option>British Indian Ocean Territory</div>
		<div role=option>Create "India"</div><div role=option>NIGER</div><div role=option>Niger</div>
		<div role=option>Georgia</div><div role=option>Georgia</div></div>`))
	for text, want := range map[string][]string{
		"India": nil, "Indian": nil, "Asia": nil, "": nil, "indiana": {"Indiana"}, "IN-US": {"Indiana"},
		"Niger": {"Niger"}, "Georgia": {"Georgia", "Georgia"},
	} {
		if got := names(named(options, text, byLabel, byValue, byHeading)); !slices.Equal(got, want) {
			t.Errorf("%q picks %q, want %q", text, got, want)
		}
	}
}

func TestTheChoicesOfACell(t *testing.T) {
	offered := func(text string) bool { return slices.Contains([]string{"Red", "Blue", "Black, matt", "A; B"}, text) }
	for _, c := range []struct {
		cell    string
		several bool
		want    []string
	}{
		{"Red", false, []string{"Red"}},
		{"Red; Black, matt;", false, []string{"Red", "Black, matt"}},
		{"Red\r\nA; B\nRed", false, []string{"Red", "A; B"}},
		{`["Red", 4711]`, false, []string{"Red", "4711"}},
		{"Red, Blue", false, []string{"Red", "Blue"}},
		{"Black, matt", true, []string{"Black, matt"}},
		{"A; B", true, []string{"A; B"}},
		{"Paris, Texas", false, []string{"Paris, Texas"}},
		{"Red, Pink", true, []string{"Red", "Pink"}},
		{"[draft] Red", false, []string{"[draft] Red"}},
		{"", true, nil},
	} {
		if got := choicesIn(c.cell, offered, c.several); !slices.Equal(got, c.want) {
			t.Errorf("%q has %q, want %q", c.cell, got, c.want)
		}
	}
	if !samePath("Europe > Norway", "europe / Norway") || samePath("A/B", "A > B") || lists("Dark red, Green", "Red") ||
		!lists("Red, Black, matt", "black, matt") {
		t.Error("paths or lists are read wrongly")
	}
}

func TestACalendarKnowsTheDaysOfEachMonth(t *testing.T) {
	var markup strings.Builder
	for _, month := range []time.Time{time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC), time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)} {
		markup.WriteString(month.Format(`<button aria-label="Choose a month">Jan</button><button>2006</button>`))
		for d := -3; d < 39; d++ {
			markup.WriteString(month.AddDate(0, 0, d).Format(`<div role=gridcell id=2006-01-02><button>2</button></div>`))
		}
	}
	c := readCalendar(elements(t, markup.String()))
	for day, shown := range map[string]bool{"2027-02-01": true, "2027-02-28": true, "2027-03-02": true, "2027-03-30": true, "2027-04-01": false} {
		date, _ := time.Parse(time.DateOnly, day)
		if cell := c.day(date); cell.OK() != shown || shown && cell.Attr("id") != day {
			t.Errorf("%s is not found where it stands", day)
		}
	}
}

func TestSectionsAreKnownInAnyLanguage(t *testing.T) {
	var markup string
	for _, most := range []string{"12", "31", "9999", "12", "59", "1"} {
		markup += `<span role=spinbutton aria-label=? aria-valuemax=` + most + `>–</span>`
	}
	var got []unit
	for _, s := range readSections(elements(t, markup)) {
		got = append(got, s.unit)
	}
	if want := []unit{months, days, years, hours, minutes, halfDays}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := readSections(elements(t, `<input type=number aria-label=Width max=12><input type=number aria-label=Height max=100>`)); got != nil {
		t.Errorf("two numbers are taken for %v", got)
	}
}
