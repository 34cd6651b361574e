package schedule

import (
	"strings"
	"testing"
	"time"
)

func ticks(t *testing.T, spec Spec, from string, n int) string {
	t.Helper()
	timing, err := spec.timing()
	if err != nil {
		t.Fatal(err)
	}
	at, err := time.ParseInLocation(time.DateTime, from, timing.zone)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for range n {
		at = timing.next(at)
		all = append(all, at.In(timing.zone).Format("01-02 15:04-07"))
	}
	return strings.Join(all, ", ")
}

func TestClockChanges(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, want string }{
		{"30 2 * * *", "Europe/Berlin", "2027-03-27 00:00:00", "03-27 02:30+01, 03-28 03:30+02, 03-29 02:30+02"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-30 00:00:00", "10-30 02:30+02, 10-31 02:30+02, 11-01 02:30+01"},
		{"30 2 * * *", "America/New_York", "2027-03-13 00:00:00", "03-13 02:30-05, 03-14 03:30-04, 03-15 02:30-04"},
		{"30 1 * * *", "America/New_York", "2027-11-06 00:00:00", "11-06 01:30-04, 11-07 01:30-04, 11-08 01:30-05"},
		{"@daily", "America/Havana", "2027-03-12 12:00:00", "03-13 00:00-05, 03-14 01:00-04, 03-15 00:00-04"},
		{"0 * * * *", "Europe/Berlin", "2027-10-31 01:30:00", "10-31 02:00+02, 10-31 02:00+01, 10-31 03:00+01"},
		{"0 9 * * 6-7", "UTC", "2027-01-01 00:00:00", "01-02 09:00+00, 01-03 09:00+00, 01-09 09:00+00"},
	} {
		if got := ticks(t, Spec{Cron: c.cron, TimeZone: c.zone}, c.from, 3); got != c.want {
			t.Errorf("%s in %s:\ngot  %s\nwant %s", c.cron, c.zone, got, c.want)
		}
	}
}

func TestBadSpecs(t *testing.T) {
	for want, spec := range map[string]Spec{
		"either a cron line": {},
		"its fields are":     {Cron: "0 7 * *"},
		"never comes":        {Cron: "0 0 30 2 *"},
		"not a time zone":    {Every: "1h", TimeZone: "Berlin"},
		"a second or more":   {Every: "5"},
		"absolute path":      {Every: "1d", Out: "a.csv"},
		"is not a date":      {Every: "1d", Out: "/{{sku}}.csv"},
		"a pipe is a name":   {Every: "1d", Pipe: "cat > x"},
		"the priority":       {Every: "1d", Priority: "urgent"},
	} {
		if err := spec.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", spec, err, want)
		}
	}
}
