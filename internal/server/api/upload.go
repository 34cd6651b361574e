package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/task"
)

// upload is rows, and how to read them if they are a file.
type upload struct {
	Rows        []json.RawMessage `json:"rows,omitempty" doc:"One object for each job. In a form, a file: CSV, TSV, xlsx, JSON, JSON Lines or a list of URLs."`
	Encoding    string            `json:"encoding,omitempty" doc:"Of a file of rows that is not UTF-8, such as windows-1252."`
	Separator   string            `json:"separator,omitempty" enum:"comma,semicolon,tab,bar" doc:"The default is the one that fits best."`
	Sheet       string            `json:"sheet,omitempty" doc:"The sheet of a workbook that holds the rows."`
	Columns     []string          `json:"columns,omitempty" doc:"Each is VARIABLE=COLUMN, for a variable whose column has another name."`
	DateOrder   string            `json:"date_order,omitempty" enum:"dmy,mdy" doc:"Reads dates such as 03/04/2026 in this order, and gives them to the task as 2026-04-03."`
	HiddenRows  string            `json:"hidden_rows,omitempty" enum:"skip,read" doc:"For rows that the sheet hides. Without it, they are bad rows for a task that sends forms."`
	SkipInvalid bool              `json:"skip_invalid,omitempty" doc:"Record bad rows as failed jobs, or leave them out of a schedule. Without it, one bad row refuses them all."`
}

// source returns the request's file, if it has one, or else its list of rows.
func (u upload) source(r *http.Request) (input.Source, error) {
	matches, err := input.ParseMatches(u.Columns)
	if err != nil {
		return input.Source{}, problem.BadRequest.New("%v", err)
	}
	source := input.Source{Encoding: u.Encoding, Separator: u.Separator, Sheet: u.Sheet, Matches: matches,
		DateOrder: u.DateOrder, HiddenRows: u.HiddenRows, KeepInvalid: u.SkipInvalid}
	if file, header, err := r.FormFile("rows"); err == nil {
		context.AfterFunc(r.Context(), func() { file.Close() })
		source.Name, source.Reader = header.Filename, file
	}
	return app.WithList(source, u.Rows), nil
}

func (u upload) aliases() []string { return input.Aliases(u.Columns) }

func (a *API) uploadRoutes() []route {
	return []route{
		acceptForm(http.StatusOK, "POST /rows/preview", "previewRows",
			"Show how a file would be read and what can be chosen about it, and queue nothing. "+
				"With no task, a row needs only a url",
			func(r *http.Request, b forms) (input.Preview, error) {
				var t *task.Task
				source, err := b.source(r)
				if err == nil && (b.Task != nil || b.TaskOf != 0) {
					t, err = a.taskOf(r, b)
				}
				if err != nil {
					return input.Preview{}, err
				}
				return app.PreviewRows(t, source)
			}),
	}
}
