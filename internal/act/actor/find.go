package actor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A finder picks elements from the page as it was last looked at.
type finder struct {
	what string
	// role is that of the elements to suggest if there is no match.
	role string
	pick func(context.Context) ([]outline.Element, error)
	// hasty gives up once the page has settled, as the model can then be asked.
	hasty bool
}

func (a *Actor) byTarget(t *task.Target) *finder {
	return &finder{what: describeTarget(t), role: t.Role, hasty: a.step.Optional, pick: func(ctx context.Context) ([]outline.Element, error) {
		return a.match(ctx, t)
	}}
}

func (a *Actor) byIdentity(id *outline.Identity) *finder {
	return &finder{what: describeTarget(id.Target()), role: id.Role, hasty: true, pick: func(context.Context) ([]outline.Element, error) {
		return a.outline.Find(*id, a.fill), nil
	}}
}

func (a *Actor) match(ctx context.Context, template *task.Target) ([]outline.Element, error) {
	t := *template
	for _, field := range []*string{&t.Name, &t.Label, &t.Text, &t.In} {
		filled, err := a.Row.Fill(*field)
		if err != nil {
			return nil, err
		}
		if *field != "" && strings.TrimSpace(filled) == "" {
			return nil, fault.New(fault.BadInput, "%s is empty in this row, so it picks nothing", *field)
		}
		*field = filled
	}
	if t.CSS+t.XPath == "" {
		return a.inColumn(ctx, template, t, nil)
	}
	css, cssErr := a.selector(t.CSS, cssEscape)
	xpath, xpathErr := a.selector(t.XPath, xpathEscape)
	if err := errors.Join(cssErr, xpathErr); err != nil {
		return nil, err
	}
	handles, err := a.Page.Query(ctx, css, xpath)
	if errors.Is(err, page.ErrStale) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return a.inColumn(ctx, template, t, handles)
}

// selector fills a selector's variables so that no value can change what it means.
func (a *Actor) selector(template string, escape func(value, template string) (string, error)) (string, error) {
	row := a.Row
	for _, name := range task.Variables(template) {
		value, _ := a.Row.Text(name)
		escaped, err := escape(value, template)
		if err != nil {
			return "", err
		}
		encoded, _ := json.Marshal(escaped) // a string
		row = row.With(name, encoded)
	}
	return row.Fill(template)
}

func cssEscape(value, _ string) (string, error) {
	var out strings.Builder
	for _, r := range value {
		fmt.Fprintf(&out, `\%06x`, r)
	}
	return out.String() + strings.Repeat(" ", min(len(value), 1)), nil // the space ends the last escape
}

// xpathEscape can only refuse, as XPath has no escapes.
func xpathEscape(value, template string) (string, error) {
	for _, quote := range []string{`'`, `"`} {
		if strings.Contains(value, quote) && strings.Contains(template, quote) {
			return "", fault.New(fault.BadInput, "%q has a quote that would end the XPath's own; pick the element with `in` or `text`", value)
		}
	}
	return value, nil
}

// await returns the one element that f picks, from the current tab or else from another.
func (a *Actor) await(ctx context.Context, f *finder, deadline time.Time) (outline.Element, error) {
	for thorough := false; ; thorough = true {
		look := a.look
		if thorough {
			look = a.lookThoroughly
		}
		if _, err := look(ctx); err != nil {
			return outline.Element{}, err
		}
		found, err := f.pick(ctx)
		if err == nil && len(found) == 0 && thorough {
			found, err = a.inOtherTabs(ctx, f)
		}
		switch {
		case err != nil:
			return outline.Element{}, err
		case len(found) == 1:
			return found[0], nil
		case !thorough:
			continue
		case len(found) > 1:
			return outline.Element{}, a.ambiguous(f.what, found)
		case f.hasty && a.step.Optional && !a.decided:
			if err := a.lookToDecide(ctx); err != nil {
				return outline.Element{}, err
			}
			continue
		case f.hasty || a.view.Broken != nil || a.view.Status >= http.StatusInternalServerError || time.Now().After(deadline):
			return outline.Element{}, a.missing(f)
		}
		a.note("waiting for %s", f.what)
		if err := a.pause(ctx, poll); err != nil {
			return outline.Element{}, err
		}
	}
}

// inOtherTabs makes the tab in which f picks something the current one.
func (a *Actor) inOtherTabs(ctx context.Context, f *finder) ([]outline.Element, error) {
	tabs := a.view.Tabs
	for turn := 1; tabs > 1 && turn <= tabs; turn++ {
		a.Page.Turn()
		a.view = nil
		if _, err := a.peek(ctx); err != nil {
			return nil, err
		}
		if found, err := f.pick(ctx); err != nil || len(found) > 0 {
			a.note("found %s in another tab", f.what)
			return found, err
		}
	}
	return nil, nil
}

func (a *Actor) ambiguous(what string, found []outline.Element) error {
	const most = 5
	var described []string
	for _, e := range found[:min(len(found), most)] {
		described = append(described, a.outline.Describe(e))
	}
	return fault.New(fault.Ambiguous, "%s fits %d elements equally well: %s", a.spell(what), len(found), strings.Join(described, "; "))
}

func (a *Actor) missing(f *finder) error {
	if a.view.Broken != nil {
		return a.view.Broken
	}
	what := a.spell(f.what)
	if a.view.Status >= http.StatusInternalServerError {
		return fault.New(fault.NoTarget, "found no %s: the site answered with %d", what, a.view.Status).Retry()
	}
	const most = 8
	var others []string
	for _, e := range a.outline.Elements {
		if (e.Role == f.role || f.role == "" && e.Control()) && len(others) < most && !slices.Contains(others, e.String()) {
			others = append(others, e.String())
		}
	}
	if len(others) == 0 || a.objection() != "" {
		return fault.New(fault.NoTarget, "found no %s; %s", what, a.showing())
	}
	return fault.New(fault.NoTarget, "found no %s; the page has %s", what, strings.Join(others, ", "))
}
