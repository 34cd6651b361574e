package small

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/llm/small/excerpt"
	"github.com/rote/rote/task"
)

// scripted returns a model that gives these replies in turn, and fails the test unless it is asked for just so many.
func scripted(t *testing.T, replies ...string) (llm.Ask, *llmtest.Server) {
	t.Helper()
	var server *llmtest.Server
	server = llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		if n := len(server.Requests()); n <= len(replies) {
			return llmtest.Reply{Content: replies[n-1]}
		}
		return llmtest.Error(401, "one question too many: "+q.User)
	})
	t.Cleanup(func() {
		if n := len(server.Requests()); n != len(replies) {
			t.Errorf("%d questions, want %d", n, len(replies))
		}
	})
	return llm.New(server.Settings()).Ask, server
}

const lamp = `<title>Shop</title><h1>Arc Lamp</h1><p><del>$90.00</del> $1,074.09</p><p>Weight: 1.250 kg</p><p>Made: 09.06.2024</p>` +
	`<p>Sold out</p><a href="/manual">Manual</a>`

func readLamp(t *testing.T, ask llm.Ask, fields string, expected map[string]any) (llm.Extracted, error) {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte("extract: The lamp\nschema: {type: object, properties: {"+fields+"}}"))
	if err != nil {
		t.Fatal(err)
	}
	page := dom.Parse("https://shop.example/1", lamp)
	return Read(t.Context(), ask, parsed, parsed.Shape(), Page{Page: page, Lines: page.View(dom.ViewOptions{Links: true}), Expected: expected})
}

func TestAValueNeedsTwoVotes(t *testing.T) {
	const right, wrong, absent, content = `{"product":"Arc Lamp"}`, `{"product":"Shop"}`, `{"product":null}`, `{"kind":"content"}`
	for name, c := range map[string]struct {
		replies  []string
		expected map[string]any
		want     string
	}{
		"two questions agree":    {[]string{right, content, right}, nil, right},
		"the recipe agrees":      {[]string{right, content}, map[string]any{"product": "Arc Lamp"}, right},
		"the recipe outvotes":    {[]string{wrong, content, right}, map[string]any{"product": "Arc Lamp"}, right},
		"the recipe is outvoted": {[]string{right, content, right}, map[string]any{"product": "Shop"}, right},
		"a choice settles it":    {[]string{wrong, content, right, right, right}, nil, right},
		"absence is confirmed":   {[]string{absent, content, absent}, nil, absent},
		"absence is overturned":  {[]string{absent, content, right, right, right}, nil, right},
		"a choice goes by place": {[]string{wrong, content, right, wrong, right}, nil, ""},
		"it is made up at first": {[]string{`{"product":"Arc Lamp XL"}`, content, right, right}, nil, right},
		"it is made up each time": {
			[]string{`{"product":"X"}`, content, `{"product":"X"}`, `{"product":"X"}`, `{"product":"X"}`, `{"product":"X"}`}, nil, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			ask, _ := scripted(t, c.replies...)
			got, err := readLamp(t, ask, "product: {type: string}", c.expected)
			if c.want == "" && !fault.Is(err, fault.ModelUnsure) || c.want != "" && (err != nil || quoted(got.Data) != c.want) {
				t.Errorf("got %s, %v; want %s", quoted(got.Data), err, c.want)
			}
		})
	}
}

