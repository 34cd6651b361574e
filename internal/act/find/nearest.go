package find

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/rote/rote/internal/act/outline"
)

// nearest lists the elements that a query which picks none may have meant: those of its role, and any control
// with nearly its name. The most alike come first.
func (f *Finder) nearest(q *Query) (described []string) {
	const most, alike = 8, 0.4
	wanted, distances := outline.Fold(f.Fill(q.Name)), map[int]float64{}
	near := f.Outline.Where(func(e outline.Element) bool {
		if e.Role != q.Role && !e.Control() {
			return false
		}
		distances[e.Ref] = distance(wanted, outline.Fold(e.Name))
		return e.Role == q.Role || q.Role == "" || distances[e.Ref] < alike
	})
	slices.SortStableFunc(near, func(a, b outline.Element) int { return cmp.Compare(distances[a.Ref], distances[b.Ref]) })
	for _, e := range near {
		if len(described) < most && !slices.Contains(described, e.String()) {
			described = append(described, e.String())
		}
	}
	return described
}

// distance is from 0 for the same name to 1 for names with nothing in common. One that holds the other is near.
func distance(a, b string) float64 {
	if a, b = fmt.Sprintf("%.80s", a), fmt.Sprintf("%.80s", b); a == "" || b == "" {
		return 1
	}
	d := float64(levenshtein.ComputeDistance(a, b)) / float64(max(len([]rune(a)), len([]rune(b))))
	if len(a) > 2 && len(b) > 2 && (strings.Contains(a, b) || strings.Contains(b, a)) {
		return d / 3
	}
	return d
}
