package xhr

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// traits are what a script could branch on: for each path in a value, the kinds of thing that stand there. The items of
// a list share a path. A trait that is not there is "".
type traits map[string]string

// The marks in the names of traits that are not kinds.
const (
	sizeMark  = " size"
	orderMark = " <> "
	totalMark = " total"
)

// A survey holds a value's traits, and its texts and numbers by their paths.
type survey struct {
	traits traits
	values map[string][]string
}

const (
	// maxCompared is the most numbers that an object may have for their order to count.
	maxCompared = 10
	// maxValues is how many values of one path a survey keeps, and a guard before they stop counting.
	maxValues = 12
)

func surveyOf(v any, now time.Time) survey {
	s := surveyor{survey{traits{}, map[string][]string{}}, now, map[string]int{}}
	s.visit("", v, 0, false)
	for path, count := range s.counts {
		if at := strings.LastIndexByte(path, 0x1f); at >= 0 && count < s.counts[path[:at]+"{}"] {
			s.note(path, "absent") // in some items of a list
		}
	}
	return s.survey
}

type surveyor struct {
	survey
	now    time.Time
	counts map[string]int
}

// note adds a kind to a trait. The same kinds give the same text in any order.
func (s *surveyor) note(name, kind string) {
	switch old := s.traits[name]; {
	case old == "":
		s.traits[name] = kind
	case old != kind:
		kinds := append(strings.Split(old, "|"), kind)
		slices.Sort(kinds)
		s.traits[name] = strings.Join(slices.Compact(kinds), "|")
	}
}

// visit puts a control character before each key of a path, since a key can hold a dot.
func (s *surveyor) visit(path string, v any, depth int, inList bool) {
	if s.note(path, kindOf(v, s.now)); inList {
		s.counts[path]++
	}
	if depth >= maxDepth {
		return
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			s.visit(path+"[]", item, depth+1, true)
		}
	case map[string]any:
		if inList {
			s.counts[path+"{}"]++
		}
		for key, item := range v {
			s.visit(path+"\x1f"+key, item, depth+1, inList)
		}
		s.compare(path, v)
	case string, json.Number:
		text := textOf(v)
		if len(s.values[path]) <= maxValues && !slices.Contains(s.values[path], text) {
			s.values[path] = append(s.values[path], text)
		}
		if n, isNumber := v.(json.Number); isNumber && !inList {
			s.note(path+sizeMark, sizeOf(n))
		}
	}
}

// compare notes the order of each two numbers in an object, since a script may show the lower.
func (s *surveyor) compare(path string, object map[string]any) {
	var keys []string
	for key, v := range object {
		if _, ok := figureOf(v); ok {
			keys = append(keys, key)
		}
	}
	if slices.Sort(keys); len(keys) > maxCompared {
		return
	}
	for i, a := range keys {
		for _, b := range keys[i+1:] {
			s.note(path+"\x1f"+a+orderMark+b, orderOf(object[a], object[b]))
		}
	}
}

func orderOf(a, b any) string {
	x, _ := figureOf(a)
	switch y, _ := figureOf(b); {
	case x < y:
		return "less"
	case x > y:
		return "greater"
	}
	return "equal"
}

// noteTotals compares each number of a reply with the length of its list, since one may say that there is more to load.
func (s survey) noteTotals(path string, v any, length int) {
	object, _ := v.(map[string]any)
	for key, item := range object {
		if _, isNumber := item.(json.Number); isNumber {
			s.traits[path+"\x1f"+key+totalMark] = orderOf(item, json.Number(strconv.Itoa(length)))
		}
		s.noteTotals(path+"\x1f"+key, item, length)
	}
}

func kindOf(v any, now time.Time) string {
	switch v := v.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return []string{"empty", "one item", "items"}[min(len(v), 2)]
	case bool:
		return textOf(v)
	case nil:
		return "null"
	}
	text := textOf(v)
	if t, ok := timeOf(text, now.Location()); ok && (!plainNumber.MatchString(text) || t.Sub(now).Abs() < 5*365*24*time.Hour) {
		if t.After(now) {
			return "a time to come"
		}
		return "a past time"
	}
	switch n, isNumber := figureOf(text); {
	case strings.TrimSpace(text) == "":
		return "empty"
	case isNumber && n == 0:
		return "zero"
	case isNumber && n < 0:
		return "negative"
	case isNumber:
		return "a number"
	case len(text) <= maxLabel && literal.Currency(text) != "" && digits.MatchString(text):
		return "like " + numbers.ReplaceAllString(text, "#")
	}
	return "text"
}

