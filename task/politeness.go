package task

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A worker's machine may have no zone files.

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/language"
)

// Politeness holds the keys that say how a task treats the sites it visits.
type Politeness struct {
	HostOptions

	// Hosts changes these options for some hosts. A key is a host's name, with or
	// without a port, or a pattern such as *.example.com.
	Hosts map[string]HostOptions `json:"hosts,omitempty"`
	// Retries is how often a job runs again after a transient fault. Nil means 3.
	Retries *int `json:"retries,omitempty"`
	// Key names the column that identifies a row of a task with steps. A row
	// whose key was already sent under the task's name is not sent again.
	Key string `json:"key,omitempty"`
}

// HostOptions say how a host is visited.
type HostOptions struct {
	// Rate limits page loads per host over all workers.
	Rate Rate `json:"rate,omitzero"`
	// Concurrency limits the pages that load at once from a host, over all
	// workers. Zero means 8, or no limit if the rate has none.
	Concurrency int `json:"concurrency,omitempty"`
	// Robots says whether robots.txt is obeyed. Nil means yes, unless the task has steps.
	Robots *bool `json:"robots,omitempty"`
	// Headers are sent with each request to the host. A value may hold a {{secret.NAME}}.
	Headers map[string]string `json:"headers,omitempty"`
	// Locale is a language tag, such as de-CH.
	Locale string `json:"locale,omitempty"`
	// TimeZone is the browser's zone, such as Europe/Zurich.
	TimeZone string `json:"time_zone,omitempty"`
	// Proxy is the URL of an HTTP or SOCKS5 proxy. Its user and password may hold a {{secret.NAME}}.
	Proxy string `json:"proxy,omitempty"`
}

// A Rate is a number of page loads in a time, such as 5/s or 30/m, or "unlimited".
// The zero Rate is not set, and stands for 5/s.
type Rate struct {
	text     string
	interval time.Duration
}

var ratePattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:/|per) ?(\d*) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?)$`)

// UnmarshalText reads a rate.
func (r *Rate) UnmarshalText(text []byte) error {
	word := strings.ToLower(strings.TrimSpace(string(text)))
	if word == "unlimited" {
		*r = Rate{text: word}
		return nil
	}
	if m := ratePattern.FindStringSubmatch(word); m != nil {
		count, _ := strconv.ParseFloat(m[1], 64)
		units, _ := strconv.ParseFloat(cmp.Or(m[2], "1"), 64)
		unit := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}[m[3][0]]
		interval := math.Round(units * float64(unit) / count)
		if interval >= float64(time.Microsecond) && interval <= float64(24*time.Hour) {
			*r = Rate{text: word, interval: time.Duration(interval)}
			return nil
		}
	}
	return fmt.Errorf("must be a rate such as 5/s, 30/m or 1/10s, of at least 1/d, or unlimited; not %q", text)
}

// MarshalText returns the rate as it was written.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.text), nil }

// Interval is the time between two page loads. It is zero for no limit.
func (r Rate) Interval() time.Duration {
	if r.text == "" {
		return time.Second / 5
	}
	return r.interval
}

// OptionsFor returns the task's options for a [Host], with the defaults of Concurrency and Robots filled in. Of several
// matching keys in Hosts, the more exact overrides the less.
func (t *Task) OptionsFor(host string) HostOptions {
	o := t.HostOptions
	var matching []string
	for pattern := range t.Hosts {
		if matchHostAndPort(strings.ToLower(pattern), host) {
			matching = append(matching, pattern)
		}
	}
	slices.SortFunc(matching, func(a, b string) int {
		return cmp.Or(strings.Count(b, "*")-strings.Count(a, "*"), len(a)-len(b))
	})
	for _, pattern := range matching {
		o.override(t.Hosts[pattern])
	}
	if o.Concurrency == 0 && o.Rate.Interval() > 0 {
		o.Concurrency = 8
	}
	if o.Robots == nil {
		o.Robots = new(!t.acts())
	}
	return o
}

func (o *HostOptions) override(by HostOptions) {
	headers := map[string]string{}
	for _, layer := range []map[string]string{o.Headers, by.Headers} {
		for name, value := range layer {
			headers[strings.ToLower(name)] = value
		}
	}
	*o = HostOptions{Rate: cmp.Or(by.Rate, o.Rate), Concurrency: cmp.Or(by.Concurrency, o.Concurrency), Headers: headers,
		Robots: cmp.Or(by.Robots, o.Robots), Locale: cmp.Or(by.Locale, o.Locale), TimeZone: cmp.Or(by.TimeZone, o.TimeZone),
		Proxy: cmp.Or(by.Proxy, o.Proxy)}
}

func matchHostAndPort(pattern, host string) bool {
	name := host
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		name = host[:colon]
	}
	if suffix, wild := strings.CutPrefix(pattern, "*"); wild {
		return strings.HasSuffix(name, suffix) || strings.HasSuffix(host, suffix)
	}
	return pattern == name || pattern == host
}

var hostPattern = regexp.MustCompile(`^((\*\.)?[\pL\d._-]+|\[[\da-fA-F:.]+\])(:\d+)?$`)

func (p *Politeness) check(t *Task) error {
	switch {
	case p.Retries != nil && (*p.Retries < 0 || *p.Retries > 20):
		return at("retries").errorf("must be from 0 to 20")
	case p.Key != "" && !t.acts():
		return at("key").errorf("keeps a row from being sent twice, so it needs a task with steps")
	}
	for _, host := range slices.Sorted(maps.Keys(p.Hosts)) {
		if !hostPattern.MatchString(host) {
			return at("hosts", host).errorf("must be a host such as shop.example.com or *.example.com, with no scheme or path")
		}
		if err := p.Hosts[host].check(at("hosts", host)); err != nil {
			return err
		}
	}
	return p.HostOptions.check(at())
}

// The transport sets these from the request itself.
var reservedHeaders = []string{"host", "connection", "content-length", "transfer-encoding", "accept-encoding", "upgrade", "te"}

func (o HostOptions) check(p path) error {
	if o.Concurrency < 0 {
		return p.at("concurrency").errorf("cannot be negative")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Headers)) {
		switch header := p.at("headers", name); {
		case !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(o.Headers[name]):
			return header.errorf("is not a valid header: its name is one word, and its value one line")
		case slices.ContainsFunc(Variables(o.Headers[name]), func(v string) bool { return !IsSecret(v) }):
			return header.errorf("is the same for every row, so its only variables are secrets, such as {{secret.token}}")
		case slices.Contains(reservedHeaders, strings.ToLower(name)):
			return header.errorf("is set by rote, and cannot be changed")
		}
	}
	if _, err := language.Parse(cmp.Or(o.Locale, "en")); err != nil || strings.Contains(o.Locale, "_") {
		return p.at("locale").errorf("must be a language tag such as de or de-CH, not %q", o.Locale)
	}
	if _, err := time.LoadLocation(o.TimeZone); err != nil || o.TimeZone == "Local" {
		return p.at("time_zone").errorf("must be a zone such as Europe/Zurich or UTC, not %q", o.TimeZone)
	}
	if o.Proxy != "" {
		u, err := url.Parse(blankSecrets(o.Proxy))
		if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
			return p.at("proxy").errorf("must be a URL such as http://proxy.example:3128 or socks5://proxy.example:1080")
		}
	}
	return nil
}

// blankSecrets puts a plain word for each secret in a proxy's user and password.
func blankSecrets(proxy string) string {
	var done string
	for {
		before, name, after := cutVariable(proxy)
		if !IsSecret(name) || !strings.Contains(after, "@") {
			return done + proxy
		}
		done, proxy = done+before+"secret", after
	}
}

// Masked returns a copy of the task that is fit to show: without the values of
// headers and the users and passwords of proxies, where those are not secrets' names.
func (t *Task) Masked() *Task {
	masked := *t
	masked.HostOptions, masked.Hosts = t.masked(), maps.Clone(t.Hosts)
	for host, o := range t.Hosts {
		masked.Hosts[host] = o.masked()
	}
	if t.Then != nil {
		masked.Then = t.Then.Masked()
	}
	return &masked
}

func (o HostOptions) masked() HostOptions {
	const mask = "hidden"
	o.Headers = maps.Clone(o.Headers)
	for name, value := range o.Headers {
		if len(Variables(value)) == 0 {
			o.Headers[name] = mask
		}
	}
	if at := strings.LastIndex(o.Proxy, "@"); at >= 0 && !strings.HasSuffix(o.Proxy[:at], "}}") {
		scheme, _, _ := strings.Cut(o.Proxy, "://")
		o.Proxy = scheme + "://" + mask + o.Proxy[at:]
	}
	return o
}
