package actor_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

func TestARecordOnALaterPageOfItsSearchIsNotCreatedAgain(t *testing.T) {
	r, s := newRig(t, nil), register(t)
	// Every search has three pages, and only that for A1 ends in its own record. That for C3 forgets what it was for.
	s.set("/", func(w http.ResponseWriter, r *http.Request) {
		q := r.FormValue("q")
		page, _ := strconv.Atoi(r.FormValue("page"))
		listed, state := fmt.Sprint(q, page), ""
		if page == 2 {
			state = "disabled"
		}
		if page == 2 && q == "A1" {
			listed = q
		}
		if q == "C3" {
			q = ""
		}
		fmt.Fprintf(w, `<a href=/new>New</a><table><tr><th>VAT<th></tr><tr><td>%s<td><a href=/edit>Edit</a></table>
			<ul class=pagination><li class="%s"><a href="/?q=%s&page=%d">Next</a></ul>`, listed, state, q, page+1)
	})
	const steps = `
		steps:
		- if: {name: Edit, in: "{{vat}}"}
		  click: {name: Edit, in: "{{vat}}"}
		  else: [{click: New}]
		- {fill: VAT, value: "{{vat}}"}` + saveStep
	upsert := s.task(t, "\nurl: SITE/?q={{vat}}"+steps)
	r.succeed(t, upsert, `{"vat":"A1"}`, `{"vat":"B2"}`)
	r.fail(t, upsert, `{"vat":"C3"}`, jobs.Failed, fault.Unexpected, "lost the search")
	s.want(t, "op=edit vat=A1", "op=new vat=B2")

	// Without a search, a pager may lead to another record, which the row must not change.
	s.set("/record", `<a href=/new>New</a><nav class=pager><a href=/other>Next</a></nav>`)
	r.succeed(t, s.task(t, "\nurl: SITE/record"+steps), `{"vat":"B2"}`)
	s.want(t, "op=new vat=B2")
}
