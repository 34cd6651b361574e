package extractjob_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/llm/llmtest"
)

// twoPrices has no label that tells its prices apart, so a swap shows in no markup.
func twoPrices(swapped bool) design {
	return func(i int) (string, string) {
		first, second := price(i), price(i+1)
		if swapped {
			first, second = second, first
		}
		return f(`<h1>%s</h1><p><span class="a">$%s</span> <span class="b">$%s</span></p>`, name(i), first, second), values(i)
	}
}

func (r *rig) audits() (results []cache.AuditResult) {
	r.Helper()
	audits, err := cache.NewStore(r.db).Audits(r.Context(), 1, 100)
	r.check(err)
	for _, audit := range audits {
		results = append(results, audit.Result)
	}
	return results
}

func TestAuditsComeAtAFallingRate(t *testing.T) {
	r := newRig(t)
	r.read(products+noBrowser, r.serve(product).urls(0, 450)...)
	if audits := r.audits(); len(audits) != 3 || r.calls() != 6 {
		t.Errorf("%d calls, and the audits %v; want those of the 25th, 100th and 400th replay", r.calls(), audits)
	}
}

func TestOnePageThatMisleadsTheModelRetiresNothing(t *testing.T) {
	r := newRig(t)
	s := r.serve(twoPrices(false))
	r.read(products+noBrowser, s.urls(0, 27)...)
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		if q.Line("Page URL") == s.url(27) {
			data = strings.Replace(data, price(27), price(28), 1)
		}
		return found(data)
	})
	r.run(products+noBrowser, s.url(27))
	r.wantLast(r.read(products+noBrowser, s.urls(28, 40)...), "replay", "http")
	if audits := r.audits(); len(audits) != 1 || audits[0] != cache.AuditException {
		t.Errorf("the audits are %v", audits)
	}
}

func TestAFieldThatTurnsConstantIsAuditedAtOnce(t *testing.T) {
	r := newRig(t)
	s := r.serve(product)
	r.read(products+noBrowser, s.urls(0, 30)...)
	s.redesign(func(i int) (string, string) {
		html, data := product(i)
		return strings.Replace(html, name(i), "Spring Sale", 1) + f("<footer><a href=/>%s</a></footer>", name(i)), data
	})
	r.read(products+noBrowser, s.urls(30, 60)...)
	if !slices.Contains(r.audits(), cache.AuditRetired) {
		t.Errorf("the audits are %v", r.audits())
	}
}
