package outline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// byID returns the element with an id that is nearest to from, as frames and shadow roots repeat ids.
func (o *Outline) byID(id string, from dom.Node) dom.Node {
	for up := from; up.OK() && len(o.ids[id]) > 0; up = up.Parent() {
		if at := slices.IndexFunc(o.ids[id], up.Contains); at >= 0 {
			return o.ids[id][at]
		}
	}
	return dom.Node{}
}

// labelled returns the field that a label names, or no node.
func (o *Outline) labelled(label dom.Node) dom.Node {
	if id := label.Attr("for"); id != "" {
		switch field := o.byID(id, label); {
		case !field.OK():
			return field
		case Proxy(field):
			return StandIn(field)
		case markupRole(field) == "":
			return soleField(field)
		default:
			return field
		}
	}
	for n := range label.All() {
		if !n.IsText() && (fieldRoles[markupRole(n)] && !Proxy(n) || inputType(n) == "file") {
			return n
		}
	}
	return dom.Node{}
}

func (o *Outline) ariaName(n dom.Node) string {
	var parts []string
	for id := range strings.FieldsSeq(n.Attr("aria-labelledby")) {
		// A list that names itself would be called by what is chosen in it.
		if source := o.byID(id, n); source.OK() && (!n.Contains(source) || !fieldRoles[markupRole(n)]) {
			parts = append(parts, source.Text())
		}
	}
	return dom.Squeeze(cmp.Or(strings.Join(parts, " "), n.Attr("aria-label")))
}

// name follows the accessible name, and then guesses as a sighted person would.
func (o *Outline) name(n dom.Node, role string) string {
	if name := cmp.Or(o.ariaName(n), o.labelText(n)); name != "" {
		return name
	}
	switch kind := inputType(n); {
	case kind == "submit" || kind == "reset" || kind == "button" || kind == "image":
		return dom.Squeeze(cmp.Or(n.Attr("alt"), n.Attr("value"), n.Attr("title"), kind))
	case n.Tag() == "input" || fieldRoles[role] && family[role] == "enter":
		return cmp.Or(o.aliases(n, role)...)
	}
	return cmp.Or(n.Text(), pictured(n))
}

func (o *Outline) labelText(n dom.Node) string {
	var parts []string
	for _, label := range o.labels[n] {
		parts = append(parts, textWithout(label, func(inner dom.Node) bool { return fieldRoles[markupRole(inner)] }))
	}
	return dom.Squeeze(strings.Join(parts, " "))
}

// BareLabel returns a field's label less the links and buttons in it, such as "Clear" or "Forgot it?". It is "" for
// a box, whose label is a sentence that needs them.
func (o *Outline) BareLabel(e Element) string {
	if len(o.labels[e.Node]) != 1 || e.Role == "checkbox" || e.Role == "radio" {
		return ""
	}
	isControl := func(n dom.Node) bool { return n.Tag() == "a" || controlRoles[o.role(n)] }
	return textWithout(o.labels[e.Node][0], isControl)
}

// aliases returns what a field without a label may be called.
func (o *Outline) aliases(n dom.Node, role string) []string {
	return []string{dom.Squeeze(n.Attr("placeholder")), dom.Squeeze(n.Attr("title")), o.beside(n, role)}
}

// pictured names a control by the icon in it.
func pictured(n dom.Node) string {
	for inner := range n.All() {
		if inner.IsText() {
			continue
		}
		if name := cmp.Or(inner.Attr("aria-label"), inner.Attr("alt"), inner.Attr("title")); name != "" {
			return dom.Squeeze(name)
		}
		if inner.Tag() == "title" {
			return inner.Text()
		}
	}
	return ""
}

// bounds are the tags past which a text is not taken for a field's name.
var bounds = set("tr li form")

// beside returns a field's column header, or else the text next to it.
func (o *Outline) beside(n dom.Node, role string) string {
	const levels, longest = 3, 120
	step := dom.Node.Prev
	if role == "checkbox" || role == "radio" {
		step = dom.Node.Next
	}
	for i := 0; i <= levels && n.Parent().OK() && !bounds[n.Tag()]; i, n = i+1, n.Parent() {
		if header := o.columnHeader(n); header != "" {
			return header
		}
		for next := step(n); next.OK(); next = step(next) {
			if next.Hidden() {
				continue
			}
			if o.holds[next.Order()] || !next.IsText() && (markupRole(next) != "" || o.naming[next]) {
				return ""
			}
			if text := next.Text(); text != "" {
				return clip(text, longest)
			}
		}
	}
	return ""
}