func TestNumbersDatesAndLinksAreChosenAndThenConvertedByRote(t *testing.T) {
	ask, model := scripted(t, `{"price":"$1,074.09","weight":"1.250","made":"09.06.2024","manual":"/manual","stocked":false}`,
		`{"words":"Sold out","stocked":false}`)
	want := map[string]any{
		"price": json.Number("1074.09"), "weight": json.Number("1.25"), "made": "2024-06-09",
		"manual": "https://shop.example/manual", "stocked": false,
	}
	got, err := readLamp(t, ask, "price: {type: number, description: What it costs now}, weight: {type: number}, "+
		"made: {type: string, format: date}, manual: {type: string, format: uri}, stocked: {type: boolean}", want)
	if err != nil || quoted(got.Data) != quoted(want) || got.Quotes["stocked"] != "Sold out" {
		t.Fatalf("got %s with %q, %v", quoted(got.Data), got.Quotes, err)
	}
	first := model.Requests()[0]
	if choices := gjson.GetBytes(first.Schema, "properties.price.anyOf.0.enum").Raw; !strings.Contains(choices, `"$1,074.09"`) ||
		!strings.Contains(first.User, "- price (What it costs now)") {
		t.Errorf("it chose among %s, asked\n%s", choices, first.User)
	}
	if choices := gjson.GetBytes(first.Schema, "properties.made.anyOf.0.enum").Raw; choices != `["09.06.2024","2024-06-09"]` {
		t.Errorf("it chose among %s", choices)
	}
}

