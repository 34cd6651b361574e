package actor_test

import (
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

// These are the habits of widgets that the libraries of `make test-widgets` do not have.
func TestWidgetsOfOtherMakes(t *testing.T) {
	r := newRig(t, nil)
	const (
		// Its list stays open, and its choices have no button to take them away.
		colours = `<form method=post><input type=hidden name=c id=c><div role=combobox aria-label=Colours aria-expanded=false id=box></div>
			<ul role=listbox aria-multiselectable=true id=list hidden style="position:absolute;background:#fff;margin:0;padding:0 60px 60px">
			<li role=option aria-selected=true>Red<li role=option aria-selected=true>Green<li role=option>Blue</ul>` + save + `<script>
			const draw = () => { const on = [...list.querySelectorAll("[aria-selected=true]")].map(o => o.textContent);
				c.value = on; box.innerHTML = on.map(name => "<span>" + name + "</span>").join(" ") || "None" };
			list.onclick = e => { e.target.ariaSelected = e.target.ariaSelected != "true"; draw() }; draw();
			onclick = e => { box.ariaExpanded = !(list.hidden = !box.contains(e.target) && !list.contains(e.target)) }</script>`
		escapeCloses = `<div role=dialog id=d style="padding:20px"><h2>Order</h2><script>onkeydown = e => { if (e.key == "Escape") d.remove() }</script>`
	)
	for name, c := range map[string]struct{ page, steps, want, refused string }{
		"fewer choices than before, in a dialog": {page: escapeCloses + colours, steps: `- {select: Colours, value: Red}`, want: "c=Red"},
		"a menu that a click leaves open":        {page: escapeCloses + colours, steps: "- click: Colours\n- click: Blue", want: "c=Red,Green,Blue"},
		"a pattern in the placeholder": {
			page:  `<form method=post><label>Due <input name=d placeholder=TT.MM.JJJJ></label><label>At <input type=time name=t></label>` + save,
			steps: "- {fill: Due, value: 2027-03-04}\n- {fill: At, value: 8:22 PM}", want: "d=04.03.2027 t=20:22",
		},
		"a label for the first section": {
			page: `<form method=post><label for=h>Opens</label><div><input type=number id=h name=h max=12><input type=number name=m max=59>
				<select name=p><option><option>am<option>pm</select></div>` + save,
			steps: `- {fill: Opens, value: "20:05"}`, want: "h=08 m=05 p=pm",
		},
		"a hidden list with a search field": {
			page: `<form method=post><label for=s>Land</label><div><select id=s name=l hidden><option></select><input aria-label=Land id=q>
				<div id=found></div></div>` + save + `<script>q.oninput = () => found.innerHTML = "<div role=option>Niger</div><div role=option>Nigeria</div>";
				found.onclick = e => { s.add(new Option(q.value = e.target.textContent, undefined, true, true)); found.innerHTML = "" }</script>`,
			steps: `- {select: {label: Land}, value: Niger}`, want: "l=Niger",
		},
		"an earlier choice that stays": {
			page: `<form method=post><div role=combobox aria-label=Colours id=box onclick="list.hidden = false"><b>Green</b></div>
				<ul id=list hidden onclick="box.innerHTML += ' <b>Red</b>'; this.hidden = true"><li role=option>Red</ul>` + save,
			steps: `- {select: Colours, value: Red}`, refused: `still has "Green"`,
		},
		"a choice that does not take": {
			page: `<form method=post><div role=combobox aria-label=Colour onclick="list.hidden = false">Dark red</div>
				<ul id=list hidden onclick="this.hidden = true"><li role=option>Red<li role=option>Dark red</ul>` + save,
			steps: `- {select: Colour, value: Red}`, refused: `does not show "Red"`,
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
