package record

import (
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const passwordForm = `<form><label>User <input h=user ></label><label>Password <input h=password type=password></label><button h=in >Sign in</button></form>`

func TestAButtonThatSavesIsNoSignOut(t *testing.T) {
	named := func(name string) *tape {
		return open("/new", strings.Replace(form(field("VAT", "vat")), "Save", name, 1)).fill("vat", "NO123")
	}
	for _, name := range []string{"Guardar y salir", "保存并退出", "Sign off"} {
		r := named(name).save("vat=NO123").compose(t, acme, birch)
		if want(t, r, "name: "+name+"}\n    commit: true", "!repeatable"); r.Sending != Sent {
			t.Errorf("%s: the row is %v", name, r.Sending)
		}
	}
	r := named("Log out").click("save").send("POST /page", "vat=NO123", 303).load("/", passwordForm).compose(t, acme, birch)
	if want(t, r, "!name: Log out", "as you signed out"); r.Sending != MaybeSent {
		t.Errorf("a row that left with the sign-out is %v", r.Sending)
	}
	for _, bye := range []string{"<p class=flash>Success!</p>" + passwordForm, "<p class=flash>Logged out successfully."} {
		p := named("Save").save("vat=NO123").change("saved.", "saved.</p><a href=/s>Sessions</a><button h=out >Log out</button>")
		want(t, p.click("out").send("POST /logout", "", 303).load("/", bye).compose(t, acme), "!name: Log out")
	}
}

func TestABranchSaysWhenItHasNoWordsForAnEmptyList(t *testing.T) {
	file := string(updates().compose(t, acme, birch).File)
	want(t, add(t, file, creates(), 1), "if: {role: link, name: Edit, not: true}", "!stood around the list")
	p := open("/list", searchPage).fill("q", "SE456").click("go").send("POST /list", "q=SE456", 200).load("/list", searchPage)
	p.click("new").send("GET /new", "", 200).load("/new", form(field("VAT", "vat"))).fill("vat", "SE456").save("vat=SE456")
	want(t, add(t, file, p, 1), "else:", "stood around the list")
}

func TestRowsDoNotSaveOverOneRecord(t *testing.T) {
	edit := func(p *tape) *Result {
		p.event(page.Typed, "name", "Old name").event(page.Typed, "name", "Acme Ltd")
		return p.save("name=Acme+Ltd").compose(t, acme, birch)
	}
	html := form(field("Name", "name"))
	want(t, edit(open("/customers/4711/edit", "<h1>Customer NO123</h1>"+html)), `wait: {role: heading, name: "Customer {{vat}}"}`)
	want(t, edit(open("/customers/4711/edit", html)), "fail: ", "Nothing ties")
	list := open("/all", `<table><tr><th>Name<th><tr><td>Old name<td><a h=edit href=/9>Edit</a></table>`)
	want(t, edit(list.click("edit").send("GET /9", "", 200).load("/9", html)), "fail: ")
	want(t, edit(open("/customers/NO123/edit", html)), "!fail: ", "!Nothing ties")
	want(t, open("/shops/4711/new", html).fill("name", "Acme Ltd").save("name=Acme+Ltd").compose(t, acme, birch), "!Nothing ties")
}

func TestNoPasswordOrCodeOfASignInIsWritten(t *testing.T) {
	r, err := Import([]byte(`{"steps": [{"type": "navigate", "url": "https://erp.example/login"},
		{"type": "change", "value": "robot", "selectors": ["aria/E-mail"]}, {"type": "click", "selectors": ["aria/Next"]},
		{"type": "change", "value": "open-sesame", "selectors": ["#pw"]}, {"type": "click", "selectors": ["aria/Next"]},
		{"type": "change", "value": "NO123", "selectors": ["aria/VAT"]}, {"type": "click", "selectors": ["aria/Save"]}]}`), options(acme))
	if err != nil {
		t.Fatal(err)
	}
	want(t, r, "login:", "!sesame", "delete it")
	ask := func(p *tape, label, name, value string) *tape {
		p.load("/login", "<form>"+field(label, name)+"<button h=next >Next</button></form>")
		return p.fill(name, value).click("next").send("POST /login", name+"="+value, 200)
	}
	work := func(p *tape) *Result {
		return p.load("/new", "<a href=/out>Log out</a>"+form(field("VAT", "vat"))).fill("vat", "NO123").save("vat=NO123").compose(t, acme)
	}
	begin := func(label, code string) *tape {
		return ask(ask(open("/login", ""), "E-mail", "mail", "robot"), label, "c", code)
	}
	want(t, work(begin("Security code", "492817")), "login:", "{{code}}", "!492817", "\nsteps:\n  - {fill: {label: VAT}")
	want(t, work(ask(begin("Code", "492817"), "Password", "password", "open-sesame")), "{{code}}", "!492817", "!sesame")
	want(t, work(ask(begin("Company code", "1000"), "Password", "password", "open-sesame")), "!{{code}}", "1000")
}

func TestSecretColumnsAreKnownByTheirNames(t *testing.T) {
	for name := range strings.FieldsSeq("pass passcode Passphrase Kennwort contraseña senha otp user_pin userPin api_key accessToken") {
		if !SecretColumn(name) {
			t.Errorf("%s would be shown", name)
		}
	}
	for name := range strings.FieldsSeq("code key shipping passenger name") {
		if SecretColumn(name) {
			t.Errorf("%s would be hidden", name)
		}
	}
}

func TestOnlyTheFirstOfTwoRowsBecomesTheTask(t *testing.T) {
	html := form(field("VAT", "vat"))
	for first, vats := range [][]string{{"NO123", "SE456"}, {"SE456", "NO123"}} {
		p := open("/new", html).fill("vat", vats[0]).save("vat=" + vats[0])
		p.event(page.Opened, "", site+"/new").load("/new", html).fill("vat", vats[1]).save("vat=" + vats[1])
		r := p.compose(t, acme, birch)
		wantSteps(t, r, `- {fill: {label: VAT}, value: "{{vat}}"}`+saved)
		if r.Row != first || r.Sending != Sent || !slices.Equal(r.Others, []int{1 - first}) {
			t.Errorf("row %d is %v, and the others are %v", r.Row, r.Sending, r.Others)
		}
	}
}

func TestYesAndNoButtonsGoByTheirColumn(t *testing.T) {
	p := open("/new", form(`<fieldset><legend>VAT registered</legend><label><input h=y type=radio name=r value=a7> Yes</label>
		<label><input type=radio name=r value=b8> No</label></fieldset>`)).event(page.Toggled, "y", "true").save("r=a7")
	for yes, no := range map[string]string{`"Y"`: `"N"`, "true": "false", "1": "0"} {
		other := `{"vat_registered":` + no + `}`
		r := p.compose(t, `{"vat_registered":`+yes+`}`, other)
		want(t, r, "select: {label: VAT registered}", "{{vat_registered_button}}")
		if got := evaluate(task.Row(other), r.Task.Steps[0].Compute); got != "No" {
			t.Errorf("%s picks %q with:\n%s", no, got, r.File)
		}
	}
	want(t, p.compose(t, acme), `The radio button "Yes" is in no column`)
}

func TestTheCheckIsNothingThatAVisitorMaySee(t *testing.T) {
	for nav, check := range map[string]string{"": "{name: Sign In, not: true}", "<a href=/out>Log out</a>": "{role: link, name: Log out}"} {
		p := open("/login", "<a href=/login>Sign In</a>"+passwordForm).fill("user", "clerk").fill("password", "open-sesame")
		p.click("in").send("POST /login", "p=open-sesame", 303).load("/new", "<a href=/clerk>clerk</a>"+nav+form(field("VAT", "vat")))
		want(t, p.fill("vat", "NO123").save("vat=NO123").compose(t, acme), "check: "+check)
	}
}

func TestADateInPartsSaysTheOrderOfItsColumn(t *testing.T) {
	const parts = `<span h=d role=spinbutton>DD</span>.<span h=m role=spinbutton>MM</span>.<span h=y role=spinbutton>YYYY</span>`
	p := open("/new", form(`<div role=group aria-label=Due>`+parts+`</div>`))
	p.event(page.Typed, "d", "14").event(page.Typed, "m", "03").event(page.Typed, "y", "2027").change("DD", "14", "MM", "03", "YYYY", "2027")
	want(t, p.save("d=2027-03-14").compose(t, `{"due":"14/03/2027"}`, `{"due":"03/04/2027"}`), `compute: date(due, "dmy")`)
}
