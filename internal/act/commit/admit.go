package commit

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
)

// An InputKind is the kind of input that may be behind the requests that a page sends.
type InputKind int

// The kinds, from the least likely to change something to the most.
const (
	// Inert is an input that changes nothing: that of a repeatable step, or the answer to a cookie banner.
	Inert InputKind = iota - 1
	// byPage stands for no input: the page sends by itself.
	byPage
	Navigated // a goto
	Entered   // a value was given to a field
	Uploaded  // a file was given to a field
	Submitted // a click or a key
)

// A cause is the last input.
type cause struct {
	kind InputKind
	// step is such as "step 2", and name says what it does as well.
	step, name string
	// file is set for an upload, repeatable or not.
	file bool
	// sends is set for an input that sends a form or answers a question, and searches for one on a search control.
	sends, searches bool
}

// A value is one that the job has entered.
type value struct {
	wire.Value

	step string
	// seen is set once any request has held it, and sent once one that may change something has.
	seen, sent bool
}

// Held is a request that the gate has kept in: it never reached the network.
type Held struct {
	Request *wire.Request
	// Step is such as "step 2", and Name says what it does as well.
	Step, Name string
	// Marked is set for the request of a commit step.
	Marked bool
	// Difference says how it differs from the one that was approved.
	Difference string
}

// Advice says which line lets the request through a dry run.
func (h *Held) Advice() string {
	return fmt.Sprintf("%s sends %s, which counts as a commit and was kept in. %s", h.Step, h.Request, RepeatableAdvice(h.Step))
}

// RepeatableAdvice says how to mark a step, such as "step 2", as one that changes nothing.
func RepeatableAdvice(step string) string {
	if !strings.HasPrefix(step, "step") {
		step = "the task"
	}
	return "If that changes nothing, as a search does, add `repeatable: true` to " + step
}

// A role is what a request is to its job.
type role int

const (
	harmless role = iota
	// report is a counter or a heartbeat. It is no commit, though a dry run keeps it in.
	report
	// read is a plain GET of a commit step.
	read
	// write may change something, and so is a commit.
	write
)

func (g *Gate) roleOf(q *wire.Request, own, carries bool, contentType string) role {
	committing, c := g.open || g.owed, g.cause
	switch {
	case g.rules.Repeatable || q.Method == http.MethodOptions || q.Asset() && (!committing || !carries) ||
		c.kind == Inert && !g.owed:
		return harmless
	case q.Safe():
		return g.roleOfGet(q, own, carries)
	case c.kind <= Navigated && !committing:
		g.routine[q.Routine()] = true
		return harmless
	case q.Search():
		return harmless
	case q.Counter(), !carries && (q.Report() || g.routine[q.Routine()]):
		return report
	case own || q.Navigates:
		return write
	}
	// Counters and error reports go to other sites at any keystroke, and mostly as plain text or with no body.
	plain := q.Method == wire.Message ||
		q.Method == http.MethodPost && (contentType == "" || strings.HasPrefix(contentType, "text/p"))
	if (committing || c.kind >= Uploaded) && (carries || !plain) {
		return write
	}
	return report
}

func (g *Gate) roleOfGet(q *wire.Request, own, carries bool) role {
	c := g.cause
	switch {
	case !own && !q.Navigates && (!g.open || !carries):
		return harmless
	case g.open && carries, c.kind > byPage && (c.kind > Navigated || q.Navigates) && q.Changes():
		return write
	case g.open:
		return read
	case c.kind == Submitted && !c.searches && !q.Search() && (carries || c.sends && q.Navigates):
		return write
	}
	return harmless
}

// admit decides what becomes of a request. After an error it must not leave.
func (g *Gate) admit(q *wire.Request, own bool, contentType string) (*pass, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.quiet = g.quiet && (q.Asset() || q.Counter())
	among := g.values
	if q.Safe() {
		among = g.due
	}
	var carried []*value
	for _, v := range among {
		if q.Carries(v.Value) {
			carried, v.seen = append(carried, v), true
		}
	}
	kind := g.roleOf(q, own, len(carried) > 0, contentType)
	r := &request{
		what: q.String(), cause: g.cause, own: own, carries: len(carried) > 0, navigates: q.Navigates, posts: !q.Safe(),
		socket: q.Method == wire.Message, weak: !q.Navigates && (kind == read || !own || q.Prelude()),
		marked: g.open || g.owed, minor: g.cause.kind == Entered && !g.open && !g.owed && !q.Navigates,
	}
	if err := g.screen(q, kind, r, carried); err != nil {
		return nil, err
	}
	p := &pass{
		watched: own && g.cause.kind != byPage && kind != report && !q.Asset() && !q.Navigates,
		upload: !q.Safe() && !r.socket && !q.Navigates && !g.open &&
			(g.cause.file && kind != report || slices.ContainsFunc(carried, func(v *value) bool { return v.File != nil })),
	}
	switch kind { //nolint:exhaustive // the others leave no record
	case write:
		if err := g.intend(); err != nil {
			return nil, err
		}
		p.record, g.requests, g.owed = r, append(g.requests, r), g.owed && !own && !r.carries
		if q.Opaque() {
			carried = g.due
		}
	case read:
		p.record, r.address, g.reads = r, q.Routine(), append(g.reads, r)
	}
	// A commit step that posts nothing may be the first of its GETs.
	const firstReads = 3
	if g.rules.Sending != nil && (kind == write || kind == read && len(g.requests) == 0 && len(g.reads) <= firstReads) {
		p.tell = g.rules.Sending(q)
	}
	// What a repeatable step posts, such as a file, is with the site as well.
	for _, v := range carried {
		v.sent = v.sent || kind == write || !q.Safe() && v.File != nil
	}
	if p.upload {
		g.uploading++
	}
	return p, nil
}

