package extractor

import "github.com/rote/rote/dom"

// Trade is now Swap.
//
//go:fix inline
type Trade = Swap

// Trades is now SwapDetector.
//
//go:fix inline
type Trades = SwapDetector

// Watch is now DriftDetector.
//
//go:fix inline
type Watch = DriftDetector

// Unaided is now WithoutModel.
//
//go:fix inline
func (x *Extractor) Unaided() *Extractor {
	return x.WithoutModel()
}

// Settle is now Reconcile.
//
//go:fix inline
func (x *Extractor) Settle(r *Recipe, page *dom.Page, raw bool, first, second Answer) Answer {
	return x.Reconcile(r, page, raw, first, second)
}

// Upholds is now Reproduces.
//
//go:fix inline
func (x *Extractor) Upholds(r *Recipe, s Sample) bool {
	return x.Reproduces(r, s)
}

// Unsettled is now Regressions.
//
//go:fix inline
func (x *Extractor) Unsettled(earlier, later *Recipe, page *dom.Page, raw bool) []string {
	return x.Regressions(earlier, later, page, raw)
}

// Flipped is now DayMonthSwapped.
//
//go:fix inline
func (x *Extractor) Flipped(r *Recipe, page *dom.Page, raw bool) (any, []string) {
	return x.DayMonthSwapped(r, page, raw)
}

// Undone is now Invalidated.
//
//go:fix inline
func (r *Recipe) Undone() *Recipe {
	return r.Invalidated()
}

// See is now Observe.
//
//go:fix inline
func (d *SwapDetector) See(x *Extractor, r *Recipe, reading Reading, doubt *Doubt) *Swap {
	return d.Observe(x, r, reading, doubt)
}

// See is now Observe.
//
//go:fix inline
func (d *DriftDetector) See(x *Extractor, r *Recipe, url string, data any) string {
	return d.Observe(x, r, url, data)
}
