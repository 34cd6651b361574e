package extractor

import (
	"maps"
	"net/url"
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/weburl"
)

// rawProof says on which pages the raw HTML has been seen to give the values that the browser does.
type rawProof struct {
	// Scripts are the shapes of those that left a page's values alone, and Harmful those of the pages whose HTML lacked
	// a value. Both are sorted.
	Scripts []uint32 `json:"scripts,omitempty"`
	Harmful []uint32 `json:"meddling_scripts,omitempty"`
	// Address holds each parameter of a query by its name, and the fragment as "#". A script that is harmless without
	// one may pick a variant by it.
	Address map[string]addressPart `json:"address,omitempty"`
}

// addressPart holds the sorted hashes of the addresses, and of the part's own values, with which the HTML was right.
type addressPart struct {
	Pages  []uint32 `json:"pages,omitempty"`
	Values []uint32 `json:"values,omitempty"`
	// ChangesValues is set once it has changed a page's values. Such addresses stay in the browser.
	ChangesValues bool `json:"steers,omitempty"`
}

const (
	// maxScripts and maxAddressParts bound what a recipe keeps, for sites where every page's are new.
	maxScripts      = 2000
	maxAddressParts = 200
	// valuesForAny is how many values of a part must have been harmless before any is taken to be.
	valuesForAny = 5
)

// partsOf returns the parts of a page's address that a script or a style could go by.
func partsOf(page *dom.Page) url.Values {
	address, err := weburl.Parse(page.URL())
	if err != nil || address.RawQuery == "" && address.Fragment == "" {
		return nil
	}
	parts := address.Query()
	if address.Fragment != "" {
		parts.Set("#", address.Fragment)
	}
	return parts
}

func (p addressPart) covers(values []string) bool {
	return !p.ChangesValues && len(p.Pages) >= hitsToTrust &&
		(len(p.Values) >= valuesForAny || has(p.Values, dom.Hash(values...)))
}

// gap returns why the proof does not cover a page, or "".
func (p *rawProof) gap(page *dom.Page) string {
	shapes := page.ScriptShapes()
	if !subset(shapes, p.Scripts) {
		return ":new_script"
	}
	if len(shapes) == 0 {
		return ""
	}
	for name, values := range partsOf(page) {
		if !p.Address[name].covers(values) {
			return message(":new_address", shorten(name, maxLabelLen))
		}
	}
	return ""
}

// refuted reports whether something on the page, or in its address, has been seen to change values.
func (p *rawProof) refuted(page *dom.Page) bool {
	shapes := page.ScriptShapes()
	for name := range partsOf(page) {
		if part, known := p.Address[name]; len(shapes) > 0 &&
			(part.ChangesValues || !known && len(p.Address) >= maxAddressParts) {
			return true
		}
	}
	return slices.ContainsFunc(shapes, func(shape uint32) bool { return has(p.Harmful, shape) })
}

// withMatch returns the proof after one more page whose HTML was right.
func (p rawProof) withMatch(page *dom.Page) rawProof {
	p.Scripts = union(p.Scripts, page.ScriptShapes()...)
	p.Harmful = minus(p.Harmful, p.Scripts)
	return p.withParts(page, func(part *addressPart, values []string) {
		if !part.covers(values) && !part.ChangesValues {
			part.Pages, part.Values = union(part.Pages, dom.Hash(page.URL())), union(part.Values, dom.Hash(values...))
		}
	})
}

// withMismatch returns the proof after one more page whose HTML was wrong. It blames new scripts first, then the new
// parts of the address, then all of its parts.
func (p rawProof) withMismatch(page *dom.Page) rawProof {
	shapes := page.ScriptShapes()
	if !subset(shapes, p.Scripts) || len(shapes) == 0 {
		p.Harmful = minus(union(p.Harmful, shapes...), p.Scripts)
		return p
	}
	covered := p.gap(page) == ""
	return p.withParts(page, func(part *addressPart, values []string) {
		if covered || !part.covers(values) {
			*part = addressPart{ChangesValues: true}
		}
	})
}

func (p rawProof) withParts(page *dom.Page, change func(part *addressPart, values []string)) rawProof {
	known := p.Address
	p.Address = maps.Clone(known)
	for name, values := range partsOf(page) {
		if part, ok := known[name]; ok || len(known) < maxAddressParts {
			change(&part, values)
			put(&p.Address, name, part)
		}
	}
	return p
}

