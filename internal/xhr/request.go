package xhr

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Request is one that a page's script makes.
type Request struct {
	Method, URL string
	// Header holds what the script has set, and not what a browser adds.
	Header http.Header
	Body   string
}

// String leaves out the query and whatever looks like a token.
func (r Request) String() string {
	path, _, _ := strings.Cut(r.URL, "?")
	return r.Method + " " + Masked(path)
}

// A form is all of a request that is not a value. Requests of one template have the same.
type form struct {
	Method string `json:"method"`
	Origin string `json:"origin"`
	// Query and Fields are the names in the query, and in a body that is a form, each followed by "=" if it has a value.
	Query  []string `json:"query,omitempty"`
	Fields []string `json:"fields,omitempty"`
	// JSON is the text around the values of a body that is JSON. Quoted says which of them are strings.
	JSON   []string `json:"json,omitempty"`
	Quoted []bool   `json:"quoted,omitempty"`
}

func (f form) equal(other form) bool { return string(constant(f)) == string(constant(other)) }

// apart returns a request's form and its values: the path, and then those of the query and of the body.
func apart(r Request) (f form, values []string, ok bool) {
	u, err := url.Parse(r.URL)
	if err != nil || u.User != nil {
		return f, nil, false
	}
	f, values, ok = form{Method: r.Method, Origin: u.Scheme + "://" + u.Host}, []string{u.Path}, true
	pairs := func(encoded string) (names []string) {
		for pair := range strings.SplitSeq(encoded, "&") {
			name, value, _ := strings.Cut(pair, "=")
			plain, err := url.QueryUnescape(value)
			if ok = ok && err == nil; pair != "" {
				names, values = append(names, pair[:min(len(pair), len(name)+1)]), append(values, plain)
			}
		}
		return names
	}
	f.Query = pairs(u.RawQuery)
	if body := strings.TrimSpace(r.Body); gjson.Valid(body) {
		end := 0
		var split func(v gjson.Result)
		split = func(v gjson.Result) {
			switch v.Type {
			case gjson.JSON:
				for _, item := range v.ForEach {
					split(item)
				}
			case gjson.String, gjson.Number:
				f.JSON, f.Quoted = append(f.JSON, body[end:v.Index]), append(f.Quoted, v.Type == gjson.String)
				values, end = append(values, v.String()), v.Index+len(v.Raw)
			}
		}
		split(gjson.Parse(body))
		f.JSON = append(f.JSON, body[end:])
	} else if body != "" {
		f.Fields, ok = pairs(body), ok && strings.Contains(r.Header.Get("Content-Type"), "x-www-form-urlencoded")
	}
	return f, values, ok
}

// fill is the reverse of apart. It fails for a value that would change the request's form.
func (f form) fill(values []string) (r Request, ok bool) {
	path, values := values[0], values[1:]
	ok = strings.HasPrefix(path, "/") && !strings.Contains(path+"/", "/../") && !strings.Contains(path+"/", "/./")
	pairs := func(names []string) string {
		names = slices.Clone(names)
		for i := range names {
			names[i], values = names[i]+strings.ReplaceAll(url.QueryEscape(values[0]), "+", "%20"), values[1:]
		}
		return strings.Join(names, "&")
	}
	r = Request{Method: f.Method, URL: f.Origin + (&url.URL{Path: path, RawQuery: pairs(f.Query)}).RequestURI()}
	r.Body, r.Header = pairs(f.Fields), http.Header{}
	for i, text := range f.JSON {
		if r.Body += text; i < len(f.Quoted) && f.Quoted[i] {
			r.Body += string(constant(values[i]))
		} else if i < len(f.Quoted) {
			r.Body, ok = r.Body+values[i], ok && plainNumber.MatchString(values[i])
		}
	}
	return r, ok
}

// A template makes a request of a page's inputs. Each value has the readings that fitted all samples.
type template struct {
	form
	Values [][]reading          `json:"values"`
	Header map[string][]reading `json:"header,omitempty"`
	// Hour is set if it holds a date, and is that of its last sample.
	Hour string `json:"hour,omitempty"`
}

// nowRoot is among a request's inputs, for a parameter that only keeps caches from answering.
const nowRoot = "now"

func newTemplate(r Request, in inputs, p *Page) *template {
	f, values, ok := apart(r)
	if !ok {
		return nil
	}
	t := &template{form: f, Header: map[string][]reading{}}
	for _, value := range values {
		if t.Values = append(t.Values, readingsOf(value, false, in, p)); t.Values[len(t.Values)-1] == nil {
			return nil
		}
	}
	for name := range r.Header {
		if readings := readingsOf(r.Header.Get(name), name == "Authorization", in, p); len(readings) > 0 {
			t.Header[name] = readings
		}
	}
	return t.dated(p.Now)
}

