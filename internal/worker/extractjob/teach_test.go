package extractjob_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
)

func TestWithNoModelAndNoExamplesTheMessageSaysHowToGetEither(t *testing.T) {
	r := newRigWithoutModel(t)
	result := r.run(products, r.serve(product).url(0))[0]
	r.wantFailure(result, fault.NoModel, "OPENAI_API_KEY")
	r.wantFailure(result, fault.NoModel, "`examples`")
}

func TestExamplesTeachWithoutAModel(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(func(i int) (string, string) {
		if i >= 20 {
			return redesigned(i)
		}
		return product(i)
	})
	r.wantLast(r.read(products+s.examples(0, 1), s.urls(0, 10)...), "replay", "http")
	r.wantFailure(r.run(products+s.examples(0, 1), s.url(20))[0], fault.Undecided, "Add this page to the task's examples")
	r.read(products+s.examples(0, 1, 20), s.urls(15, 25)...)
}

func TestAnExampleThatItsPageDoesNotHoldIsRefused(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(product)
	r.wantFailure(r.run(products+noBrowser+strings.Replace(s.examples(0), name(0), "Oak Bucket", 1), s.url(1))[0], fault.BadExample, `name "Oak Bucket"`)
}

func TestExamplesRepairARecipeAfterARedesign(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(product)
	yaml := products + noBrowser + s.examples(0, 1)
	r.read(yaml, s.urls(0, 5)...)
	s.redesign(redesigned)
	r.read(yaml, s.urls(5, 10)...)
}

func TestAnExamplesOldPriceIsNotLearnedFromWhereItIsNowCrossedOut(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(product)
	yaml := products + noBrowser + s.examples(0, 1)
	r.read(yaml, s.urls(0, 5)...)
	s.redesign(func(i int) (string, string) {
		return f(`<h2>%s</h2><p><s>$%s</s> <b>$%s</b></p>`, name(i), price(i), price(i+1)), strings.Replace(values(i), price(i), price(i+1), 1)
	})
	r.wantFailure(r.run(yaml, s.url(6))[0], fault.Undecided, "price")
}
