package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/fault"
)

// addCompletions tells shells what the arguments and flags of cmd and its
// subcommands take. It goes by their names, and never starts a server.
func addCompletions(cmd *cobra.Command) {
	var codes []cobra.Completion
	for _, meaning := range fault.Meanings() {
		codes = append(codes, cobra.CompletionWithDesc(string(meaning.Code), meaning.What))
	}
	words := map[string][]cobra.Completion{"priority": {"high", "normal", "low"}, "code": codes}
	if cmd.Flags().Lookup("input-order") != nil {
		words["format"] = []cobra.Completion{"jsonl", "json", "csv", "tsv", "xlsx"}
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
