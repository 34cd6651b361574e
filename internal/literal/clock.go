package literal

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	clock  = regexp.MustCompile(`^(?i)(\D{1,8}?)(\d{1,2}):(\d\d)(?::(\d\d)(\.\d+)?)?(?: ?([ap])\.?m\b\.?)?`)
	offset = regexp.MustCompile(`^ ?\(?(UTC|GMT)?([+-])(\d\d?)(?::?(\d\d))?\b`)
	// The end of a range may stand between a time and its zone.
	zoneName = regexp.MustCompile(`^(?: ?[-–] ?[\d:]+(?i: ?[ap]\.?m\.?)?)?(?: Uhr)? ?\(?` +
		`([A-Z]{1,4}[TZ]|MSK|[A-Z][a-z]+ (?:\w+ )?Time)\b`)
)

// zones holds the names that mean one offset to nearly all who write them. CST and IST do not.
var zones = map[string]string{
	"GMT": "Z", "UT": "Z", "WET": "Z", "BST": "+01:00", "CET": "+01:00", "MEZ": "+01:00", "WEST": "+01:00", "CEST": "+02:00",
	"MESZ": "+02:00", "EET": "+02:00", "SAST": "+02:00", "EEST": "+03:00", "MSK": "+03:00", "HKT": "+08:00", "SGT": "+08:00",
	"JST": "+09:00", "KST": "+09:00", "AEST": "+10:00", "AEDT": "+11:00", "NZST": "+12:00", "NZDT": "+13:00", "BRT": "-03:00",
	"EDT": "-04:00", "EST": "-05:00", "CDT": "-05:00", "MDT": "-06:00", "MST": "-07:00", "PDT": "-07:00", "PST": "-08:00",
}

// Time returns the time of day that follows d, as the part of RFC 3339 after the date. A time that names no zone is taken
// as UTC. One that names a zone of unknown offset, such as "ET", is returned with none.
func (d Date) Time() (string, bool) {
	m := clock.FindStringSubmatch(d.after)
	if m == nil {
		return "", false
	}
	hour, _ := strconv.Atoi(m[2])
	if m[6] != "" {
		if hour %= 12; strings.EqualFold(m[6], "p") {
			hour += 12
		}
	}
	zone := zoneAt(d.after[len(m[0]):], m[1] == "T" || m[4] != "")
	return fmt.Sprintf("T%02d:%s:%s%s%s", hour, m[3], cmp.Or(m[4], "00"), m[5], zone), hour < 24
}

// zoneAt reads the zone with which a text begins. A "-12:00" that touches the time is the end of a range, unless a machine
// wrote it.
func zoneAt(text string, byMachine bool) string {
	if m := offset.FindStringSubmatch(text); m != nil {
		hasFourDigits := len(m[3]+m[4]) == 4 && !strings.Contains(m[0], ":")
		setOff := strings.HasPrefix(m[0], " ") && len(m[3]) == 2
		if m[1] != "" || (m[2] == "+" || setOff) && m[4] != "" || byMachine && len(m[3]) == 2 || hasFourDigits {
			return fmt.Sprintf("%s%02s:%s", m[2], m[3], cmp.Or(m[4], "00"))
		}
	}
	if m := zoneName.FindStringSubmatch(text); m != nil {
		return zones[m[1]]
	}
	return "Z"
}
