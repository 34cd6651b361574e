package task

import (
	"cmp"
	"strings"

	"github.com/rote/rote/internal/keys"
	"github.com/rote/rote/internal/selector"
)

// checkForBrowser reports a selector or a key that no browser would take. It is no part of Check, since a stored task
// that has one in a branch must still load, and run its other rows.
func (a *Acting) checkForBrowser() error {
	err := checkStepsForBrowser(at("steps"), a.Steps)
	if err == nil && a.Login != nil {
		err = checkStepsForBrowser(at("login", "steps"), a.Login.Steps)
	}
	return err
}

func checkStepsForBrowser(p path, steps []Step) error {
	for i := range steps {
		s, p := &steps[i], p.at(i)
		verb, target := s.Verb()
		if s.Press != "" {
			verb = "on"
		}
		err := cmp.Or(checkKey(p.at("press"), s.Press), target.checkCSS(p.at(verb)), s.To.checkCSS(p.at("to")),
			s.Next.checkCSS(p.at("next")), s.If.checkCSS(p.at("if")), s.Expect.checkCSS(p.at("expect")),
			s.Until.checkCSS(p.at("until")))
		if s.Wait != nil {
			err = cmp.Or(err, s.Wait.checkCSS(p.at("wait")))
		}
		for key, inner := range s.Inner() {
			err = cmp.Or(err, checkStepsForBrowser(p.at(key), *inner))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkKey(p path, chord string) error {
	name, _ := keys.Split(chord)
	if chord == "" || len(Variables(chord)) > 0 || keys.Known(name) {
		return nil
	}
	const mostEdits = 2
	if best, edits := nearest(name, keys.Names); edits <= min(mostEdits, len(name)/2) {
		return p.errorf("%q is not a key; did you mean %q?", chord, strings.TrimSuffix(chord, name)+best)
	}
	return p.errorf("%q is not a key; name one, as in Enter, Tab, ArrowDown or Control+A, or use `type` for a text", chord)
}

func (c *Condition) checkCSS(p path) error {
	if c == nil {
		return nil
	}
	return c.Element().checkCSS(p)
}

func (t *Target) checkCSS(p path) error {
	if t == nil || t.CSS == "" {
		return nil
	}
	// A run fills in a variable as escapes, which can only be part of a name or a string.
	var filled strings.Builder
	rest := t.CSS
	for before, name, after := cutVariable(rest); name != ""; before, name, after = cutVariable(rest) {
		filled.WriteString(before + `\000061 `)
		rest = after
	}
	if err := selector.CheckForBrowser(filled.String() + rest); err != nil {
		return p.at("css").errorf("`%.200s` is no CSS selector: %w", t.CSS, err)
	}
	return nil
}
