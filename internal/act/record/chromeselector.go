package record

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// A described element is what Chrome's selectors tell of one.
type described struct {
	target task.Target
	// name is its accessible name, text a part of what it says, and field what its markup calls it.
	role, name, text, field, tag string
	// identity is the same for the steps on one element.
	identity string
	fragile  bool
}

var (
	ariaAttribute = regexp.MustCompile(`\[\s*(\w+)\s*=\s*["']((?:\\.|[^"'\\])*)["']\s*\]`)
	lastTag       = regexp.MustCompile(`(?:^|[ >/])([a-z]+)[^ >/]*$`)
	fieldName     = regexp.MustCompile(`(?:#|name=['"]?)([\w-]+)[^ >]*$`)
	idIn          = regexp.MustCompile(`#((?:\\.|[\w-])+)|@id="([^"]*)"`)
	tagRoles      = map[string]string{"a": "link", "button": "button", "select": "combobox", "textarea": "textbox"}
)

// describe reads an element's selectors, and picks the target that is likeliest to last.
func describe(selectors []chromeSelector, field bool) (d described) {
	var stable, fragile []task.Target
	for _, chain := range selectors {
		if len(chain) == 0 {
			continue
		}
		last := chain[len(chain)-1]
		kind, rest, _ := strings.Cut(last, "/")
		t := task.Target{CSS: last}
		switch kind {
		case "aria":
			d.readAria(chain)
			continue
		case "text":
			d.text = rest
			continue
		case "xpath":
			t = task.Target{XPath: rest}
		case "pierce":
			t.CSS = rest
		}
		written := t.CSS + t.XPath
		d.identity = cmp.Or(d.identity, strings.Join(chain, " "))
		if m := lastTag.FindStringSubmatch(written); m != nil {
			d.tag = cmp.Or(d.tag, m[1])
		}
		if m := fieldName.FindStringSubmatch(t.CSS); m != nil {
			d.field = cmp.Or(d.field, m[1])
		}
		madeUp := slices.ContainsFunc(idIn.FindAllStringSubmatch(written, -1), func(m []string) bool {
			return random.MatchString(m[1] + m[2])
		})
		switch {
		case strings.Contains(written, "{{") || t.XPath != "" && len(chain) > 1: // an XPath does not enter a shadow root
		case madeUp:
			fragile = append(fragile, t)
		case t.XPath != "" || strings.Contains(written, ":nth-"):
			fragile = slices.Insert(fragile, 0, t)
		default:
			stable = append(stable, t)
		}
	}
	d.identity, d.role = cmp.Or(d.identity, d.name), cmp.Or(d.role, tagRoles[d.tag])
	if field {
		d.role = cmp.Or(d.role, "textbox")
	} else if d.name == "" && len(stable) == 0 {
		d.name = d.text // of a field, it is what the field held
	}
	d.name = strings.ReplaceAll(dom.Squeeze(d.name), "{{", "{ {")
	switch {
	case len(literal.Words(d.name)) > 0 && field:
		d.target.Label = tidy(d.name)
	case len(literal.Words(d.name)) > 0:
		if d.target.Name = tidy(d.name); d.role == "link" || d.role == "button" {
			d.target.Role = d.role
		}
	case len(stable) > 0:
		d.target = stable[0]
	case len(fragile) > 0:
		d.target, d.fragile = fragile[0], true
	}
	return d
}

// readAria takes the name and the role of the innermost element of a chain that has a name.
func (d *described) readAria(chain chromeSelector) {
	for _, part := range chain {
		rest, isAria := strings.CutPrefix(part, "aria/")
		name, role := ariaAttribute.ReplaceAllString(rest, ""), ""
		for _, m := range ariaAttribute.FindAllStringSubmatch(rest, -1) {
			switch m[1] {
			case "role":
				role = m[2]
			case "name":
				name = m[2]
			}
		}
		// What is inside a button stands for it, but a control inside a named section does not.
		if isAria && (name != "" || role != "generic" && role != "image" && role != "img" && role != "none" &&
			role != "paragraph") {
			d.name, d.role = name, role
		}
	}
}