func readingsOf(value string, isCredential bool, in inputs, p *Page) []reading {
	if t, ok := timeOf(value, time.UTC); ok && plainNumber.MatchString(value) && t.Sub(p.Now).Abs() < 10*time.Minute {
		now := source{{Key: nowRoot}, {Key: strconv.Itoa(len(value))}}
		return []reading{{Texts: []string{"", ""}, Holes: []hole{{From: now}}}}
	}
	all := map[string]any(in)
	readings := slices.Concat([]reading{{Texts: []string{value}}}, wholeReadings(value, forRequest, all, p),
		composedReadings(value, forRequest, len(value), all, p))
	if p.SignedIn {
		secrets := secretsIn(value, isCredential, in)
		readings = slices.DeleteFunc(readings, func(r reading) bool { return r.reveals(secrets, all, p) })
	}
	return append([]reading(nil), readings...)
}

// narrowed returns the template less the readings that do not make r, or nil if it cannot make r. A header that
// cannot be made, such as a request's own id, is left out.
func (t *template) narrowed(r Request, in inputs, p *Page) *template {
	f, values, ok := apart(r)
	if !ok || !f.equal(t.form) {
		return nil
	}
	fitting := func(readings []reading, want string) []reading {
		return slices.DeleteFunc(slices.Clone(readings), func(r reading) bool {
			got, ok := r.text(map[string]any(in), p)
			return (!ok || got != want) && !r.from(nowRoot)
		})
	}
	next := &template{form: f, Header: map[string][]reading{}}
	for i, value := range values {
		if next.Values = append(next.Values, fitting(t.Values[i], value)); len(next.Values[i]) == 0 {
			return nil
		}
	}
	for name, readings := range t.Header {
		if left := fitting(readings, r.Header.Get(name)); len(left) > 0 {
			next.Header[name] = left
		}
	}
	return next.dated(p.Now)
}

func (t *template) readings() []reading {
	if t == nil {
		return nil
	}
	return slices.Concat(slices.Concat(t.Values...), slices.Concat(slices.Collect(maps.Values(t.Header))...))
}

// from reports whether a value is made of one of the roots.
func (t *template) from(roots ...string) bool {
	return slices.ContainsFunc(t.readings(), func(r reading) bool { return r.from(roots...) })
}

// constant reports whether the request has been the same for all samples.
func (t *template) constant() bool {
	return !slices.ContainsFunc(t.Values, func(readings []reading) bool {
		return readings[0].Holes != nil && !readings[0].from(nowRoot)
	})
}

const (
	dateMoved    = "the page's request holds a date, which may have moved on"
	notInSession = "the page's request needs a cookie or a stored entry that is not there"
)

// Local reports whether a request was not made for a reason that lies in no answer of the site.
func (d Doubt) Local() bool { return d == dateMoved || d == notInSession }

// request returns what all readings make. ended is set if the previous part of a list names no next one.
func (t *template) request(in inputs, p *Page) (r Request, ended bool, doubt string) {
	if t.Hour != "" && t.Hour != hourOf(p.Now) {
		return r, false, dateMoved
	}
	now := strconv.FormatInt(p.Now.UnixMilli(), 10)
	in[nowRoot] = map[string]any{strconv.Itoa(len(now)): now, strconv.Itoa(len(now) - 3): now[:len(now)-3]}
	defer delete(in, nowRoot)
	agreed := func(readings []reading) (value string) {
		// A list's next request has been seen once or twice only, so that its cursor may look like a constant.
		moves := func(r reading) bool { return r.from(previousRoot, pagingRoot) }
		moving, first := slices.ContainsFunc(readings, moves), true
		for _, r := range readings {
			got, ok := r.text(map[string]any(in), p)
			// A cookie that a script sets, such as a counter's, may have fitted by chance, and plain HTTP lacks it.
			if moving && !moves(r) || (moving || r.from(sessionRoot)) && ok && got == "" {
				continue
			}
			if !ok || !first && got != value || got == "" && r.Holes != nil && len(r.Texts[0]) > 0 {
				doubt = "it is not plain which request the page makes"
			}
			value, first = got, false
		}
		if first && !moving {
			doubt = notInSession
		}
		ended = ended || first && moving
		return value
	}
	values := make([]string, len(t.Values))
	for i, readings := range t.Values {
		values[i] = agreed(readings)
	}
	if ended {
		return r, true, ""
	}
	r, ok := t.fill(values)
	for name, readings := range t.Header {
		value := agreed(readings)
		r.Header.Set(name, value)
	}
	if !ok {
		doubt = "a value does not fit into the page's request"
	}
	return r, false, doubt
}

// String shows the first reading of the path.
func (t *template) String() string { return t.Method + " " + t.Origin + t.Values[0][0].String() }