func (o *Outline) columnHeader(cell dom.Node) string {
	node := Closest(cell, func(n dom.Node) bool { return n.Tag() == "table" })
	if cell.Tag() != "td" || !node.OK() {
		return ""
	}
	if o.tables[node] == nil {
		o.tables[node] = dom.NewTable(node)
	}
	headers := o.tables[node].Headers()
	if _, column := o.tables[node].Place(cell); column >= 0 && column < len(headers) {
		return headers[column]
	}
	return ""
}

func (o *Outline) containerName(n dom.Node, role string) string {
	if name := cmp.Or(o.ariaName(n), o.labelText(n)); name != "" || role == "row" || role == "listitem" {
		return name
	}
	for child := range n.Children() {
		if child.Tag() == "legend" || child.Tag() == "caption" {
			return child.Text()
		}
	}
	if isDialog(role) {
		for inner := range n.All() {
			if !inner.IsText() && !inner.Hidden() && markupRole(inner) == "heading" {
				return inner.Text()
			}
		}
	}
	if role == "alert" || role == "status" {
		return n.Text()
	}
	return dom.Squeeze(n.Attr("title"))
}

// Scopes returns what the parts of the page around n are called, nearest
// first: the headings above it, up to a container that has a name of its own.
func (o *Outline) Scopes(n dom.Node) (names []string) {
	for ; n.Parent().OK(); n = n.Parent() {
		// Headings do not stand between the rows of a list, which may be long.
		for before := n.Prev(); before.OK() && n.Tag() != "tr" && n.Tag() != "li"; before = before.Prev() {
			if heading := o.headingOf(before); heading != "" {
				names = append(names, escapeBraces(heading))
			}
		}
		parent := n.Parent()
		if role := markupRole(parent); containerRoles[role] && role != "row" && role != "listitem" {
			name := escapeBraces(o.containerName(parent, role))
			if name != "" {
				names = append(names, name)
			}
			if name != "" || isDialog(role) {
				break
			}
		}
	}
	return names
}

// headingOf returns the heading that n is, or is little more than.
func (o *Outline) headingOf(n dom.Node) string {
	const mostNodes = 12
	if n.IsText() || n.Hidden() || n.Size() > mostNodes {
		return ""
	}
	for inner := range n.All() {
		if !inner.IsText() && markupRole(inner) == "heading" && 2*len(inner.Text()) > len(n.Text()) &&
			(!o.holds[n.Order()] || inner == n || n.Tag() == "header") {
			return inner.Text()
		}
	}
	return ""
}

var (
	// trimming is what a site adds to a name without changing its meaning.
	trimming = regexp.MustCompile(`^[\s*‹«←\p{So}\p{Co}]+|(\((required|optional|\d+)\)|[\s*:.…›»→\p{So}\p{Co}])+$`)
	digits   = regexp.MustCompile(`\d+`)
)

// Fold returns a name without its letter case, its marks for "required" and its counter.
func Fold(name string) string {
	name = strings.ToLower(dom.Squeeze(name))
	return cmp.Or(trimming.ReplaceAllString(name, ""), name)
}

// Blur is Fold with every number alike, for texts such as "Invoice 1207".
func Blur(text string) string { return digits.ReplaceAllString(Fold(text), "#") }

const fields = "textbox searchbox combobox listbox checkbox radio switch slider spinbutton"

