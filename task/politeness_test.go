package task

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

const politeTask = "name: a\nschema: {type: object, properties: {a: {type: string}}}\n"

func TestRatesSurviveStorage(t *testing.T) {
	for keys, want := range map[string]time.Duration{
		"":                        200 * time.Millisecond,
		"rate: 30/m":              2 * time.Second,
		"rate: 1/10s":             10 * time.Second,
		"rate: 0.5 per second":    2 * time.Second,
		"rate: Unlimited":         0,
		"hosts: {a: {rate: 1/h}}": time.Hour,
	} {
		parsed, err := Parse("t.yaml", []byte(politeTask+keys))
		if err != nil {
			t.Fatal(err)
		}
		var back Task
		if stored, err := json.Marshal(parsed); err != nil || json.Unmarshal(stored, &back) != nil {
			t.Fatalf("%s: stored as %s: %v", keys, stored, err)
		}
		if m := back.MannersFor("a:8080"); m.Rate.Interval() != want || (m.Concurrency == 0) != (want == 0) || !*m.Robots {
			t.Errorf("%s: %+v, want an interval of %v", keys, m, want)
		}
	}
}

func TestMistakesInMannersHaveALine(t *testing.T) {
	for keys, want := range map[string]string{
		"rate: 5":                          "5/s",
		"rate: 0/s":                        "5/s",
		"concurrency: -1":                  "negative",
		"retries: 99":                      "0 to 20",
		"key: sku":                         "steps",
		"locale: de_CH":                    "de-CH",
		"time_zone: Mars/Olympus":          "Europe/Zurich",
		"proxy: ftp://u:hunter2@p":         "socks5",
		`headers: {X-A: "a\r\nX-B: b"}`:    "one line",
		"headers: {Host: other}":           "cannot be changed",
		"hosts: {'https://a.example': {}}": "no scheme",
		"hosts: {a: {rte: 1/s}}":           `"rate"`,
	} {
		_, err := Parse("t.yaml", []byte(politeTask+keys))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "t.yaml:3") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v, want %s on line 3", keys, err, want)
		}
	}
}