var numbers = regexp.MustCompile(`\d([\d.,]*\d)?`)

// sizeOf tells small counts apart at the limits that scripts tend to have, as in "only 3 left".
func sizeOf(n json.Number) string {
	count, err := n.Int64()
	for _, limit := range []int64{1, 2, 3, 4, 5, 9, 10, 19, 20, 49, 99} {
		if err == nil && count <= limit {
			return "at most " + strconv.FormatInt(limit, 10)
		}
	}
	return "large"
}

// A guard holds the traits and the values that samples have had.
type guard struct {
	Samples int                 `json:"samples,omitempty"`
	Traits  map[string][]string `json:"traits,omitempty"`
	Values  map[string]*values  `json:"values,omitempty"`
}

// values are those of one path. A new one is a doubt, such as another currency, until there have been too many.
type values struct {
	Hashes []uint32 `json:"hashes,omitempty"`
	Pages  int      `json:"pages,omitempty"`
	// Free is set once one has not been a keyword.
	Free   bool `json:"free,omitempty"`
	Varied bool `json:"varied,omitempty"`
}

// keyword matches a value that a script is likely to compare with one of its own, such as "soldOut" or "EUR".
var keyword = regexp.MustCompile(`^([a-z][a-zA-Z_]{0,19}|[A-Z_]{1,20})$`)

func (g *guard) add(s survey) {
	if g.Traits == nil {
		g.Traits = map[string][]string{}
	}
	if g.Values == nil {
		g.Values = map[string]*values{}
	}
	for name := range s.traits {
		if g.Traits[name] == nil {
			g.Traits[name] = []string{""}[:min(g.Samples, 1)] // the earlier samples lacked it
		}
	}
	for name, kinds := range g.Traits {
		if !slices.Contains(kinds, s.traits[name]) {
			g.Traits[name] = append(kinds, s.traits[name])
		}
	}
	for path, texts := range s.values {
		if g.Values[path] == nil {
			g.Values[path] = &values{}
		}
		g.Values[path].add(texts)
	}
	g.Samples++
}

func (v *values) add(texts []string) {
	if v.Varied {
		return
	}
	v.Pages++
	for _, text := range texts {
		if v.Free = v.Free || !keyword.MatchString(text); !slices.Contains(v.Hashes, dom.Hash(text)) {
			v.Hashes = append(v.Hashes, dom.Hash(text))
		}
	}
	// What differs among the first pages is their content.
	if n := len(v.Hashes); n > maxValues || v.Free && (n > maxValues/2 || n >= samplesToTrust && v.Pages <= samplesToTrust+1) {
		*v = values{Varied: true}
	}
}

// novelty says what a survey has that no sample had, or returns "". Traits that do not matter are passed over.
func (g *guard) novelty(s survey, matters func(trait string) bool) string {
	for name, kind := range s.traits {
		if !slices.Contains(g.Traits[name], kind) && matters(name) {
			return readable(name) + " is " + kind + " for the first time"
		}
	}
	for name, kinds := range g.Traits {
		if s.traits[name] == "" && !slices.Contains(kinds, "") && matters(name) {
			return readable(name) + " is absent for the first time"
		}
	}
	for path, texts := range s.values {
		known := g.Values[path]
		isNew := func(text string) bool { return !slices.Contains(known.Hashes, dom.Hash(text)) }
		if known == nil || !known.Varied && slices.ContainsFunc(texts, isNew) {
			return readable(path) + " has a new value"
		}
	}
	return ""
}

// conditions returns the traits, and the keywords and small codes, by which a script may choose what to show.
func (s survey) conditions() traits {
	all := maps.Clone(s.traits)
	for path, texts := range s.values {
		if len(texts) == 1 && (keyword.MatchString(texts[0]) || len(texts[0]) <= 2 || isLabel(texts[0])) {
			all[path+" value"] = texts[0]
		}
	}
	return all
}

func isLabel(text string) bool {
	return len(text) <= len("Out of stock now") && !strings.ContainsAny(text, "0123456789")
}

func readable(trait string) string {
	return strings.TrimPrefix(strings.ReplaceAll(trait, "\x1f", "."), ".")
}

func (g *guard) isPlainText(path string) bool { return slices.Equal(g.Traits[path], []string{"text"}) }
