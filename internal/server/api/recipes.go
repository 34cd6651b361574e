package api

import (
	"context"
	"net/http"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/internal/store/pg"
)

func (a *API) recipeRoutes() []route {
	return []route{
		list("GET /recipes", "listRecipes", "List recipes, newest first",
			func(r *http.Request, c inspect.Cursor) (inspect.Page[cache.Summary], error) {
				return a.inspect.Recipes(r.Context(), c)
			}),
		answer("GET /recipes/{recipe}", "getRecipe", "A recipe's versions, audits and corrections",
			byID("recipe", func(r *http.Request, id int64) (inspect.Recipe, error) { return a.inspect.Recipe(r.Context(), id) })),
		answer("GET /recipes/{recipe}/versions/{version}", "getRecipeVersion", "A version's layouts, and what changed with it",
			byID("recipe", func(r *http.Request, id int64) (inspect.RecipeVersion, error) {
				version, err := ID(r, "version")
				if err != nil {
					return inspect.RecipeVersion{}, err
				}
				return a.inspect.RecipeVersion(r.Context(), id, int(version))
			})),
		answer("DELETE /recipes/{recipe}", "forgetRecipe", "Forget a recipe, so that the site is learned anew",
			byID("recipe", func(r *http.Request, id int64) (Effect, error) { return Effect{1}, a.shelf.Forget(r.Context(), id) })),
		answer("DELETE /recipes/{recipe}/corrections", "withdrawCorrection", "Take a correction back",
			byID("recipe", func(r *http.Request, id int64) (done corrected, err error) {
				url := pg.Text(r.URL.Query().Get("url"))
				if url == "" {
					return done, problem.BadRequest.New("name the corrected page with ?url=")
				}
				was, span, err := a.shelf.Withdraw(r.Context(), id, url)
				if err == nil {
					done, err = a.apply(context.WithoutCancel(r.Context()), span)
				}
				done.Changed, err = count(was, err)
				return done, err
			})).with(parameter{name: "url", about: "The page that was corrected.", required: true}),
		list("GET /plans", "listPlans", "List what steps and goals have learned, newest first",
			func(r *http.Request, c inspect.Cursor) (inspect.Page[inspect.LearnedStep], error) {
				return a.inspect.Plans(r.Context(), c)
			}),
		answer("DELETE /plans", "forgetPlans", "Forget what a task's steps have learned", func(r *http.Request) (e Effect, err error) {
			name := pg.Text(r.URL.Query().Get("task"))
			if name == "" {
				return e, problem.BadRequest.New("name the task with ?task=")
			}
			e.Changed, err = learned.New(a.db).Forget(r.Context(), name)
			return e, err
		}).with(parameter{name: "task", about: "The task's name.", required: true}),
	}
}
