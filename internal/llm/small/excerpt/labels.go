package excerpt

import "sync"

// maxLabels is how many pairs of a field and a label are kept for one site.
const maxLabels = 1000

// Labels remembers which labels of a site have stood on one page with a field's own, and so mean something else.
// Where a page lacks the field, a small model takes the likest of those in its place, and does so on every such page.
// The zero Labels is ready, and safe for concurrent use.
type Labels struct {
	mu     sync.Mutex
	others map[[2]string]bool
}

// Foreign learns from a page, and returns its values whose labels are known not to be the field's.
func (m *Labels) Foreign(p *Page, f Field) (values []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.others == nil {
		m.others = map[[2]string]bool{}
	}
	_, labelled := p.Labelled(f)
	for _, l := range p.lines {
		label := labelOf(l.plain)
		value := afterLabel(l.plain, label)
		if l.isAbout() || f.namesPage() || label == "" || value == "" || share(words(label), words(f.Name)) == 1 {
			continue
		}
		if key := [2]string{f.Name, label}; labelled && len(m.others) < maxLabels {
			m.others[key] = true
		} else if !labelled && m.others[key] {
			values = append(values, value)
		}
	}
	return values
}
