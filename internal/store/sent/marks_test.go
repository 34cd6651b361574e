package sent

import (
	"slices"
	"testing"

	"github.com/rote/rote/task"
)

const form = "name: add\nurl: https://erp.example/new\nsteps: [{act: 'Type {{name}} and {{price}}'}]\n"

func parse(t *testing.T, source string) *task.Task {
	t.Helper()
	parsed, err := task.Parse("task.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestOnlyTasksThatMayChangeSomethingAreTracked(t *testing.T) {
	for source, want := range map[string]bool{
		form:                                 true,
		form + "repeatable: true":            false,
		form + "repeatable: true\nkey: name": true,
		"name: read\nschema: {type: object, properties: {a: {type: string}}}": false,
	} {
		if Tracks(parse(t, source)) != want {
			t.Errorf("Tracks is not %t for:\n%s", want, source)
		}
	}
}

func TestWhichRowsShareAMark(t *testing.T) {
	m := newMarker(parse(t, form))
	first := m.marks(task.Row(`{"name": "Café Nord", "price": "1.5"}`), "https://erp.example/new")
	shares := func(row, url string) bool {
		return slices.ContainsFunc(m.marks(task.Row(row), url), func(other mark) bool { return other.digest == first[0].digest })
	}
	for row, want := range map[string]bool{
		`{"name":"Café Nord","price":2,"price_as_written":1.5}`:  true,
		`{"price": 1.50, "name": " Café  Nord"}`:                 true,
		`{"name": "Cafe\u0301 Nord", "price": "1.5"}`:            true,
		`{"name": "Café Nord", "price": "1.5", "note": "later"}`: true,
		`{"name": "Café Nord", "price": "1.500"}`:                false,
		`{"name": "Café Nord", "price": "15"}`:                   false,
		`{"name": "café nord", "price": "1.5"}`:                  false,
	} {
		if shares(row, "https://erp.example/other") != want {
			t.Errorf("%s: sharing a mark is not %t", row, want)
		}
	}
	if shares(`{"name": "Café Nord", "price": "1.5"}`, "https://staging.example/new") {
		t.Error("a row for another host shares a mark")
	}
}

func TestKeysIgnoreCaseWidthAndSpaces(t *testing.T) {
	for key, same := range map[string]bool{
		"inv-1": true, "INV - 1": true, "ＩＮＶ-１": true, "İnv\u200b-1": true, "INV-01": false, "INV1": false,
	} {
		if (keyDigest(key) == keyDigest("INV-1")) != same {
			t.Errorf("%q: being the same key is not %t", key, same)
		}
	}
	if !slices.Contains(keySpellings("acme  ltd"), hash([]byte("Acme Ltd"))) {
		t.Error("a key as version 0.1 stored it is not looked for")
	}
}
