// Package xhr learns to read a page that scripts draw from the JSON that they fetch, so that it needs no browser. It
// does no I/O.
//
// A [Sample] is a page as the browser loaded it: its HTML, the requests of its scripts with their replies, and the values
// that the recipe read from what was drawn. A [Proof] keeps every way to make those requests (request.go) and every way to
// make the values of the replies (reading.go, model.go) that fits all samples. It answers only where they agree, and
// where the page's scripts are the same (scripts.go) and its data holds nothing new (guard.go).
//
// A script can do anything with a reply, such as show a sale price once there is one. So the guard is far stricter than
// a recipe's. It can afford that, since a doubt costs a render and no model call.
package xhr
