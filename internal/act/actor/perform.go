package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A performer carries out moves: it finds the element, clears the way to it, and sends the input past the gate.
type performer struct {
	*tab.Tab

	gate      *commit.Gate
	form      *commit.Form
	finder    *find.Finder
	filler    *widget.Filler
	uploadDir string
	// stop is nil unless a person steps through the job.
	stop func(context.Context, string) error

	// picking is what picks the element of the move under way, with its {{variables}}.
	picking string
	// entering is set while the move under way gives a field its value, and dismissing while a layer is being closed.
	entering, dismissing bool
	// askToDismiss has the model close a layer, and undismissed holds the layers that it knows no way past.
	askToDismiss func(context.Context, layer) error
	undismissed  map[string]bool
	beforeInput  func(ctx context.Context, mayCommit bool)
}

// Perform waits until the move's element can take it, clears the way if need be, and carries it out.
func (p *performer) Perform(ctx context.Context, m widget.Move) error {
	if m.Method == page.Goto || m.Method == page.Back || m.Method == page.Wait {
		return p.navigate(ctx, m)
	}
	for _, name := range task.Variables(m.Value) {
		p.Used[name] = true
	}
	if m.Method == page.Select && !m.Commit && len(task.Variables(m.Value)) > 0 && strings.TrimSpace(p.Fill(m.Value)) == "" {
		p.Note("%s is empty, so the field is left alone", m.Value)
		return nil
	}
	deadline, dismissed := time.Now().Add(p.Timeout), 0
	for tries := 0; ; tries++ {
		e, err := p.locate(ctx, m, deadline)
		if err != nil {
			return err
		}
		if changed, err := p.prepare(ctx, &m); err != nil {
			return err
		} else if changed {
			continue
		}
		if err = p.applyAndNote(ctx, m, e); !page.NotSent(err) {
			return err
		}
		why := err.Error()
		if obstacle, ok := errors.AsType[*page.ObstacleError](err); ok && obstacle.Cover != 0 {
			const mostDismissals = 5
			layer := p.layerOf(obstacle.Cover, e)
			// A layer that is only passing, such as a spinner, gets a moment.
			if why = "covered by " + layer.what; tries > 0 && dismissed < mostDismissals {
				dismissed++
				began := time.Now()
				if err := p.dismiss(ctx, layer, e); err != nil {
					return err
				}
				deadline = deadline.Add(time.Since(began))
			}
		}
		p.Note("%s: %s", e, why)
		if tries > 1 && time.Now().After(deadline) {
			if words := p.FirstError(); words != "" {
				why += fmt.Sprintf("; the page says %.200q", words)
			}
			return fault.New(fault.NotActionable, "%s was found, but %s", e, why)
		}
		if err := p.Pause(ctx, tab.Poll); err != nil {
			return err
		}
	}
}

// prepare makes the page fit for a move that may send its values: uploads have ended, and what the
// page has undone is entered again. If that has changed the page, the element must be found anew.
func (p *performer) prepare(ctx context.Context, m *widget.Move) (changed bool, err error) {
	if !m.MaySubmit() {
		return false, nil
	}
	view := p.View
	if err := p.form.AwaitUploads(ctx); err != nil || p.View != view {
		return true, err
	}
	return p.filler.Restore(ctx, m)
}

// locate finds the move's element. It first leaves the field that was last filled, as that may change the page.
func (p *performer) locate(ctx context.Context, m widget.Move, deadline time.Time) (outline.Element, error) {
	if m.Find == nil {
		return outline.Element{}, p.Look(ctx)
	}
	e, err := p.finder.Await(ctx, m.Find, deadline)
	// A field's suggestions would go away with its focus.
	if field, editing := p.filler.Editing(); err != nil || !editing || e.Node.Handle() == field.Node.Handle() ||
		!e.Field() && e.Role != "button" && !m.Enters() || outline.Around(e.Node, "listbox", "menu").OK() {
		return e, err
	}
	if err := p.filler.LeaveField(ctx); err != nil {
		return e, err
	}
	return p.finder.Await(ctx, m.Find, deadline)
}

