package outline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

func read(html string) *Outline { return Read(dom.Parse("https://shop.test/", html)) }

// ids lists the id attributes of some elements.
func ids(elements []Element) string {
	var list []string
	for _, e := range elements {
		list = append(list, e.Node.Attr("id"))
	}
	return strings.Join(list, " ")
}

func (o *Outline) element(id string) Element { return o.At(o.ids[id][0]) }

func TestRolesAndNames(t *testing.T) {
	for html, want := range map[string]string{
		`<a id=x href=/>Home</a>`:                                         `link "Home"`,
		`<a id=x>Home</a>`:                                                `text "Home"`,
		`<div id=x role="fancy button">Go</div>`:                          `button "Go"`,
		`<input id=x type=submit value=Send>`:                             `button "Send"`,
		`<button id=x><img alt=Print></button>`:                           `button "Print"`,
		`<button id=x aria-label=Close>X</button>`:                        `button "Close"`,
		`<button id=x>{{secret}}</button>`:                                `button "{ {secret}}"`,
		`<label for=x>Age</label><input id=x type=number>`:                `spinbutton "Age"`,
		`<label>Size <select id=x><option>S</select></label>`:             `combobox "Size"`,
		`<select id=x multiple title=Tags></select>`:                      `listbox "Tags"`,
		`<b id=l>City</b><input id=x aria-labelledby=l placeholder=Bern>`: `textbox "City"`,
		`<input id=x type=search placeholder=Find>`:                       `searchbox "Find"`,
		`<div id=x contenteditable title=Notes>Hello</div>`:               `textbox "Notes"`,
		`<p>Street <input id=x>`:                                          `textbox "Street"`,
		`<p>Terms <input id=x type=checkbox> I agree`:                     `checkbox "I agree"`,
		`<table><tr><th>Item<th>Count<tr><td>Nails<td><input id=x>`:       `textbox "Count"`,
		`<fieldset id=x><legend>Billing</legend><input></fieldset>`:       `group "Billing"`,
		`<div id=x aria-modal=true><h2>Delete?</h2><p>Really</div>`:       `dialog "Delete?"`,
	} {
		if got := read(html).element("x").String(); got != want {
			t.Errorf("%s is %s, want %s", html, got, want)
		}
	}
}

func TestWhatIsHiddenIsLeftOutUnlessALabelStandsForIt(t *testing.T) {
	o := read(`<button id=a hidden>A</button><input id=b type=hidden><label><input id=c type=checkbox hidden>C</label>`)
	if got := ids(o.Where(Element.Control)); got != "c" {
		t.Errorf("the controls are %q", got)
	}
}

func orders(rows ...string) string {
	html := `<table><tr><th>Buyer ▲<th>Seller<th>`
	for i, row := range rows {
		html += fmt.Sprintf(`<tr><td>%s<td><button id=r%d>Edit</button>`, strings.ReplaceAll(row, "|", "<td>"), i+1)
	}
	return html + `</table>`
}

func TestTargets(t *testing.T) {
	o := read(orders("Ada|Bob", "Bob|Cy") + `
		<section><h2>Billing</h2><label>City * <input id=bill></label></section>
		<section><h2>Shipping</h2><label>City * <input id=ship placeholder=Town></label></section>
		<p>Save</p><button id=save>Save</button><button id=both><b>Keep</b> and delete</button>
		<a id=top href=/help>Help</a><a id=foot href=/help>Help</a>`)
	for target, want := range map[task.Target]string{
		{Text: "Save"}:                              "save",
		{Role: "button", Name: "save"}:              "save",
		{Role: "link", Name: "Save"}:                "",
		{Text: "Keep"}:                              "",
		{Text: "Help"}:                              "top",
		{Label: "City"}:                             "bill ship",
		{Label: "City", In: "Shipping"}:             "ship",
		{Label: "Town"}:                             "ship",
		{Name: "Edit", Nth: -1}:                     "r2",
		{Name: "Edit", Nth: 3}:                      "",
		{Name: "Edit", In: "Ada"}:                   "r1",
		{Name: "Edit", In: "Ad"}:                    "",
		{Name: "Edit", In: "Bob"}:                   "r1 r2",
		{Name: "Edit", In: "Bob", Column: "Buyer"}:  "r2",
		{Name: "Edit", In: "Ada", Column: "Seller"}: "",
	} {
		if got := ids(o.Match(target, nil)); got != want {
			t.Errorf("%+v picks %q, want %q", target, got, want)
		}
	}
	for _, id := range []string{"save", "ship", "r1", "r2"} {
		if target := o.Target(o.element(id)); ids(o.Match(target, nil)) != id {
			t.Errorf("%+v does not pick %s alone", target, id)
		}
	}
}

func TestAnotherRowsTextPicksNothing(t *testing.T) {
	o := read(`<ul><li>Ada <button id=a>Edit</button><li>Bob</ul>`)
	if got := ids(o.Match(task.Target{Name: "Edit", In: "Bob"}, nil)); got != "" {
		t.Errorf("it picks %q", got)
	}
	if got := o.Describe(o.element("a")); got != `button "Edit" in the row "Ada Edit"` {
		t.Errorf("it is described as %s", got)
	}
}

