package extractor

import (
	"fmt"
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
	Reason string
	// Partial holds the fields that are sure all the same, if any are.
	Partial *Partial

	// guess is what would have been read. known is set if every field was found in a
	// familiar place, so that the guess counts against another family's reading.
	guess any
	known bool
}

func (d *Doubt) String() string {
	if d.Field == "" {
		return d.Reason
	}
	return d.Field + ": " + d.Reason
}

// Replay reads a page with a recipe, or says why it will not. raw is set for a
// page that was parsed from its HTML, and not for one from the browser. The
// caller still has to validate the data against the task's schema.
func (x *Extractor) Replay(r *Recipe, page *dom.Page, raw bool) (Reading, *Doubt) {
	first := &Doubt{Reason: "nothing has been learned about this site yet"}
	if r == nil || r.Outdated() {
		return Reading{}, first
	}
	s, told := x.scopeOf(page), false
	for part := &r.r; part != nil; part = part.Imported {
		// With a model, a few questions make a better recipe than an earlier release's.
		if len(part.Families) == 0 || part.Unchecked && !x.unaided {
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
	// A page that has every field is no blank, and need not be portrayed.
	if doubt != nil || x.Lacks(reading.Data) || len(x.leaves) == 1 {
		if b := r.blankFor(s, raw); b != nil && b.Empty {
			data, _ := assemble(x.shape, make([]any, len(x.leaves)))
			return Reading{Data: data}, nil
		} else if b != nil {
			return Reading{Why: b.Why}, nil
		}
	}
	return reading, doubt
}

// readFamilies answers if one family is sure, and no other that knows the page reads it otherwise.
func (x *Extractor) readFamilies(families []*family, s scope, raw bool) (Reading, *Doubt) {
	if len(families) == 1 {
		return x.readFields(families[0].fieldsFor(raw), s)
	}
	var sure *Reading
	var others []any
	nearest := &Doubt{Reason: "it is in none of the layouts that have been learned"}
	for id, f := range families {
		if !f.fieldsFor(raw).mayFind(x.leaves, s) {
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
			return Reading{}, &Doubt{Reason: fmt.Sprintf("two layouts disagree (%s)", differences[0])}
		}
	}
	return *sure, nil
}

func (x *Extractor) readFields(fs *fields, s scope) (Reading, *Doubt) {
	if fs == nil {
		return Reading{}, &Doubt{Reason: "no page with a record has been learned from yet"}
	}
	verdicts := make([]verdict, 0, len(x.leaves))
	values, doubt := fs.read(x.leaves, s, &verdicts)
	data, _ := assemble(x.shape, values)
	why, aboutAll := fs.notice(x.leaves, verdicts, s)
	if doubt == nil && why == "" {
		evidence := make([]Evidence, 0, len(x.leaves))
		for i, l := range x.leaves {
			evidence = appendEvidence(evidence, l, verdicts[i])
		}
		return Reading{Data: data, Evidence: evidence}, nil
	}
	if doubt == nil {
		doubt = &Doubt{Reason: why}
	}
	doubt.guess = data
	doubt.known = why == "" && findsAll(verdicts) && !slices.ContainsFunc(verdicts, func(got verdict) bool { return got.strange })
	if !aboutAll && (doubt.Field != "" || why != "") {
		// On a page that has changed, a field that was not found may only have moved.
		doubt.Partial = x.partial(data, func(i int) bool {
			got, l := verdicts[i], x.leaves[i]
			return got.doubt != "" || got.layout < 0 || why != "" && (l.isList() || isQuantity(l, got.text))
		})
	}
	return Reading{}, doubt
}
