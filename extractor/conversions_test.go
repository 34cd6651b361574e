package extractor

import (
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

func TestOneEntryAddsAConversion(t *testing.T) {
	toDuration := func(text string) (string, bool) {
		minutes, ok := strings.CutSuffix(text, " min")
		return "PT" + minutes + "M", ok
	}
	builtIn := conversions
	t.Cleanup(func() { conversions = builtIn })
	conversions = append(slices.Clip(builtIn), conversion{
		code: "duration", name: "a duration", format: "duration",
		convert: func(_ *parser, text string, _ dom.Node) (any, bool) { return toDuration(text) },
		propose: func(string, string, textSource) []parser { return []parser{{As: "duration"}} },
		holds:   func(pc *pageContent, value string) bool { return pc.holdsWords(strings.Trim(value, "PTM") + " min") },
	})
	parsed, err := task.Parse("task.yaml", []byte(
		"name: t\nextract: the dish\nschema: {type: object, properties: {takes: {type: string, format: duration}}}"))
	if err != nil {
		t.Fatal(err)
	}
	x := New(parsed)
	page := func(minutes string) *dom.Page {
		return dom.Parse("https://cook.example/"+minutes, `<h1>Soup</h1><p class="takes">`+minutes+" min</p>")
	}
	ground := func(value string) Answer { return x.Ground(page("25"), "25 min", map[string]any{"takes": value}, nil) }
	if held, madeUp := ground("PT25M").Invented(), ground("PT30M").Invented(); held != nil || madeUp == nil {
		t.Fatalf("invented: %q of the page's value, and %q of another", held, madeUp)
	}
	r := x.Learn([]Sample{{Origin: FromExample, Rendered: page("25"), Data: ground("PT25M").Data}}, nil)
	reading, doubt := x.Replay(r, page("40"), false)
	if doubt != nil || !equal(reading.Data, map[string]any{"takes": "PT40M"}) || !strings.Contains(r.String(), "as a duration") {
		t.Errorf("got %v and the doubt %v, by\n%s", reading.Data, doubt, r)
	}
}
