package extractor_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/rote/rote/extractor"
)

// randomJSON draws from so few keys and values that most of them fit several paths.
func randomJSON(r *rand.Rand, depth int) string {
	inner := func(int) string { return randomJSON(r, depth-1) }
	switch kind := r.IntN(4); {
	case depth > 0 && kind == 0:
		return "[" + each(r.IntN(4), inner, ",") + "]"
	case depth > 0 && kind < 3:
		keys, first := []string{"a", "name", "", "12345", "error", "price"}, r.IntN(6)
		return "{" + each(r.IntN(5), func(i int) string { return fmt.Sprintf("%q:%s", keys[(first+i)%6], inner(i)) }, ",") + "}"
	}
	return []string{`"x"`, `"y"`, `"x, y"`, `""`, `0`, `2`, `200`, `true`, `null`}[r.IntN(9)]
}

func TestAnySamplesOfDataCanBeLearnedFrom(t *testing.T) {
	const schema = `{type: object, properties: {name: {type: [string, "null"]}, price: {type: [number, "null"]}, ` +
		`on: {type: [boolean, "null"]}, tags: {type: array, items: {type: string}}, ` +
		`rows: {type: array, items: {type: object, properties: {name: {type: [string, "null"]}, n: {type: [number, "null"]}}}}}}`
	r, replayed := rand.New(rand.NewPCG(1, 2)), 0
	one := func(values ...string) string { return values[r.IntN(len(values))] }
	for range 60 {
		s := newAPI(t, one("The record", "The cheapest under 5"), schema)
		for range 5 {
			reply := `{"name":"x","a":` + randomJSON(r, 3) + `,"b":` + randomJSON(r, 3) + "}"
			row := func(int) string { return `{"name":` + one(`"x"`, `"y"`) + `,"n":` + one("2", "null") + "}" }
			data := fmt.Sprintf(`{"name":"x","price":%s,"on":%s,"tags":%s,"rows":[%s]}`, one("null", "2"), one("null", "true", "false"),
				one(`[]`, `["x"]`, `["x","y"]`), each(r.IntN(3), row, ","))
			s.teach(extractor.Origin(one("model", "example")), reply, data)
			page := s.parse(reply)
			s.x.Complete(page, extractor.Answer{Data: decode(t, data)})
			s.x.Review(s.recipe, s.samples[0])
			if name, guessed := s.x.Guesses(s.recipe, page, true)["name"]; guessed && name != "x" {
				t.Fatalf("the name, which every sample has in one place, is read as %v by\n%s", name, s.recipe)
			} else if guessed {
				replayed++
			}
		}
	}
	if replayed < 100 {
		t.Errorf("the name was found on only %d pages", replayed)
	}
}
