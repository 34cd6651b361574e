package actor_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

// Each of these pages could make a widget take a wrong value without a word.
func TestAWidgetSendsTheRightValueOrNothing(t *testing.T) {
	r := newRig(t, nil)
	const (
		form = `<form method=post><input type=hidden name=v id=v>`
		// Its rows keep their nodes when the records change places.
		prices = form + `<input aria-label=Sort id=sort><table><tr><th>Item<th>Price<tr><td><td><input><tr><td><td><input></table>` + save + `<script>
			const price = {Bolt: "1", Nut: "2"}, order = ["Bolt", "Nut"], rows = [...document.querySelectorAll("tr")].slice(1);
			const draw = () => { v.value = price.Bolt + "," + price.Nut;
				rows.forEach((row, i) => { row.cells[0].textContent = order[i]; row.querySelector("input").value = price[order[i]] }) };
			rows.forEach((row, i) => row.oninput = e => { price[order[i]] = e.target.value; draw() });
			sort.oninput = () => { order.reverse(); if (sort.value == "reset") price.Bolt = "1"; draw() }; draw()</script>`
		land = form + `<div><div role=combobox aria-label=Land id=box onclick="list.hidden = false">Sweden</div><p id=note style="margin:40px 0"></div>
			<ul role=listbox aria-multiselectable=false id=list hidden onclick="this.hidden = true; CHOOSE"><li role=option>Norway<li role=option>Chile</ul>
			<input aria-label=Code oninput="note.innerHTML = v.value = ''">` + save
		// Its options come a moment after the last key.
		search = form + `<div><span id=chips></span><input role=combobox aria-label=Team id=q></div><ul role=listbox aria-multiselectable=true id=list></ul>` + save + `<script>
			const show = names => list.innerHTML = names.map(name => "<li role=option>" + name).join(""); let timer;
			q.oninput = () => { clearTimeout(timer); EARLY; timer = setTimeout(() => show(ANSWER), 400) };
			list.onclick = e => { v.value += "[" + e.target.textContent + "]"; chips.innerHTML += "<b>" + e.target.textContent + "</b> "; q.value = ""; show([]) }</script>`
		// It counts the choices after its first, and takes no more than three.
		counting = form + `<div role=combobox aria-label=Tags id=box aria-expanded=false>None</div><ul role=listbox aria-multiselectable=true id=list hidden
			style="position:absolute;background:#fff;margin:0"><li role=option>A<li role=option>B<li role=option>C<li role=option>D</ul><input aria-label=Code oninput="on.length = 0; draw()">` + save + `<script>
			const on = [], draw = () => { v.value = on; for (const o of list.children) o.ariaSelected = on.includes(o.textContent.trim());
				box.innerHTML = on.length > 1 ? SHOWN : on[0] ?? "None" };
			list.onclick = e => { if (on.length < 3) on.push(e.target.textContent); draw() };
			onclick = e => { box.ariaExpanded = !(list.hidden = !box.contains(e.target) && !list.contains(e.target)) }</script>`
		active = form + `<button type=button role=switch aria-checked=false id=s onclick="v.value = this.ariaChecked = this.ariaChecked != 'true'">Active</button>`
		grid   = form + `<table role=grid><tr><th>Item<th>Sold<tr><td>Nut<td role=gridcell id=c `
		sold   = `- {fill: {cell: Sold, in: Nut}, value: "yes"}`
		editor = grid + `ondblclick="this.innerHTML = '<input type=checkbox>'; this.firstChild.focus();
			this.firstChild.onblur = e => setTimeout(() => c.textContent = v.value = KEPT ? 'Yes' : 'No')">No</table>` + save
	)
	with := func(page string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(page) }
	for name, c := range map[string]struct{ page, steps, want, refused string }{
		"a row that shows another record": {
			page: prices, steps: "- {fill: {cell: Price, in: Bolt}, value: '7'}\n- {fill: Sort, value: up, verify: false}", want: "v=7,2",
		},
		"a record that moves and loses its value": {
			page: prices, steps: "- {fill: {cell: Price, in: Bolt}, value: '7'}\n- {fill: Sort, value: reset, verify: false}", want: "v=7,2",
		},
		"a list that goes after the first choice": {
			page: with(land, "CHOOSE", "box.remove()", "=false id", "=true id"), steps: `- {select: Land, value: Norway; Chile}`, refused: "went away",
		},
		"boxes that go after the first choice": {
			page:  form + `<fieldset onchange="this.remove()"><legend>Days</legend><label><input type=checkbox> Mon</label><label><input type=checkbox> Tue</label></fieldset>` + save,
			steps: `- {select: {label: Days}, value: Mon; Tue}`, refused: "went away",
		},
		"a message that names the choice": {
			page: with(land, "CHOOSE", "note.textContent = 'Norway is not available'"), steps: `- {select: Land, value: Norway}`, refused: `does not show "Norway"`,
		},
		"a chip nearby that a later step clears": {
			page:  with(land, "Sweden", "Add", "CHOOSE", "v.value = 'NO'; note.innerHTML = '<span>Norway <button type=button>×</button></span>'"),
			steps: "- {select: Land, value: Norway}\n- {fill: Code, value: x, verify: false}", want: "v=NO",
		},
		"a switch that a later step resets": {
			page:  active + `<input aria-label=Code oninput="v.value = s.ariaChecked = false">` + save,
			steps: "- check: Active\n- {fill: Code, value: x, verify: false}", want: "v=true",
		},
		"a box that another box clears": {
			page:  active + `<label><input type=checkbox onchange="v.value = s.ariaChecked = false"> None</label>` + save,
			steps: "- check: Active\n- check: None", want: "v=false",
		},
		"a box that is drawn anew as it was": {
			page: form + `<p onchange="this.innerHTML = this.innerHTML"><label><input type=checkbox name=a> Active</label></p>` + save, steps: `- check: Active`, refused: "did not change",
		},
		"a cell that keeps its tick": {page: with(editor, "KEPT", "e.target.checked"), steps: sold, want: "v=Yes"},
		"a cell that drops its tick": {page: with(editor, "KEPT", "false"), steps: sold, refused: `holds "No"`},
		"a label with a comma": {
			page:  with(search, "EARLY", "", "ANSWER", `["Paris", "Texas", "Paris, Texas"].filter(name => name.includes(q.value))`, "</script>", `; show(["Paris", "Texas"])</script>`),
			steps: `- {select: Team, value: "Paris, Texas"}`, want: "v=[Paris, Texas]",
		},
		"two choices in a list that offers what is typed": {
			page:  with(search, "EARLY", "", "ANSWER", `q.value ? [q.value] : []`),
			steps: `- {select: Team, value: Red; Green}`, want: "v=[Red][Green]",
		},
		"an option that is there before the answer": {
			page:  with(search, "EARLY", `show(["<div>Ann</div><div>Berlin</div>"])`, "ANSWER", `["Ann"]`),
			steps: `- {select: Team, value: Ann}`, want: "v=[Ann]",
		},
		"a counter that is one short": {
			page:  with(counting, "SHOWN", `"<b>" + on[0] + "</b> <b>+" + (on.length - 1) + "</b>"`),
			steps: `- {select: Tags, value: A; B; C; D}`, refused: `does not show "D"`,
		},
		"a counter that a later step clears": {
			page:  with(counting, "SHOWN", `on.length + " items selected"`),
			steps: "- {select: Tags, value: A; B; C}\n- {fill: Code, value: x, verify: false}", want: "v=A,B,C",
		},
		"an earlier choice whose words are in the new one": {
			page: form + `<div><span id=chips><span>Sales <button type=button aria-label=Remove>×</button></span></span>
				<input role=combobox aria-label=Team onclick="window.list.hidden = false"></div>
				<ul role=listbox id=list hidden><li role=option>Sales Europe</ul>` + save + `<script>
				const note = () => v.value = [...chips.children].map(c => c.firstChild.data.trim());
				chips.onclick = e => { e.target.parentNode.remove(); note() }; onkeydown = () => list.hidden = true;
				list.onclick = e => { e.target.ariaSelected = true; chips.append(chips.firstChild.cloneNode(true)); chips.lastChild.firstChild.data = "Sales Europe "; note() }</script>`,
			steps: `- {select: Team, value: Sales Europe}`, want: "v=Sales Europe",
		},
		"choices that it has, in other letters": {
			page:  with(search, "EARLY", "", "ANSWER", "[]", "<span id=chips>", "<span id=chips><b>Red</b> <b>Blue</b>", "name=v id=v", "name=v id=v value=both"),
			steps: `- {select: Team, value: red; blue}`, want: "v=both",
		},
		"an option in other letters": {
			page:  with(land, "Sweden", "mW", "Norway", "mW", "Chile", "MW", "CHOOSE", "v.value = box.textContent = event.target.textContent"),
			steps: `- {select: Land, value: MW}`, want: "v=MW",
		},
		"a disabled option whose label is another's value": {
			page:  `<form method=post><select aria-label=Beds name=v><option value=0>1<option value=1 disabled>2<option value=2>3</select>` + save,
			steps: `- {select: Beds, value: "2"}`, refused: "no option",
		},
		"a text that is completed to another": {
			page:  `<form method=post><input aria-label=City name=v onchange="this.value += ' Mills'">` + save,
			steps: `- {fill: City, value: New York}`, refused: `holds "New York Mills"`,
		},
		"a cell that always shows its box": {
			page: grid + `><input type=checkbox onclick="v.value += this.checked"> in stock</table>` + save, steps: sold, want: "v=true",
		},
		"a cell that holds a button": {
			page:  grid + `><button type=button onclick="this.textContent = 'Pressed'; this.form.submit()">Sell</button></table>` + save,
			steps: sold, refused: "cannot be edited",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/": c.page})
			if what := s.task(t, "steps:\n"+c.steps+saveStep); c.refused != "" {
				r.fail(t, what, "{}", jobs.Failed, fault.ValueRefused, c.refused)
				s.want(t)
			} else {
				r.succeed(t, what)
				s.want(t, c.want)
			}
		})
	}
}
