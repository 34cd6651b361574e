package actor_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/jobs"
)

const calendar = `<form method=post><label>Due <input name=due id=due ATTRIBUTES></label><div id=cal hidden style="position:absolute;background:#fff"></div>` + save + `<script>
	let month = new Date(2027, 0, 1), picked = "";
	due.onblur = () => due.value = picked;
	const draw = due.onclick = () => {
		cal.hidden = false;
		cal.innerHTML = '<a class=prev-year>«</a><a class=prev>‹</a><b>' + month.toLocaleString("en", {month: "long", year: "numeric"}) + '</b><a class=next>›</a><p>';
		for (const [name, by] of [["prev", -1], ["next", 1]]) cal.querySelector("." + name).onclick = () => { month.setMonth(month.getMonth() + by); draw() };
		for (let d = -3; d < 35; d++) {
			const day = new Date(month.getFullYear(), month.getMonth(), d), cell = cal.lastChild.appendChild(document.createElement("span"));
			cell.textContent = day.getDate(); cell.style.padding = "4px";
			cell.onclick = () => { if (day.getDay() != 0) due.value = picked = day.toLocaleDateString("en-GB"); cal.hidden = true };
		}
	}</script>`

func TestWhatTheServerReceives(t *testing.T) {
	r := newRig(t, nil)
	check(t, os.WriteFile(filepath.Join(r.uploads, "a č.txt"), []byte("A\x00\xff"), 0o600))
	check(t, os.WriteFile(filepath.Join(r.uploads, "b.txt"), []byte("B"), 0o600))
	for name, c := range map[string]struct{ page, steps, row, want string }{
		"letters and emoji": {
			`<form method=post><label>A <input name=a></label><label>B <input name=b></label><table><tr><td>C<td><textarea name=c></textarea></table>` + save,
			`- {fill: {label: A}, value: "{{v}}"}
			- {type: {label: B}, value: "{{v}}"}
			- {fill: {label: C}, value: "1\n2"}`,
			`{"v":"č ą　😀 {{v}} <b>"}`, "a=č ą　😀 {{v}} <b> b=č ą　😀 {{v}} <b> c=1\r\n2",
		},
		"inputs that a script controls": {
			`<form method=post><input aria-label=A id=a><input aria-label=B id=b><input type=hidden name=state id=out>` + save + `<script>
			const state = {a: "old", b: "old"}, draw = () => { a.value = state.a; b.value = state.b; out.value = JSON.stringify(state) };
			a.oninput = b.oninput = e => { if (e.isTrusted) state[e.target.id] = e.target.value; draw() }; draw()</script>`,
			`- {fill: A, value: new}
			- {fill: B, value: ""}`, "{}", `state={"a":"new","b":""}`,
		},
		"a mask that takes only keys": {
			`<form method=post><input aria-label=Phone name=p id=p>` + save + `<script>p.onbeforeinput = e => e.preventDefault();
			p.onkeydown = e => { if (/^\d$/.test(e.key)) p.value += (p.value.length == 3 ? "-" : "") + e.key }</script>`,
			`- {fill: Phone, value: "5551234"}`, "{}", "p=555-1234",
		},
		"native controls": {
			`<form method=post><label>Land <select name=l onchange="t.value += event.isTrusted"><option>Chile<option>Japan<option value=NO>Norway</select></label>
			<label>Tags <select name=m multiple><option>x<option selected>y<option>z</select></label><input type=hidden name=t id=t>
			<label><input type=checkbox name=on hidden> On</label><label><input type=checkbox name=off checked> Off</label>
			<fieldset><legend>Size</legend><label><input type=radio name=s value=1> Small</label><label><input type=radio name=s value=2> Large</label></fieldset>
			<label>Day <input type=date name=d></label><div contenteditable aria-label=Note oninput="n.value = this.innerText">old</div><input type=hidden name=n id=n>` + save,
			`- {select: Land, value: norway}
			- {select: Tags, value: "x\nz"}
			- check: "On"
			- uncheck: "Off"
			- {select: {label: Size}, value: Large}
			- {fill: Day, value: 24.12.2027}
			- {fill: Note, value: new}`, "{}", "d=2027-12-24 l=NO m=x+z n=new on=on s=2 t=true",
		},
		"a dropdown that makes its options elsewhere": {
			`<p>Norway</p><form method=post><div role=combobox aria-label=Land id=c>Choose</div><input type=hidden name=l id=l>` + save + `<script>
			c.onclick = () => setTimeout(() => { const list = document.body.appendChild(document.createElement("ul"));
				list.innerHTML = "<li data-code=N1>Norway and more<li data-code=NO>Norway";
				list.onclick = e => { l.value = e.target.dataset.code; c.textContent = e.target.textContent; list.remove() } }, 700)</script>`,
			`- {select: Land, value: Norway}`, "{}", "l=NO",
		},
		"a dropdown that searches": {
			`<form method=post><input role=combobox aria-label=City name=c id=c><div id=list></div>` + save + `<script>
			c.oninput = () => list.innerHTML = "<div role=option>" + c.value + " West</div><div role=option>Oslo</div>";
			list.onclick = e => { c.value = e.target.textContent + "!"; list.innerHTML = "" }</script>`,
			`- {select: City, value: oslo}`, "{}", "c=Oslo!",
		},
		"a calendar":                  {strings.Replace(calendar, "ATTRIBUTES", "readonly", 1), `- {fill: Due, value: 2027-03-30}`, "{}", "due=30/03/2027"},
		"a date that is dropped late": {strings.Replace(calendar, "ATTRIBUTES", "", 1), `- {fill: Due, value: 2 Dec 2026}`, "{}", "due=02/12/2026"},
		"styled uploads": {
			`<form method=post enctype=multipart/form-data><input type=file name=one id=one hidden><button type=button onclick=one.click()>Photo</button>
			<input type=file name=two id=two hidden><label for=two>Contract</label>` + save,
			`- {upload: Photo, value: "{{f}}"}
			- {upload: Contract, value: b.txt}`, `{"f":"a č.txt"}`, "one=a č.txt:A\x00\xff two=b.txt:B",
		},
		"the order of events": {
			`<form method=post><input type=hidden name=e id=log><span id=x tabindex=0 style="cursor:pointer">X</span>` + save + `<script>
			for (const type of "pointerover pointerdown mousedown focus pointerup mouseup click dblclick keydown keyup".split(" "))
				x.addEventListener(type, e => log.value += e.isTrusted ? type.replace(/pointer|mouse/, m => m[0]) + (e.ctrlKey ? e.key : "") + "," : "fake")</script>`,
			`- double_click: X
			- press: Control+K`, "{}", "e=pover,pdown,mdown,focus,pup,mup,click,pdown,mdown,pup,mup,click,dblclick,keydownk,keyupk,",
		},
		"hover, scroll and drag": {
			`<style>#m b{display:none} #m:hover b{display:inline}</style><form method=post><input type=hidden name=v id=v>
			<p id=m>Menu <b onclick="v.value += 'h'">Item</b></p>
			<p draggable=true ondragstart="event.dataTransfer.setData('text', 'd')">Card</p><div style="height:1500px"></div>
			<p ondragover="event.preventDefault()" ondrop="v.value += event.dataTransfer.getData('text')">Done</p>
			<div style="height:60px;overflow:auto" onscroll="this.scrollTop > 400 && (v.value += 's')"><p style="height:600px">Terms</div>` + save,
			`- hover: Menu
			- click: Item
			- {drag: Card, to: Done}
			- {scroll: Terms, value: bottom}`, "{}", "v=hds",
		},
		"selectors, sections and shadow roots": {
			`<form method=post><h2>Billing</h2><label>Street <input name=b></label><h2>Shipping</h2><label>Street <input name=s></label>
			<input name=c data-k='x"] y'><input name=x><p id=host></p><input type=hidden name=h id=h>` + save + `<script>
			const root = host.attachShadow({mode: "closed"}); root.innerHTML = "<label>Inner <input></label>"; root.oninput = root.firstChild.oninput = e => h.value = e.target.value</script>`,
			`- {fill: {label: Street, in: Shipping}, value: "1"}
			- {fill: {css: '[data-k="{{k}}"]'}, value: "2"}
			- {fill: {xpath: "//input[@name='x']"}, value: "3"}
			- {fill: Inner, value: "4"}`, `{"k":"x\"] y"}`, "b= c=2 h=4 s=1 x=3",
		},
		"dialogs": {
			`<form method=post onsubmit="alert('Hello'); return confirm('Sure?')"><input name=a value=1>` + save, "", "{}", "a=1",
		},
		"a cookie banner": {
			`<form method=post><input type=hidden name=c id=c>` + save + `<div id=b style="position:fixed;inset:0;background:#fff">We use cookies.
			<button onclick="c.value = 'all'; b.remove()">Accept all</button><button onclick="c.value = 'none'; b.remove()">Reject all</button></div>`,
			"", "{}", "c=none",
		},
		"a banner that jumps in under the mouse": {
			`<form method=post><input type=hidden name=c id=c value=clean><div onmouseover="b.hidden = false; this.onmouseover = null">` + save + `</div>
			<div id=b hidden style="position:fixed;inset:0" onmousedown="if (event.target == this) c.value = 'hit'"><button style="margin:300px" onclick=b.remove()>Close</button></div>`,
			"", "{}", "c=clean",
		},
		"a control that is late, disabled and moving": {
			`<form method=post id=f><input name=a value=1></form><script>setTimeout(() => {
				const b = f.appendChild(Object.assign(document.createElement("button"), {textContent: "Save", disabled: true}));
				setTimeout(() => { b.disabled = false; b.animate({marginLeft: ["0", "600px"]}, 400) }, 3100) }, 200)</script>`, "", "{}", "a=1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/": c.page})
			r.succeed(t, s.task(t, "steps:\n"+c.steps+saveStep), c.row)
			s.want(t, c.want)
		})
	}
}

