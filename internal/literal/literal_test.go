package literal_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/internal/literal"
)

func TestNumbers(t *testing.T) {
	// What each text holds with a decimal point, and with a decimal comma. "?" is no valid number.
	for text, want := range map[string][2]string{
		"$1,299.00":                  {"1299", "?"},
		"1.299,00 €":                 {"?", "1299"},
		"1,299":                      {"1299", "1.299"},
		"1 299,50 kr":                {"?", "1299.5"},
		"CHF 1’299.50":               {"1299.5", "?"},
		"₹12,34,567":                 {"1234567", "?"},
		"0,125":                      {"?", "0.125"},
		"-$5.10 or (−3)":             {"-5.1 -3", "? -3"},
		"-€ 5 or -R$ 6":              {"-5 -6", "-5 -6"},
		"-CHF 5, -CA$6, -kr. 7":      {"-5 -6 -7", "-5 -6 -7"},
		"Pot - $ 5, A-CHF 6, -All 7": {"5 6 7", "5 6 7"},
		"3-5 days, size A-2":         {"3 5 2", "3 5 2"},
		"was $20 now $.99.":          {"20 0.99", "20 ?"},
		"2026 100 items":             {"2026 100", "2026 100"},
		"١٢٫٥ / １２円":                 {"12.5 12", "? 12"},
		"12345678901234567890":       {"12345678901234567890", "12345678901234567890"},
		"Sold out":                   {"", ""},
	} {
		for i, mark := range []byte{'.', ','} {
			var got []string
			for _, n := range literal.Numbers(literal.ASCIIDigits(text)) {
				value, ok := n.Value(mark)
				if !ok {
					value = "?"
				}
				got = append(got, value)
			}
			if strings.Join(got, " ") != want[i] {
				t.Errorf("%q with %c: got %q, want %q", text, mark, got, want[i])
			}
		}
	}
}

func TestSumsThatMayBeNegative(t *testing.T) {
	for want, texts := range map[bool][]string{
		true:  {"($500)", "$(1,234)", "(12.00)", "(500) €", "(CHF 500)", "US$ (5)", "5.00-", "5 € -", "- $5", "-RM 5.00", "–5", "€ –5"},
		false: {"(12)", "$5", "-$5", "5,- €", "$5 (net)", "(5 reviews)", "Fr. 5.–"},
	} {
		for _, text := range texts {
			if literal.MayBeNegative(text) != want {
				t.Errorf("%q: want %v", text, want)
			}
		}
	}
}

