package api

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
)

func (a *API) routes() []route {
	return slices.Concat(a.submitRoutes(), a.batchRoutes(), a.controlRoutes(), a.recipeRoutes(), a.scheduleRoutes(),
		a.uploadRoutes(), a.formRoutes(), a.inboxRoutes(), a.reviewRoutes(), a.teachRoutes(), a.systemRoutes())
}

var filtering = []parameter{
	{name: "status", about: "Only jobs in this state, or suspect results.", enum: views.Statuses},
	{name: "code", about: "Only jobs with this error code."},
	{name: "source", about: "Only results from this source, such as model or replay."},
	{name: "q", about: "Only jobs whose URL, row, data or error holds this text, whatever its letter case, accents and spacing."},
}

func (a *API) batchRoutes() []route {
	download := newRoute("GET /batches/{batch}/results", "downloadResults",
		"Download the results so far, in input order", a.download).
		with(parameter{name: "format", about: "The default is jsonl.", enum: output.Names()},
			parameter{name: "bom", enum: booleans,
				about: "Start CSV and TSV with a byte-order mark, which Excel needs to read accents."})
	for _, format := range output.Names() {
		download.files = append(download.files, output.Format(format).Info().ContentType)
	}
	file := newRoute("GET /jobs/{job}/files/{file}", "getJobFile", "A screenshot, or a file that the job downloaded", a.file)
	file.files = []string{"image/png", "application/octet-stream"}
	return []route{
		download, file,
		list("GET /batches", "listBatches", "List batches, newest first", a.app.ListBatches),
		onID("GET /batches/{batch}", "getBatch", "A batch's counts, time left and failures by cause", a.app.Batch),
		onID("GET /batches/{batch}/task", "getBatchTask",
			"The task that a batch was enqueued with, less its credentials", a.app.MaskedTask),
		onID("GET /batches/{batch}/fields", "getBatchFields", "How often each field is filled", a.app.Fill),
		onID("GET /jobs/{job}", "getJob", "A job with its attempts, steps and evidence", a.app.Story),
		listInBatch("GET /batches/{batch}/jobs", "listJobs", "List or search a batch's jobs, in input order",
			func(r *http.Request, batch int64, c views.Cursor) (views.Page[views.Job], error) {
				return a.app.Jobs(r.Context(), batch, params.Filter(r), c)
			}).with(filtering...),
		listInBatch("GET /batches/{batch}/changes", "listChanges", "List the records that differ from earlier runs",
			func(r *http.Request, batch int64, c views.Cursor) (views.Page[series.Change], error) {
				return a.app.Changes(r.Context(), batch, c)
			}),
		listInBatch("GET /batches/{batch}/diff", "diffBatches", "List the records that differ from another batch",
			a.diff).with(
			parameter{name: "from", about: "The older batch.", required: true},
			parameter{name: "key", about: "A field that identifies a record. It can be repeated. The default is watch.key."}),
		acceptOnID("GET /batches/{batch}/approvals", "listApprovals", "List what each waiting job would send",
			func(r *http.Request, batch int64, _ nothing) (views.Page[views.Approval], error) {
				return whole(a.app.Approvals(r.Context(), queue.Target(batch), r.URL.Query().Get("decided") == "true"))
			}).with(parameter{name: "decided", about: "List who approved or refused what instead.", enum: booleans}),
	}
}

var booleans = []string{"true", "false"}

// diff compares the batches anew for each page, so its cursor counts the changes to pass over.
func (a *API) diff(r *http.Request, batch int64, c views.Cursor) (views.Page[series.Change], error) {
	older, err := strconv.ParseInt(r.URL.Query().Get("from"), 10, 63)
	if err != nil {
		return views.Page[series.Change]{}, problem.BadRequest.New("name the older batch with ?from=")
	}
	var found []series.Change
	var seen int64
	_, err = a.app.Diff(r.Context(), older, batch, r.URL.Query()["key"], func(changes []series.Change) error {
		for _, one := range changes {
			if seen++; seen > c.From && len(found) <= c.Limit {
				found = append(found, one)
			}
		}
		return nil
	})
	return views.Paged(found, c, func(series.Change) int64 { return c.From + int64(c.Limit) }), err
}