func TestAFailureSaysWhyAndSendsNothing(t *testing.T) {
	r := newRig(t, nil)
	outside := filepath.Join(t.TempDir(), "private.txt")
	check(t, os.WriteFile(outside, nil, 0o600))
	check(t, os.Symlink(outside, filepath.Join(r.uploads, "link.txt")))
	const upload = `<form method=post><input type=file aria-label=File>` + save
	for name, c := range map[string]struct {
		page, steps string
		code        fault.Code
		words       string
	}{
		"covered": {
			`<form method=post>` + save + `<div role=dialog aria-label=Welcome style="position:fixed;inset:0">Hello</div>`, "",
			fault.NotActionable, `step 1 (click "Save"): button "Save" was found, but covered by the dialog "Welcome"`,
		},
		"missing": {`<form method=post><button>Save and delete</button></form>`, "", fault.NoTarget, `found no "Save"; the nearest are button "Save and delete"`},
		"two targets": {
			`<ul><li>Acme <button>Save</button><li>Bolt <button>Save</button></ul>`, "",
			fault.Ambiguous, `button "Save" in the row "Acme Save"; button "Save" in the row "Bolt Save"`,
		},
		"cut short":       {`<form method=post><input aria-label=A maxlength=3>` + save, `- {fill: A, value: abcd}`, fault.ValueRefused, `holds "abc", not "abcd"`},
		"no such option":  {`<form method=post><select aria-label=A><option>x</select>` + save, `- {select: A, value: "y"}`, fault.ValueRefused, `no option "y"; it offers ["x"]`},
		"a day not given": {strings.Replace(calendar, "ATTRIBUTES", "readonly", 1), `- {fill: Due, value: 2027-01-03}`, fault.ValueRefused, "does not offer 2027-01-03"},
		"an unclear date": {strings.Replace(calendar, "ATTRIBUTES", "readonly", 1), `- {fill: Due, value: 03/04/2027}`, fault.ValueRefused, "may be 3 April or 4 March"},
		"required":        {`<form method=post><label>VAT <input required></label>` + save, "", fault.Rejected, "the form was not sent: VAT:"},
		"a path outside":  {upload, `- {upload: File, value: "` + outside + `"}`, fault.UploadRefused, "ROTE_UPLOAD_DIR"},
		"a link outside":  {upload, `- {upload: File, value: link.txt}`, fault.UploadRefused, "ROTE_UPLOAD_DIR"},
		"dismissed":       {`<form method=post onsubmit="return confirm('A duplicate. Go on?')">` + save, "", fault.Rejected, `the site says "A duplicate. Go on?"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/": c.page})
			result := r.fail(t, s.task(t, "step_timeout: 300ms\nreject: duplicate\nsteps:\n"+c.steps+saveStep), "{}", jobs.Failed, c.code, c.words)
			s.want(t)
			if list, err := files.List(t.Context(), r.db, result.Batch, result.ID); err != nil || len(list) != 2 || list[0].Kind != files.Screenshot {
				t.Errorf("its files are %+v, %v", list, err)
			}
		})
	}
}

func TestDownloadsAreWholeOrAbsent(t *testing.T) {
	r := newRig(t, nil)
	serve := func(whole bool) func(http.ResponseWriter, *http.Request) {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/csv")
			w.Header().Set("Content-Disposition", `attachment; filename="report.csv"`)
			fmt.Fprint(w, "Name;Amount\nAcme;1.5\n")
			http.NewResponseController(w).Flush()
			if time.Sleep(1200 * time.Millisecond); !whole {
				panic(http.ErrAbortHandler)
			}
			fmt.Fprint(w, "Bolt;2\n")
		}
	}
	s := newSite(t, map[string]any{"/": `<a href=/whole target=_blank>Whole</a> <a href=/half>Half</a>`, "/whole": serve(true), "/half": serve(false)})
	export := s.task(t, `steps:
		- download: "{{link}}"
		- {extract: Its lines, from: download, as: lines, schema: {type: array, items: {type: object, properties: {name: {type: string}, amount: {type: number}}}}}`)
	result := r.succeed(t, export, `{"link":"Whole"}`)[0]
	wantJSON(t, result.Data, `{"lines":[{"amount":1.5,"name":"Acme"},{"amount":2,"name":"Bolt"}]}`)
	r.fail(t, export, `{"link":"Half"}`, jobs.Failed, fault.DownloadFailed, "report.csv broke off")
	if got := r.text(t, `SELECT name || convert_from(data, 'utf8') FROM rote.files WHERE kind = 'download'`); got != "report.csvName;Amount\nAcme;1.5\nBolt;2\n" {
		t.Errorf("stored %q", got)
	}
}
