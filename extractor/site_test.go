package extractor_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/task"
)

// A site learns as a worker would, from a model that knows each page's values.
type site struct {
	t       testing.TB
	x       *extractor.Extractor
	samples []extractor.Sample
	recipe  *extractor.Recipe
	pages   int
	// format parses the pages, unless they are HTML.
	format func(url, text string) (*dom.Page, error)
}

// newSite takes fields as "name,price:number", "[]" and fields for a list of
// records, or a JSON Schema.
func newSite(t testing.TB, fields string) *site {
	t.Helper()
	return newWishingSite(t, "the record", fields)
}

func newWishingSite(t testing.TB, wish, fields string) *site {
	t.Helper()
	var parsed *task.Task
	var err error
	if strings.HasPrefix(fields, "{") {
		parsed, err = task.Parse("task.yaml", fmt.Appendf(nil, "name: t\nextract: %q\nschema: %s", wish, fields))
	} else {
		d := draft.Draft{Wish: wish}
		fields, d.List = strings.CutPrefix(fields, "[]")
		if d.Fields, err = draft.ParseFields(fields); err == nil {
			parsed, err = d.Task()
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return &site{t: t, x: extractor.New(parsed)}
}

// unaided makes it a site that is read with no model to ask.
func (s *site) unaided() *site {
	s.x = s.x.WithoutModel()
	return s
}

func (s *site) parse(html string) *dom.Page {
	s.pages++
	url := fmt.Sprint("https://shop.example/p/", s.pages)
	if s.format == nil {
		return dom.Parse(url, html)
	}
	page, err := s.format(url, html)
	if err != nil {
		s.t.Fatalf("%v: %s", err, html)
	}
	return page
}

func decode(t testing.TB, text string) (data any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&data); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return data
}

func encode(data any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(data)
	return strings.TrimSpace(out.String())
}

// learn adds a sample. The recipe goes through JSON, as it does through Postgres.
func (s *site) learn(sample extractor.Sample) {
	s.t.Helper()
	sample.Family = s.x.FamilyFor(s.recipe, sample)
	s.samples = append(s.samples, sample)
	family := slices.DeleteFunc(slices.Clone(s.samples), func(other extractor.Sample) bool { return other.Family != sample.Family })
	stored, err := json.Marshal(s.x.Learn(family, s.recipe))
	s.recipe = &extractor.Recipe{}
	if err != nil || json.Unmarshal(stored, s.recipe) != nil {
		s.t.Fatalf("the recipe cannot be stored: %v\n%s", err, stored)
	}
}

func (s *site) teach(origin extractor.Origin, html, data string) {
	s.t.Helper()
	s.learn(extractor.Sample{Origin: origin, Rendered: s.parse(html), Data: decode(s.t, data)})
}

// check fails the test if replay gives other data, and returns its doubt.
func (s *site) check(html, want string) *extractor.Doubt {
	s.t.Helper()
	reading, doubt := s.x.Replay(s.recipe, s.parse(html), false)
	if got := encode(reading.Data); doubt == nil && got != encode(decode(s.t, want)) {
		s.t.Fatalf("replayed wrong:\n got %s\nwant %s\nfrom %s\nby\n%s", got, want, html, s.recipe)
	}
	return doubt
}

// visit replays a page, or else learns from it. It reports whether it had to.
func (s *site) visit(html, want string) (asked bool) {
	s.t.Helper()
	if s.check(html, want) == nil {
		return false
	}
	s.teach(extractor.FromModel, html, want)
	return true
}

// run visits pages, and fails the test if more than most are asked about.
func (s *site) run(pages, most int, page func(i int) (html, data string)) {
	s.t.Helper()
	var doubts []string
	for i := range pages {
		html, data := page(i)
		if doubt := s.check(html, data); doubt != nil {
			doubts = append(doubts, doubt.String())
			s.teach(extractor.FromModel, html, data)
		}
		if len(doubts) > most {
			s.t.Fatalf("asked more than %d times in %d pages:\n%s\nrecipe:\n%s", most, i+1, strings.Join(doubts, "\n"), s.recipe)
		}
	}
}

func (s *site) mustReplay(html, want string) {
	s.t.Helper()
	if doubt := s.check(html, want); doubt != nil {
		s.t.Fatalf("not replayed: %s\n%s\nrecipe:\n%s", doubt, html, s.recipe)
	}
}

func (s *site) mustDoubt(html, reason string) {
	s.t.Helper()
	reading, doubt := s.x.Replay(s.recipe, s.parse(html), false)
	if doubt == nil || !strings.Contains(doubt.String(), reason) {
		s.t.Fatalf("got %s and the doubt %v, want one about %q\n%s\nrecipe:\n%s", encode(reading.Data), doubt, reason, html, s.recipe)
	}
}

var (
	woods  = []string{"Alder", "Birch", "Cedar", "Larch", "Maple", "Rowan", "Walnut"}
	things = []string{"Kettle", "Lantern", "Compass", "Whisk", "Tripod", "Satchel", "Hammock", "Skillet", "Thermos", "Blanket", "Ladle"}
	brands = []string{"Norvik", "Tarnley & Sons", "Pellam", "Oakhaven Works", "Quillon"}
)

func name(i int) string  { return woods[i%len(woods)] + " " + things[i%len(things)] }
func brand(i int) string { return brands[i%len(brands)] }
func sku(i int) string   { return fmt.Sprint("K", 1000+37*i) }

// price never ends in 0, so that it is spelled the same in JSON.
func price(i int) string { return fmt.Sprintf("%d.%d%d", 5+i*131%900, i%10, 1+i%9) }

func each(n int, item func(i int) string, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

func framed(main string) string {
	return `<title>Shop</title><header><nav><a href="/">Home</a> <a href="/cart">Cart</a> <span class="price">$0.00</span></nav></header><main>` +
		main + `</main><footer><p>Free returns over $50.00</p></footer>`
}
