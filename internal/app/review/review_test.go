package review

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rote/rote/task"
)

// look reviews n results, numbered from 1, of a schema. An empty schema is none.
func look(t *testing.T, schema string, n int, data func(i int) string) Findings {
	t.Helper()
	var shape *task.Shape
	if schema != "" {
		parsed, err := task.Parse("t.yaml", []byte("schema: "+schema))
		if err != nil {
			t.Fatal(err)
		}
		shape = parsed.Shape()
	}
	var results []Result
	for i := 1; i <= n; i++ {
		results = append(results, Result{Job: int64(i), URL: fmt.Sprint("u/", i), Data: []byte(data(i))})
	}
	r := New(shape, results)
	for _, result := range results {
		r.Add(result)
	}
	return r.Findings()
}

func TestEachKindOfOddValueIsFoundAndNoOther(t *testing.T) {
	price := func(i int) string { return fmt.Sprint(10.5 + float64(i*37%190)) }
	name := func(i int) string {
		return fmt.Sprintf(`"%s kettle"`, strings.Repeat("Oak ", 1+i%3)+string(rune('A'+i%26)))
	}
	code := func(i int) string { return fmt.Sprintf(`"AB-%04d"`, i) }
	for _, c := range []struct {
		schema    string
		usual     func(int) string
		odd, says string
	}{
		{"{type: number}", price, "2350", "far above the usual 10.5 to 198.5"},
		{"{type: number}", price, "0.24", "far below"},
		{"{type: number}", price, "0", "far below"},
		{"{type: number}", price, "null", "empty"},
		{"{type: integer}", func(i int) string { return fmt.Sprint(i % 7) }, "-1", "far below"},
		{"{type: integer}", func(i int) string { return fmt.Sprint(1990 + i%30) }, "202", "far below the usual 1990 to 2019"},
		{"{type: string, format: date}", func(i int) string { return fmt.Sprintf(`"2026-03-%02d"`, 1+i%28) }, `"1970-01-01"`, "far before the usual 2026-03-01"},
		{"{type: string}", name, `"` + strings.Repeat("Cookies help us. ", 30) + `"`, "its length is 510"},
		{"{type: string}", name, `"x"`, "its length is 1"},
		{"{type: string}", name, `" "`, "empty"},
		{"{type: string}", name, `"1,299.00 €"`, "digits with no letter"},
		{"{type: string}", name, `"Oak <b>kettle</b>"`, "markup"},
		{"{type: string}", name, `"CafÃ© kettle"`, "garbled"},
		{"{type: string}", code, `"AB/0001"`, "not written like the others, such as “AB-0001”"},
		{"{type: string}", code, `"AB-00011"`, "its length is 8, where 7 is usual"},
		{"{type: string}", func(i int) string { return []string{`"In stock"`, `"Sold out"`}[i%2] }, `"Log in"`, "rare"},
		{"{type: array, items: {type: integer}}", func(i int) string { return "[" + strings.Repeat("1,", 18+i%3) + "1]" }, "[1]", "items is 1, where 19 to 21"},
	} {
		found := look(t, "{properties: {f: "+c.schema+"}}", 200, func(i int) string {
			if i == 77 {
				return `{"f":` + c.odd + `}`
			}
			return `{"f":` + c.usual(i) + `}`
		})
		if found.OddRows != 1 || found.Oddest[0].Values[0].Job != 77 || !strings.Contains(found.Oddest[0].Values[0].Reason, c.says) {
			t.Errorf("%.40s among %s: %d rows are odd, want one that says %q: %+v", c.odd, c.usual(1), found.OddRows, c.says, found.Oddest)
		}
	}
}

func TestLongTailsAreSeldomOddAndASlippedDecimalPointIs(t *testing.T) {
	var alarms, caught int64
	const sites = 40
	for seed := range uint64(sites) {
		random := rand.New(rand.NewPCG(seed, 1))
		found := look(t, "{properties: {id: {type: integer}, price: {type: number}}}", 300, func(i int) string {
			price := math.Round(4000*math.Exp(random.NormFloat64()*0.6)) / 100
			if i == 9 {
				price *= 100
			}
			return fmt.Sprintf(`{"id":%d,"price":%v}`, i, price)
		})
		if alarms += found.OddRows; len(found.Oddest) > 0 && found.Oddest[0].Values[0].Job == 9 {
			alarms, caught = alarms-1, caught+1
		}
	}
	if caught < sites-1 || alarms > sites/4 {
		t.Errorf("on %d sites, it caught %d and raised %d false alarms", sites, caught, alarms)
	}
}

func TestTheFieldsOfAListsRecordsAreSummedUp(t *testing.T) {
	found := look(t, `{properties: {shop: {properties: {city: {}}}, offers: {items: {properties: {price: {type: number}, new: {type: boolean}}}}}}`, 20,
		func(i int) string {
			if i == 20 {
				return `{"shop":null,"offers":[]}`
			}
			return fmt.Sprintf(`{"shop":{"city":"Oslo"},"offers":[{"price":%d,"new":true},{"price":%d.5}]}`, 10+i, 10+i+i/19*5000)
		})
	var got []string
	for _, f := range found.Fields {
		line := fmt.Sprintf("%s %s %d/%d %d", f.Name, f.Kind, f.Empty, f.Count, f.Distinct)
		if f.Kind == number {
			line += fmt.Sprintf(" %s..%s at %d.%d", f.Least.Value, f.Most.Value, f.Most.Job, f.Most.Record)
		}
		for _, common := range f.Commonest {
			line += fmt.Sprintf(" %s×%d", common.Value, common.Count)
		}
		got = append(got, line)
	}
	want := `shop.city text 1/20 1 "Oslo"×19|offers list 1/20 1 2×19|offers[].price number 0/38 38 11..5029.5 at 19.2|offers[].new choice 19/38 1 true×19`
	if strings.Join(got, "|") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, "|"), want)
	}
	if len(found.Oddest) != 2 || found.Oddest[0].Values[0].Field != "offers[].price" || len(found.Oddest[1].Values) != 2 {
		t.Errorf("the oddest are %+v", found.Oddest)
	}
}

func TestWhatStepsReadIsReviewedWithoutASchema(t *testing.T) {
	found := look(t, "", 3, func(i int) string { return fmt.Sprintf(`{"reference":"R-%d","total":%d}`, i, i*i*i*i*i) })
	if ends := found.Fields[0].Ends(); len(ends) != 2 || ends[1].Label != "to" || string(ends[1].Value) != `"R-3"` {
		t.Errorf("codes of one length have the range %+v", ends)
	}
	if len(found.Fields) != 2 || found.Fields[1].Kind != number || found.OddRows != 0 {
		t.Errorf("three results, too few for any to be odd, come to %+v", found)
	}
}
