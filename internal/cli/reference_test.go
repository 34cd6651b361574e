package cli

import (
	"fmt"
	"iter"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/testenv/golden"
)

const repository = "../../"

// commands yields each command below parent, then those below it.
func commands(parent *cobra.Command) iter.Seq[*cobra.Command] {
	return func(yield func(*cobra.Command) bool) {
		for _, cmd := range parent.Commands() {
			if !cmd.IsAvailableCommand() {
				continue
			}
			if !yield(cmd) {
				return
			}
			for below := range commands(cmd) {
				if !yield(below) {
					return
				}
			}
		}
	}
}

var plainText = regexp.MustCompile("`[^`]*`|[<*]")

// markdown keeps a help text from being taken for markup, outside its code spans.
func markdown(text string) string {
	return plainText.ReplaceAllStringFunc(text, func(found string) string {
		if len(found) == 1 {
			return `\` + found
		}
		return found
	})
}

func tableRow(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(markdown(cell), "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func tableHead(names ...string) string {
	return "\n" + tableRow(names...) + strings.Repeat("|---", len(names)) + "|\n"
}

func holdReference(t *testing.T, name, text string) {
	t.Helper()
	golden.Hold(t, repository+"docs/reference/"+name, "<!-- Written by `make generate`, from the code. -->\n\n"+text)
}

func TestGeneratedCommandReference(t *testing.T) {
	root := new(program).root()
	text := "# Commands\n\n`rote help COMMAND` prints the same, and `rote completion --help` says how to set up a shell's completion.\n"
	for _, group := range root.Groups() {
		text += tableHead(strings.TrimSuffix(group.Title, ":"), "")
		for cmd := range commands(root) {
			if cmd.GroupID == group.ID {
				text += tableRow(fmt.Sprintf("[`%s`](#rote-%[1]s)", cmd.Name()), cmd.Short)
			}
		}
	}
	for cmd := range commands(root) {
		about := cmd.Long
		if about == "" {
			about = cmd.Short + "."
		}
		text += fmt.Sprintf("\n## %s\n\n```text\n%s\n```\n\n%s\n", cmd.CommandPath(), cmd.UseLine(), markdown(strings.ReplaceAll(wrapped(about), "\n  ", "\n    ")))
		if cmd.HasAvailableLocalFlags() {
			text += tableHead("Flag", "Meaning")
			cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
				spelling, usage := describeFlag(f)
				text += tableRow("`"+spelling+"`", usage)
			})
		}
		if cmd.Example != "" {
			text += "\n```sh" + strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n") + "\n```\n"
		}
	}
	holdReference(t, "commands.md", text)
}

func TestGeneratedSettingsReference(t *testing.T) {
	text := "# Settings\n\nSettings are environment variables, and none is required. `rote help settings` prints the same.\n" +
		tableHead("Variable", "Default", "Meaning")
	for _, s := range settings.All() {
		text += tableRow("`"+s.Name+"`", s.Default, s.Help)
	}
	holdReference(t, "settings.md", text)
}

func TestGeneratedErrorReference(t *testing.T) {
	text := "# Error codes\n\nA job that did not succeed has `error: {code, message}`. Match on the code, which never changes; the message may.\n" +
		"`rote retry BATCH --code CODE` runs those jobs again, and `rote help errors` prints this list.\n" + tableHead("Code", "What happened", "What to do")
	for _, m := range fault.Meanings() {
		text += tableRow("`"+string(m.Code)+"`", m.What, m.Remedy)
	}
	holdReference(t, "errors.md", text)
}
