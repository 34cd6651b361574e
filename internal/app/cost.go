package app

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A Cost is a batch's tokens at today's prices.
type Cost struct {
	Spent     Amount  `json:"spent"`
	EveryPage *Amount `json:"every_page,omitempty" doc:"What asking about every page read so far would have cost."`
}

// An Amount of money is a range if either of two models may have been asked.
type Amount struct {
	Currency string  `json:"currency,omitempty"`
	Least    float64 `json:"least"`
	Most     float64 `json:"most"`
}

func (m Amount) String() string {
	if least, most := m.words(m.Least), m.words(m.Most); least != most {
		return least + " to " + most
	}
	return m.words(m.Least)
}

// words gives cents, or two digits of a smaller sum.
func (m Amount) words(sum float64) string {
	cents := int64(math.Round(sum * 100))
	digits := fmt.Sprintf("%s.%02d", Grouped(cents/100), cents%100)
	if sum > 0 && sum < 0.1 {
		digits = fmt.Sprintf("%.*f", 1-int(math.Floor(math.Log10(sum))), sum)
	}
	if m.Currency != "" && strings.TrimFunc(m.Currency, unicode.IsLetter) == "" {
		return digits + " " + m.Currency
	}
	return m.Currency + digits
}

// priceOf prices tokens that were spent on a task. It returns nil unless each model that may have been asked has
// a price, in one currency.
func (a *App) priceOf(t *task.Task, prompt, completion float64) *Amount {
	first, strong := settings.ModelPrice.Get(a.settings), settings.StrongPrice.Get(a.settings)
	if priced := settings.StrongModel.Get(a.settings); priced == "" && t.StrongModel == "" {
		strong = cmp.Or(strong, first)
	} else if priced != "" && t.StrongModel != "" && t.StrongModel != priced {
		return nil
	}
	if first == nil || strong == nil {
		return nil
	}
	currency := cmp.Or(first.Currency, strong.Currency)
	if cmp.Or(strong.Currency, currency) != currency {
		return nil
	}
	return &Amount{currency,
		(prompt*min(first.Prompt, strong.Prompt) + completion*min(first.Completion, strong.Completion)) / 1e6,
		(prompt*max(first.Prompt, strong.Prompt) + completion*max(first.Completion, strong.Completion)) / 1e6}
}

// Cost prices a batch. It returns nil if a price is missing, or no tokens were counted.
func (a *App) Cost(ctx context.Context, s jobs.Status) (*Cost, error) {
	if settings.ModelPrice.Get(a.settings) == nil || s.PromptTokens+s.CompletionTokens == 0 {
		return nil, nil
	}
	t, err := a.Task(ctx, s.Batch)
	if err != nil {
		return nil, err
	}
	spent := a.priceOf(t, float64(s.PromptTokens), float64(s.CompletionTokens))
	if spent == nil {
		return nil, nil
	}
	cost := &Cost{Spent: *spent}
	uses, err := a.Uses(ctx, s.Batch, true)
	if page, pages := askedPage(uses), float64(s.Read()); page.Prompt > 0 {
		cost.EveryPage = a.priceOf(t, pages*page.Prompt, pages*page.Completion)
	}
	return cost, err
}

// askedPage is what it takes to ask about a page: the mean of those that the model read, or else of the audits.
func askedPage(uses []views.Use) views.Use {
	return cmp.Or(mean(uses, false), mean(uses, true))
}

// mean is that of the jobs that called a model, and were replayed or were not. A job that made more calls
// than any other is left out, since one job pays for the model's exam.
func mean(uses []views.Use, replayed bool) (m views.Use) {
	uses = slices.DeleteFunc(slices.Clone(uses), func(u views.Use) bool { return u.Calls == 0 || u.Replayed != replayed })
	slices.SortFunc(uses, func(x, y views.Use) int { return cmp.Compare(y.Calls, x.Calls) })
	if len(uses) > 1 && uses[0].Calls > uses[1].Calls {
		uses = uses[1:]
	}
	for _, u := range uses {
		m = plus(m, 1/float64(len(uses)), u)
	}
	return m
}

// plus adds n times u to sum.
func plus(sum views.Use, n float64, u views.Use) views.Use {
	return views.Use{Calls: sum.Calls + n*u.Calls, Prompt: sum.Prompt + n*u.Prompt, Completion: sum.Completion + n*u.Completion}
}
