package extractor

import (
	"slices"

	"github.com/rote/rote/dom"
)

// Reading is what a recipe read from a page.
type Reading struct {
	// Data is nil if the page is of a kind that holds no record.
	Data any
	// Why is then that of the sample which was of the same kind.
	Why      string
	Evidence []Evidence
}

// Doubt is why a page was not replayed.
type Doubt struct {
	Field  string // empty if the doubt is about the whole page
	Reason string // a code with its arguments, which String puts in words, or else a sentence
	// Partial holds the fields that are sure all the same, if any are.
	Partial *Partial

	// guess is what would have been read. known is set if every field was found in a place with nothing new, so that
	// the guess counts against another family's reading.
	guess any
	known bool
}

// String says in words why the page was not replayed.
func (d *Doubt) String() string { return inWords(d.message()) }

func (d *Doubt) message() string {
	if d.Field == "" {
		return d.Reason
	}
	return message(":in_field", d.Field, d.Reason)
}

// Replay reads a page with a recipe, or says why it will not. raw is set for a page that was parsed from its HTML, and
// not for one from the browser. The caller still has to validate the data against the task's schema.
func (x *Extractor) Replay(r *Recipe, page *dom.Page, raw bool) (Reading, *Doubt) {
	first := &Doubt{Reason: ":no_recipe"}
	if r == nil || r.Outdated() {
		return Reading{}, first
	}
	s, told := x.scopeOf(page), false
	s.replaying = true
	for part := &r.r; part != nil; part = part.Imported {
		// With a model, a few questions make a better recipe than an earlier release's.
		if len(part.Families) == 0 || part.Unchecked && !x.noModel {
			continue
		}
		reading, doubt := x.replay(part, s, raw)
		if doubt == nil {
			return reading, nil
		}
		if !told {
			first, told = doubt, true
		}
	}
	return Reading{}, first
}

func (x *Extractor) replay(r *recipe, s scope, raw bool) (reading Reading, doubt *Doubt) {
	if raw && slices.ContainsFunc(r.Families, func(f *family) bool { return f.Rendered != nil }) {
		if gap := r.gap(s.root.Page()); gap != "" {
			doubt = &Doubt{Reason: gap}
		}
	}
	if doubt == nil {
		reading, doubt = x.readFamilies(r.Families, s, raw)
	}
	if doubt == nil && r.Unchecked {
		doubt = r.Families[0].fieldsFor(raw).uncheckedChoice(x.leaves, reading.Evidence)
	}
	// A page that has every field is no empty page, and needs no fingerprint.
	if doubt != nil || x.Lacks(reading.Data) || len(x.leaves) == 1 {
		if b := r.emptyPageFor(s, raw); b != nil && b.Empty {
			data, _ := x.shape.Assemble(make([]any, len(x.leaves)))
			return Reading{Data: data}, nil
		} else if b != nil {
			return Reading{Why: b.Why}, nil
		}
	}
	return reading, doubt
}

// readFamilies answers if one family is sure, and no other that knows the page reads it otherwise.
func (x *Extractor) readFamilies(families []*family, s scope, raw bool) (Reading, *Doubt) {
	if len(families) == 1 && families[0].isData() == s.root.Page().IsData() {
		return x.readFields(families[0].fieldsFor(raw), s)
	}
	var sure *Reading
	var others []any
	nearest := &Doubt{Reason: ":no_layout"}
	for id, f := range families {
		if f.isData() != s.root.Page().IsData() || !f.fieldsFor(raw).mayFind(x.leaves, s) {
			continue
		}
		switch reading, doubt := x.readFields(f.fieldsFor(raw), s); {
		case doubt == nil && sure == nil:
			sure = &reading
			for i := range reading.Evidence {
				reading.Evidence[i].Family = id
			}
		case doubt == nil:
			others = append(others, reading.Data)
		case doubt.known:
			others, nearest = append(others, doubt.guess), doubt
		case !nearest.known && nearest.Partial == nil:
			nearest = doubt
		}
	}
	if sure == nil {
		return Reading{}, nearest
	}
	for _, other := range others {
		if differences := x.Differences(sure.Data, other); differences != nil {
			return Reading{}, &Doubt{Reason: message(":families_disagree", differences[0])}
		}
	}
	return *sure, nil
}

func (x *Extractor) readFields(fs *fields, s scope) (Reading, *Doubt) {
	if fs == nil {
		return Reading{}, &Doubt{Reason: ":no_samples"}
	}
	results, values, doubt := fs.read(x.leaves, s, make([]result, 0, len(x.leaves)))
	data, _ := x.shape.Assemble(values)
	why, aboutAll := fs.contextDoubt(x.leaves, results, s)
	if doubt == nil && why == "" {
		evidence := make([]Evidence, 0, len(x.leaves))
		for i, l := range x.leaves {
			evidence = appendEvidence(evidence, l, results[i])
		}
		return Reading{Data: data, Evidence: evidence}, nil
	}
	if doubt == nil {
		doubt = &Doubt{Reason: why}
	}
	doubt.guess = data
	doubt.known = why == "" && findsAll(results) && !slices.ContainsFunc(results, func(got result) bool { return got.novel })
	if !aboutAll && (doubt.Field != "" || why != "") {
		// On a page that has changed, a field that was not found may only have moved.
		doubt.Partial = x.partial(data, func(i int) bool {
			got, l := results[i], x.leaves[i]
			return got.doubt != "" || got.layout < 0 || why != "" && (l.isList() || isQuantity(l, got.text))
		})
	}
	return Reading{}, doubt
}

// Partial is what is left of a record once the fields that are in doubt are taken out.
type Partial struct {
	Data     any
	Doubtful []string
}

// partial returns nil unless some leaves are in doubt and some other has a value.
func (x *Extractor) partial(data any, doubtful func(leaf int) bool) *Partial {
	p := &Partial{}
	for i, l := range x.leaves {
		if doubtful(i) {
			p.Doubtful = append(p.Doubtful, l.name)
		} else if value := l.of(data); value != nil {
			p.Data = withValue(p.Data, l.path, value)
		}
	}
	if p.Data == nil || p.Doubtful == nil {
		return nil
	}
	return p
}

// Salvage returns a record less the fields that are doubtful, those whose values its page does not hold, and those at,
// above or below the paths that the schema refuses. It may return nil.
func (x *Extractor) Salvage(data any, doubtful []string, refused func(data any) [][]string) *Partial {
	doubtful = slices.Clip(doubtful)
	for _, l := range x.leaves {
		if hasInvented(l.of(data)) {
			data, doubtful = withValue(data, l.path, nil), append(doubtful, l.name)
		}
	}
	paths := refused(data)
	return x.partial(data, func(i int) bool {
		l := x.leaves[i]
		return slices.Contains(doubtful, l.name) || slices.ContainsFunc(paths, func(path []string) bool {
			shared := min(len(path), len(l.path))
			return slices.Equal(path[:shared], l.path[:shared])
		})
	})
}
