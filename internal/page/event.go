package page

import (
	"time"

	"github.com/rote/rote/dom"
)

// An EventKind says what has happened in a window that a person is using.
type EventKind string

// The kinds. Each comment says what the event's Value is.
const (
	// Shown is the page once it has changed. Its Node is what the mouse has just moved onto, if anything.
	Shown EventKind = "shown"
	// Clicked is a press of the mouse, or of a key on a control. DoubleClicked follows the second of two.
	Clicked       EventKind = "click"
	DoubleClicked EventKind = "double_click"
	RightClicked  EventKind = "right_click"
	// Dragged follows a press that was let go elsewhere: on its Node.
	Dragged EventKind = "drag"
	// Typed has all that the field holds. Only the first of a field's run has a Page.
	Typed EventKind = "typed"
	// Picked has the labels of a native list's options, one to a line. Its Codes are their values.
	Picked EventKind = "picked"
	// Toggled has "true" or "false", for a native checkbox or radio button.
	Toggled EventKind = "toggled"
	// Attached has the names of the files, one to a line.
	Attached EventKind = "attached"
	// Keyed has a key that enters no text, such as "Enter" or "Control+s".
	Keyed EventKind = "keyed"
	// Opened has an address that was given to the browser itself, and Returned one that was taken from its history.
	Opened   EventKind = "opened"
	Returned EventKind = "returned"
	// Alerted, Accepted, Prompted and Declined have the words of one of the browser's dialogs.
	Alerted  EventKind = "alerted"
	Accepted EventKind = "accepted"
	Prompted EventKind = "prompted"
	Declined EventKind = "declined"
	// Downloaded has the name of a file.
	Downloaded EventKind = "downloaded"
	// Messaged has what the page has sent on a WebSocket.
	Messaged EventKind = "messaged"
	// Finished is a click on the button by which the person says that they are done.
	Finished EventKind = "finished"
)

// Changed is an attribute of an input in an event's page, whose value is no longer the one in its markup.
const Changed = "rote-changed"

// An Event is one thing that a person has done, or that has followed from it.
type Event struct {
	Kind EventKind
	At   time.Time
	// Page is the tab as it was before the page's own scripts heard of the event, and Node a handle in it.
	// Handles last as long as their document, and no two documents share one.
	Page *dom.Page
	Node int64

	Value, Codes string
	// Secret is set if the field hides what is typed, or has done so.
	Secret bool
}
