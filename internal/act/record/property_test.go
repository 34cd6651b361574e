package record

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rote/rote/internal/page"
)

// wander makes a recording of someone who clicks and types at random.
func wander(random *rand.Rand) *tape {
	const html = `<nav><a h=out href=/logout>Log out</a></nav><h1 h=title>Edit NO123</h1><div h=blank ></div>
		<form><label h=label>Search <input h=q name=q></label><input h=password type=password><select h=list><option>Oslo</select>
		<div><input h=combo role=combobox></div><ul role=listbox hidden><li h=option role=option>Oslo</ul><input h=box type=checkbox>
		<input h=radio type=radio><input h=file type=file><button h=save >Save</button><button h=icon ></button></form>
		<table><tr><th>VAT<th><tr h=row><td h=cell>NO123<td><a h=edit href=/1>Edit</a></table>`
	one := func(words string) string { all := strings.Fields(words); return all[random.IntN(len(all))] }
	p, notices := open("/list?q=NO123", html), "Saved Failed"
	for range random.IntN(25) {
		anything := one("out title blank label q password list combo option box radio file save icon row cell edit gone")
		switch random.IntN(11) {
		case 0, 1, 2:
			p.click(anything)
		case 3:
			p.fill(one("q combo"), one("NO123 Oslo 14.03.2027 12,5 x"))
		case 4:
			p.fill("password", "open-sesame")
			notices += " open-sesame" // a site may repeat it
		case 5:
			p.event(page.Keyed, anything, one("Enter Tab Escape"))
		case 6:
			p.event(page.EventKind(one("double_click right_click drag accepted declined alerted downloaded")), anything, "Sure?")
		case 7:
			input := strings.Split(one("picked/list/Oslo toggled/box/true toggled/radio/true attached/file/a.txt"), "/")
			p.event(page.EventKind(input[0]), input[1], input[2])
		case 8:
			p.send(one("GET POST PUT")+" "+one("/save /list?q=NO123"), one(`q=NO123 {"a":1}`), []int{0, 200, 303, 500}[random.IntN(4)])
		case 9:
			p.change(" hidden", "", "<h1", "<p class="+one("flash error")+">"+one(notices)+"</p><h1")
		default:
			p.event(page.EventKind(one("opened returned shown")), "", site+"/list").load(one("/list /login /1"), html)
		}
	}
	return p
}

func TestAnyRecordingMakesAValidTaskWithoutItsPassword(t *testing.T) {
	const rounds = 80
	random, made := rand.New(rand.NewPCG(1, 2)), 0
	for round := range rounds {
		r, err := Compose(wander(random).Recording, options(acme, birch))
		if errors.Is(err, ErrNothing) {
			continue
		} else if err != nil {
			t.Errorf("round %d: %v\n%s", round, err, r.File)
			continue
		}
		made++
		want(t, r, "!sesame")
		// A second recording may have no place in the task, but must not spoil it.
		added, err := Add(r.File, wander(random).Recording, options(acme, birch))
		if want(t, added, "!sesame"); err != nil && strings.Contains(err.Error(), "valid task") {
			t.Errorf("round %d: %v\n%s", round, err, added.File)
		}
	}
	if made < rounds/2 {
		t.Errorf("only %d recordings made a task", made)
	}
}
