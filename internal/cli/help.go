package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/settings"
)

const helpWidth = 100

// A command with many flags lists them under these headings, in this order.
var flagGroups = []struct {
	heading string
	names   []string
}{
	{"When", []string{"cron", "every", "time-zone", "overlap"}},
	{"Rows", []string{"inputs", "url", "set", "encoding", "sheet", "skip-invalid"}},
	{"Results", []string{"out", "format", "input-order", "pipe", "files"}},
	{"Trying a task", []string{"sample", "dry-run"}},
	{"Queueing", []string{"queue", "priority", "idempotency-key", "resume", "concurrency", "browser-concurrency"}},
}

const manyFlags = 9

func mountHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("flagHelp", flagHelp)
	cobra.AddTemplateFunc("wrapped", wrapped)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}", "{{flagHelp .}}", 1))
	root.SetHelpTemplate("{{or .Long .Short | wrapped}}\n{{if or .Runnable .HasSubCommands}}\n{{.UsageString}}{{end}}")
	var variables, codes []string
	for _, s := range settings.All() {
		variables = append(variables, entry(s.Name, withDefault(s.Help, s.Default)))
	}
	for _, m := range fault.Meanings() {
		codes = append(codes, entry(string(m.Code), m.What+" "+m.Remedy))
	}
	root.AddCommand(
		&cobra.Command{Use: "settings", Short: "The environment variables that rote reads",
			Long: strings.Join(variables, "\n\n")},
		&cobra.Command{Use: "errors", Short: "What each error code means, and what to do", Long: strings.Join(codes, "\n\n")})
	for _, cmd := range root.Commands() {
		if cmd.HasSubCommands() && !cmd.Runnable() { // which would take a misspelled subcommand for success
			cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// wrapped breaks a description's paragraphs anew. A line that is indented stays as it is.
func wrapped(text string) string {
	paragraphs := strings.Split(strings.TrimSpace(text), "\n\n")
	for i, paragraph := range paragraphs {
		if !strings.Contains("\n"+paragraph, "\n ") && !strings.Contains(paragraph, "\t") {
			paragraphs[i] = wordwrap.WrapString(strings.ReplaceAll(paragraph, "\n", " "), helpWidth)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// hanging wraps text that starts in the given column.
func hanging(text string, column int) string {
	return strings.ReplaceAll(wordwrap.WrapString(text, uint(helpWidth-column)), "\n", "\n"+strings.Repeat(" ", column))
}

func entry(name, text string) string { return name + "\n    " + hanging(text, 4) }

func withDefault(text, value string) string {
	if value == "" {
		return text
	}
	return text + " The default is " + value + "."
}

// describeFlag returns how a flag is written, as in "-o, --out FILE", and what it does.
func describeFlag(f *pflag.Flag) (spelling, usage string) {
	value, usage := pflag.UnquoteUsage(f)
	switch kind := f.Value.Type(); {
	case value == "" || strings.Contains(f.Usage, "`"):
	case strings.Contains(kind, "int"):
		value = "N"
	default:
		value = strings.ToUpper(f.Name)
	}
	if spelling = strings.TrimSpace("--" + f.Name + " " + value); f.Shorthand != "" {
		spelling = "-" + f.Shorthand + ", " + spelling
	}
	if preset := strings.Trim(f.DefValue, "[]"); !slices.Contains([]string{"", "0", "0s", "false"}, preset) {
		usage += " (default: " + preset + ")"
	}
	return spelling, usage
}

func flagHelp(cmd *cobra.Command) string {
	rest := map[string]*pflag.Flag{}
	var names []string
	width := 0
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if spelling, _ := describeFlag(f); !f.Hidden {
			rest[f.Name], names, width = f, append(names, f.Name), max(width, len(spelling)+4)
		}
	})
	var sections []string
	section := func(heading string, names []string) {
		var lines string
		for _, name := range names {
			if f := rest[name]; f != nil {
				spelling, usage := describeFlag(f)
				if f.Shorthand == "" {
					spelling = "    " + spelling
				}
				lines += fmt.Sprintf("\n  %-*s  %s", width, spelling, hanging(usage, width+4))
				delete(rest, name)
			}
		}
		if lines != "" {
			sections = append(sections, heading+":"+lines)
		}
	}
	var last string
	if len(names) > manyFlags {
		for _, group := range flagGroups {
			section(group.heading, group.names)
		}
		last = "Other flags"
	}
	section(cmp.Or(last, "Flags"), names)
	return strings.Join(sections, "\n\n")
}

// addCompletions tells shells what the arguments and flags of cmd and its
// subcommands take. It goes by their names, and never starts a server.
func addCompletions(cmd *cobra.Command) {
	var codes []cobra.Completion
	for _, meaning := range fault.Meanings() {
		codes = append(codes, cobra.CompletionWithDesc(string(meaning.Code), meaning.What))
	}
	words := map[string][]cobra.Completion{"priority": {"high", "normal", "low"}, "code": codes}
	if cmd.Flags().Lookup("input-order") != nil {
		words["format"] = output.Names()
	}
	for flag, choices := range words {
		// It fails if the command has no such flag.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}

	switch usage, _, _ := strings.Cut(cmd.Use, "--"); {
	case cmd.ValidArgsFunction != nil || cmd.HasSubCommands() || strings.Contains(usage, "FILE"):
	case strings.Contains(usage, "TASK"):
		cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	default:
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}
