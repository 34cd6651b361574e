package extractor

import (
	"encoding/json"
	"strings"

	"github.com/rote/rote/internal/literal"
)

// unshown returns a value that was found in a page's data, and that its visible text lacks, or nil.
// What a page tells machines is often spelled otherwise than what it shows, or is out of date.
func unshown(got finding, s scope) any {
	if s.text == "" {
		// Pieces of text touch or not by their markup, so spaces are left out.
		s.text = strings.ReplaceAll(s.shown.Text(), " ", "")
	}
	for _, value := range asList(got.value) {
		switch v := value.(type) {
		case string:
			if got.reader != nil && got.reader.As == "" && !strings.Contains(s.text, strings.ReplaceAll(v, " ", "")) {
				return value
			}
		case json.Number:
			if s.numbers == nil {
				s.numbers = numbersIn(literal.ASCIIDigits(s.shown.Text()))
			}
			if !s.numbers[strings.TrimPrefix(literal.Canonical(string(v)), "-")] {
				return value
			}
		}
	}
	return nil
}
