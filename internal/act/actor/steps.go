package actor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/task"
)

// lookUp is the one place that knows the kinds of step. It returns what a step is to a commit, and what carries it
// out. A verb that is not listed is the page.Method of that name, and may change something.
func lookUp(s *task.Step) (commit.Kind, func(*Actor, context.Context, *task.Step) error) {
	switch verb, _ := s.Verb(); verb {
	case "expect", "wait", "first_of":
		return commit.Checks, (*Actor).wait
	case "for_each", "for_each_match", "repeat", "steps":
		return commit.Groups, (*Actor).wait // runStep runs the steps inside
	case "skip", "fail":
		return commit.Notes, (*Actor).endRow
	case "compute":
		return commit.Notes, (*Actor).compute
	case "screenshot", "pdf":
		return commit.Notes, (*Actor).picture
	case "read", "read_url":
		return commit.Reads, (*Actor).read
	case "extract":
		return commit.Reads, (*Actor).extract
	case "goto", "back", "hover", "scroll":
		return commit.Moves, (*Actor).input
	case "download":
		return commit.Downloads, (*Actor).input
	case "act":
		return commit.Changes, (*Actor).act
	}
	return commit.Changes, (*Actor).input
}

func kindOf(s *task.Step) commit.Kind {
	kind, _ := lookUp(s)
	return kind
}

// wait only pauses. A condition is waited for by the judge.
func (a *Actor) wait(ctx context.Context, s *task.Step) error {
	if s.Wait != nil && s.Wait.Pause > 0 {
		return a.Pause(ctx, time.Duration(s.Wait.Pause))
	}
	return nil
}

func (a *Actor) act(ctx context.Context, s *task.Step) error {
	return a.planner.follow(ctx, &instruction{
		key: a.keys[s], goal: a.Task.Goal != "" && !a.Login, vision: s.Vision || a.Task.Vision && a.Task.Goal != "",
		commit: a.judge.Committing, optional: s.Optional,
	})
}

func (a *Actor) input(ctx context.Context, s *task.Step) error {
	verb, target := s.Verb()
	m := widget.Move{Method: page.Method(verb), Value: s.Press + s.Goto, Commit: a.judge.Committing, Own: true}
	if s.Value != nil {
		m.Value = *s.Value
	} else if s.Check != nil {
		m.Value = "yes"
	}
	if target != nil {
		m.Find = a.finder.ByTarget(target)
	}
	if s.To != nil {
		m.To = a.finder.ByTarget(s.To)
	}
	if err := a.performer.stopBeforeMove(ctx, m); err != nil {
		return err
	}
	return a.performer.Perform(ctx, m)
}

func (a *Actor) extract(ctx context.Context, s *task.Step) (err error) {
	var data any
	if s.From == "" {
		if a.judge.CommittedFrom != nil {
			if _, err := a.AwaitIdle(ctx); err != nil {
				return err
			}
		}
		a.View = nil
		data, err = a.extractPage(ctx, s)
	} else {
		if err := a.Collect(ctx); err != nil || len(a.Files) == 0 {
			return cmp.Or(err, error(fault.New(fault.DownloadFailed, "no step before it has downloaded a file")))
		}
		data, err = a.readFile(ctx, s, a.Files[len(a.Files)-1])
	}
	if err != nil {
		return err
	}
	return a.Keep(s.As, data)
}

func (a *Actor) readFile(ctx context.Context, s *task.Step, file page.File) (any, error) {
	if a.extractFile != nil {
		if data, err := a.extractFile(ctx, s, file); data != nil || err != nil {
			return data, err
		}
	}
	return readTable(file, s.Reader())
}

// readTable returns the rows of a CSV, xlsx or JSON file. With a schema, it
// returns the columns that the schema's records name, as their types.
func readTable(file page.File, reader *task.Task) (any, error) {
	var record *task.Shape
	var field string
	var options input.Options
	if reader != nil {
		record, field = reader.Shape().Records()
		for _, f := range record.Fields {
			options.Columns = append(options.Columns, f.Name)
		}
	}
	rows := []any{}
	for row, err := range input.Read(file.Name, bytes.NewReader(file.Data), options) {
		var value any = row.Row
		if err = cmp.Or(err, row.Err); err == nil && record != nil {
			value, err = typed(row.Row, record)
		}
		if err != nil {
			return nil, fault.New(fault.DownloadFailed, "%s cannot be read as a table: %s", file.Name, err.Error())
		}
		rows = append(rows, value)
	}
	if reader == nil {
		return rows, nil
	}
	var data any = rows
	if field != "" {
		data = map[string]any{field: rows}
	}
	if err := reader.Validate(data); err != nil {
		return nil, fault.New(fault.DownloadFailed, "%s does not fit the schema, which must be a list of records: %s",
			file.Name, err.Error())
	}
	return data, nil
}

// typed takes numbers only as programs write them, since 1,299 could be either of two.
func typed(row task.Row, record *task.Shape) (map[string]any, error) {
	values := map[string]any{}
	for _, f := range record.Fields {
		switch text, _ := row.Text(f.Name); {
		case strings.TrimSpace(text) == "":
			if f.Nullable {
				values[f.Name] = nil
			}
		case f.Kind == task.Number || f.Kind == task.Integer:
			if _, err := strconv.ParseFloat(text, 64); err != nil || !json.Valid([]byte(text)) {
				return nil, fmt.Errorf("%s is %q, not a plain number; read it as a string", f.Name, text)
			}
			values[f.Name] = json.Number(text)
		case f.Kind == task.Boolean:
			yes, plain := literal.YesNo(text)
			if values[f.Name] = yes; !plain {
				return nil, fmt.Errorf("%s is %q, which is neither yes nor no; read it as a string", f.Name, text)
			}
		default:
			values[f.Name] = text
		}
	}
	return values, nil
}
