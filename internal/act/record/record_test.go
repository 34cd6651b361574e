package record

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const (
	acme  = `{"vat":"NO123","name":"Acme Ltd","city":"Oslo"}`
	birch = `{"vat":"SE456","name":"Birch AB","city":"Oslo"}`
	saved = "\n- click: {role: button, name: Save}\ncommit: true\nexpect: record was saved"
)

func TestOnlyWhatMatteredIsKept(t *testing.T) {
	p := open("/new", `<h1 h=title>New</h1><a h=help href=/help>Help</a><button h=dead >Dead</button>`+
		form(field("VAT *", "vat")+field("Name:", "name")+field("Note", "note")))
	start := p.html
	p.click("help").send("GET /help", "", 200).load("/help", "Help").event(page.Returned, "", site+"/new").load("/new", start)
	p.click("title").click("dead").fill("vat", "NO12").event(page.Keyed, "vat", "Tab").fill("name", "Acme Ltd").fill("note", "by hand")
	p.click("save").send("POST /save", "vat=NO12", 200).load("/new", `<p class=error>Please check the 2 fields.</p>`+p.html)
	p.fill("vat", "NO123").save("vat=NO123&name=Acme+Ltd&note=by+hand")
	p.change("saved.", `saved. <a h=out href=/logout>Log out</a>`).click("out").send("POST /logout", "", 303).load("/", "Bye")
	r := p.compose(t, acme, birch)
	wantSteps(t, r, `
		- {fill: {label: VAT}, value: "{{vat}}"}
		- {fill: {label: Name}, value: "{{name}}"}
		- {fill: {label: Note}, value: by hand}`+saved+"\nreject: [Please check the]")
	want(t, r, `entered into "Note" is in no column`, `No step uses the column "city"`)
	if r.Sending != Sent {
		t.Errorf("the row is %v", r.Sending)
	}
}

func TestValuesAreMatchedToColumns(t *testing.T) {
	for _, c := range []struct{ row, label, typed, other, gives, note string }{
		{`{"a":"Acme","b":"Oslo"}`, "Title", "Acme in Oslo, at Acmeville", `{"a":"X","b":"Y"}`, "X in Y, at Acmeville", ""},
		{`{"due":"2027-03-14"}`, "Due", "14.03.2027", `{"due":"2027-11-02"}`, "02.11.2027", ""},
		{`{"due":"2027-03-14"}`, "Due", "3/14/2027", `{"due":"2027-11-02"}`, "11/2/2027", ""},
		{`{"Due Date":"03/04/2027"}`, "Due", "4 Mar 2027", `{"Due Date":"12/25/2027"}`, "25 Dec 2027", ""},
		{`{"due":"2027-03-03"}`, "Due", "03/03/2027", `{"due":"2027-11-02"}`, "02/11/2027", "check their order"},
		{`{"due":"2027-03-14"}`, "Text", "Pay by 14.03.2027", `{"due":"2027-11-02"}`, "Pay by 02.11.2027", ""},
		{`{"sum":"1234.5"}`, "Sum", "1.234,50", `{"sum":"7"}`, "7,00", ""},
		{`{"sum":12.5}`, "Sum", "12,5", `{"sum":0.125}`, "0,125", ""},
		{`{"sum":"12.00"}`, "Sum", "12", `{"sum":"3.75"}`, "3.75", ""},
		{`{"phone":"5551234567"}`, "Phone", "(555) 123-4567", `{"phone":"5550000000"}`, "5550000000", ""},
		{`{"name":"Ada King"}`, "Surname", "King", `{"name":"Bo van Lee"}`, "van Lee", ""},
		{`{"billing_city":"Oslo","shipCity":"Oslo"}`, "Ship to city", "Oslo", `{"billing_city":"A","shipCity":"B"}`, "B", ""},
		{`{"from":"Oslo","via":"Oslo"}`, "Town", "Oslo", `{"from":"A","via":"B"}`, "A", `"from", "via" hold the same`},
		{`{"order":"120"}`, "Text", "Order 120, urgent", `{"order":"7"}`, "Order 7, urgent", ""},
		{`{"a":"Acme"}`, "Text", "Dear {{x}} of Acme", `{"a":"B"}`, "Dear {{x}} of B", ""},
	} {
		r := open("/new", form(field(c.label, "f"))).fill("f", c.typed).save("f="+c.typed).compose(t, c.row, c.other)
		row, got := task.Row(c.other), ""
		for _, s := range r.Task.Steps {
			if s.Compute != "" {
				row = row.WithText(s.As, evaluate(row, s.Compute))
			} else if s.Value != nil {
				got, _ = row.Fill(*s.Value)
			}
		}
		if notes := strings.Join(r.Notes, "\n"); got != c.gives || !strings.Contains(notes, c.note) || c.note == "" && strings.Contains(notes, "check") {
			t.Errorf("%q of %s gives %q for %s, want %q:\n%s%s", c.typed, c.row, got, c.other, c.gives, r.File, notes)
		}
	}
}

