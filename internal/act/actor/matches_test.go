package actor_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

// orders is a numbered list, two to a page, in which approving an order does something to the list and leads to its first page.
func orders(t *testing.T, approve func(list []string, at int) []string) *site {
	t.Helper()
	var mu sync.Mutex
	list, loads := []string{"Ada", "Bo", "Cy", "Di", "Ed"}, 0
	show := func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if loads++; r.Method == http.MethodPost {
			list = approve(list, slices.Index(list, r.FormValue("who")))
			fmt.Fprint(w, "<p>It was saved.</p>")
		}
		from, _ := strconv.Atoi(r.FormValue("from"))
		fmt.Fprint(w, "<table><tr><th>#<th>Customer name<th>Seen<th></tr>")
		for i := from; i < min(from+2, len(list)); i++ {
			fmt.Fprintf(w, `<tr><td>%d<td>%s<td>%d seconds ago<td><form method=post action=/>
				<button name=who value=%[2]s>Approve</button></form>`, i+1, list[i], loads)
		}
		if fmt.Fprint(w, "</table>"); from+2 < len(list) {
			fmt.Fprintf(w, `<a href="/?from=%d">Next</a>`, from+2)
		}
	}
	return newSite(t, map[string]any{"/": show, "POST /": show})
}

func TestEachRowIsActedOnOnceAcrossPages(t *testing.T) {
	r := newRig(t, nil)
	const approveAll = `steps:
		- for_each_match: {role: row}
		  as: order
		  next: Next
		  steps:
		  - {compute: upper(order.customer_name), as: who}
		  - {click: {name: Approve, of: order}, commit: true, expect: was saved, if: {value: "{{order.Customer name}}", is: Bo, not: true}}`
	for name, approve := range map[string]func([]string, int) []string{
		"it goes":          func(list []string, at int) []string { return slices.Delete(list, at, at+1) },
		"the order is new": func(list []string, _ int) []string { slices.Reverse(list); return list },
	} {
		t.Run(name, func(t *testing.T) {
			s := orders(t, approve)
			wantJSON(t, r.succeed(t, s.task(t, approveAll))[0].Data, `{"who":["ADA","BO","CY","DI","ED"]}`)
			s.want(t, "who=Ada", "who=Cy", "who=Di", "who=Ed")
		})
	}
	s := orders(t, func(list []string, _ int) []string { return list[2:] })
	r.fail(t, s.task(t, approveAll), `{}`, jobs.InDoubt, fault.NoTarget, "at match 2 of 5")
	s.want(t, "who=Ada")
}

func TestCardsAreKnownAgainWhenAScriptReusesTheirElements(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<div id=cards></div><button id=more onclick="shown = 9; this.remove(); draw()">More</button><script>
		let names = ['Ada', 'Bo', 'Cy'], shown = 2;
		function draw() {
			const list = names.slice(0, shown);
			while (cards.children.length < list.length) cards.insertAdjacentHTML('beforeend', '<div><h3></h3><p><button>Close</button></p></div>');
			while (cards.children.length > list.length) cards.lastChild.remove();
			list.forEach((who, i) => {
				cards.children[i].firstChild.textContent = who;
				cards.children[i].querySelector('button').onclick = async () => {
					await fetch('/', {method: 'POST', body: new URLSearchParams({who})});
					names = names.filter(n => n != who).reverse();
					draw();
				};
			});
		}
		draw()</script>`})
	got := r.succeed(t, s.task(t, `steps:
		- for_each_match: {role: button, name: Close}
		  next: More
		  steps:
		  - {read: {css: h3, of: item}, as: who}
		  - {click: {of: item}, commit: true, expect: {of: item, not: true}}`))
	wantJSON(t, got[0].Data, `{"who":["Ada","Bo","Cy"]}`)
	s.want(t, "who=Ada", "who=Bo", "who=Cy")
}

func TestAListThatDrawsOnlyWhatIsInViewIsScrolledThrough(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<div id=box style="height: 100px; overflow: auto" onscroll="draw()">
		<ul id=list style="height: 280px; margin: 0; position: relative"></ul></div><script>
		function draw() {
			list.innerHTML = [...'ABCDEFG'].map((c, i) => i * 40 + 40 > box.scrollTop && i * 40 < box.scrollTop + 100 ?
				'<li style="position: absolute; height: 40px; top: ' + i * 40 + 'px">' + c : '').join('');
		}
		draw()</script>`})
	got := r.succeed(t, s.task(t, `steps: [{for_each_match: {role: listitem}, steps: [{read: {of: item}, as: letters}]}]`))
	wantJSON(t, got[0].Data, `{"letters":["A","B","C","D","E","F","G"]}`)
}

func TestRowsThatCannotBeToldApartAreNotActedOn(t *testing.T) {
	r := newRig(t, nil)
	const row = `<td>Ada<td><form method=post><button>Approve</button></form>`
	s := newSite(t, map[string]any{"/": `<table><tr><th>No<th>Name<th><tr><td>1` + row + `<tr><td>2` + row + `</table>`})
	const loop = `steps: [{for_each_match: Approve, steps: [{click: {of: item}, commit: true, expect: was saved}]%s}]`
	r.fail(t, s.task(t, fmt.Sprintf(loop, "")), `{}`, jobs.Failed, fault.Ambiguous, "`key`")
	s.want(t)
	r.succeed(t, s.task(t, fmt.Sprintf(loop, ", key: 'No'")))
	s.want(t, "", "")
}

func TestARowThatHasGoneIsNotTakenForOneLikeIt(t *testing.T) {
	r := newRig(t, nil)
	row := func(id int, status string) string {
		return fmt.Sprintf(`<tr><td>%d<td>Ada<td>Kettle<td>20.00<td>%s<td><form method=post action=/>
			<button name=approve value=%[1]d>Approve</button> <button name=archive value=%[1]d>Archive</button></form>`, id, status)
	}
	head := "<table><tr><th>Order<th>Customer<th>Product<th>Total<th>Status<th></tr>"
	s := newSite(t, map[string]any{
		"/":      head + row(4711, "Open") + strings.NewReplacer("Ada", "Bo", "Kettle", "Pan", "20.", "30.").Replace(row(4712, "Open")),
		"POST /": "<p>It was saved.</p>" + head + row(4630, "Sent"),
	})
	r.fail(t, s.task(t, `step_timeout: 4s
		steps:
		- for_each_match: {role: row, in: Open, column: Status}
		  as: order
		  steps:
		  - {click: {name: Approve, of: order}, commit: true, expect: was saved}
		  - {click: {name: Archive, of: order}, commit: true, expect: was saved}`), `{}`, jobs.InDoubt, fault.NoTarget, "Archive")
	s.want(t, "approve=4711")
}
