package outcome

import (
	"strings"
	"testing"
)

func TestDenies(t *testing.T) {
	for text, want := range map[string]bool{
		"The record could not be [saved].":              true,
		"It wasn’t [saved]":                             true,
		"No records were [saved]":                       true,
		"Give a name before it is [saved]":              true,
		"[Acme] already exists":                         true,
		"供应商未[添加]":                                      true,
		"0 records [saved]":                             true,
		"[Gespeichert] wurde nichts":                    true,
		"Le client n'a pas été [enregistré]":            true,
		"No se ha [guardado]":                           true,
		"Запись не [сохранена]":                         true,
		"[保存]できませんでした":                                  true,
		"[保存]失败":                                        true,
		"[저장]하지 못했습니다":                                  true,
		"[Kayıt] yapılamadı":                            true,
		"The record was [saved]. No action is needed.":  false,
		"Order No 12 was [saved]":                       false,
		"10 records [saved] with no errors":             false,
		"Het is nu [opgeslagen]":                        false,
		"The user is [not active] any more":             false,
		"The note was [saved]. It cannot be taken back": false,
		"[保存]しました":                                      false,
	} {
		_, words, _ := strings.Cut(text, "[")
		words, _, _ = strings.Cut(words, "]")
		if got := Denies(strings.NewReplacer("[", "", "]", "").Replace(text), words, ""); got != want {
			t.Errorf("%s: %t", text, got)
		}
	}
}

// answer makes one of "slot:text" pairs.
func answer(lines ...string) Answer {
	a := Answer{Status: 200}
	for _, line := range lines {
		slot, text, _ := strings.Cut(line, ":")
		a.Lines = append(a.Lines, Line{Slot: slot, Text: text})
	}
	return a
}

func TestOnlyAFamiliarAnswerHasAMeaning(t *testing.T) {
	saved := func(lines ...string) Example { return Example{Answer: answer(lines...), Meaning: Saved} }
	one := []Example{saved("p:{{name}} is no. A-17, 3 lines"), {Answer: answer("p:Taken"), Meaning: Refused}}
	clerks := []Example{saved("h1:Done", "p:Clerk Ann"), saved("h1:Done", "p:Clerk Bob"), saved("h1:Done", "p:Clerk Eve")}
	for name, c := range map[string]struct {
		known  []Example
		answer Answer
		want   Meaning
	}{
		"other values and numbers":  {one, answer("p:{{title}} is no. A-2090, 12 lines"), Saved},
		"none of something":         {one, answer("p:{{name}} is no. A-18, 0 lines"), Unknown},
		"a refusal":                 {one, answer("p:Taken"), Refused},
		"a line more":               {one, answer("p:{{name}} is no. A-18, 3 lines", "b:On hold"), Unknown},
		"another status":            {one, Answer{Status: 409, Lines: one[0].Answer.Lines}, Unknown},
		"both meanings":             {append(one, saved("p:Taken")), answer("p:Taken"), Unknown},
		"what has differed twice":   {clerks[:2], answer("h1:Done", "p:Clerk Kim"), Unknown},
		"what differs every time":   {clerks, answer("h1:Done", "p:Clerk Kim"), Saved},
		"something else in its way": {clerks, answer("h1:Done", "p:Varattu"), Unknown},
		"a denial in its place":     {clerks, answer("h1:Done", "p:Clerk not found"), Unknown},
		"nothing left to go by":     {[]Example{saved("p:Fine"), saved("p:Good"), saved("p:Done")}, answer("p:Varattu"), Unknown},
	} {
		if got := Judge(c.answer, c.known).Meaning; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