func TestScaling(t *testing.T) {
	for text, want := range map[string]string{"1.2k views": "1200", "3 million": "3000000", "4.5万人": "45000", "2 kg": "2", "5 books": "5"} {
		n := literal.Numbers(text)[0]
		value, _ := n.Value('.')
		if got := literal.Shift(value, n.Magnitude()); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	for number, want := range map[string]string{"1.50": "1.5", "-0.0": "0", "1E3": "1000", "25e-3": "0.025", "1e999999": "1e999999"} {
		if got := literal.Canonical(number); got != want {
			t.Errorf("Canonical(%s) = %s, want %s", number, got, want)
		}
	}
}

func TestDates(t *testing.T) {
	for _, c := range []struct{ text, order, language, want string }{
		{"03/04/2026", "dmy", "", "2026-04-03"},
		{"03/04/2026", "mdy", "", "2026-03-04"},
		{"25.12.26", "dmy", "", "2026-12-25"},
		{"25/12/2026", "mdy", "", "?"},
		{"1/2/60", "dmy", "", "?"},
		{"31.02.2026", "dmy", "", "?"},
		{"2026-03-04T10:00:00Z", "dmy", "", "2026-03-04"},
		{"Posted on March 4th, 2026 by Jo", "dmy", "", "2026-03-04"},
		{"Mittwoch, 4. März 2026", "mdy", "", "2026-03-04"},
		{"4 de marzo de 2026", "mdy", "", "2026-03-04"},
		{"1er févr. 2026", "mdy", "", "2026-02-01"},
		{"4 марта 2026 г.", "mdy", "", "2026-03-04"},
		{"2026年3月4日", "dmy", "", "2026-03-04"},
		{"04-Mar-26", "mdy", "", "2026-03-04"},
		{"4 listopad 2026", "dmy", "pl", "2026-11-04"},
		{"4 listopad 2026", "dmy", "hr-HR", "2026-10-04"},
		{"4 listopad 2026", "dmy", "", "?"},
		{"1 May 2026 to 3 May 2026", "dmy", "", "2026-05-01 2026-05-03"},
		{"12 apples 2026", "dmy", "", ""},
	} {
		var got []string
		for _, d := range literal.Dates(c.text) {
			value, ok := d.Value(c.order, c.language)
			if !ok {
				value = "?"
			}
			got = append(got, value)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q as %s: got %q, want %q", c.text, c.order, got, c.want)
		}
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]string{
		"4 May 2026 at 3:05 pm":            "T15:05:00Z",
		"2026-05-04T00:30:15+0200":         "T00:30:15+02:00",
		"May 4, 2026, 12:10 a.m. UTC":      "T00:10:00Z",
		"4.5.2026 um 18:00 Uhr":            "T18:00:00Z",
		"4.5.2026, 18:00 Uhr MESZ":         "T18:00:00+02:00",
		"Tue, 03 Mar 2026 22:30:00 EST":    "T22:30:00-05:00",
		"Tue, 03 Mar 2026 22:30:00 GMT":    "T22:30:00Z",
		"Tue, 03 Mar 2026 22:30:00 -0800":  "T22:30:00-08:00",
		"3 March 2026 22:30 (GMT+2)":       "T22:30:00+02:00",
		"3 March 2026 22:30 UTC+5:30":      "T22:30:00+05:30",
		"2026-03-03 22:30:00+02":           "T22:30:00+02:00",
		"2026-03-03T22:30-03:00":           "T22:30:00-03:00",
		"2026-03-03T22:30:00.5Z":           "T22:30:00.5Z",
		"March 3, 2026 10:30 PM -05:00":    "T22:30:00-05:00",
		"4 May 2026 10:00 - 12:00":         "T10:00:00Z",
		"4 May 2026 10:00-12:00":           "T10:00:00Z",
		"4 May 2026 10:00-12:00 PDT":       "T10:00:00-07:00",
		"May 4, 2026 9:00 pm ET":           "T21:00:00",
		"May 4, 2026 9:00 pm Pacific Time": "T21:00:00",
	} {
		if got, _ := literal.Dates(text)[0].Time(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzLiterals(f *testing.F) {
	f.Add("-.5 1,2.3 4 May 2026 10:00 ١/٢/٢٠٢٦ 1 000'000")
	f.Fuzz(func(t *testing.T, text string) {
		text = literal.ASCIIDigits(text)
		for _, n := range literal.Numbers(text) {
			if value, ok := n.Value('.'); ok && literal.Canonical(value) != value {
				t.Errorf("%q is not canonical", value)
			}
		}
		for _, d := range literal.Dates(text) {
			for _, order := range literal.Orders {
				if value, ok := d.Value(order, ""); ok && len(value) != len("2026-01-02") {
					t.Errorf("%q is no date", value)
				}
			}
		}
	})
}

func TestCurrency(t *testing.T) {
	for text, want := range map[string]string{
		"$5": "$", "CHF 12.50": "CHF", "12,50 zł": "zł", "Fr. 12.–": "Fr", "199,- Kč": "Kč", "SEK199": "SEK", "1 200 Ft": "Ft", "TRY 12.50": "TRY",
		"12 ft": "", "2 TL Salz": "", "12,50 TL": "TL", "TOP 10": "", "CHF": "", "12 kraken": "", "ABC 12": "",
	} {
		if got := literal.Currency(text); got != want {
			t.Errorf("Currency(%q) = %q, want %q", text, got, want)
		}
	}
}
