package ui

import (
	"net/http"
	"strconv"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/server/api"
	"github.com/rote/rote/internal/server/problem"
)

func (s *site) recipes(r *http.Request) (screen, error) {
	c, err := api.Cursor(r)
	if err != nil {
		return screen{}, err
	}
	page, err := s.inspect.Recipes(r.Context(), c)
	return screen{Template: "recipes", Section: "recipes", Title: "Recipes", Live: true, Data: page}, err
}

func (s *site) plans(r *http.Request) (screen, error) {
	c, err := api.Cursor(r)
	if err != nil {
		return screen{}, err
	}
	page, err := s.inspect.Plans(r.Context(), c)
	return screen{Template: "plans", Section: "recipes", Title: "Learned steps", Live: true, Data: page}, err
}

func (s *site) recipe(r *http.Request) (page screen, err error) {
	id, err := api.ID(r, "recipe")
	if err != nil {
		return page, err
	}
	var d struct {
		inspect.Recipe
		Shown inspect.RecipeVersion
		// Parts holds the shown version's layouts, by the kind of page that they read.
		Parts [][]extractor.Layout
	}
	if d.Recipe, err = s.inspect.Recipe(r.Context(), id); err != nil {
		return page, err
	}
	version := d.Version
	if text := r.URL.Query().Get("version"); text != "" {
		if version, err = strconv.Atoi(text); err != nil {
			return page, problem.NotFound.New("%q is not the number of a version", text)
		}
	}
	if version != 0 {
		if d.Shown, err = s.inspect.RecipeVersion(r.Context(), id, version); err != nil {
			return page, err
		}
	}
	for i, layout := range d.Shown.Layouts {
		if i == 0 || layout.Part != d.Shown.Layouts[i-1].Part {
			d.Parts = append(d.Parts, nil)
		}
		d.Parts[len(d.Parts)-1] = append(d.Parts[len(d.Parts)-1], layout)
	}
	return screen{Template: "recipe", Section: "recipes", Title: "Recipe for " + d.Task, Data: d}, nil
}
