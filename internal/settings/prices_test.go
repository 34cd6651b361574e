package settings

import (
	"fmt"
	"strings"
	"testing"
)

func TestPrices(t *testing.T) {
	for text, want := range map[string]string{
		"$0.15/$0.60": "&{$ 0.15 0.6}", "3 / 15": "&{ 3 15}", "2/8 €": "&{€ 2 8}", "CHF 1/4": "&{CHF 1 4}", "0/0": "&{ 0 0}",
		"0,15": "single quotes", ".50/0": "single quotes", "bash.15/bash.60": "single quotes", "-1/2": "single quotes",
		"1/2/3": "single quotes", "NaN/1": "single quotes", "$1/€2": "one currency",
	} {
		s, err := From(map[string]string{ModelPrice.Name: text})
		if got := fmt.Sprint(ModelPrice.Get(s), err); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestPlaces(t *testing.T) {
	for text, want := range map[string]string{"None": "[] <nil>", "a:1, [::1]:2": "[a:1 [::1]:2] <nil>", "11434": "their ports"} {
		s, err := From(map[string]string{ModelPlaces.Name: text})
		if got := fmt.Sprint(ModelPlaces.Get(s), err); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}
