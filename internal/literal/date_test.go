package literal

import (
	"slices"
	"testing"
	"time"
)

var march14 = time.Date(2027, time.March, 14, 0, 0, 0, 0, time.UTC)

func TestDayReadsOnlyWhatHasOneMeaning(t *testing.T) {
	for _, text := range []string{
		"2027-03-14", "2027-03-14 00:00:00", "14.03.2027", "14/03/2027", "3/14/2027", "14MAR2027", "March 14th, 2027",
		"14. März 2027", "mar. 14 de marzo de 2027", "2027年3月14日",
	} {
		if got, ok := Day(text); !ok || !got.Equal(march14) {
			t.Errorf("Day(%q) = %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"03/04/2027", "14/03/27", "31.02.2027", "20270314", "2027-03-14 09:30:00", "March 2027", "", "4 to 15 March 2027"} {
		if got, ok := Day(text); ok {
			t.Errorf("Day(%q) = %v", text, got)
		}
	}
}

func TestDatePartsReadsTheTitleOfACalendar(t *testing.T) {
	for title, want := range map[string]int{
		"Sept 2027": 9, "février 2027": 2, "AOÛT 2027": 8, "Mär 2027": 3, "mrt 2027": 3, "março de 2027": 3, "ene 2027": 1,
		"gennaio 2027": 1, "Jän 2027": 1, "Febr. 2027": 2, "juill. 2027": 7, "setiembre 2027": 9, "Year 2027": 0, "2027年月": 0, "2027 月": 0,
	} {
		if numbers, got := DateParts(title); got != want || !slices.Equal(numbers, []int{2027}) {
			t.Errorf("DateParts(%q) = %v, %d", title, numbers, got)
		}
	}
}

func TestGivesDay(t *testing.T) {
	for text, want := range map[string]bool{
		"03/14/27": true, "14 mar 2027": true, "2027-03-13T23:00:00Z": true, "1804982400": true, "20270314": true,
		"2027-03-13": false, "15/03/2027": false, "a14b3c27": false,
	} {
		if GivesDay(text, march14) != want {
			t.Errorf("GivesDay(%q) = %v", text, !want)
		}
	}
}

func TestSameValueAllowsOnlyForFormat(t *testing.T) {
	for texts, want := range map[[2]string]bool{
		{"5551234567", "+1 (555) 123-4567"}: true, {"1299.5", "1.299,50 €"}: true, {"2027-03-04", "04/03/27"}: true,
		{"1299.5", "12995"}: false, {"Ada Lovelace", "Ada Love"}: false, {"2027-03-04", "2027-04-03"}: false,
	} {
		if SameValue(texts[0], texts[1]) != want {
			t.Errorf("SameValue(%q) = %v", texts, !want)
		}
	}
}
