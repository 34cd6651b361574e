// Package outline reads a live page as a person who acts on it would: which
// controls it has, what each is called, and what it is part of. It does no I/O.
package outline

// A live capture adds attributes for what only the browser knows. A page's own
// attributes with this prefix are dropped.
const (
	Marks = "rote:"
	// Clickable marks an element that listens for clicks or shows a pointer.
	Clickable = Marks + "clickable"
	// Filled marks a password field that is not empty.
	Filled = Marks + "filled"
)