var (
	fieldRoles   = set(fields)
	controlRoles = set(fields +
		" button link option tab menuitem menuitemcheckbox menuitemradio treeitem gridcell canvas clickable")
	// A container's name is not the text inside it.
	containerRoles = set("dialog alertdialog alert status form group radiogroup region navigation row listitem table frame menu")

	tagRoles = map[string]string{
		"button": "button", "summary": "button", "textarea": "textbox", "canvas": "canvas", "dialog": "dialog", "form": "form",
		"fieldset": "group", "nav": "navigation", "tr": "row", "li": "listitem", "table": "table",
		"iframe": "frame", "frame": "frame",
		"h1": "heading", "h2": "heading", "h3": "heading", "h4": "heading", "h5": "heading", "h6": "heading",
	}
	inputRoles = map[string]string{
		"button": "button", "submit": "button", "reset": "button", "image": "button", "file": "button", "checkbox": "checkbox",
		"radio": "radio", "range": "slider", "number": "spinbutton", "search": "searchbox", "hidden": "",
	}
	// family groups the roles between which a site may change a control without changing what it does.
	family = map[string]string{
		"button": "press", "link": "press", "clickable": "press", "menuitem": "press", "tab": "press",
		"textbox": "enter", "searchbox": "enter", "spinbutton": "enter", "combobox": "enter", "listbox": "enter",
		"checkbox": "toggle", "switch": "toggle",
	}
)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

func inputType(n dom.Node) string {
	if n.Tag() != "input" {
		return ""
	}
	return strings.ToLower(n.Attr("type"))
}

// markupRole returns the role that an element's tag and attributes give it, or "".
func markupRole(n dom.Node) string {
	for role := range strings.FieldsSeq(n.Attr("role")) {
		if controlRoles[role] || containerRoles[role] || role == "heading" || role == "img" {
			return role
		}
	}
	editable, edits := n.LookupAttr("contenteditable")
	switch tag := n.Tag(); {
	case tag == "input":
		if role, ok := inputRoles[inputType(n)]; ok {
			return role
		}
		return "textbox"
	case tag == "select" && n.HasAttr("multiple"):
		return "listbox"
	case tag == "select":
		return "combobox"
	case tag == "a" && n.HasAttr("href"):
		return "link"
	case edits && editable != "false":
		return "textbox"
	case tag == "img" && n.Attr("alt") != "":
		return "img"
	case tagRoles[tag] != "":
		return tagRoles[tag]
	case n.Attr("aria-modal") == "true":
		return "dialog"
	case (n.HasAttr("aria-label") || n.HasAttr("aria-labelledby")) &&
		(tag == "section" || tag == "div" || tag == "ul" || tag == "aside") && n.Size() > 2:
		return "region"
	}
	return ""
}

// Checked reports the state of a checkbox, radio button or switch.
func (e Element) Checked() bool {
	return e.Node.HasAttr("checked") || e.Node.Attr("aria-checked") == "true" || e.Node.Attr("aria-pressed") == "true"
}

// Password reports a field that hides what is typed.
func (e Element) Password() bool {
	return e.Node.OK() && strings.EqualFold(e.Node.Attr("type"), "password")
}

// FormName returns the name under which a form sends the element, or "".
func (e Element) FormName() string {
	if !e.Node.OK() {
		return ""
	}
	return e.Node.Attr("name")
}

// errorClass matches the classes by which frameworks style a validation
// message. Angular's ng-invalid is on every form that is yet to be filled.
var errorClass = regexp.MustCompile(`(?i)error|invalid-|(is|alert)-danger`)

// ErrorMessage reports a text that is styled as an error. In a table of records, that is a record's status.
func (e Element) ErrorMessage() bool {
	around := e.Node.Parent()
	if e.Control() || around.Tag() == "tr" || !strings.ContainsFunc(e.Name, unicode.IsLetter) {
		return false
	}
	return errorClass.MatchString(e.Node.Attr("class")) ||
		around.Tag() != "form" && around.Tag() != "body" && errorClass.MatchString(around.Attr("class"))
}

// Dialog reports whether the element is a dialog.
func (e Element) Dialog() bool { return isDialog(e.Role) }

func isDialog(role string) bool { return role == "dialog" || role == "alertdialog" }

// Around returns the nearest node above n that has one of the roles, or no node.
func Around(n dom.Node, roles ...string) dom.Node {
	if !n.OK() {
		return n
	}
	return Closest(n.Parent(), func(up dom.Node) bool { return slices.Contains(roles, markupRole(up)) })
}

// Closest returns n or the nearest node above it that fits, or no node.
func Closest(n dom.Node, fits func(dom.Node) bool) dom.Node {
	for n.OK() && !fits(n) {
		n = n.Parent()
	}
	return n
}
