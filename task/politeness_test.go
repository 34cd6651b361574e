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
		if m := back.OptionsFor("a:8080"); m.Rate.Interval() != want || (m.Concurrency == 0) != (want == 0) || !*m.Robots {
			t.Errorf("%s: %+v, want an interval of %v", keys, m, want)
		}
	}
}

func TestMistakesInHostOptionsHaveALine(t *testing.T) {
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
		"headers: {X-A: '{{sku}}'}":        "secret.token",
		"proxy: http://{{secret.host}}:1":  "socks5",
		"proxy: http://{{user}}@p":         "socks5",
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

func TestAMaskedTaskShowsNoCredential(t *testing.T) {
	parsed, err := Parse("t.yaml", []byte(politeTask+`headers: {Authorization: Bearer hunter2, X-Key: "Key {{secret.key}}"}
proxy: http://me:hunter2@proxy.example:3128
hosts:
  a.example: {headers: {Cookie: s=hunter2}, proxy: "socks5://hunter2@a.proxy.example"}
  b.example: {proxy: "http://me:{{secret.proxy}}@b.proxy.example"}`))
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := json.Marshal(parsed.Masked())
	for text, want := range map[string]bool{"hunter2": false, "Key {{secret.key}}": true, "me:{{secret.proxy}}@": true, "@proxy.example:3128": true, "Cookie": true} {
		if strings.Contains(string(shown), text) != want {
			t.Errorf("%q is shown: %v, in %s", text, !want, shown)
		}
	}
	if whole, _ := json.Marshal(parsed); strings.Count(string(whole), "hunter2") != 4 {
		t.Errorf("the task itself was changed: %s", whole)
	}
}
