package outline

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

const fields = "textbox searchbox combobox listbox checkbox radio switch slider spinbutton"

var (
	fieldRoles   = set(fields)
	controlRoles = set(fields + " button link option tab menuitem menuitemcheckbox menuitemradio treeitem gridcell canvas clickable")
	// A container's name is not the text inside it.
	containerRoles = set("dialog alertdialog alert status form group radiogroup region navigation row listitem table frame menu")

	tagRoles = map[string]string{
		"button": "button", "summary": "button", "textarea": "textbox", "canvas": "canvas", "dialog": "dialog", "form": "form",
		"fieldset": "group", "nav": "navigation", "tr": "row", "li": "listitem", "table": "table", "iframe": "frame", "frame": "frame",
		"h1": "heading", "h2": "heading", "h3": "heading", "h4": "heading", "h5": "heading", "h6": "heading",
	}
	inputRoles = map[string]string{
		"button": "button", "submit": "button", "reset": "button", "image": "button", "file": "button", "checkbox": "checkbox",
		"radio": "radio", "range": "slider", "number": "spinbutton", "search": "searchbox", "hidden": "",
	}
	// kin groups the roles between which a site may change a control without changing what it does.
	kin = map[string]string{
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

// Has reports whether a node has an attribute, even an empty one.
func Has(n dom.Node, attribute string) bool {
	_, ok := n.LookupAttr(attribute)
	return ok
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
	case tag == "select" && Has(n, "multiple"):
		return "listbox"
	case tag == "select":
		return "combobox"
	case tag == "a" && Has(n, "href"):
		return "link"
	case edits && editable != "false":
		return "textbox"
	case tag == "img" && n.Attr("alt") != "":
		return "img"
	case tagRoles[tag] != "":
		return tagRoles[tag]
	case n.Attr("aria-modal") == "true":
		return "dialog"
	case (Has(n, "aria-label") || Has(n, "aria-labelledby")) && (tag == "section" || tag == "div" || tag == "ul" || tag == "aside") && n.Size() > 2:
		return "region"
	}
	return ""
}

// Checked reports the state of a checkbox, radio button or switch.
func (e Element) Checked() bool {
	return Has(e.Node, "checked") || e.Node.Attr("aria-checked") == "true" || e.Node.Attr("aria-pressed") == "true"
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
	for n = n.Parent(); n.OK() && !slices.Contains(roles, markupRole(n)); {
		n = n.Parent()
	}
	return n
}