func TestAPageThatOnlySaysItIsGoneGivesNoRecord(t *testing.T) {
	ask, _ := scripted(t, `{"name":"Shop","maker":null}`, `{"kind":"not found"}`)
	if got, err := readLamp(t, ask, "name: {type: string}, maker: {type: string}", nil); got.Data != nil || got.Why != llm.WhyGone {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestThePagesOwnLabelIsAVote(t *testing.T) {
	ask, _ := scripted(t, `{"made":"09.06.2024","weight":"1.250 kg"}`)
	if got, err := readLamp(t, ask, "made: {type: string}, weight: {type: string}", nil); quoted(got.Data) != `{"made":"09.06.2024","weight":"1.250 kg"}` {
		t.Errorf("got %s, %v", quoted(got.Data), err)
	}
}

func TestAnAmbiguousNumberIsNotSettledByItsPlaceInTheList(t *testing.T) {
	ask, _ := scripted(t, `{"weight":"1.250"}`, `{"meaning":1.25}`, `{"meaning":1250}`)
	if got, err := readLamp(t, ask, "weight: {type: number}", nil); !fault.Is(err, fault.ModelUnsure) {
		t.Errorf("got %s, %v", quoted(got.Data), err)
	}
}

func TestALabelThatStoodBesideTheFieldsOwnIsNotTakenForIt(t *testing.T) {
	parsed, err := task.Parse("t.yaml", []byte("extract: A book\nschema: {type: object, properties: {author: {type: string}}}"))
	if err != nil {
		t.Fatal(err)
	}
	labels := &excerpt.Labels{}
	for _, c := range [][3]string{
		{"<p>Author: Ann Roe<p>Editor: Li Wu", `{"author":"Ann Roe"}`, `{"author":"Ann Roe"}`},
		{"<p>Editor: Bo Ek", `{"author":"Bo Ek"}`, `{"author":null}`},
		{"<p>Written by: Bo Ek", `{"author":"Bo Ek"}`, `{"author":"Bo Ek"}`},
	} {
		model := llmtest.New(t, func(llmtest.Request) llmtest.Reply { return llmtest.Reply{Content: `{"kind":"content",` + c[1][1:]} })
		page := dom.Parse("https://books.example/1", c[0])
		got, err := Read(t.Context(), llm.New(model.Settings()).Ask, parsed, parsed.Shape(),
			Page{Page: page, Lines: page.View(dom.ViewOptions{}), Labels: labels})
		if quoted(got.Data) != c[2] {
			t.Errorf("%s: got %s, %v", c[0], quoted(got.Data), err)
		}
	}
}

func TestAValueThatThePageSpeaksAgainstIsNotBelieved(t *testing.T) {
	const (
		data    = `<script type="application/ld+json">{"@type":"Product","brand":{"@type":"Brand","name":%q}}</script>`
		heading = `"Norvik Arc Lamp"`
	)
	for name, c := range map[string]struct {
		declared, brand, model string
		questions              int
		believed               bool
	}{
		"the data agrees":                {"Norvik", `"Norvik"`, heading, 3, true},
		"the data names another":         {"Norvik", heading, `"Arc Lamp"`, 2, false},
		"the data is not to be seen":     {"Tarnley", `"Norvik"`, heading, 3, true},
		"one text stands for two fields": {"Tarnley", heading, heading, 3, false},
	} {
		t.Run(name, func(t *testing.T) {
			reply := `{"brand":` + c.brand + `,"model":` + c.model + `}`
			ask, _ := scripted(t, slices.Repeat([]string{reply}, c.questions)...)
			parsed, err := task.Parse("t.yaml", []byte("schema: {type: object, properties: {brand: {type: string}, model: {type: string}}}"))
			if err != nil {
				t.Fatal(err)
			}
			page := dom.Parse("https://shop.example/1", fmt.Sprintf(data, c.declared)+"<h1>Norvik Arc Lamp</h1><p>Maker: Norvik Arc Lamp")
			got, err := Read(t.Context(), ask, parsed, parsed.Shape(), Page{Page: page, Lines: page.View(dom.ViewOptions{})})
			if c.believed && (err != nil || quoted(got.Data) != reply) || !c.believed && !fault.Is(err, fault.ModelUnsure) {
				t.Errorf("got %s, %v", quoted(got.Data), err)
			}
		})
	}
}

func TestATextIsBelievedOnlyIfSomethingMarksItAsTheField(t *testing.T) {
	const (
		top   = `<title>Ash Dale - Fine Gardens</title><nav><a href="/">Day Trips</a></nav><h1>Ash Dale</h1>`
		plain = "kind: {type: string}"
	)
	for name, c := range map[string]struct {
		task, body, text string
		expected         any
		believed         bool
	}{
		"it has a label of another name": {plain, "<p>Sort: Walled", "Walled", nil, true},
		"its label stands above it":      {plain, "<dl><dt>Sort<dd>Walled</dl>", "Walled", nil, true},
		"its markup names it":            {plain, `<p class="garden-kind">Walled`, "Walled", nil, true},
		"the field's name leads to it":   {plain, "<p>Few are left of this kind of walled plot", "walled plot", nil, true},
		"the task describes it":          {"kind: {type: string, description: How it is fenced}", "<p>Walled", "Walled", nil, true},
		"a recipe reads it too":          {plain, "<p>Walled", "Walled", "Walled", true},
		"nothing marks it":               {plain, "<p>Open daily", "Open daily", nil, false},
		"it is the heading":              {plain, "<p>Sort: Walled", "Ash Dale", nil, false},
		"it is from the title":           {plain, "<p>Sort: Walled", "Fine Gardens", nil, false},
		"it is from a menu":              {"kind: {type: string, description: Its sort}", "<p>Walled", "Day Trips", nil, false},
		"it cuts a word":                 {plain, "<p>Sort: Walled", "Wall", nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			parsed, err := task.Parse("t.yaml", []byte("extract: A garden\nschema: {type: object, properties: {"+c.task+"}}"))
			if err != nil {
				t.Fatal(err)
			}
			reply := quoted(map[string]string{"kind": c.text})
			model := llmtest.New(t, func(llmtest.Request) llmtest.Reply { return llmtest.Reply{Content: reply} })
			page := dom.Parse("https://gardens.example/1", top+c.body)
			got, err := Read(t.Context(), llm.New(model.Settings()).Ask, parsed, parsed.Shape(),
				Page{Page: page, Lines: page.View(dom.ViewOptions{}), Expected: map[string]any{"kind": c.expected}})
			if c.believed && (err != nil || quoted(got.Data) != reply) || !c.believed && !fault.Is(err, fault.ModelUnsure) {
				t.Errorf("got %s, %v", quoted(got.Data), err)
			}
		})
	}
}
