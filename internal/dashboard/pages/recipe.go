package pages

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/dashboard/api"
	"github.com/rote/rote/internal/inspect"
	"github.com/rote/rote/internal/problem"
)

func (s *site) recipes(r *http.Request) (screen, error) {
	c, err := api.Cursor(r)
	if err != nil {
		return screen{}, err
	}
	page, err := s.inspect.Recipes(r.Context(), c)
	return screen{Template: "recipes", Section: "recipes", Title: "Recipes", Live: true, Data: page}, err
}

// A line of a listing has a Class that says how to show it.
type line struct{ Class, Text string }

func (s *site) recipe(r *http.Request) (page screen, err error) {
	id, err := api.ID(r, "recipe")
	if err != nil {
		return page, err
	}
	var d struct {
		inspect.Recipe
		Shown        int
		Layout, Diff []line
	}
	if d.Recipe, err = s.inspect.Recipe(r.Context(), id); err != nil {
		return page, err
	}
	d.Shown = d.Version
	if text := r.URL.Query().Get("version"); text != "" {
		if d.Shown, err = strconv.Atoi(text); err != nil {
			return page, problem.NotFound.New("%q is not the number of a version", text)
		}
	}
	if d.Shown != 0 {
		layout, err := s.inspect.Layout(r.Context(), id, d.Shown)
		if err != nil {
			return page, err
		}
		d.Layout, d.Diff = layoutLines(layout.Text), diffLines(layout.Diff)
	}
	return screen{Template: "recipe", Section: "recipes", Title: "Recipe for " + d.Task, Data: d}, nil
}

// layoutLines tells the parts of a recipe's text by how far they are indented.
func layoutLines(text string) (lines []line) {
	for text := range strings.Lines(text) {
		class := "locator"
		if indent := len(text) - len(strings.TrimLeft(text, " ")); indent == 0 {
			class = "part"
		} else if indent == 2 {
			class = "field"
		}
		lines = append(lines, line{class, strings.TrimSuffix(text, "\n")})
	}
	return lines
}

func diffLines(diff string) (lines []line) {
	_, hunks, _ := strings.Cut(diff, "@@\n") // past the names and the first hunk's head
	for text := range strings.Lines(hunks) {
		class := map[byte]string{'+': "added", '-': "removed", '@': "gap"}[text[0]]
		if class == "gap" {
			text = "⋯"
		}
		lines = append(lines, line{class, strings.TrimSuffix(text, "\n")})
	}
	return lines
}