func TestAddressesAndNamesTakeOnlyValuesThatAreTheRows(t *testing.T) {
	p := open("/admin/user/NO123/edit?page=1&q=Acme+Ltd", `<nav><a h=tab href=#x>User</a></nav>`+form(field("Name", "name")))
	p.click("tab").change("<form", "<p>More</p><form").fill("name", "Acme Ltd").save("name=Acme+Ltd")
	r := p.compose(t, `{"vat":"NO123","name":"Acme Ltd","role":"user","n":"1"}`, `{"vat":"X","name":"Y","role":"user","n":"2"}`)
	want(t, r, "url: "+site+"/admin/user/{{vat}}/edit?page=1&q={{name}}\n", "{role: link, name: User}")
}

func TestTargetsAreRankedAndTried(t *testing.T) {
	for html, target := range map[string]string{
		`<h2>Billing</h2><label>City <input></label><h2>Shipping</h2><label>City <input h=x ></label>`: `{label: City, in: Shipping}`,
		`<input id=mui-4417 name=town h=x ><input>`:                                                    `{css: '[name="town"]'}`,
		`<input id=":r1:" h=x ><input id=":r2:">`:                                                      `{role: textbox, nth: 1}`,
		`<input id=town h=x ><input>`:                                                                  `{css: '#town'}`,
		`<table><tr><th>VAT<th>City<tr><td>NO123<td><input h=x ></table>`:                              `{label: City, in: "{{vat}}", column: VAT}`,
	} {
		want(t, open("/new", form(html)).fill("x", "Oslo").save("c=Oslo").compose(t, acme, birch), "fill: "+target)
	}
}

func TestWidgetsBecomeOneStep(t *testing.T) {
	const (
		list     = `<ul h=list role=listbox><li h=a role=option>Oslo<li h=b role=option>Bergen</ul>`
		calendar = `<div h=cal><b>March 2027</b><button h=next >Next</button><button h=day >14</button></div>`
	)
	p := open("/new", form(`<div><input h=city role=combobox aria-label=City></div><div><label>Due <input h=due readonly></label></div>
		<fieldset><legend>Size</legend><label><input type=radio name=s> S</label><label h=large><input h=l type=radio name=s> L</label></fieldset>
		<label h=box><input h=vip type=checkbox> VIP</label><label><input type=checkbox> Blocked</label>
		<label>Logo <input h=logo type=file></label><label>Kind <select h=kind><option value=7>Shop</select></label>`)+"POPUP")
	p.fill("city", "Os").send("POST /cities", `{"q":"Os"}`, 200).change("POPUP", list).click("a").change(list, "POPUP", `"Os"`, "Oslo")
	p.click("due").change("POPUP", calendar).click("next").change("March", "April").click("day").change(calendar, "", "h=due", "h=due value=14/04/2027")
	p.click("large").event(page.Toggled, "l", "true").click("box").event(page.Toggled, "vip", "true")
	p.click("logo").event(page.Attached, "logo", "a.png").click("kind").event(page.Picked, "kind", "Shop")
	p.Events[len(p.Events)-1].Codes = "7"
	p.click("save").event(page.Accepted, "", "Really bill Oslo 3 times?").send("POST /save", "c=Oslo&d=2027-04-14", 303).load("/done", `<p role=status>Saved`)
	wantSteps(t, p.compose(t, `{"city":"Oslo","due":"2027-04-14","size":"L","vip":"yes","blocked":"no","logo":"logos/a.png","kind":"7"}`), `
		- select: {label: City}
		value: "{{city}}"
		repeatable: true
		- {fill: {label: Due}, value: "{{due}}"}
		- {select: {label: Size}, value: "{{size}}"}
		- {check: {label: VIP}, value: "{{vip}}"}
		- {upload: {label: Logo}, value: "{{logo}}"}
		- {select: {label: Kind}, value: "{{kind}}"}
		- {check: {label: Blocked}, value: "{{blocked}}"}
		- click: {role: button, name: Save}
		commit: true
		accept: [Really bill]
		expect: Saved`)
}