func (a *API) download(w http.ResponseWriter, r *http.Request) error {
	id, err := params.ID(r, "batch")
	if err != nil {
		return err
	}
	format, err := output.Choose(r.URL.Query().Get("format"), "")
	if err != nil {
		return problem.BadRequest.New("%v", err)
	}
	status, err := a.app.Status(r.Context(), id)
	if err != nil {
		return err
	}
	file := &attachment{w: w, name: fmt.Sprintf("%s-%d.%s", status.Task, id, format), contentType: format.Info().ContentType}
	if r.URL.Query().Get("bom") == "true" {
		file.prefix = format.ByteOrderMark()
	}
	err = output.Export(r.Context(), a.app.DB, id, jobs.Query{InputOrder: true}, file, format)
	if err != nil && file.begun {
		if r.Context().Err() == nil {
			a.app.Log.Error().Err(err).Int64("batch", id).Msg("a download broke off")
		}
		panic(http.ErrAbortHandler) // so that the client does not take a part for the whole
	}
	if err == nil {
		file.begin()
	}
	return err
}

// An attachment sends its headers with its first byte, so that an error until then can be told.
type attachment struct {
	w                 http.ResponseWriter
	name, contentType string
	prefix            string
	begun             bool
}

func (f *attachment) begin() {
	if !f.begun {
		f.begun = true
		f.w.Header().Set("Content-Type", f.contentType)
		f.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.name}))
		_, _ = io.WriteString(f.w, f.prefix) // the next write fails too
	}
}

func (f *attachment) Write(p []byte) (int, error) {
	f.begin()
	return f.w.Write(p)
}

// file serves a download as bytes to be saved, so that no browser runs what a site sent.
func (a *API) file(w http.ResponseWriter, r *http.Request) error {
	job, noJob := params.ID(r, "job")
	id, noFile := params.ID(r, "file")
	if err := cmp.Or(noJob, noFile); err != nil {
		return err
	}
	f, err := a.app.File(r.Context(), job, id)
	if err != nil {
		return err
	}
	switch {
	case f.Kind != files.Screenshot:
		(&attachment{w: w, name: f.Name, contentType: "application/octet-stream"}).begin()
	case f.Name == files.StepsName: // rote has written it, with the site's words as text
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'")
	default:
		w.Header().Set("Content-Type", "image/png")
	}
	_, _ = w.Write(f.Data) // the client has gone
	return nil
}

type pruning struct {
	OlderThan string `json:"older_than,omitempty" doc:"An age such as 12h or 30d. The default is ROTE_RETENTION."`
	DryRun    bool   `json:"dry_run,omitempty" doc:"Only count."`
}

type pruned struct {
	Batches int64 `json:"batches"`
	Jobs    int64 `json:"jobs"`
}

type loginCode struct {
	Code string `json:"code"`
}

func (a *API) systemRoutes() []route {
	return []route{
		answer("GET /overview", "getOverview", "What needs a person, recent activity, workers and hosts",
			func(r *http.Request) (app.Overview, error) {
				return a.app.Overview(r.Context(), r.URL.Query().Get("span"))
			}).
			with(parameter{name: "span", about: "How far back the activity goes.", enum: views.Spans}),
		onID("GET /batches/{batch}/notifications", "listNotifications", "List a batch's latest 1,000, sent or not",
			func(ctx context.Context, batch int64) (views.Page[outbox.Message], error) {
				return whole(outbox.Messages(ctx, a.app.DB, batch, 1000))
			}),
		answer("POST /notifications/retry", "retryNotifications", "Have workers send again whatever was not delivered",
			func(r *http.Request) (Effect, error) { return effect(outbox.Retry(r.Context(), a.app.DB)) }),
		accept("POST /prune", "prune", "Remove old batches and their results",
			func(r *http.Request, p pruning) (pruned, error) {
				done, err := a.app.Prune(r.Context(), p.OlderThan, p.DryRun)
				return pruned(done), err
			}),
		answer("GET /logins", "listLogins", "List the logins and how they stand",
			func(r *http.Request) (views.Page[vault.Login], error) { return whole(a.app.Vault.Logins(r.Context())) }),
		accept("POST /logins/{login}/code", "giveLoginCode", "Give a sign-in the code that it waits for",
			func(r *http.Request, c loginCode) (Effect, error) {
				return changed(a.app.Vault.GiveCode(r.Context(), pathName(r, "login"), c.Code))
			}),
		answer("POST /logins/{login}/retry", "retryLogin", "Let a login that failed be tried once more",
			func(r *http.Request) (Effect, error) {
				return changed(a.app.Vault.Retry(r.Context(), pathName(r, "login")))
			}),
		answer("DELETE /logins/{login}", "forgetLogin", "Drop a login's signed-in state",
			func(r *http.Request) (Effect, error) {
				return changed(a.app.Vault.Forget(r.Context(), pathName(r, "login")))
			}),
		answer("GET /openapi.json", "getOpenAPI", "This document",
			func(*http.Request) (object, error) { return document(a.routes()), nil }),
	}
}

func pathName(r *http.Request, name string) string { return pg.Text(r.PathValue(name)) }
