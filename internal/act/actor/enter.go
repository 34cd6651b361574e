package actor

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// An edit is a field that was filled and still has the focus.
type edit struct {
	field outline.Element
	load  int64
	move  move
	want  string
}

func (a *Actor) isSecret(variable string) bool {
	return task.IsSecret(variable) || a.Login && variable == task.CodeVariable
}

// reveal fills a value whose secrets must all be bound to host.
func (a *Actor) reveal(ctx context.Context, template, host string) (string, error) {
	row := a.Row
	for _, name := range task.Variables(template) {
		if a.isSecret(name) {
			secret, err := a.Secret(ctx, name, host)
			if err != nil {
				return "", err
			}
			encoded, _ := json.Marshal(secret) // a string
			row = row.With(name, encoded)
		}
	}
	return row.Fill(template)
}

// enter types or fills a value. A fill is read back, and tried by keys and then by calendar before it fails.
func (a *Actor) enter(ctx context.Context, m move, e outline.Element) error {
	in := page.Input{Method: m.method, Node: e.Node, Secret: slices.ContainsFunc(task.Variables(m.value), a.isSecret)}
	field := e
	if !e.Node.OK() && a.outline.ByHandle(a.view.Focus).OK() {
		field = a.outline.At(a.outline.ByHandle(a.view.Focus))
	}
	in.Secret = in.Secret || field.Node.OK() && password(field)
	var want string
	in.Text = func(host string) (text string, err error) {
		if want == "" {
			if want, err = a.reveal(ctx, m.value, host); err != nil {
				return "", err
			}
			if want, err = forInput(field, want, in.Secret); err != nil {
				return "", err
			}
			if in.Secret {
				a.Conceal(nameOf(field), want, slices.ContainsFunc(task.Variables(m.value), func(name string) bool { return !a.isSecret(name) }))
			} else {
				a.noteEntry(m, field, wire.Value{Texts: []string{want}})
			}
		}
		return want, nil
	}
	load := a.view.Load
	m.isNew = a.shownNow()
	if err := a.send(ctx, in, m.commit); err != nil || m.method == page.Type {
		return err
	}
	a.editing = &edit{e, load, m, want}
	_, taken, err := a.readBack(ctx)
	if err != nil || taken {
		return err
	}
	a.note("%s did not take the text as a whole; typing it", e)
	in.Method = page.Type
	for _, next := range []page.Input{{Method: page.Fill}, in} {
		if next.Node, err = a.again(ctx, m); err == nil {
			err = a.send(ctx, next, false)
		}
		if err != nil {
			return err
		}
	}
	held, taken, err := a.readBack(ctx)
	if err != nil || taken {
		return err
	}
	return a.lastResort(ctx, held)
}

// again finds a move's element on the page as it is now.
func (a *Actor) again(ctx context.Context, m move) (dom.Node, error) {
	e, err := a.await(ctx, m.find, time.Now().Add(a.timeout))
	return e.Node, err
}

// readBack reports whether the field being edited holds what was wanted. One that has gone with its page has taken it.
func (a *Actor) readBack(ctx context.Context) (held string, taken bool, err error) {
	edit := a.editing
	if _, err := a.look(ctx); err != nil || a.view.Load != edit.load {
		return "", true, err
	}
	field, err := a.Page.Field(ctx, edit.field.Node)
	if errors.Is(err, page.ErrStale) {
		// A script has drawn the field anew.
		found, err := edit.move.find.pick(ctx)
		if err != nil || len(found) != 1 {
			return "", true, err
		}
		edit.field = found[0]
		field, err = a.Page.Field(ctx, edit.field.Node)
		return field.Value, sameValue(edit.want, field.Value), err
	}
	return field.Value, sameValue(edit.want, field.Value), err
}

