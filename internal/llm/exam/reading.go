package exam

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/small"
	"github.com/rote/rote/task"
)

//go:embed pages
var pages embed.FS

// A reading is a page with a known record. Each has a lure for a careless reader: a crossed-out price, a field
// that is absent, links that are not the ones asked for, or no record at all.
type reading struct {
	file, wish, fields, record string
	// long buries the record among others, as real pages do, for a model that is to be shown pages whole.
	long bool
}

const concertFields = `{title: {type: string}, price: {type: number, description: What a ticket costs now},
	date: {type: string, format: date}, room: {type: [string, "null"]}}`

var (
	concert = reading{file: "concert", wish: "The concert that this page is about", fields: concertFields,
		record: `{"title": "An Evening of Fado", "price": 24.6, "date": "2027-03-14", "room": "Lantern Studio"}`}
	plant = reading{file: "plant", wish: "The plant that this page describes",
		fields: `{latin_name: {type: string}, height: {type: [string, "null"]},
			similar_plants: {type: array, items: {type: string, format: uri}}}`,
		record: `{"latin_name": "Myrica gale", "height": null, "similar_plants":
			["https://exam.example/plants/creeping-willow", "https://exam.example/plants/dwarf-birch"]}`}
	flat = reading{file: "flat", wish: "The flat that this page offers",
		fields: `{rent: {type: number}, contact: {type: string}, available: {type: boolean}}`,
		record: `{"rent": 1475.5, "contact": "Imre Salo", "available": false}`}
	gone    = reading{file: "gone", wish: concert.wish, fields: concertFields, record: `null`}
	ferries = reading{file: "ferries", wish: "Every sailing",
		fields: `{sailings: {type: array, items: {type: object, properties: {name: {type: string}, fare: {type: number},
			operator: {type: [string, "null"]}, url: {type: string, format: uri}}}}}`,
		record: `{"sailings": [
			{"name": "Puffin Rock Shuttle", "fare": 12.4, "operator": "Westline Ltd", "url": "https://exam.example/sail/14"},
			{"name": "Skerry Point Express", "fare": 8.15, "operator": null, "url": "https://exam.example/sail/27"},
			{"name": "North Haven Ferry", "fare": 21, "operator": "Tidewater Ltd", "url": "https://exam.example/sail/31"}]}`}
)

func (r reading) buried() reading {
	r.long = true
	return r
}

// otherEvents returns notices of the size of a real page's menus and recommendations.
func otherEvents(from int) string {
	var html strings.Builder
	for i := from; i < from+60; i++ {
		fmt.Fprintf(&html, "<li>%s No. %d, %d May 2027, Room %d, £%d.%02d",
			[]string{"Organ Recital", "Jazz Night", "Poetry Hour"}[i%3], i, 1+i%28, 1+i%7, 9+i%23, i*5%100)
	}
	return "<aside><h2>Other events</h2><ul>" + html.String() + "</ul></aside>"
}

func said(value string) string {
	return strings.NewReplacer("<nil>", "nothing", "[]", "nothing").Replace(value)
}

func (r reading) ask(ctx context.Context, s *sitting) (mistake string, err error) {
	html, err := pages.ReadFile("pages/" + r.file + ".html")
	if err != nil {
		return "", err
	}
	source := string(html)
	if r.long {
		source = strings.Replace(source, "<h1>", otherEvents(0)+"<h1>", 1) + otherEvents(60)
	}
	spec := fmt.Sprintf("name: exam\nextract: %s\nschema: {type: object, properties: %s}", r.wish, dom.Squeeze(r.fields))
	t, err := task.Parse("exam.yaml", []byte(spec))
	if err != nil {
		return "", err
	}
	page, question := dom.Parse("https://exam.example/"+r.file, source), llm.NewExtraction(t, t.Shape())
	lines := page.View(question.View)
	view := dom.JoinLines(lines)
	var got llm.Extracted
	if s.prompts == Small {
		got, err = small.Read(ctx, s.ask, t, t.Shape(), small.Page{Page: page, Lines: lines})
	} else {
		got, err = llm.Extract(ctx, s.ask, question, page.URL(), view, "")
	}
	if err != nil {
		return "", err
	}
	var want any
	decoder := json.NewDecoder(strings.NewReader(r.record))
	decoder.UseNumber()
	if err := decoder.Decode(&want); err != nil {
		return "", err
	}
	x := extractor.New(t)
	answer, right := x.Ground(page, view, got.Data, got.Quotes), x.Ground(page, view, want, nil)
	switch invented := answer.Invented(); {
	case len(invented) > 0:
		return "it made up " + invented[0], nil
	case right.Empty() && !answer.Empty():
		return "it read a record from a page that says \"Page not found\"", nil
	case answer.Empty() && !right.Empty():
		return "it found no record on a page that has one", nil
	case right.Empty():
		return "", nil
	}
	for _, m := range extractor.Mistakes(answer.Data, right.Data) {
		return fmt.Sprintf("it gave %s for %s, where the page says %s", said(m.Was), m.Field, said(m.Right)), nil
	}
	return "", nil
}
