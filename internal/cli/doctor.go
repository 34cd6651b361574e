package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app/doctor"
)

func init() { register(groupSetup, doctorCommand) }

func doctorCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine is ready to work, and say how to fix it",
		Long: "Check the browser, Postgres, Redis, the model, the key for secrets and the free disk. " +
			"If a model is set up, it is asked one short question. The exit status is 1 if a check fails.",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context(), asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each check")
	return cmd
}

func (a *app) doctor(ctx context.Context, asJSON bool) (err error) {
	if !asJSON {
		fmt.Fprint(a.stdout, versionLine())
	}
	for f := range doctor.Examine(ctx, a.settings) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if f.Verdict == doctor.Failed {
			err = errSomeFailed
		}
		if asJSON {
			if err := writeJSON(a.stdout, f); err != nil {
				return err
			}
			continue
		}
		const indent = "\n                   "
		text := strings.ReplaceAll(printable(f.Detail), "\n", indent)
		if f.Fix != "" {
			text += indent + "Fix: " + f.Fix
		}
		fmt.Fprintf(a.stdout, "%-8s %-9s %s\n", f.Verdict, f.Check, text)
	}
	return err
}
