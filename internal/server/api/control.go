package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
)

// Effect is the reply to a command. Repeating a command is safe: it then finds nothing to change.
type Effect struct {
	Changed int64 `json:"changed" doc:"How many jobs or plans the command changed, or 1 for a batch, recipe or schedule as a whole."`
}

type retry struct {
	app.Shown
	Failed   bool     `json:"failed,omitempty" doc:"The default, if no other kind is named."`
	InDoubt  bool     `json:"in_doubt,omitempty" doc:"These may then act a second time."`
	Canceled bool     `json:"canceled,omitempty"`
	Suspect  bool     `json:"suspect,omitempty"`
	Codes    []string `json:"codes,omitempty" doc:"Only jobs with one of these error codes."`
}

type resolution struct {
	app.Shown
	TookEffect *bool `json:"took_effect" doc:"True makes the job succeed. False makes it fail, after which it can be retried."`
	Once       bool  `json:"once,omitempty" doc:"Do not settle later jobs that get the same answer from the site."`
}

type resumption struct {
	app.Shown
	PausedFor *string `json:"paused_for,omitempty" doc:"The pause_reason that you saw. A batch that has another by now stays paused."`
}

type pause struct {
	app.Shown
	Reason string `json:"reason,omitempty" doc:"Shown with a paused batch."`
}

// controlRoutes are the same for a batch and for a job.
func (a *API) controlRoutes() (routes []route) {
	for _, kind := range []string{"batch", "job"} {
		routes = append(routes,
			command(kind, "cancel", "Cancel what has not finished or begun its commit step",
				func(ctx context.Context, t queue.Target, _ app.Shown) (int64, error) {
					return a.app.Cancel(ctx, t)
				}),
			command(kind, "pause", "Keep queued jobs from starting",
				func(ctx context.Context, t queue.Target, p pause) (int64, error) {
					return a.app.Pause(ctx, t, cmp.Or(p.Reason, "somebody paused it"))
				}),
			command(kind, "resume", "Undo a pause",
				func(ctx context.Context, t queue.Target, r resumption) (int64, error) {
					if r.PausedFor != nil {
						return a.app.ResumeIfPausedFor(ctx, t, *r.PausedFor)
					}
					return a.app.Resume(ctx, t)
				}),
			command(kind, "retry", "Queue finished jobs again",
				func(ctx context.Context, t queue.Target, r retry) (int64, error) {
					return a.app.Retry(ctx, t, queue.Selection{
						Failed: r.Failed, InDoubt: r.InDoubt, Canceled: r.Canceled, Suspect: r.Suspect, Codes: r.Codes})
				}),
			command(kind, "approve", "Let waiting jobs go on to their commit",
				func(ctx context.Context, t queue.Target, _ app.Shown) (int64, error) {
					return a.app.Queue.Approve(ctx, t)
				}),
			command(kind, "reject", "Turn down waiting jobs, which end as canceled",
				func(ctx context.Context, t queue.Target, _ app.Shown) (int64, error) {
					return a.app.Queue.Reject(ctx, t)
				}),
			command(kind, "resolve", "Settle jobs in doubt",
				func(ctx context.Context, t queue.Target, r resolution) (int64, error) {
					if r.TookEffect == nil {
						return 0, problem.BadRequest.New(
							`say what you found on the site: {"took_effect": true} or {"took_effect": false}`)
					}
					return a.app.Resolve(ctx, t, *r.TookEffect, r.Once)
				}),
		)
	}
	return routes
}

// steered is the body of a command, which embeds [app.Shown].
type steered interface {
	Steer(context.Context, queue.Target, func(context.Context, queue.Target) (int64, error)) (int64, error)
}

func command[Body steered](kind, verb, summary string, do func(context.Context, queue.Target, Body) (int64, error)) route {
	path := map[string]string{"batch": "/batches/{batch}/", "job": "/jobs/{job}/"}[kind] + verb
	name := verb + strings.ToUpper(kind[:1]) + kind[1:]
	return acceptOnID("POST "+path, name, summary, func(r *http.Request, id int64, body Body) (Effect, error) {
		return effect(body.Steer(asCaller(r), queue.Target(id),
			func(ctx context.Context, t queue.Target) (int64, error) { return do(ctx, t, body) }))
	})
}

// asCaller is the context of a command, which names its token. A command goes through a large batch in parts, and
// must not stop halfway if the client leaves.
func asCaller(r *http.Request) context.Context {
	return queue.WithCaller(context.WithoutCancel(r.Context()), "token "+auth.Caller(r.Context()).Name)
}

func effect(n int64, err error) (Effect, error) { return Effect{n}, err }

func changed(did bool, err error) (Effect, error) { return effect(app.Count(did, err)) }