func TestADateFieldInPartsIsFilledAsOne(t *testing.T) {
	parts := func(day, month, year string) string {
		return `<span h=d role=spinbutton>` + day + `</span>.<span h=m role=spinbutton>` + month + `</span>.<span h=y role=spinbutton>` + year + `</span>`
	}
	empty, filled := parts("DD", "MM", "YYYY"), parts("14", "03", "2027")
	html := form(`<div h=due role=group aria-label=Due>`+empty+`<button h=open >Choose date</button></div>`) + "POPUP"
	const calendar = `<button h=day >14</button>`
	typed := open("/new", html).event(page.Typed, "d", "14").event(page.Typed, "m", "03").event(page.Typed, "y", "2027").change(empty, filled)
	picked := open("/new", html).click("open").change("POPUP", calendar).click("day").change(calendar, "", empty, filled)
	for _, p := range []*tape{typed, picked} {
		wantSteps(t, p.save("d=2027-03-14").compose(t, `{"due":"2027-03-14"}`), `- {fill: {label: Due}, value: "{{due}}"}`+saved)
	}
}

func TestAMenuIsNoChoiceAndMayNeedAHover(t *testing.T) {
	p := open("/", `<ul><li><span h=tools>Tools</span><ul hidden><li><a h=export href=/e>Export</a></ul></ul><button h=more >More</button>`)
	p.click("more").change("</button>", `</button><div role=menu><p role=menuitem h=all>All</p></div>`).click("all").change(`role=menu>`, `hidden >`)
	p.html = strings.Replace(p.html, "<ul hidden>", "<ul>", 1)
	r := p.click("export").send("POST /e", "", 200).event(page.Downloaded, "", "e.csv").compose(t)
	want(t, r, "repeatable: true\nsteps:", "click: {role: menuitem, name: All}", "hover: {name: Tools}", "download: {role: link, name: Export}")
}

func TestWhatTheSiteAnsweredIsExpected(t *testing.T) {
	for answer, expect := range map[string]string{
		`<li class=success>The supplier “<a href=/1>Acme Ltd</a>” was added successfully. You may edit it.`: "expect: was added successfully",
		`<div class=message>Item 4711 has been inserted. <span>10:22:33</span></div>`:                       "expect: has been inserted",
		`<p role=alert>Lieferant NO123 am 14. März 2027 erfolgreich angelegt`:                               "expect: erfolgreich angelegt",
		`<p>Drafts are saved daily</p><p role=status>Draft saved</p>`:                                       "expect: Draft saved",
		`<h1>Suppliers</h1><table><tr><th>Created<th>VAT<tr><td>today<td>NO123</table>`:                     `expect: {name: "{{vat}}"}`,
		`<img src=x.png>`: "expect: {url: /suppliers/}",
	} {
		p := open("/new", `<p>Drafts are saved daily</p>`+form(field("VAT", "vat"))).fill("vat", "NO123")
		want(t, p.click("save").send("POST /new", "vat=NO123", 303).load("/suppliers/4711", answer).compose(t, acme, birch), expect+"\n")
	}
}

func TestTheRowIsSentOnlyIfTheSiteTookIt(t *testing.T) {
	begin := func(vat string) *tape { return open("/new", form(field("VAT", "vat"))).fill("vat", vat) }
	for name, c := range map[string]struct {
		tape    *tape
		sending Sending
		row     int
	}{
		"taken":      {begin("NO123").save("vat=NO123"), Sent, 0},
		"other row":  {begin("SE456").save("vat=SE456"), Sent, 1},
		"test data":  {begin("TEST").save("vat=TEST"), NotSent, 0},
		"not saved":  {begin("NO123"), NotSent, 0},
		"held back":  {begin("NO123").click("save").change("<form", "<p role=alert>Saved</p><form"), MaybeSent, 0},
		"unanswered": {begin("NO123").click("save").send("POST /save", "vat=NO123", 0), MaybeSent, 0},
		"refused":    {begin("NO123").click("save").send("POST /save", `{"vat":"NO123"}`, 422), MaybeSent, 0},
	} {
		r := c.tape.compose(t, acme, birch)
		if r.Sending != c.sending || r.Row != c.row || r.Task.MarksCommit() == (name == "not saved") {
			t.Errorf("%s: row %d is %v, with:\n%s", name, r.Row, r.Sending, r.File)
		}
	}
	if _, err := Compose(open("/", "<p h=p>Hello").click("p").Recording, options()); !errors.Is(err, ErrNothing) {
		t.Errorf("an empty recording gives %v", err)
	}
}

