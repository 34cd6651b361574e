package draft_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/internal/draft"
)

func TestADraftIsATaskFileThatPeopleCanEdit(t *testing.T) {
	fields, err := draft.ParseFields("name, price:Number, photos:url[]")
	if err != nil {
		t.Fatal(err)
	}
	got, err := draft.Draft{URL: "https://shop.example/p/1", Wish: "The product", Fields: fields}.YAML()
	const want = `name: shop.example
extract: The product
schema:
  type: object
  properties:
    name: {type: [string, "null"]}
    price: {type: [number, "null"]}
    photos: {type: array, items: {type: string, format: uri}}

# With no model, teach it by the values of a page or two:
# examples:
#   - url: https://shop.example/p/1
#     data: {name: …, price: …, photos: …}
`
	if err != nil || string(got) != want {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func TestAnyWordsStayText(t *testing.T) {
	for _, words := range []string{"no", "1.10", "a: b, {c} # d", "one\nurl: http://other.example", `"quoted" \ [x]`} {
		parsed, err := draft.Draft{Wish: words, List: true, Fields: []draft.Field{{Name: words, Type: "string", Description: words}}}.Task()
		if err != nil {
			t.Fatalf("%q: %v", words, err)
		}
		if field := parsed.Shape().Fields[0].Item.Fields[0]; parsed.Extract != words || parsed.URL != "" || field.Name != words || field.Description != words {
			t.Errorf("%q became %q, and the field %+v", words, parsed.Extract, field)
		}
	}
}

func TestBadFieldsSayWhatIsWrong(t *testing.T) {
	for list, want := range map[string]string{"": "no fields", ":number": "no name", "price:money": "use one of", "a,a": "twice"} {
		if _, err := draft.ParseFields(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", list, err, want)
		}
	}
}
