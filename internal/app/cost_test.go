package app

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/task"
)

func TestACostIsExactARangeOrNotGiven(t *testing.T) {
	for _, c := range []struct{ env, named, want string }{
		{"", "", "<nil>"},
		{"MODEL_PRICE=$1/$4", "", "$2.40"},
		{"MODEL_PRICE=0.001/0.004", "", "0.0024"},
		{"MODEL_PRICE=1000/4000CHF", "", "2,400.00 CHF"},
		{"MODEL_PRICE=$1/$4 STRONG_MODEL=big", "", "<nil>"},
		{"MODEL_PRICE=$1/$4", "big", "<nil>"},
		{"MODEL_PRICE=0/0 STRONG_MODEL=big STRONG_PRICE=$3/$15", "big", "$0.00 to $7.50"},
		{"MODEL_PRICE=$1/$4 STRONG_MODEL=big STRONG_PRICE=$3/$15", "other", "<nil>"},
		{"MODEL_PRICE=$1/$4 STRONG_MODEL=big STRONG_PRICE=€3/€15", "", "<nil>"},
	} {
		variables := map[string]string{}
		for pair := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			variables["ROTE_"+name] = value
		}
		s, err := settings.From(variables)
		named := &task.Task{}
		named.StrongModel = c.named
		if got := fmt.Sprint((&App{settings: s}).priceOf(named, 2e6, 1e5)); got != c.want || err != nil {
			t.Errorf("%s, %q: got %s, %v, want %s", c.env, c.named, got, err, c.want)
		}
	}
}

func TestAForecastAddsUpLearningAuditsAndJudgedFields(t *testing.T) {
	const a, b = "https://a.example", "https://b.example"
	asked := views.Use{URL: a, Calls: 1}
	replayed := views.Use{URL: a, Replayed: true, Replays: 17}
	sample := func(first, usual, rest views.Use) []views.Use {
		return slices.Concat([]views.Use{first, usual, usual}, slices.Repeat([]views.Use{rest}, 17))
	}
	twice, judged := views.Use{URL: a, Calls: 2}, replayed
	judged.Calls = 1
	for name, c := range map[string]struct {
		judge string
		uses  []views.Use
		pages map[string]int64
		want  float64
	}{
		"three audits and a closing one": {"", sample(asked, asked, replayed), map[string]int64{a: 1000}, 4},
		"an exam is not taken again":     {"", sample(views.Use{URL: a, Calls: 9}, asked, replayed), map[string]int64{a: 1000}, 4},
		"a new site":                     {"", sample(asked, asked, replayed), map[string]int64{a: 1000, b: 30}, 4 + 3 + 1},
		"a judged field":                 {"judge: [mood]", sample(twice, twice, judged), map[string]int64{a: 1000}, 1004},
		"a site that is not learned":     {"", sample(asked, asked, asked), map[string]int64{a: 1000}, 1000},
	} {
		read, err := task.Parse("t", []byte("name: t\nschema: {type: object, properties: {name: {type: string}, mood: {type: string}}}\n"+c.judge))
		if err != nil {
			t.Fatal(err)
		}
		if got := math.Round(predict(read, c.uses, c.pages, 1).Calls); got != c.want {
			t.Errorf("%s: got %v calls, want %v", name, got, c.want)
		}
	}
}
