package document

import (
	"strconv"
	"strings"
)

// levels is how deep Word nests lists.
const levels = 9

// numbering counts the items of a docx's lists, by their ids.
type numbering map[string]*list

// A list is one use of a definition. Lists that share one count on from each other, unless they restart.
type list struct {
	*definition
	restart map[int]int
}

type definition struct {
	levels [levels]*element
	// counts is how many items each level has had.
	counts [levels]int
}

func levelOf(e *element) int {
	level, _ := strconv.Atoi(e.id)
	return min(max(level, 0), levels-1)
}

func newNumbering(root *element) numbering {
	definitions, n := map[string]*definition{}, numbering{}
	for _, e := range root.children {
		if e.name == "abstractNum" {
			definitions[e.id] = &definition{}
			for _, level := range e.children {
				if level.name == "lvl" {
					definitions[e.id].levels[levelOf(level)] = level
				}
			}
		} else if d := definitions[e.child("abstractNumId").val()]; d != nil {
			n[e.id] = &list{d, map[int]int{}}
			for _, override := range e.children {
				if start, err := strconv.Atoi(override.child("startOverride").val()); err == nil {
					n[e.id].restart[levelOf(override)] = start
				}
			}
		}
	}
	return n
}

// next counts an item, and returns its label, such as "2.1" or "(b)".
func (n numbering) next(id string, level int) (label string, bulleted bool) {
	l := n[id]
	if l == nil {
		return "", false
	}
	if l.levels[level].child("numFmt").val() == "bullet" {
		return "", true
	}
	startOf := func(level int) int {
		start, _ := strconv.Atoi(l.levels[level].child("start").val()) // without one, it is 0
		return start
	}
	if start, ok := l.restart[level]; ok {
		l.counts[level] = start - startOf(level)
		delete(l.restart, level)
	}
	l.counts[level]++
	clear(l.counts[level+1:])
	const longest = 100
	label = l.levels[level].child("lvlText").val()
	label = label[:min(len(label), longest)]
	for i := range level + 1 {
		number := formatNumber(startOf(i)+max(l.counts[i], 1)-1, l.levels[i].child("numFmt").val())
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), number)
	}
	return label, false
}

func formatNumber(n int, format string) (text string) {
	const largest = 400
	switch kind := strings.TrimPrefix(strings.TrimPrefix(format, "upper"), "lower"); {
	case format == "none":
	case kind == "Letter" && n > 0 && n < largest:
		text = strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case kind == "Roman" && n > 0 && n < largest:
		text = strings.Repeat("c", n/100) + strings.Split(",x,xx,xxx,xl,l,lx,lxx,lxxx,xc", ",")[n/10%10] +
			strings.Split(",i,ii,iii,iv,v,vi,vii,viii,ix", ",")[n%10]
	default:
		return strconv.Itoa(n)
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
