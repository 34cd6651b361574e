package extractor_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
)

func (s *site) ground(page *dom.Page, data string, quotes map[string]string) extractor.Answer {
	var shown []string
	for _, line := range page.View(dom.ViewOptions{Links: true}) {
		shown = append(shown, line.Text)
	}
	return s.x.Ground(page, strings.Join(shown, "\n"), decode(s.t, data), quotes)
}

func TestGroundTellsWhatWasReadFromWhatWasMadeUp(t *testing.T) {
	s := newSite(t, "text,number:number,when:date,link:url")
	page := s.parse(`<h1>Privacy  PROTECTION</h1><address>1 Mill Lane<br>Floor 2<br>Oakton</address> info [at] shop [dot] example
		<p>1.299,00 € or 2.5k. Delivery: Free. 4. März 2026</p><a href="/long?a=1&amp;b=2">more</a><p hidden>Secret plan</p>`)
	for data, held := range map[string]bool{
		`{"text":"Privacy protection"}`: true, `{"text":"1 Mill Lane, Oakton"}`: true, `{"text":"info@shop.example"}`: true,
		`{"text":"Pro"}`: false, `{"text":"Privacy plan"}`: false, `{"text":"Secret plan"}`: false,
		`{"number":1299}`: true, `{"number":2500}`: true, `{"number":129}`: false, `{"number":0.5}`: false,
		`{"when":"2026-03-04"}`: true, `{"when":"2026-04-03"}`: false,
		`{"link":"/long?a=1&b=2"}`: true, `{"link":"https://shop.example/long?a=1"}`: false, `{"link":"https://shop.example/pricing"}`: false,
	} {
		if got := s.ground(page, data, nil).Invented(); (len(got) == 0) != held {
			t.Errorf("%s: invented %q", data, got)
		}
	}
	if got := encode(s.ground(page, `{"link":"/long?a=1&b=2","text":" ","number":1299.00,"extra":1}`, nil).Data); got !=
		`{"link":"https://shop.example/long?a=1&b=2","number":1299,"text":null,"when":null}` {
		t.Errorf("not tidied: %s", got)
	}
	for quote, held := range map[string]bool{"Delivery: Free": true, "Gratis": false} {
		if got := s.ground(page, `{"number":77}`, map[string]string{"number": quote}).Invented(); (len(got) == 0) != held {
			t.Errorf("with the quote %q: invented %q", quote, got)
		}
	}
}

func TestTwoAnswersAreSettledValueByValue(t *testing.T) {
	s := learned(t)
	html, data := product(8)
	page := s.parse(html)
	first := s.ground(page, strings.Replace(data, name(8), "Made Up", 1), nil)
	second := s.ground(page, strings.Replace(data, brand(8), strings.Fields(brand(8))[0], 1), nil)
	if want := []string{`name "Made Up"`}; !slices.Equal(first.Invented(), want) {
		t.Errorf("invented: got %q, want %q", first.Invented(), want)
	}
	if !s.x.Suspect(s.recipe, page, false, second) || s.x.Suspect(s.recipe, page, false, s.ground(page, data, nil)) {
		t.Error("only the answer that goes against the recipe is suspect")
	}
	if got := s.x.Reconcile(s.recipe, page, false, first, second); encode(got.Data) != encode(decode(t, data)) {
		t.Errorf("got %s", encode(got.Data))
	}
}

func TestAnswersAboutPartsOfAPageAreJoined(t *testing.T) {
	s := newSite(t, `{type: object, properties: {title: {type: string}, items: {type: array, items: {type: object, properties: {a: {type: string}, b: {type: string}}}}}}`)
	answer := func(data string) extractor.Answer { return extractor.Answer{Data: decode(t, data)} }
	got := s.x.Join(s.parse(""), answer(`{"items":[{"a":"1","b":"x"},{"a":"2"}]}`), answer(`{"title":"T","items":[{"a":"2","b":"y"},{"a":"3","b":"x"}]}`))
	if want := `{"items":[{"a":"1","b":"x"},{"a":"2","b":"y"},{"a":"3","b":"x"}],"title":"T"}`; encode(got.Data) != want {
		t.Errorf("got %s", encode(got.Data))
	}
}

func TestARecipeThatCannotRunIsRefused(t *testing.T) {
	const start = `{"format":1,"rendered":{"fields":{"a":{"layouts":[`
	for text, want := range map[string]string{
		`{}`: `no "format"`, `{"format":99}`: "upgrade rote", `{"format":1,"selector":"h1"}`: "unknown field",
		start + `{}]}}}}`: "needs places", start + `{"places":[{"finders":[{}],"readers":[{}]}]}]}}}}`: "no path",
		start + `{"places":[{"finders":[],"readers":[{"as":"date"}]}]}]}}}}`: "no order",
	} {
		if err := json.Unmarshal([]byte(text), &extractor.Recipe{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestEvidenceNamesTheElementAndTheLocators(t *testing.T) {
	s := learned(t)
	html, _ := product(8)
	reading, _ := s.x.Replay(s.recipe, s.parse(html), false)
	if e := reading.Evidence[1]; e.Field != "price" || e.Element != "span.price" || e.Text != "$"+price(8) {
		t.Errorf("got %+v", e)
	}
	if got := s.recipe.Locators(reading.Evidence, false)[2]; len(got) == 0 || got[0] != `after "Code" td` {
		t.Errorf("the locators of sku: got %q", got)
	}
}
