// Package settings declares each environment variable once, with its default,
// its check and its help, for every command to share.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Info describes a setting.
type Info struct {
	Name string
	// Default is the text that stands in when the variable is unset or empty.
	Default string
	Help    string
	// Secret keeps the value out of messages and listings.
	Secret bool
}

// A Setting is one variable, whose value has type T.
type Setting[T any] struct {
	Info

	parse func(string) (T, error)
}

type declared struct {
	Info

	parse func(string) (any, error)
}

var all []declared

// define declares a setting. Parse is never given empty text: with no value
// and no default, the setting is T's zero value.
func define[T any](info Info, parse func(string) (T, error)) Setting[T] {
	all = append(all, declared{info, func(text string) (any, error) { return parse(text) }})
	return Setting[T]{info, parse}
}

// All describes every setting, sorted by name.
func All() []Info {
	infos := make([]Info, len(all))
	for i, d := range all {
		infos[i] = d.Info
	}
	slices.SortFunc(infos, func(a, b Info) int { return cmp.Compare(a.Name, b.Name) })
	return infos
}

// Settings holds checked values. The zero Settings has every default.
type Settings struct {
	values    map[string]any
	variables map[string]string
}

// Load reads the environment, and reports every bad value at once.
func Load() (Settings, error) {
	variables := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	return From(variables)
}

// From reads the given variables in place of the environment.
func From(variables map[string]string) (Settings, error) {
	s := Settings{values: map[string]any{}, variables: variables}
	var errs []error
	for _, d := range all {
		text := strings.TrimSpace(variables[d.Name])
		if text == "" {
			continue
		}
		value, err := d.parse(text)
		switch {
		case err == nil:
			s.values[d.Name] = value
		case d.Secret:
			errs = append(errs, fmt.Errorf("%s: %w", d.Name, err))
		default:
			errs = append(errs, fmt.Errorf("%s=%s: %w", d.Name, text, err))
		}
	}
	return s, errors.Join(errs...)
}

// Get returns the setting's value, or its default.
func (d Setting[T]) Get(s Settings) T {
	value, ok := s.values[d.Name].(T)
	if !ok && d.Default != "" {
		value, _ = d.parse(d.Default) // a test checks every default
	}
	return value
}

// With returns a copy of s in which the setting has the given value.
func (d Setting[T]) With(s Settings, value T) Settings {
	values := map[string]any{d.Name: value}
	for name, v := range s.values {
		if name != d.Name {
			values[name] = v
		}
	}
	return Settings{values, s.variables}
}
