package record

import (
	"strings"
	"testing"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const searchPage = `<form><label>Search <input h=q name=q></label><button h=go >Go</button></form><ul><li><a h=new href=/new>New</a></ul>`

func results(vat string) string {
	return searchPage + `<p>Results for <b>NO123</b></p><table><tr><th>VAT<th>Name<th><tr><td>` + vat + `<td>Old<td><a h=edit href=/9>Edit</a></table>`
}

func updates() *tape {
	p := open("/list", searchPage).fill("q", "NO123").click("go").send("POST /list", "q=NO123", 200).load("/list", results("NO123"))
	p.click("edit").send("GET /9", "", 200).load("/9", form(field("Name", "name"))).fill("name", "Acme Ltd")
	return p.click("save").send("POST /9", "name=Acme+Ltd", 303).load("/list", `<p class=flash>It was changed.`)
}

func creates() *tape {
	p := open("/list", searchPage).fill("q", "SE456").event(page.Keyed, "q", "Enter").send("POST /list", "q=SE456", 200)
	p.load("/list", searchPage+"<p>No results for SE456").click("new").send("GET /new", "", 200)
	p.load("/new", form(field("VAT", "vat")+field("Name", "name"))).fill("vat", "SE456").fill("name", "Birch AB")
	return p.click("save").send("POST /new", "vat=SE456&name=Birch+AB", 303).load("/list", `<p class=flash>It was added.`)
}

func add(t *testing.T, file string, p *tape, row int) *Result {
	t.Helper()
	o := options(acme, birch)
	o.Row = row
	r, err := Add([]byte(file), p.Recording, o)
	if err != nil {
		t.Fatalf("%v\n%s", err, file)
	}
	return r
}

const upsert = `
	repeatable: true
	- first_of:
	- if: {role: link, name: Edit, in: "{{vat}}", column: VAT}
	- if: No results for
	else:
	- wait: 1s
	- if: {role: link, name: Edit, in: "{{vat}}", column: VAT}
	steps:
	- click: {role: link, name: Edit, in: "{{vat}}", column: VAT}
	- {fill: {label: Name}, value: "{{name}}"}
	- click: {role: button, name: Save}
	commit: true
	expect: It was changed
	else:
	- if: {text: No results for, not: true}
	steps:
	- if: {role: link, name: Edit, not: true}
	fail: 'the record may exist, as this is not the search result: it lacks the text "No results for" and link "Edit"'
	- click: {role: link, name: New}
	- {fill: {label: VAT}, value: "{{vat}}"}
	- {fill: {label: Name}, value: "{{name}}"}
	- click: {role: button, name: Save}
	commit: true
	expect: It was added`

func TestASecondRecordingMakesABranchInEitherOrder(t *testing.T) {
	const search = `- {fill: {label: Search}, value: "{{vat}}"}` + "\n"
	want := strings.ReplaceAll(upsert, "It was", "was")
	wantSteps(t, add(t, string(creates().compose(t, birch, acme).File), updates(), 0), search+"- press: Enter"+want)
	r := add(t, "# Mine.\n"+string(updates().compose(t, acme, birch).File), creates(), 1)
	wantSteps(t, r, search+"- click: {role: button, name: Go}"+want)
	if !strings.HasPrefix(string(r.File), "# Mine.\n") || r.Sending != Sent || r.Row != 1 {
		t.Errorf("row %d is %v, or the comment is lost", r.Row, r.Sending)
	}
	for row, p := range []*tape{updates(), creates()} {
		if again := add(t, string(r.File), p, row); string(again.File) != string(r.File) {
			t.Errorf("a way that the task has changes it to:\n%s", again.File)
		}
	}
	c := newColumns([]task.Row{task.Row(acme)}, 0)
	if found := c.match(outline.Read(open("/", results("NO1234")).tree()), *r.Task.Steps[3].If.Element()); len(found) > 0 {
		t.Errorf("the key NO123 picks %v in the row of NO1234", found)
	}
}

func TestARecordIsNeverKnownByAnEchoOfTheSearch(t *testing.T) {
	cards := func(vat string) string {
		return searchPage + `<div><p>Results for <b>NO123</b></p><div class=card><b>` + vat + `</b><a h=edit href=/9>Edit</a></div></div>`
	}
	p := open("/list", searchPage).fill("q", "NO123").click("go").send("GET /list?q=NO123", "", 200).load("/list?q=NO123", cards("NO123"))
	p.click("edit").send("GET /9", "", 200).load("/9", form(field("Name", "name"))).fill("name", "Acme Ltd").save("name=Acme+Ltd")
	r, c := p.compose(t, acme, birch), newColumns([]task.Row{task.Row(acme)}, 0)
	for vat, count := range map[string]int{"NO123": 1, "NO1234": 0} {
		if found := c.match(outline.Read(open("/", cards(vat)).tree()), *r.Task.Steps[2].Click); len(found) != count {
			t.Errorf("the card of %s gives %v with:\n%s", vat, found, r.File)
		}
	}
	// A search that leads straight to its one result.
	p = open("/list", searchPage).fill("q", "NO123").click("go").send("GET /list?q=NO123", "", 303)
	p.load("/9", form(`<input name=vat value=NO123 readonly>`+field("Name", "name"))).fill("name", "Acme Ltd").save("name=Acme+Ltd")
	want(t, p.compose(t, acme, birch), `wait: {css: '[name="vat"][value="{{vat}}"]'}`)
}

func TestOtherWaysOfParting(t *testing.T) {
	stops := open("/list", searchPage).fill("q", "NO123").click("go").send("POST /list", "q=NO123", 200).load("/list", results("NO123"))
	want(t, add(t, string(creates().compose(t, birch, acme).File), stops, 0), "- skip: it is there already")

	one := func(vat, answer string) *tape {
		p := open("/new", form(field("VAT", "vat"))).fill("vat", vat)
		return p.click("save").send("POST /new", "vat="+vat, 303).load("/done", "<p class=flash>"+answer)
	}
	want(t, add(t, string(one("NO123", "Item added").compose(t, acme, birch).File), one("SE456", "Item updated"), 1),
		"if: Item added", "if: Item updated", "means: saved", "!expect:")

	const both = `<a h=a href=/a>Company</a><a h=b href=/b>Person</a>`
	way := func(link, vat string) *tape {
		return open("/", both).click(link).send("GET /"+link, "", 200).load("/"+link, form(field("VAT", "vat"))).fill("vat", vat).save("vat=" + vat)
	}
	o := options(acme, birch)
	o.Row = 1
	r, err := Add(way("a", "NO123").compose(t, acme, birch).File, way("b", "SE456").Recording, o)
	if err == nil || !strings.Contains(err.Error(), "nothing on that page tells") || r.Sending != Sent {
		t.Errorf("two ways that nothing tells apart give %v:\n%s", err, r.File)
	}
}

func TestACardIsKnownByItsHeading(t *testing.T) {
	for _, tag := range []string{"li", "div"} {
		cards := searchPage + `<div><` + tag + `><h3>NO123</h3><a h=edit href=/9>Edit</a></` + tag + `></div>`
		p := open("/list", searchPage).fill("q", "NO123").click("go").send("GET /list?q=NO123", "", 200).load("/list?q=NO123", cards)
		p.click("edit").send("GET /9", "", 200).load("/9", form(field("Name", "name"))).fill("name", "Acme Ltd").save("name=Acme+Ltd")
		want(t, p.compose(t, acme, birch), `{role: link, name: Edit, in: "{{vat}}", column: heading}`)
	}
}
