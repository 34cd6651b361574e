package literal

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
)

// IsCurrency reports whether r is a sign for money.
func IsCurrency(r rune) bool {
	return r == '$' || r >= utf8.RuneSelf && (unicode.Is(unicode.Sc, r) || r == '円' || r == '元' || r == '원')
}

// currencyWords are what shops write where a currency has no sign, in lower case. Those in
// measureWords are also units of other things, as "TL" is a teaspoon, and count only beside a sum with a mark.
var (
	currencyWords = strings.Fields(`baht dhs dinar dirham dkr dollar dollars euro euros fr franc francs franken kc kr
		krone kroner kronor ksh kč lei lek lira nkr peso pesos rand reais riyal rmb rp rs rupee rupees sfr skr yen yuan zl zł đ
		грн дин лв руб тг تومان جنيه درهم ريال บาท`)
	measureWords = strings.Fields(`dh din kn rm tk tl р`)
)

// englishCodes are the codes of ISO 4217 that are more often words or other abbreviations.
var englishCodes = []string{"ALL", "AMD", "BOB", "CUP", "GEL", "MAD", "MOP", "PEN", "PHP", "SOS", "TOP", "TRY", "XXX"}

// IsCurrencyCode reports whether word names a currency even with no number beside it, as "CAD" does.
func IsCurrencyCode(word string) bool { return isCode(word) && !slices.Contains(englishCodes, word) }

func isCode(word string) bool {
	if len(word) != 3 || strings.ContainsFunc(word, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return false
	}
	_, err := currency.ParseISO(word)
	return err == nil
}

// Currency returns the sign, code or word that makes text a sum of money, or "".
// A code or a word must stand next to a number.
func Currency(text string) string {
	if !hasDigit(text) {
		return ""
	}
	if at := strings.IndexFunc(text, IsCurrency); at >= 0 {
		_, size := utf8.DecodeRuneInString(text[at:])
		return text[at : at+size]
	}
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		end := numberEnd(text, i)
		before, after := strings.TrimRight(text[:i], " ."), strings.TrimLeft(text[end:], " .,:-–—")
		hasMark := strings.ContainsAny(text[i:end], ".,")
		for _, word := range [...]string{
			before[len(strings.TrimRightFunc(before, isWordRune)):],
			after[:len(after)-len(strings.TrimLeftFunc(after, isWordRune))],
		} {
			// "Ft" is Hungary's, and "ft" a length.
			if IsCurrencyCode(word) || word == "Ft" || isAmong(currencyWords, word) ||
				hasMark && (isCode(word) || isAmong(measureWords, word)) {
				return word
			}
		}
		i = end
	}
	return ""
}

// CutCurrency returns what stands before and after the currency of a sum. The letters of "R$" or "US$" go with its sign.
func CutCurrency(text string) (before, after string, found bool) {
	sign := Currency(text)
	if sign == "" {
		return text, "", false
	}
	before, after, _ = strings.Cut(text, sign)
	return strings.TrimRightFunc(before, unicode.IsUpper), after, true
}

// withoutCurrency returns a text less the currency at its end, such as "€", "R$ " or "CHF ".
func withoutCurrency(text string) string {
	rest := strings.TrimSuffix(text, " ")
	if bare := strings.TrimRightFunc(rest, IsCurrency); bare != rest {
		if country := strings.TrimRightFunc(bare, unicode.IsUpper); len(bare)-len(country) <= len("MXN") {
			return country
		}
		return bare
	}
	rest = strings.TrimSuffix(rest, ".")
	bare := strings.TrimRightFunc(rest, unicode.IsLetter)
	if word := rest[len(bare):]; strings.HasSuffix(bare, "-") && (IsCurrencyCode(word) || isAmong(currencyWords, word)) {
		return bare
	}
	return text
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isAmong(words []string, word string) bool {
	return word != "" && slices.ContainsFunc(words, func(known string) bool {
		return len(known) == len(word) && strings.EqualFold(known, word)
	})
}

// hasDigit looks for one of any script.
func hasDigit(text string) bool {
	for i := range len(text) {
		if c := text[i]; isDigit(c) || c >= utf8.RuneSelf {
			return strings.ContainsFunc(text[i:], unicode.IsDigit)
		}
	}
	return false
}