func (p *performer) applyAndNote(ctx context.Context, m widget.Move, e outline.Element) error {
	if m.Method == page.Fill && e.Node.OK() && e.Node.Tag() == "select" {
		m.Method = page.Select // an imported recording does not tell a list from a text field
	}
	var g *widget.Filled
	if m.Method == page.Fill || m.Method == page.Select {
		e = p.filler.FieldFor(e)
	}
	if m.SetsField() && !m.Commit && e.Node.OK() {
		g = p.filler.Track(m, e)
	}
	if m.Own {
		p.picking = cmp.Or(m.Find, &find.Query{}).What
	}
	if m.Own || m.Enters() {
		defer func(was bool) { p.entering = was }(p.entering)
		p.entering = m.Enters()
	}
	if err := p.apply(ctx, m, e); err != nil {
		return err
	}
	if p.Note("%s %s", m.Method, cmp.Or(m.Find, &find.Query{What: m.Value}).What); m.MaySubmit() {
		if p.filler.Forget(); m.Method != page.Type {
			p.form.Clicked()
		}
	}
	if m.Method == page.Upload {
		return p.form.AwaitUploadStart(ctx, e)
	}
	if g == nil {
		return nil
	}
	return p.filler.Remember(ctx, g)
}

func (p *performer) apply(ctx context.Context, m widget.Move, e outline.Element) error {
	if m.Method == page.Fill || m.Method == page.Type {
		return p.filler.Enter(ctx, m, e)
	}
	value, err := p.Row.Fill(m.Value)
	if err != nil {
		return err
	}
	in := page.Input{Method: m.Method, Node: e.Node, Point: m.Point, Text: page.Plain(value)}
	switch m.Method { //nolint:exhaustive // the others are sent as they are
	case page.Select:
		p.form.NoteChoice(m, e, value)
		return p.filler.Choose(ctx, m, e, value)
	case page.Check, page.Uncheck:
		if _, plain := literal.YesNo(value); !plain {
			return fault.New(fault.ValueRefused, "%.80q is neither yes nor no", value)
		}
		return p.filler.Toggle(ctx, m, e, find.Truthy(value))
	case page.Download:
		return p.download(ctx, m, in)
	case page.Upload:
		if in.Files, err = p.uploads(value); err != nil || len(in.Files) == 0 {
			return err
		}
		if err := p.form.NoteFiles(m, e, in.Files); err != nil {
			return err
		}
	case page.Drag:
		view := p.View
		target, err := p.finder.One(ctx, m.To)
		if err != nil || p.View != view {
			return cmp.Or(err, page.ErrStale)
		}
		if e.Node.OK() {
			return p.filler.Drag(ctx, m, e, target)
		}
		in.To = target.Node
	}
	if focus := p.Focused(); m.Method == page.Press && m.Find == nil && focus.OK() {
		e = p.Outline.At(focus)
	}
	before := p.gate.Mark()
	if err := p.Send(ctx, in, m.Commit); err != nil {
		return err
	}
	return p.checkValidity(ctx, m, e, before)
}

func (p *performer) NoteText(m widget.Move, field outline.Element, text string) {
	p.form.NoteText(m, field, text)
}

// Send passes an input to the page, after the intent if it is a commit.
func (p *performer) Send(ctx context.Context, in page.Input, commits bool) error {
	cause := commit.Entered
	switch in.Method { //nolint:exhaustive // the others enter something
	case page.Click, page.DoubleClick, page.RightClick, page.Press, page.Drag:
		// A click that only opens a list or ticks a box is part of entering a value.
		if !p.entering {
			cause = commit.Submitted
		}
	case page.Upload:
		cause = commit.Uploaded
	}
	return p.sendAs(ctx, in, cause, commits)
}

func (p *performer) sendAs(ctx context.Context, in page.Input, cause commit.InputKind, commits bool) error {
	if p.beforeInput != nil {
		// Where no step is marked, any button or key may turn out to commit.
		pressed := cause == commit.Submitted && !p.Step.Repeatable && (!in.Node.OK() || in.Node.Tag() != "a")
		p.beforeInput(ctx, commits || pressed && !p.Task.MarksCommit())
	}
	in.Before = func() error { return p.form.BeforeInput(in, cause, p.picking, commits) }
	err := p.Page.Do(ctx, in)
	if !page.NotSent(err) {
		p.InputSent()
	}
	return err
}

// checkValidity reports a form that the browser itself has refused to send.
func (p *performer) checkValidity(ctx context.Context, m widget.Move, e outline.Element, before commit.Mark) error {
	if m.Method != page.Click && m.Method != page.Press || !e.Node.OK() ||
		!outline.Around(e.Node, "form").OK() && !e.Node.HasAttr("form") {
		return nil
	}
	field, err := p.Page.Field(ctx, e.Node)
	if err != nil || field.Complaint == "" || m.Method == page.Press && !strings.EqualFold(m.Value, "Enter") {
		return nil //nolint:nilerr // the page has moved on, so the form went
	}
	if err := p.Settle(ctx, false); err != nil || p.gate.Sent(before) {
		return err
	}
	p.gate.Refuse(before)
	return fault.New(fault.Rejected, "the form was not sent: %s", field.Complaint)
}

