package cli

import (
	"github.com/spf13/cobra"

	"github.com/rote/rote/task"
)

func init() { register(groupSetup, schemaCommand) }

func schemaCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of task files, for your editor",
		Long: "Print the JSON Schema of task files. An editor with the YAML language server completes and checks\n" +
			"a task whose first line is:\n\n  # yaml-language-server: $schema=task.schema.json",
		Example: "  rote schema > task.schema.json",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(task.FileSchema())
			return err
		},
	}
}