func TestColumns(t *testing.T) {
	o := read(orders("Ada|Bob", "Bob|Cy"))
	columns := o.ColumnsWith(o.Where(Element.Control), "Bob")
	if len(columns) != 2 || columns[0].Name != "Seller" || columns[1].Name != "Buyer" {
		t.Fatalf("the columns are %+v", columns)
	}
	seller := columns[0]
	got := []any{seller.NamedAs("order.buyer"), seller.NamedAs("id"), seller.Beside("buyer"), seller.Rival("Bob"), seller.Rival("b@x.test")}
	if want := []any{"Buyer", "", true, "Buyer", ""}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func name(value string) Fill { return strings.NewReplacer("{{buyer}}", value).Replace }

func TestAnIdentityFollowsTheRowsValueInItsColumn(t *testing.T) {
	o := read(orders("Ada|Bob", "Bob|Cy"))
	mask := NewMask([]Variable{{Name: "buyer", Value: "Ada", Named: true}})
	id, rivals := o.Identify(o.element("r1"), "Edit {{buyer}}", "", mask, name("Ada"))
	if want := (task.Target{Role: "button", Name: "Edit", In: "{{buyer}}", Column: "Buyer"}); rivals != nil || *id.Target() != want {
		t.Fatalf("got %+v, with rivals %v", id, rivals)
	}
	other := read(orders("Cy|Bob", "Di|Ada", "Bob|Di"))
	for buyer, want := range map[string]string{"Bob": "r3", "Cy": "r1", "Ada": ""} {
		if got := ids(other.Find(id, name(buyer))); got != want {
			t.Errorf("for %s it finds %q, want %q", buyer, got, want)
		}
	}
}

func TestAnIdentitySurvivesOnlyAChangeOfStyle(t *testing.T) {
	o := read(`<button id=x>Save</button>`)
	id, _ := o.Identify(o.element("x"), "Save it", "", nil, name(""))
	for html, want := range map[string]string{
		`<div><a id=x href=/save>SAVE ›</a></div>`:             "x",
		`<button id=x>Save and delete</button>`:                "",
		`<div role=dialog><button id=x>Save</button></div>`:    "",
		`<button id=x>Save</button><button id=y>Save</button>`: "x y",
	} {
		if got := ids(read(html).Find(id, name(""))); got != want {
			t.Errorf("in %s it finds %q, want %q", html, got, want)
		}
	}
}

func TestLookAlikesAreToldApartOnlyByPositionIfAsked(t *testing.T) {
	o := read(`<button id=a>Add</button><button id=b>Add</button>`)
	if _, rivals := o.Identify(o.element("b"), "Add", "", nil, name("")); ids(rivals) != "a b" {
		t.Errorf("the rivals are %q", ids(rivals))
	}
	id, _ := o.Identify(o.element("b"), "The last Add", FromEnd, nil, name(""))
	longer := read(`<button>Add</button><button>Add</button><button id=c>Add</button>`)
	if got := ids(longer.Find(id, name(""))); got != "c" {
		t.Errorf("%+v finds %q", id, got)
	}
}

func TestMasks(t *testing.T) {
	mask := NewMask([]Variable{{"first", "Anna", false}, {"name", "Anna Berg", false}, {"n", "12", true}, {"size", "XL", false}})
	for text, want := range map[string]string{
		"anna berg, or Anna": "{{name}}, or {{first}}",
		"Annabel":            "Annabel",
		"12 of 123 in XL":    "{{n}} of 123 in XL",
	} {
		if got := mask.Text(text); got != want {
			t.Errorf("%q is masked as %q, want %q", text, got, want)
		}
	}
	o := read(`<button id=b>Anna</button><a id=a href=/>Anna</a>`)
	if button, link := mask.Name(o.element("b")), mask.Name(o.element("a")); button != "Anna" || link != "{{first}}" {
		t.Errorf("the button is %q and the link %q", button, link)
	}
}

func TestMentions(t *testing.T) {
	for texts, want := range map[[2]string]bool{
		{"Sent successfully", "success"}: true, {"Unsaved", "saved"}: false, {"order 123", "order 12"}: false,
	} {
		if Mentions(texts[0], texts[1]) != want {
			t.Errorf("Mentions(%q) = %v", texts, !want)
		}
	}
}

func TestWriteMasksValuesAndCondensesALongPage(t *testing.T) {
	mask := NewMask([]Variable{{"name", "Anna", true}})
	got := read(`<label>Name <input value=Anna required></label>`).Write(Options{Mask: mask})
	if want := "[1] textbox \"Name\" value=\"{{name}}\" required\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	got = read("<ul>" + strings.Repeat("<li>Somebody else entirely", 2000) + "<li>Anna</ul>").Write(Options{Mask: mask})
	if !strings.Contains(got, `"{{name}}"`) || !strings.Contains(got, "lines left out") || len(got) > budget+100 {
		t.Errorf("got %d bytes, ending in %q", len(got), got[len(got)-200:])
	}
}
