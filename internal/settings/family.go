package settings

import "strings"

// A Family is any number of variables that share a prefix, each with a name of
// the operator's choice. Tasks and schedules hold only that name.
type Family struct{ prefix string }

func defineFamily(prefix, help string) Family {
	define(Info{Name: prefix + "<NAME>", Help: help, Secret: true}, text)
	return Family{prefix}
}

// Where a worker may send things.
var (
	Channels = defineFamily("ROTE_CHANNEL_",
		"An email or chat channel for a task's `notify`, as a Shoutrrr URL such as slack://… or smtp://….")
	Pipes = defineFamily("ROTE_PIPE_", "A shell command that `rote schedule add --pipe NAME` may feed each run's results to.")
)

// Variable returns the variable for a name, in which letter case and dashes do not matter.
func (f Family) Variable(name string) string {
	return f.prefix + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// Get returns the family's values, by variable.
func (f Family) Get(s Settings) map[string]string {
	values := map[string]string{}
	for variable, value := range s.variables {
		if strings.HasPrefix(variable, f.prefix) && strings.TrimSpace(value) != "" {
			values[variable] = strings.TrimSpace(value)
		}
	}
	return values
}
