package expression

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
)

func variables(t *testing.T) map[string]any {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(`{
		"price": 0.1, "id": 12345678901234567890123, "gone": null, "tags": ["a", "b", "a"], "count": 3, "date": "2027-03-04",
		"lines": [{"qty": 3, "each": 19.99}, {"qty": 1, "each": null}], "VAT Number": " de 123 ", "nine": "9", "ten": "10",
		"total": "$1,200.50", "euro": "1.234,50 €", "unclear": "1,234", "due": "03/04/2027", "paid": "Yes", "empty": ""}`))
	decoder.UseNumber()
	var v map[string]any
	if err := decoder.Decode(&v); err != nil {
		t.Fatal(err)
	}
	return v
}

func evaluate(t *testing.T, source string) (any, error) {
	t.Helper()
	v := variables(t)
	e, err := Compile(source, slices.Collect(maps.Keys(v)))
	if err != nil {
		t.Fatalf("Compile: %v", err)
	}
	return e.Value(v)
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		`price + 0.2`: `0.3`, `price * 3 == 0.3`: `true`, `id + 1`: `12345678901234567890124`, `1 / 3`: `0.333333333333`,
		`1 / 3 * 3`: `1`, `round(2.675, 2)`: `2.68`, `round(-0.5)`: `-1`, `-7 % 3`: `-1`, `2 ** -2`: `0.25`,
		`[floor(-1.5), ceil(1.2), int(-1.5), abs(-2)]`: `[-2,2,-1,2]`, `"é" + 0.1234567890123456789`: `"é0.1234567890123456789"`,

		`gone > 0`: `null`, `gone * 2 `: `null`, `gone ?? 5`: `5`, `gone == null`: `true`, `gone > 0 or count > 0`: `true`,
		`not (gone > 0)`: `null`, `gone > 0 and count > 5`: `false`, `gone.x.y`: `null`, `gone contains "a"`: `false`,

		`nine < ten`: `true`, `total > 999`: `true`, `euro == 1234.5`: `true`, `nine == "09"`: `false`, `"n/a" == 0`: `false`,
		`number(unclear, ".")`: `1234`, `number(unclear, ",")`: `1.234`, `number("12 kg")`: `12`, `number("1.2k")`: `1200`,
		`number("$1,200")`: `1200`, `number(empty) ?? 0`: `0`, `nine + 1`: `10`, `nine + "-" + ten`: `"9-10"`,
		`concat(nine, ten, gone)`: `"910"`, `"apple" < "Pear"`: `true`, `paid and count == 3`: `true`, `0 < count < 4`: `true`,
		`formatNumber(-1234567.005, "1.234,00")`: `"-1.234.567,01"`, `formatNumber(total, "1234.00")`: `"1200.50"`,

		`date < "5 March 2027"`: `true`, `date(due, "dmy")`: `"2027-04-03"`, `date("13/04/2027")`: `"2027-04-13"`,
		`formatDate(date, "%d.%m.%Y")`: `"04.03.2027"`, `addMonths("2027-01-31", 1)`: `"2027-02-28"`,
		`addDays(date, -4)`: `"2027-02-28"`, `daysBetween(date, "2028-03-04")`: `366`, `today() > "2020-01-01"`: `true`,
		`date("2027-03-04T12:00:00+02:00") <= date`: `true`, `date("04.03.2027") == date`: `true`,

		`upper(replace(trim(VAT_Number), " ", ""))`: `"DE123"`, `{{VAT Number}} == $env["VAT Number"]`: `true`,
		`split("Ada King Lovelace", " ")[-1]`: `"Lovelace"`, `"Ünal"[:2]`: `"Ün"`, `padLeft(nine, 3, "0")`: `"009"`,
		"extract(VAT_Number, `(\\d+)`)": `"123"`, `VAT_Number | trim() | len()`: `6`, `blank(empty)`: `true`,
		"replacePattern(total, `[^\\d.]`, '')": `"1200.50"`, `lookup(nine, {"9": "nine"})`: `"nine"`, `lookup(ten, {}, "?")`: `"?"`,

		`sum(lines, .qty * .each)`: `59.97`, `all(lines, .qty > 0)`: `true`, `all(lines, .each > 0)`: `null`,
		`map(filter(lines, .qty > 1), .each)`: `[19.99]`, `join(uniq(tags), "+")`: `"a+b"`, `"b" in tags`: `true`,
		`count(tags, # == "a") + count`: `5`, `max(nine, ten)`: `"10"`, `sort([3, 1, 2])`: `[1,2,3]`, `mean(1..4)`: `2.5`,
		`let n = count * 2; n > 5 ? "many" : "few"`: `"many"`, `nine not in [9, 10]`: `false`, `tags[7]`: `null`,
	} {
		got, err := evaluate(t, source)
		if text, _ := json.Marshal(got); err != nil || string(text) != want {
			t.Errorf("%s = %s, %v; want %s", source, text, err, want)
		}
	}
}