// screen returns why a request must stay in, or nil.
func (g *Gate) screen(q *wire.Request, kind role, r *request, carried []*value) error {
	held := &Held{Request: q, Step: g.cause.step, Name: g.cause.name, Marked: r.marked}
	unanswered := func(old *request) bool {
		return old.ended && (old.err != nil || old.status >= http.StatusInternalServerError) && old.address == q.Routine()
	}
	switch {
	case g.closed, g.stopped != nil && (kind != harmless || !q.Safe() || g.held != nil),
		kind == read && slices.ContainsFunc(g.reads, unanswered):
		return errSealed
	case kind == write && !r.minor:
		if g.stopped = g.checkValues(q, carried); g.stopped != nil {
			g.refused = g.isFirst()
			return g.stopped
		}
	}
	if g.rules.Hold {
		return g.hold(kind, r, held)
	}
	if g.rules.Approval == nil || g.approved || kind < read ||
		!g.rules.Approval.Concerns(q) && (r.minor || kind == read && !q.Navigates) {
		return nil
	}
	if held.Difference = g.rules.Approval.Difference(q); held.Difference != "" {
		g.held, g.stopped, g.refused = held, ErrHeld, g.isFirst()
		return ErrHeld
	}
	g.approved = true
	return nil
}

// hold is screen for a dry run. What a field sends as it is filled is kept in too, but does not end the job.
func (g *Gate) hold(kind role, r *request, held *Held) error {
	switch {
	case kind == write && r.minor:
		g.heldEarlier = append(g.heldEarlier, held)
	case kind == write || kind == read && r.navigates:
		g.held, g.stopped = held, ErrHeld
	case kind == read:
		r.ended, r.status = true, http.StatusOK
		g.reads, g.heldEarlier = append(g.reads, r), append(g.heldEarlier, held)
	case kind == harmless && !g.cut:
		return nil
	}
	return ErrHeld
}

// checkValues refuses a request that is plainly the form's, and lacks a value that was entered there.
// A script may send a form in parts, so its request lacks a value only if it has a field of that value's name.
func (g *Gate) checkValues(q *wire.Request, carried []*value) error {
	if q.Navigates && g.uploading > 0 {
		return fault.New(fault.Unconfirmed, "%s was kept in, as it would have cut an upload short", q)
	}
	if q.Opaque() || !g.open && !g.owed && (!g.rules.Unmarked || !q.Navigates) {
		return nil
	}
	whole := q.Navigates && g.cause.sends && (!q.Safe() || len(carried) > 0)
	for _, v := range g.due {
		named := q.Names(v.Value) && (q.Navigates || len(carried) > 0 || len(g.due) == 1)
		if !v.sent && !slices.Contains(carried, v) && (named || whole && !v.Choice) {
			return fault.New(fault.ValueRefused, "%s was kept in, as it lacks %s", q, v.describe())
		}
	}
	return nil
}

func (v *value) describe() string {
	return fmt.Sprintf("%.80q, which %s gave to %s. "+
		"If the page converts that value or keeps it to itself, add `verify: false` to %[2]s", v.Texts[0], v.step, v.Label)
}

// Held returns the request at which the job was stopped, which is nil if there was
// none to see, and those that were kept in before it.
func (g *Gate) Held() (held *Held, earlier []*Held) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.held != nil || len(g.heldEarlier) == 0 {
		return g.held, slices.DeleteFunc(slices.Clone(g.heldEarlier), func(h *Held) bool { return h.Marked })
	}
	at := slices.IndexFunc(g.heldEarlier, func(h *Held) bool { return h.Marked })
	if at < 0 && g.cut {
		return nil, slices.Clone(g.heldEarlier)
	}
	at = max(at, 0)
	return g.heldEarlier[at], slices.Clone(g.heldEarlier[:at])
}

// KeptIn reports whether a dry run has kept a request in, so that its page cannot be expected to work.
func (g *Gate) KeptIn() (kept bool) {
	g.locked(func() { kept = g.cut || len(g.heldEarlier) > 0 })
	return kept
}

// Unmarked returns the first commit that was sent by a step that is not a commit step, and that step, or "".
func (g *Gate) Unmarked() (what, step string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.requests {
		if !r.marked {
			return r.what, r.cause.step
		}
	}
	return "", ""
}