// MayProve reports whether rendering a page could teach how to read its raw HTML. If that has not been fetched, raw is
// nil.
func (r *Recipe) MayProve(raw *dom.Page) bool {
	switch {
	case r == nil:
		return true
	case r.r.RawStalled || len(r.r.Scripts) >= maxScripts:
		return false
	case raw == nil:
		return len(r.r.Harmful) == 0
	}
	return !r.r.refuted(raw)
}

// Prove says what to do about a page whose raw HTML could not be replayed although its rendered form gave data. If only
// its scripts or its address were new, proved is the recipe that knows what they do. If the raw page may teach
// something, worthwhile is set, and the caller should learn from it as a sample FromReplay.
func (x *Extractor) Prove(r *Recipe, raw *dom.Page, data any) (proved *Recipe, worthwhile bool) {
	if _, doubt := x.Replay(r, raw, true); doubt == nil || x.isEmpty(data) || !r.MayProve(raw) {
		return nil, false
	}
	proved = &Recipe{r.r}
	switch reading, doubt := x.readFamilies(r.r.Families, x.scopeOf(raw), true); {
	case doubt != nil:
		return nil, true
	case equal(reading.Data, data):
		proved.r.rawProof = r.r.withMatch(raw)
	case subset(raw.ScriptShapes(), r.r.Scripts):
		proved.r.rawProof = r.r.withMismatch(raw)
	default:
		return nil, true
	}
	return proved, false
}

// learnRaw learns to read raw HTML, from the values of the rendered pages. One miss is enough to drop a locator here,
// because the model's slips have been sifted out.
func (x *Extractor) learnRaw(p *rawProof, f, earlier *family, samples []Sample) {
	var raw []Sample
	for _, s := range samples {
		if s.Raw == nil {
			continue
		}
		if s.Rendered != nil && s.Origin == FromModel && !x.isEmpty(s.Data) {
			reading, doubt := x.readFields(f.Rendered, x.scopeOf(s.Rendered))
			if doubt != nil && similar(doubt.guess, s.Data) {
				continue
			}
			// Where the rendered page is misread there is no data, so the HTML at least does not vouch for its notices.
			s.Origin, s.Data = FromReplay, reading.Data
		}
		if raw = append(raw, s); s.Retired || x.isEmpty(s.Data) {
			continue
		}
		if x.holdsAll(s.Raw, s) && !x.changedByAddress(p, earlier, s) {
			*p = p.withMatch(s.Raw)
		} else if !subset(s.Raw.ScriptShapes(), p.Scripts) || x.changedByAddress(p, earlier, s) {
			*p = p.withMismatch(s.Raw)
		}
	}
	// Such a page goes to the browser whatever the locators say.
	raw = slices.DeleteFunc(raw, func(s Sample) bool {
		return !x.isEmpty(s.Data) && (p.refuted(s.Raw) || !subset(s.Raw.ScriptShapes(), p.Scripts))
	})
	f.Raw = x.fit(raw, true)
}

// changedByAddress reports whether the earlier locators are sure of a sample's HTML, wrongly, and only its address can
// be why the browser shows something else.
func (x *Extractor) changedByAddress(p *rawProof, earlier *family, s Sample) bool {
	if earlier == nil || partsOf(s.Raw) == nil || !subset(s.Raw.ScriptShapes(), p.Scripts) {
		return false
	}
	plain, doubt := x.readFields(earlier.Raw, x.scopeOf(s.Raw))
	if doubt != nil || similar(plain.Data, s.Data) {
		return false
	}
	if s.Rendered == nil {
		return true
	}
	rendered, doubt := x.readFields(earlier.Rendered, x.scopeOf(s.Rendered))
	return doubt != nil || !similar(rendered.Data, plain.Data)
}

// holdsAll reports whether the page spells out each of the sample's values, or the first of a list.
func (x *Extractor) holdsAll(page *dom.Page, s Sample) bool {
	whole := pageScope(page)
	return !slices.ContainsFunc(x.leaves, func(l *leaf) bool {
		want, shape := firstValue(l, l.of(s.Data))
		return want != nil && !l.isChoice() && !slices.Contains(s.Unknown, l.name) &&
			len(occurrencesOf(l, shape, want, whole)) == 0
	})
}