func TestNothingIsGuessed(t *testing.T) {
	for source, want := range map[string]string{
		`unclear > 5`: "name the decimal mark", `due < date`: "name the order", `nine + ten`: "may add or join",
		`"A9" < "A10"`: "cannot compare", `empty > 5`: "no number", `number("was 20, now 15")`: "several numbers",
		`number("(12.00)")`: "negative or not", `number("5 m")`: "may be a unit", `count / 0`: "division by zero",
		`lookup(ten, {"9": 1})`: "not in the table", `count and true`: "neither true nor false", `date > 5`: "cannot compare",
		`number("$(1,234)")`: "negative or not", `date("4 May 2026 10:00 CST")`: "offset is not known",
		`number("- 5")`: "negative or not", `date("31/02/2027")`: "no date",
	} {
		if got, err := evaluate(t, source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %v, %v; want an error with %q", source, got, err, want)
		}
	}
}

func TestMistakesAreFoundBeforehand(t *testing.T) {
	for source, want := range map[string]string{
		`prise > 0`: "did you mean price?", `price = 0`: "write ==", `price >`: "ends too soon", ` `: "empty",
		`trimm(price)`: "did you mean trim?", `round()`: "write round(", `price matches "("`: "missing closing",
		`formatDate(price, "DD.MM.YYYY")`: "strftime", `date(price, "uk")`: "dmy", `"{{price}}" == "1"`: "in quotes",
		`price.trim()`: "no methods", `{{VAT}}`: "unknown name VAT", `VAT Number == ""`: "write _", `repeat("a", 9)`: "unknown function",
		`$env[price]`: "name in quotes", `formatNumber(price, "%.2f")`: "writing 1234",
	} {
		if _, err := Compile(source, []string{"price", "VAT Number"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%s) = %v; want an error with %q", source, err, want)
		}
	}
}

func TestTimeAndMemoryAreBounded(t *testing.T) {
	for _, source := range []string{
		`len(1..2000000000)`, `let a = 1..1000; map(a, map(a, map(a, 1)))`, `padLeft("", 2000000000, "x")`,
		`let a = padLeft("", 100000, "x"); replace(a, "x", a)`, `let a = padLeft("", 100000, "x"); join(1..100000, a)`,
		`let a = 1..1000; let b = map(a, a); map(a, b)`, `let a = 1..1000; let b = map(a, a); map(a, b) == map(a, b)`,
		`9 ** 9 ** 9`, `let a = 10 ** 400; a * a * a`,
	} {
		if _, err := evaluate(t, source); !errors.Is(err, ErrTooCostly) && !errors.Is(err, errTooLarge) {
			t.Errorf("%s: %v; want it refused", source, err)
		}
	}
}

func TestANullConditionNeitherHoldsNorFails(t *testing.T) {
	e, err := Compile(`VAT_Number > 0 and offer.price > 0`, []string{"offer", "VAT Number", "other"})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(e.Names(), []string{"VAT Number", "offer"}) || !slices.Equal(e.Members(), []string{"price"}) {
		t.Errorf("names %q, members %q", e.Names(), e.Members())
	}
	for cell, wantFails := range map[string]bool{"1": false, "0": true} {
		row := Texts(map[string]string{"VAT Number": cell})
		holds, errA := e.Holds(row)
		fails, errB := e.Fails(row)
		if holds || fails != wantFails || errA != nil || errB != nil {
			t.Errorf("with %s: holds %v, %v; fails %v, %v", cell, holds, errA, fails, errB)
		}
	}
}
