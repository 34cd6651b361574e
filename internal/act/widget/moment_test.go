package widget

import (
	"fmt"
	"testing"

	"github.com/rote/rote/task"
)

func TestAMomentIsReadOnlyIfItHasOneMeaning(t *testing.T) {
	for text, want := range map[string]string{
		"2027-03-04": "[2027-03-04]", "4 March 2027": "[2027-03-04]", "Mar 4, 2027": "[2027-03-04]", "04.03.2027": "[2027-03-04]",
		"24/12/2027": "[2027-12-24]", "12/24/2027": "[2027-12-24]", "2027-03-04 00:00:00": "[2027-03-04]",
		"8:22 AM": "[08:22]", "8:22\u202fpm": "[20:22]", "12:05 a.m.": "[00:05]", "12 PM": "[12:00]", "20:22:09": "[20:22:09]",
		"2027-03-04T14:30": "[2027-03-04 14:30]", "Oct 4, 2027, 2:30 PM": "[2027-10-04 14:30]", "4 OCT 2027": "[2027-10-04]",
		"2027-03-04 to 2027-03-09": "[2027-03-04 2027-03-09]", "2027-03-04 - 2027-03-09": "[2027-03-04 2027-03-09]",
		"2027-03-04\n2027-03-09": "[2027-03-04 2027-03-09]", "9:00–17:30": "[09:00 17:30]",
		"03/04/2027": "[]", "03-04-2027": "[]", "2027-02-30": "[]", "25:00": "[]", "13:00 PM": "[]", "2027-03-04T14:30+02:00": "[]",
		"2027-03-04 to 03/04/2027": "[]", "4 to 15 March 2027": "[]", "March 4-15, 2027": "[]", "Invoice 2027-03-04": "[]",
		"Thursday, March 4th, 2027": "[2027-03-04]", "jueves, 4 de marzo de 2027": "[2027-03-04]", "Acme": "[]", "": "[]",
	} {
		if got, _ := readMoments(text); fmt.Sprint(got) != want {
			t.Errorf("%q is read as %v, want %s", text, got, want)
		}
	}
}

func TestADayAndAMonthThatCouldBeSwapped(t *testing.T) {
	for text, want := range map[string]bool{
		"03/04/2027": true, "3-4-27": true, "03/04/2027 8:22 AM": true, "2027-01-01 to 03/04/2027": true,
		"04/04/2027": false, "13/04/2027": false, "2027-03-04": false, "03.04.2027": false, "Acme": false,
	} {
		if got := unclear("Due", text); got != nil != want {
			t.Errorf("%q: %v", text, got)
		}
	}
}

func TestADateThatTheTaskHasFormattedIsClear(t *testing.T) {
	steps := []task.Step{
		{Compute: `formatDate(date(due, "dmy"), "%m/%d/%Y")`, As: "us"}, {Compute: `formatDate(due, "%-d/%-m/%Y")`, As: "uk"},
		{Compute: "trim(due)", As: "trimmed"},
	}
	for template, want := range map[string]string{
		"{{us}}": "2027-03-04", "{{uk}}": "2027-04-03", "{{trimmed}}": "03/04/2027", "{{due}}": "03/04/2027", "03/04/2027": "03/04/2027",
	} {
		if got := yearFirst("03/04/2027", template, steps); got != want {
			t.Errorf("%s is %s, want %s", template, got, want)
		}
	}
}

func TestAHintSaysHowToWrite(t *testing.T) {
	for _, c := range []struct{ hint, value, want string }{
		{"DD-MM-YYYY", "2027-03-04", "04-03-2027"},
		{"mm/dd/yyyy", "2027-03-04", "03/04/2027"},
		{"Due (D.M.YY)", "2027-03-04", "4.3.27"},
		{"TT.MM.JJJJ", "2027-03-04", "04.03.2027"},
		{"jj/mm/aaaa", "2027-03-04", "04/03/2027"},
		{"YYYY/MM/DD", "2027-03-04", "2027/03/04"},
		{"MMM D, YYYY", "2027-03-04", "Mar 4, 2027"},
		{"hh:mm aa", "20:22", "08:22 PM"},
		{"h:mm A", "8:22", "8:22 AM"},
		{"HH:mm:ss", "8:22 PM", "20:22:00"},
		{"DD/MM/YYYY hh:mm", "2027-03-04 14:30", "04/03/2027 14:30"},
		// These would lose something, or say nothing.
		{"DD/MM/YY", "1950-03-04", ""},
		{"DD/MM/YYYY", "2027-03-04 14:30", ""},
		{"HH:mm", "8:22:09", ""},
		{"MM/YYYY", "2027-03-04", ""},
		{"01/02/2027", "2027-03-04", ""},
		{"Select date", "2027-03-04", ""},
	} {
		m, _ := readMoment(c.value)
		if got := m.time().Format(layoutOf(c.hint, m)); got != c.want {
			t.Errorf("%s by %q is %q, want %q", c.value, c.hint, got, c.want)
		}
	}
}

func TestWhatAPickerShows(t *testing.T) {
	for _, c := range []struct {
		picked, shown string
		want          bool
	}{
		{"2027-03-04", "04/03/2027", true}, {"2027-03-04", "3/4/27", true}, {"2027-03-04", "Thursday, March 4th, 2027", true},
		{"2027-03-04", "4 Mar", true}, {"2027-03-04", "05/03/2027", false}, {"2027-03-04", "04/03/2026", false},
		{"2027-03-04", "April 3, 2027", false}, {"2027-03-04", "2027-04-03", false}, {"2027-03-04", "", false},
		{"20:22", "8:22 PM", true}, {"20:22", "8:22", false}, {"20:22", "", false},
		{"2027-03-04 14:30", "04/03/2027 14:30", true}, {"2027-03-04 14:30", "04/03/2027", false},
		{"2027-03-04 to 2027-03-09", "04/03/2027 ~ 09/03/2027", true}, {"2027-03-04 to 2027-03-09", "4 – 9 March 2027", true},
		{"2027-03-04 to 2027-03-09", "09/03/2027 ~ 04/03/2027", false}, {"2027-03-04 to 2027-03-03", "04/03/2027", false},
	} {
		if when, _ := readMoments(c.picked); showsMoments(c.shown, when) != c.want {
			t.Errorf("%s shown as %q: want %v", c.picked, c.shown, c.want)
		}
	}
}

func TestWhatAPlainFieldMayMakeOfAValue(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"8:22 PM", "20:22"}: true, {"8:22 PM", "08:22"}: false, {"2027-03-04", "Mar 4, 2027"}: true,
		{"2027-03-04", "Apr 3, 2027"}: false, {"04.03.2027", "04/03/2027"}: false, {"04.03.2027", "04.03.2027"}: true,
		{"1200", "1,200.00"}: true, {"Invoice 2027-03-04 Acme", "Invoice 2027-03-04 A"}: false,
	} {
		if sameEntry(pair[0], pair[1]) != want {
			t.Errorf("%q held as %q: want %v", pair[0], pair[1], want)
		}
	}
}