func TestEnterInAFieldThatIsCalledAFilterMaySave(t *testing.T) {
	p := open("/new", form(field("Filter name", "f"))).fill("f", "NO123").event(page.Keyed, "f", "Enter")
	want(t, p.send("POST /new", "f=NO123", 303).load("/all", "<h1>All").compose(t, acme), "press: Enter\n    commit: true", "!repeatable")
}

func TestAPickerGetsADateThatCanBeReadInOneWay(t *testing.T) {
	p := open("/new", form(`<label>Due <input h=f type=date></label>`)).fill("f", "2027-03-04").save("f=2027-03-04")
	want(t, p.compose(t, `{"due":"03/04/2027"}`), `compute: date(due, "mdy")`, `value: "{{due_day}}"`)
	want(t, p.compose(t, `{"due":"4 March 2027"}`), `value: "{{due}}"`)
}

func TestADeferredRequestBelongsToItsButton(t *testing.T) {
	p := open("/new", `<nav><a h=list href=#l>List</a></nav>`+form(field("VAT", "vat"))).fill("vat", "NO123")
	p.click("save").change("<form", "<p role=alert>Element updated</p><form").click("list").send("PUT /s/1", `{"vat":"NO123"}`, 200)
	r := p.compose(t, acme)
	if want(t, r, "name: Save}\n    commit: true\n    expect: Element updated", "!name: List"); r.Sending != Sent {
		t.Errorf("the row is %v", r.Sending)
	}
}

func TestOnlyRequestsThatMayCommitStoreTheIntent(t *testing.T) {
	for line, may := range map[string]bool{
		"POST /login password=x": false, "POST /login password=x&user=NO123": true, "POST /orders/7/ship ": true,
		"GET /list ": false, "GET /list?q=NO123 ": false, "GET /save?vat=NO123 ": true, "GET /orders/7/delete ": true,
	} {
		at := strings.LastIndex(line, " ")
		if got := MayCommit(new(tape).send(line[:at], line[at+1:], 200).Requests[0].Request, task.Row(acme)); got != may {
			t.Errorf("%s: %t", line, got)
		}
	}
}

func TestTheSignInBecomesALoginAndKeepsItsSecrets(t *testing.T) {
	const signIn = `<a href=/>Home</a><form>` + `<label>User <input h=user ></label><label>Password <input h=password type=password></label><button h=in >Sign in</button></form>`
	const nav = `<a href=/>Home</a><a href=/logout>Log out</a>`
	p := open("/new", signIn).fill("user", "robot").fill("password", "wrong-guess").click("in").send("POST /login", "p=wrong-guess", 200)
	p.load("/login", signIn).fill("password", "open-sesame").click("in").send("POST /login", "p=open-sesame", http.StatusSeeOther)
	p.load("/2fa", `<form>`+field("Code", "code")+`</form>`).fill("code", "492817").event(page.Keyed, "code", "Enter").send("POST /2fa", "code=492817", 303)
	p.load("/new", nav+form(field("VAT", "vat")+`<label>PIN <input h=password type=password></label>`))
	r := p.fill("vat", "NO123").fill("password", "first-pin-1").save("vat=NO123").compose(t, acme)
	want(t, r, `login:
  name: erp
  url: https://erp.example/new
  check: {role: link, name: Log out}
  steps:
    - {fill: {label: User}, value: robot}
    - {fill: {label: Password}, value: "{{secret.erp-password}}"}
    - click: {role: button, name: Sign in}
    - {fill: {label: Code}, value: "{{code}}"}
    - press: Enter
steps:`, `value: "{{secret.erp-pin}}"`, "!sesame", "!wrong-guess", "!492817", "!first-pin")
	if len(r.Secrets) != 2 || r.Secrets[0] != (Secret{"secret.erp-password", "open-sesame", "erp.example"}) || !r.NeedsPerson {
		t.Errorf("the secrets are %v", r.Secrets)
	}
	account := open("/users/new", form(field("VAT", "vat")+`<label>Password <input h=password type=password></label>`))
	want(t, account.fill("vat", "NO123").fill("password", "open-sesame").save("vat=NO123").compose(t, acme), "!login:", "!sesame", "commit: true")
}
