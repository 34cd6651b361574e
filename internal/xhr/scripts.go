package xhr

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
)

// scripts are those that were seen to draw the values. A proof holds for no others.
type scripts struct {
	// Common are the sums of the addresses and of the code of the scripts that every sample's HTML has had.
	Common []string `json:"common,omitempty"`
	// Shapes are those of all the scripts that any has had, as [dom.Page.ScriptShapes] gives them.
	Shapes []uint32 `json:"shapes,omitempty"`
	// Linked holds the sum of each script that every sample has loaded, by its address.
	Linked map[string]string `json:"linked,omitempty"`
}

// Sum returns what a proof keeps of a script.
func Sum(code []byte) string {
	sum := sha256.Sum256(code)
	return hex.EncodeToString(sum[:12])
}

func sumsOf(p *Page) (sums []string) {
	for address, code := range p.HTML.Scripts() {
		sums = append(sums, Sum([]byte(address+code)))
	}
	return sums
}

// add takes in a sample. What it lacks of the first samples' scripts was their own data.
func (s *scripts) add(sample *Sample, first bool) {
	sums := sumsOf(&sample.Page)
	if first {
		s.Common, s.Linked = sums, maps.Clone(sample.Scripts)
	}
	s.Common = slices.DeleteFunc(s.Common, func(sum string) bool { return !slices.Contains(sums, sum) })
	maps.DeleteFunc(s.Linked, func(address, _ string) bool { return sample.Scripts[address] == "" })
	s.Shapes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Shapes, sample.HTML.ScriptShapes()))))
}

// changed reports whether a page lacks a script that all samples had.
func (s *scripts) changed(p *Page) bool {
	sums := sumsOf(p)
	return slices.ContainsFunc(s.Common, func(sum string) bool { return !slices.Contains(sums, sum) })
}

// added reports whether a page has a script of a new shape.
func (s *scripts) added(p *Page) bool {
	return slices.ContainsFunc(p.HTML.ScriptShapes(), func(shape uint32) bool {
		_, known := slices.BinarySearch(s.Shapes, shape)
		return !known
	})
}

// Linked returns the addresses of the scripts whose sums the caller has to give to Rewritten before it calls Read.
func (p *Proof) Linked() []string { return slices.Sorted(maps.Keys(p.Scripts.Linked)) }

// Rewritten reports whether a linked script has another text than it had.
func (p *Proof) Rewritten(now map[string]string) bool {
	for address, sum := range now {
		if known := p.Scripts.Linked[address]; known != "" && known != sum {
			return true
		}
	}
	return false
}
