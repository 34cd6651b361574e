package extractjob_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/jobs"
)

const allPinned = products + "\npins: {name: h1, price: .price}"

func TestPinsNeedNoModelAndNoticeASale(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(product)
	results := r.read(allPinned, s.urls(0, 30)...)
	if fields := r.explain(results[0]).Fields; s.renders.Load() > 0 || !slices.Equal(fields[1].Locators, []string{"pinned by css `.price`"}) {
		t.Errorf("%d renders of pages with no script; the evidence is %+v", s.renders.Load(), fields)
	}
	s.redesign(func(i int) (string, string) {
		html, data := product(i)
		return strings.Replace(html, "<button>", "<b>$100.00</b><button>", 1), data
	})
	sale := r.run(allPinned, s.url(1))[0]
	r.wantFailure(sale, fault.PinChanged, `has a lower price beside it: "$100.00" in div.buy > b`)
	if sale.Partial == nil || !slices.Equal(sale.Partial.Doubtful, []string{"price"}) {
		t.Errorf("what was sure is %+v", sale.Partial)
	}
	r.read(products+`
pins: {name: h1, price: {css: .price, allow: ["div.buy > b"]}}`, s.url(1))
	s.redesign(redesigned)
	r.wantFailure(r.run(allPinned, s.url(1))[0], fault.PinFailed, "price: css `.price` matches no value")
}

func TestTheModelIsAskedOnlyAboutWhatIsNotPinned(t *testing.T) {
	r := newRig(t)
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		if strings.Contains(string(q.Schema), "price") {
			t.Errorf("the model was asked for %s", q.Schema)
		}
		return found(data)
	})
	r.wantLast(r.read(products+noBrowser+"\npins: {price: .price}", r.serve(product).urls(0, 8)...), "replay", "http")
	r.wantLast(r.read(listings+noBrowser+"\npins: {records: {css: li, fields: {price: .price}}}", r.serve(listing(4)).urls(0, 8)...), "replay", "http")
	r.wantCalls(8)
}

// scripted has a script that, on the pages which changes picks, replaces the price in the HTML.
func scripted(changes func(i int) bool) design {
	return func(i int) (string, string) {
		html, data := product(i)
		if changes(i) {
			html = strings.Replace(html, `">$`+price(i), `" data-now="$`+price(i)+`">$1.00`, 1)
		}
		return html + `<script>const p = document.querySelector(".price"); p.textContent = p.dataset.now || p.textContent</script>`, data
	}
}

func TestPinsStayInTheBrowserWhereAScriptChangesAValue(t *testing.T) {
	r := newRigWithoutModel(t)
	r.wantLast(r.read(allPinned, r.serve(scripted(func(int) bool { return true })).urls(0, 4)...), "replay", "browser")
}

func TestAnAuditTakesBackWhatPinsReadFromStaleHTML(t *testing.T) {
	for name, pins := range map[string]string{"all": allPinned, "some": products + "\npins: {price: .price}"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.serve(scripted(func(i int) bool { return i >= 12 }))
			results := r.run(pins, s.urls(0, 12)...)
			if r.wantLast(results, "replay", "http"); s.renders.Load() > 8 {
				t.Errorf("%d renders to prove plain HTTP", s.renders.Load())
			}
			batch := r.read(pins, s.urls(12, 36)...)[0].Batch
			if n := len(r.stored(batch)[jobs.Succeeded]); n != 24 {
				t.Errorf("%d of 24 succeeded", n)
			}
		})
	}
}

func TestACrawlWithPinsAFilterAndACheck(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(func(page int) (string, string) {
		html, data := listing(3)(3 * page)
		if page < 2 {
			html += f(`<a href="/%d">Next</a>`, page+1)
		}
		return html, data
	})
	var got []string
	for _, result := range r.work(r.enqueue(listings+`
pins: {records: {css: li.card, fields: {name: h3, price: .price}}}
crawl: {next: {text: Next}}
compute: {name: 'split(name, " ")[0]'}
filter: price < 200
check: len(records) == 3`, s.url(0))) {
		got = append(got, string(result.Data))
	}
	want := []string{`[{"name":"Alder","price":5.01},{"name":"Birch","price":136.12}]`, `[]`, `[{"name":"Alder","price":22.78},{"name":"Birch","price":153.89}]`}
	if !slices.Equal(got, want) {
		t.Errorf("got %s", got)
	}
}
