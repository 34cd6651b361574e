package task

import (
	"testing"
	"time"
)

var newYear = time.Date(2027, 1, 1, 0, 30, 0, 0, time.FixedZone("east", 9*3600))

func TestFillDates(t *testing.T) {
	got, err := FillDates("{{today}} {{ yesterday:%d.%m.%Y }} {{today-7}} {{tomorrow:%Y%m%d}} {{now}} {{now:%s}}", newYear)
	if want := "2027-01-01 31.12.2026 2026-12-25 20270102 2027-01-01T00-30-00 1798731000"; got != want {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{"{{today:YYYY}}", "{{today:%Q}}", "{{sku}}"} {
		if got, err := FillDates(bad, newYear); err == nil {
			t.Errorf("%s gave %q", bad, got)
		}
	}
}

func TestARowsOwnDateWins(t *testing.T) {
	addDates, err := DateAdder(newYear, []string{"sku", "today", "yesterday"})
	if got := string(addDates(Row(`{"today":"x"}`))); err != nil || got != `{"today":"x","yesterday":"2026-12-31"}` {
		t.Errorf("got %s, %v", got, err)
	}
}
