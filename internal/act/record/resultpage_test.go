package record

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/task"
)

const (
	// layout is on every page of the site, also on its errors.
	layout = `<header><h1>ERP</h1><input type=search name=all><a href=/me>Edit</a></header><a h=new href=/new>New</a>`
	frame  = layout + `<h2>Suppliers</h2><form><label>Search <input h=q name=q></label><button h=go >Go</button></form>`
	header = `<table><tr><th>VAT<th>Name<th>`
)

func listOf(vat string) string {
	return frame + header + `<tr><td>` + vat + `<td>Old<td><a h=edit href=/9>Edit</a></table>`
}

func searchFor(vat, result string) *tape {
	return open("/list", frame).fill("q", vat).click("go").send("GET /list?q="+vat, "", 200).load("/list?q="+vat, result)
}

func createAfter(result string) *tape {
	p := searchFor("SE456", result).click("new").send("GET /new", "", 200)
	p.load("/new", form(field("VAT", "vat")+field("Name", "name"))).fill("vat", "SE456").fill("name", "Birch AB")
	return p.save("vat=SE456&name=Birch+AB")
}

// failsOn reports whether the branch of a task fails a row whose search has led to a page without its record.
func failsOn(t *task.Task, html string) bool {
	m := &merger{composer: &composer{columns: newColumns([]task.Row{task.Row(birch)}, 0)}}
	m.last = outline.Read(open("/", html).tree())
	return slices.ContainsFunc(t.Steps[len(t.Steps)-1].Else, func(s task.Step) bool { return guards(&s) && m.stops(s) })
}

func TestARecordIsMissingOnlyFromTheResultOfItsSearch(t *testing.T) {
	updates := func() *tape {
		p := searchFor("NO123", listOf("NO123")).click("edit").send("GET /9", "", 200).load("/9", form(field("Name", "name")))
		return p.fill("name", "Acme Ltd").save("name=Acme+Ltd")
	}
	const worded, bare = frame + `<p>No results`, frame + header + `</table>`
	broken := []string{
		layout + `<h2>Down for maintenance</h2>`, layout + `<h2>Suppliers</h2><p>Try again later`,
		layout + `<label>Password <input type=password></label>`, frame + `<p class=error>The index is locked`,
	}
	for name, c := range map[string]struct {
		recorded  string
		good, bad []string
	}{
		"words":          {worded, nil, []string{frame + `<p>Try again later`}},
		"a bare table":   {bare, nil, nil},
		"only lookalike": {listOf("SE4567"), []string{worded, bare, frame}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			for _, r := range []*Result{
				add(t, string(updates().compose(t, acme, birch).File), createAfter(c.recorded), 1),
				add(t, string(createAfter(c.recorded).compose(t, birch, acme).File), updates(), 0),
			} {
				for _, html := range slices.Concat(c.good, c.bad, broken, []string{c.recorded, listOf("SE4568")}) {
					if want := slices.Contains(c.bad, html) || slices.Contains(broken, html); failsOn(r.Task, html) != want {
						t.Errorf("want failing to be %t on %s with:\n%s", want, strings.TrimPrefix(html, layout), r.File)
					}
				}
				if again := add(t, string(r.File), createAfter(c.recorded), 1); string(again.File) != string(r.File) {
					t.Errorf("a way that the task has changes it to:\n%s", again.File)
				}
			}
		})
	}
	if r := add(t, string(updates().compose(t, acme, birch).File), createAfter(bare), 1); !failsOn(r.Task, frame) {
		t.Errorf("an empty list was seen with its header, and one without passes:\n%s", r.File)
	}
}

func TestNoBranchIsMadeWithNoSignOfAResultPage(t *testing.T) {
	found := searchFor("NO123", form(`<input name=vat value=NO123 readonly>`+field("Name", "name")))
	o := options(acme, birch)
	o.Row = 1
	file := found.fill("name", "Acme Ltd").save("name=Acme+Ltd").compose(t, acme, birch).File
	_, err := Add(file, createAfter(layout).Recording, o)
	if !errors.Is(err, errNoResultPage) {
		t.Errorf("got %v", err)
	}
}
