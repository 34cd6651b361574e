package extractor

import (
	"encoding/json"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

func appendFigureTraits(traits []trait, n dom.Node, text string, p *place, s scope) []trait {
	own, r := form(literal.ASCIIDigits(text)), &p.Readers[0]
	if r.As == asNumber || isMoney(text) {
		traits = append(traits, trait{formTrait, own}, trait{unitTrait, unitOf(own)})
		traits = append(traits, trait{numbersTrait, fewCounts[min(strings.Count(own, "#"), len(fewCounts)-1)]})
	}
	if !visible(n, s) {
		return traits
	}
	top := s.top(n)
	if from, after := beside(n, top, dom.Node.Next); after.OK() && after.IsText() && !from.Block() {
		traits = append(traits, trait{afterTrait, form(after.Text())})
	} else {
		traits = append(traits, trait{afterTrait, ""})
	}
	if r.As == asNumber || r.As == asDate || isMoney(text) {
		// Fewer rivals than before mislead only a locator that counts.
		count := min(rivals(n, top, own), len(fewCounts)-1)
		for ; count >= 0; count-- {
			if traits = append(traits, trait{rivalTrait, fewCounts[count]}); p.Finders[0].kind() == byPosition {
				break
			}
		}
	}
	return traits
}

// hasThreeDecimals reports whether the mark that was taken for a decimal one could
// be one between thousands.
func hasThreeDecimals(value json.Number, text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(string(value), "-"), ".")
	if len(whole) > 3 || len(fraction) > 3 {
		return false
	}
	fraction += "000"[len(fraction):]
	return strings.Contains(text, whole+"."+fraction) || strings.Contains(text, whole+","+fraction)
}

var fewCounts = []string{"0", "1", "2", "3", "4 or more"}

// unitOf returns the currency in a form, and a letter that scales its number.
func unitOf(form string) string {
	unit := strings.Map(func(r rune) rune {
		if literal.IsCurrency(r) || r == '%' {
			return r
		}
		return -1
	}, form)
	if unit == "" {
		unit = literal.Currency(strings.ReplaceAll(form, "#", "0.0"))
	}
	if numbers := literal.Numbers(strings.Replace(form, "#", "1", 1)); len(numbers) > 0 && numbers[0].Magnitude() > 0 {
		unit += " scaled"
	}
	return unit
}