// leaveField takes the focus from the field that was last filled, and reads
// it back once more: some fields drop what they do not like only then.
func (a *Actor) leaveField(ctx context.Context) error {
	if a.editing == nil {
		return nil
	}
	// A field that has been sent or emptied since is no longer the fill's concern.
	if _, taken, err := a.readBack(ctx); err != nil || !taken || a.view.Load != a.editing.load {
		a.editing = nil
		return err
	}
	if err := a.Page.Blur(ctx, a.editing.field.Node); err != nil {
		return err
	}
	a.stir()
	held, taken, err := a.readBack(ctx)
	// A lookup field adds to a code what it stands for, as in "4711 (Travel)".
	if spelled := a.editing.want != "" && strings.HasPrefix(held, a.editing.want+" "); err != nil || taken || spelled {
		if at := slices.IndexFunc(a.given, func(g *given) bool { return g.move.find == a.editing.move.find }); at >= 0 && spelled {
			a.given[at].state = held
		}
		a.editing = nil
		return err
	}
	return a.lastResort(ctx, held)
}

func (a *Actor) lastResort(ctx context.Context, held string) error {
	edit := a.editing
	a.editing = nil
	if slices.ContainsFunc(task.Variables(edit.move.value), a.isSecret) || edit.field.Node.OK() && password(edit.field) {
		return fault.New(fault.ValueRefused, "%s did not take the secret", edit.field)
	}
	refused := fault.New(fault.ValueRefused, "%s holds %.80q, not %.80q", edit.field, held, edit.want)
	if day, ok := parseDate(edit.want); ok {
		if err := a.pickDate(ctx, edit.move, day); !errors.Is(err, errNoCalendar) {
			return err
		}
	}
	return refused
}

// forInput writes a date as a native date field wants it, where it can be read in only one way.
// It refuses a text of several lines for a field of one, which would run them together or send its form.
func forInput(e outline.Element, value string, secret bool) (string, error) {
	if !e.Node.OK() || e.Node.Tag() != "input" {
		return value, nil
	}
	if day, ok := parseDate(value); ok && e.Node.Attr("type") == "date" {
		return day.Format(time.DateOnly), nil
	}
	if value = strings.Trim(value, "\r\n"); !strings.ContainsAny(value, "\r\n") {
		return value, nil
	}
	if secret {
		value = "the secret"
	}
	return "", fault.New(fault.ValueRefused, "%s takes one line, and %.80q has a line break", e, value)
}

func nameOf(e outline.Element) string {
	if !e.Node.OK() {
		return ""
	}
	return e.Node.Attr("name")
}

// dialCode is what a mask for telephone numbers puts first.
var dialCode = regexp.MustCompile(`^\+\d{1,3}[ (-]`)

// sameValue allows for what a field does to a value without changing it: an
// input mask's punctuation and letter case, a number's or a date's format.
func sameValue(want, held string) bool {
	if dom.Squeeze(want) == dom.Squeeze(held) {
		return true
	}
	if day, ok := parseDate(want); ok && showsDate(held, day) {
		return true
	}
	if number, err := strconv.ParseFloat(strings.TrimSpace(want), 64); err == nil && strings.ContainsAny(want+held, ".,") {
		return slices.Contains(numbersIn(held), number)
	}
	if code := dialCode.FindString(held); code != "" && !strings.HasPrefix(want, "+") && sameValue(want, held[len(code):]) {
		return true
	}
	rest := []rune(strings.ToLower(strings.Join(strings.Fields(want), "")))
	for _, r := range strings.ToLower(held) {
		if len(rest) > 0 && r == rest[0] {
			rest = rest[1:]
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return false
		}
	}
	return len(rest) == 0
}

// numbersIn reads a formatted number with either kind of decimal mark.
func numbersIn(text string) (numbers []float64) {
	text = strings.TrimFunc(text, func(r rune) bool { return !unicode.IsDigit(r) && r != '-' && r != '.' })
	for _, marks := range [][2]string{{".", `[,' \x{a0}\x{202f}]`}, {",", `[.' \x{a0}\x{202f}]`}} {
		groups := regexp.MustCompile(marks[1] + `(\d{3})\b`)
		if number, err := strconv.ParseFloat(strings.Replace(groups.ReplaceAllString(text, "$1"), marks[0], ".", 1), 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
