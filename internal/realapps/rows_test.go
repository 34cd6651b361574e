//go:build apps

package realapps

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"
)

// A record is a row of the spreadsheet, or what the application holds for one, in the order of the columns. The first
// is its key.
type record []string

func (r record) key() string { return r[0] }

// A sheet is the work of one test.
type sheet struct {
	rows []record
	// before is what the application holds at first: old values for every other row, from the first on, and bystanders.
	before []record
}

func rowCount(t *testing.T) int {
	text := os.Getenv("TEST_APPS_ROWS")
	if text == "" {
		return 100
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 6 {
		t.Fatalf("TEST_APPS_ROWS is %q; give a number from 6 up", text)
	}
	return n
}

// newSheet makes n rows. Keys end in the row's number, so that many begin with another. A bystander's key begins with
// that of a row too, and one has the key of a new row in its second column.
func newSheet(n int, makeRecord func(number, variant int) record) (s sheet) {
	for _, number := range []int{1007, 2007, 3007, 4007} {
		s.before = append(s.before, makeRecord(number, 1))
	}
	s.before[3][1] = makeRecord(4, 0).key()
	for number := 1; number <= n; number++ {
		row := makeRecord(number, 0)
		if number%7 == 5 || number%7 == 6 {
			row[len(row)-1] = ""
		}
		s.rows = append(s.rows, row)
		if number%2 == 1 {
			s.before = append(s.before, makeRecord(number, 1))
		}
	}
	return s
}

// pick gives each variant of a record another of the choices.
func pick(number, variant int, choices ...string) string {
	return choices[(number-1+variant)%len(choices)]
}

func company(number, variant int) string {
	return pick(number, variant, "Alder Tools", "Birch Paper", "Müller & Söhne", `O'Brien "Best" Foods`, "Łódź Textiles, S.A.",
		"Crème <Brûlée> 100%", "東京商事", "Alder Tools Ltd", "No Error Systems") + " " + strconv.Itoa(300+number)
}

func remark(number, variant int) string {
	return pick(number, variant, "Ships on Mondays", "Call ahead", "Zoë's desk, 2nd floor", `Ask for "Nuño"`, "5% off; net 30")
}

func day(number, variant int) string {
	return time.Date(2027, time.March, 13+3*number+40*variant, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func amount(number, variant int) string { return fmt.Sprintf("%d.%d5", 17*number+variant, number%10) }