// finish waits for what the last step may still send, as closing the window would cut it off.
func (p *performer) finish(ctx context.Context, fully bool) error {
	before := p.gate.Mark()
	err := p.filler.LeaveField(ctx)
	if err == nil && fully {
		err = p.Settle(ctx, true)
	}
	if err == nil {
		err = p.Collect(ctx)
	}
	return cmp.Or(p.gate.Review(ctx, before, p.Timeout, false), err)
}

func (p *performer) navigate(ctx context.Context, m widget.Move) error {
	if m.Method == page.Wait {
		return p.Pause(ctx, time.Second)
	}
	// What the last action set off must have gone out before its page is left.
	if err := p.finish(ctx, false); err != nil {
		return err
	}
	if err := p.Look(ctx); err != nil {
		return err
	}
	p.filler.Forget()
	if p.form.Reset(); m.Method == page.Back {
		p.gate.ClearCause()
		p.InputSent()
		return p.Page.Back(ctx)
	}
	address := m.Value
	if !strings.Contains(address, "://") && !strings.HasPrefix(address, "{{") {
		address = relativeTo(p.View.Page.URL(), address)
	}
	if p.beforeInput != nil {
		p.beforeInput(ctx, m.Commit)
	}
	address, err := p.Row.FillURL(address)
	if err == nil {
		err = p.form.BeforeInput(page.Input{Method: page.Goto}, commit.Navigated, p.picking, m.Commit)
	}
	if err != nil {
		return err
	}
	p.InputSent()
	_, _, err = p.Page.Goto(ctx, address)
	if fault.Is(err, fault.NotAPage) {
		return p.awaitFile(ctx)
	}
	return err
}

// relativeTo resolves a path that may hold {{variables}}, which a URL parser would escape.
func relativeTo(page, path string) string {
	page, _, _ = strings.Cut(page, "#")
	if strings.HasPrefix(path, "#") {
		return page + path
	}
	page, _, _ = strings.Cut(page, "?")
	scheme, rest, _ := strings.Cut(page, "://")
	host, dir, _ := strings.Cut(rest, "/")
	switch {
	case strings.HasPrefix(path, "?"):
		return page + path
	case strings.HasPrefix(path, "/"):
		return scheme + "://" + host + path
	}
	return scheme + "://" + host + "/" + dir[:strings.LastIndex(dir, "/")+1] + path
}

func (p *performer) download(ctx context.Context, m widget.Move, in page.Input) error {
	if err := p.Collect(ctx); err != nil {
		return err
	}
	in.Method = page.Click
	if err := p.Send(ctx, in, m.Commit); err != nil {
		return err
	}
	return p.awaitFile(ctx)
}

// awaitFile gives a download the step's time to begin, and all the time that it needs to end.
func (p *performer) awaitFile(ctx context.Context) error {
	had := len(p.Files)
	for deadline := time.Now().Add(p.Timeout); ; {
		if err := cmp.Or(p.Collect(ctx), p.gate.Halted()); err != nil || len(p.Files) > had {
			return err
		}
		if time.Now().After(deadline) {
			return fault.New(fault.DownloadFailed, "no download began within %v", p.Timeout).Retry()
		}
		if err := p.Pause(ctx, tab.Poll/4); err != nil {
			return err
		}
	}
}

// uploads returns the paths of the files that value names, one to a line. No
// name or link can lead out of the worker's upload folder.
func (p *performer) uploads(value string) (paths []string, err error) {
	for line := range strings.Lines(value) {
		name := strings.TrimSpace(line)
		if name == "" {
			continue
		}
		if p.Task.NoUploads {
			return nil, fault.New(fault.UploadRefused,
				"this task may upload no files: it has no_uploads, as every task sent over HTTP does")
		}
		if p.uploadDir == "" {
			return nil, fault.New(fault.UploadRefused,
				"this worker uploads no files: set ROTE_UPLOAD_DIR to the folder that holds %s", name)
		}
		if inside, err := filepath.Rel(p.uploadDir, name); err == nil {
			name = inside
		}
		if err := regularFile(p.uploadDir, name); err != nil {
			return nil, fault.New(fault.UploadRefused, "%s is not a file in ROTE_UPLOAD_DIR: %w", strings.TrimSpace(line), err)
		}
		paths = append(paths, filepath.Join(p.uploadDir, name))
	}
	return paths, nil
}

func regularFile(dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(filepath.Clean(name))
	if err == nil && !info.Mode().IsRegular() {
		return fs.ErrInvalid
	}
	return err
}
