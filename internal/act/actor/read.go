package actor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// maxPictureBytes limits all the screenshots and PDFs of a job.
const maxPictureBytes = 100 << 20

// read keeps a text of the page. It waits for an attribute that is missing, or a pattern that does not match yet.
func (a *Actor) read(ctx context.Context, s *task.Step) error {
	waited := false
	for deadline := time.Now().Add(a.Timeout); ; {
		e, text, lack, err := a.readOnce(ctx, s)
		if err != nil {
			return err
		}
		// What the page showed before the commit, or a blank, may be about to change.
		b := a.judge.CommittedFrom
		unsure := b != nil && (text == "" || e.Field() || s.ReadURL || s.Attribute != "" ||
			outline.Count(b.Text, text) > 0 || !strings.ContainsAny(text, "0123456789"))
		switch {
		case unsure && !waited:
			_, err = a.AwaitIdle(ctx)
			waited = true
		case lack == "":
			return a.Keep(s.As, text)
		case s.Optional && !a.Idle:
			err = a.LookToDecide(ctx)
		case s.Optional || time.Now().After(deadline):
			return fault.New(fault.NoTarget, "%s", lack)
		default:
			err = a.Pause(ctx, tab.Poll)
		}
		if err != nil {
			return err
		}
	}
}

// readOnce returns the text that a step reads, or else says what the page lacks.
func (a *Actor) readOnce(ctx context.Context, s *task.Step) (e outline.Element, text, lack string, err error) {
	if s.ReadURL {
		if err = a.Look(ctx); err != nil {
			return e, "", "", err
		}
		text = a.View.Page.URL()
	} else if e, err = a.finder.One(ctx, a.finder.ByTarget(s.Read)); err != nil {
		return e, "", "", err
	} else if text = e.Content(); s.Attribute != "" {
		var has bool
		if text, has = attribute(e, strings.ToLower(s.Attribute)); !has {
			return e, "", a.Spell(find.DescribeTarget(s.Read)) + " has no attribute " + s.Attribute, nil
		}
	}
	if s.Pattern == "" {
		return e, text, "", nil
	}
	match := regexp.MustCompile(s.Pattern).FindStringSubmatch(text) // the task's check has compiled it
	if match == nil {
		return e, "", fmt.Sprintf("nothing in %.200q fits the pattern %s", text, s.Pattern), nil
	}
	return e, match[min(1, len(match)-1)], "", nil
}

// attribute returns an address in full, and for a list the value of the option that is chosen.
func attribute(e outline.Element, name string) (string, bool) {
	if name == "value" && e.Node.Tag() == "select" {
		var values []string
		for option := range e.Node.Find("option") {
			if value, has := option.LookupAttr(name); option.HasAttr("selected") && has {
				values = append(values, value)
			} else if option.HasAttr("selected") {
				values = append(values, option.Text())
			}
		}
		return strings.Join(values, "\n"), true
	}
	value, has := e.Node.LookupAttr(name)
	if value != "" && slices.Contains([]string{"href", "src", "action"}, name) {
		value = cmp.Or(e.Node.Resolve(value), value)
	}
	return value, has
}

// picture keeps a screenshot or a PDF of the page, once that has settled.
func (a *Actor) picture(ctx context.Context, s *task.Step) error {
	name, err := a.Row.Fill(s.Screenshot + s.PDF)
	if err == nil {
		err = a.LookFully(ctx)
	}
	if err != nil {
		return err
	}
	take, ending := a.Page.Picture, ".png"
	if s.PDF != "" {
		take, ending = a.Page.PDF, ".pdf"
	}
	if !strings.HasSuffix(strings.ToLower(name), ending) {
		name += ending
	}
	data, err := take(ctx)
	if a.View = nil; err != nil {
		return err
	}
	size := len(data)
	for _, earlier := range a.Pictures {
		size += len(earlier.Data)
	}
	if size > maxPictureBytes {
		return fault.New(fault.Unstorable, "a job's screenshots and PDFs can take at most %d MB", maxPictureBytes>>20)
	}
	a.Pictures = append(a.Pictures, page.File{Name: name, Data: data})
	return nil
}
