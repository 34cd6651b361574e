package record

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const site = "https://erp.example"

// A tape makes a recording by hand. Its pages name their elements with the attribute h.
type tape struct {
	Recording

	now           time.Time
	loads         int
	address, html string
}

func open(path, html string) *tape {
	return (&tape{Recording: Recording{URL: site + path}, now: time.Unix(1e9, 0)}).load(path, html)
}

func (p *tape) handle(name string) int64 { return int64(p.loads)<<32 | int64(dom.Hash(name)) }

func (p *tape) tree() *dom.Page {
	b := dom.NewBuilder(p.address)
	var add func(n dom.Node, place string)
	add = func(n dom.Node, place string) {
		for i, child := range slices.Collect(n.Children()) {
			name := fmt.Sprint(place, "/", child.Tag(), i)
			if child.IsText() {
				b.Text(child.Written())
				continue
			} else if child.HasAttr("h") {
				name = child.Attr("h")
			}
			b.Open(child.Tag(), slices.Collect(child.Attrs()), dom.State{Hidden: child.Hidden(), Handle: p.handle(name)})
			add(child, name)
			b.Close()
		}
	}
	add(dom.Parse(p.address, "<html><body>"+p.html).Root(), "")
	return b.Page()
}

func (p *tape) event(kind page.EventKind, name, value string) *tape {
	p.now = p.now.Add(time.Second)
	e := page.Event{Kind: kind, At: p.now, Value: value, Secret: strings.Contains(name, "password")}
	if name != "" {
		e.Node = p.handle(name)
	}
	if name != "" || kind == page.Shown {
		e.Page = p.tree()
	}
	p.Events = append(p.Events, e)
	return p
}

func (p *tape) load(path, html string) *tape {
	p.loads, p.address, p.html = p.loads+1, site+path, html
	return p.event(page.Shown, "", "")
}

// change replaces texts of the page, given in pairs.
func (p *tape) change(pairs ...string) *tape {
	p.html = strings.NewReplacer(pairs...).Replace(p.html)
	return p.event(page.Shown, "", "")
}

func (p *tape) click(name string) *tape { return p.event(page.Clicked, name, "") }

// fill clicks a field, and types a text into it in two parts.
func (p *tape) fill(name, text string) *tape {
	p.click(name).event(page.Typed, name, "").event(page.Typed, name, text[:len(text)/2]).event(page.Typed, name, text)
	if strings.Contains(name, "password") {
		return p
	}
	return p.change("h="+name+" ", fmt.Sprintf("h=%s value=%q ", name, text))
}

// send is a request such as "POST /users", which a script makes if its body is JSON.
func (p *tape) send(line, body string, status int) *tape {
	method, path, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, site+path, nil)
	if !strings.HasPrefix(body, "{") {
		r.Header = http.Header{"Upgrade-Insecure-Requests": {"1"}, "Content-Type": {"application/x-www-form-urlencoded"}}
	}
	p.Requests = append(p.Requests, &Request{Request: wire.Parse(r, []byte(body), true), At: p.now.Add(time.Millisecond), Status: status})
	return p
}

// save clicks the button of a form, which the site takes.
func (p *tape) save(body string) *tape {
	return p.click("save").send("POST /save", body, http.StatusSeeOther).load("/done", `<p class=flash>The record was saved.`)
}

func options(rows ...string) Options {
	o := Options{Name: "erp", File: "erp.yaml", Login: "erp"}
	for _, row := range rows {
		o.Rows = append(o.Rows, task.Row(row))
	}
	return o
}

func (p *tape) compose(t *testing.T, rows ...string) *Result {
	t.Helper()
	result, err := Compose(p.Recording, options(rows...))
	if err != nil {
		t.Fatalf("%v\n%s", err, result.File)
	}
	return result
}

// wantSteps compares the task from its own steps on, line by line, less indents and comments.
func wantSteps(t *testing.T, r *Result, want string) {
	t.Helper()
	lines := func(text string) (all []string) {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				all = append(all, line)
			}
		}
		return all
	}
	if _, got, _ := strings.Cut(string(r.File), "\nsteps:\n"); !slices.Equal(lines(got), lines(want)) {
		t.Errorf("got:\n%s\nnotes: %q\nwant:%s", r.File, r.Notes, want)
	}
}

// want looks for texts in the task and its notes.
func want(t *testing.T, r *Result, texts ...string) {
	t.Helper()
	all := string(r.File) + strings.Join(r.Notes, "\n")
	for _, text := range texts {
		if absent, not := strings.CutPrefix(text, "!"); strings.Contains(all, absent) == not {
			t.Errorf("want %q in:\n%s", text, all)
		}
	}
}

func form(fields string) string {
	return `<form h=form>` + fields + `<button h=save >Save</button></form>`
}

func field(label, name string) string {
	return fmt.Sprintf(`<label>%s <input h=%s name=%[2]s></label>`, label, name)
}