type rightValues struct {
	Data       json.RawMessage   `json:"data,omitempty" doc:"Values as they should have been read, with null for one that the page lacks. Fields that are left out, or are as they were read, teach nothing."`
	Typed      map[string]string `json:"typed,omitempty" doc:"In place of data, values by field as a person types them, such as 1.299,00 €. An empty one means that the page has none."`
	KeepOthers bool              `json:"keep_others,omitempty" doc:"Do not flag the recipe's other results, in this batch and later ones, as suspect."`
}

type corrected struct {
	Effect
	Suspect int64 `json:"suspect" doc:"How many other results, in finished batches, were flagged. Those in unfinished ones are read again."`
}

type knownTask struct {
	Task json.RawMessage `json:"task" doc:"The task as an object, or the text of a task file."`
}

// asOf names what the caller was shown, for a command that takes it in the query. It may be empty.
func asOf(r *http.Request) string { return pg.Text(r.URL.Query().Get("as_of")) }

func (a *API) forgetRecipe(r *http.Request, id int64, _ nothing) (Effect, error) {
	if !r.URL.Query().Has("version") {
		return Effect{1}, a.app.Recipes.Forget(r.Context(), id)
	}
	version, err := strconv.Atoi(r.URL.Query().Get("version"))
	if err != nil {
		return Effect{}, problem.BadRequest.New("the version must be a number")
	}
	return changed(a.app.Recipes.ForgetVersion(r.Context(), id, version))
}

func (a *API) recipeRoutes() []route {
	return []route{
		list("GET /recipes", "listRecipes", "List recipes, newest first", a.app.ListRecipes),
		onID("GET /recipes/{recipe}", "getRecipe", "A recipe's versions, audits and corrections", a.app.Recipe),
		acceptOnID("GET /recipes/{recipe}/versions/{version}", "getRecipeVersion",
			"A version's layouts, and what changed with it",
			func(r *http.Request, id int64, _ nothing) (app.RecipeVersion, error) {
				version, err := params.ID(r, "version")
				if err != nil {
					return app.RecipeVersion{}, err
				}
				return a.app.RecipeVersion(r.Context(), id, int(version))
			}),
		onID("GET /recipes/{recipe}/export", "exportRecipe", "A recipe without its samples", a.app.ExportRecipe),
		accept("POST /recipes", "importRecipe", "Use an exported recipe in place of what has been learned here",
			func(r *http.Request, f app.RecipeFile) (cache.Summary, error) {
				return a.app.ImportRecipe(r.Context(), f)
			}),
		acceptOnID("DELETE /recipes/{recipe}", "forgetRecipe", "Forget a recipe, so that the site is learned anew",
			a.forgetRecipe).
			with(parameter{name: "version", about: "The version that you saw. A recipe that has another by now stays."}),
		acceptOnID("POST /jobs/{job}/correct", "correctJob",
			"Teach the recipe a page's right values, and read the page again",
			func(r *http.Request, id int64, right rightValues) (corrected, error) {
				done, err := a.correct(r.Context(), id, right)
				return corrected{Effect{done.Queued}, done.Suspect}, err
			}),
		acceptOnID("DELETE /recipes/{recipe}/corrections", "withdrawCorrection", "Take a correction back",
			func(r *http.Request, id int64, _ nothing) (corrected, error) {
				url := pg.Text(r.URL.Query().Get("url"))
				if url == "" {
					return corrected{}, problem.BadRequest.New("name the corrected page with ?url=")
				}
				was, done, err := a.app.Withdraw(r.Context(), id, url, asOf(r))
				e, err := changed(was, err)
				return corrected{e, done.Suspect}, err
			}).with(parameter{name: "url", about: "The page that was corrected.", required: true},
			parameter{name: "as_of", about: "The correction's as_of as you read it. A later correction of the page stays."}),
		list("GET /plans", "listPlans", "List what steps and goals have learned, newest first", a.app.ListPlans),
		answer("DELETE /plans", "forgetPlans", "Forget what a task's steps have learned",
			func(r *http.Request) (Effect, error) {
				name := pg.Text(r.URL.Query().Get("task"))
				if name == "" {
					return Effect{}, problem.BadRequest.New("name the task with ?task=")
				}
				return effect(a.app.Plans.ForgetAsOf(r.Context(), name, asOf(r)))
			}).with(parameter{name: "task", about: "The task's name.", required: true},
			parameter{name: "as_of", about: "A plan's as_of as you read it. A task that has learned more since keeps all."}),
		accept("POST /steps", "spellOutTask", "A task with steps in place of its goal or instructions",
			func(r *http.Request, known knownTask) (any, error) {
				t, err := app.ParseTask(known.Task)
				if err != nil {
					return nil, err
				}
				return t, a.app.SpellOut(r.Context(), t)
			}),
	}
}
