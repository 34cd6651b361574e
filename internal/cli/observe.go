package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/rote/rote/internal/worker"
)

func init() { register(groupStart, observeCommand) }

func observeCommand(a *app) *cobra.Command {
	var q worker.Sighting
	var picture string
	var set []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   `observe URL ["INSTRUCTION"]`,
		Short: "List what could be done on a page, and do none of it",
		Long: "List a page's controls, each with the step that would use it. That needs no model.\n" +
			"With an instruction, list the actions that the model would take for it.",
		Example: "  rote observe https://erp.example/suppliers/new --screenshot form.png\n" +
			`  rote observe https://erp.example/suppliers "Open the row for {{name}}" --set name=Acme --login erp`,
		Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			q.URL, q.Instruction, q.Screenshot = args[0], strings.Join(args[1:], ""), picture != ""
			for _, pair := range set {
				name, value, ok := strings.Cut(pair, "=")
				if !ok {
					return fmt.Errorf("--set takes NAME=VALUE, not %q", pair)
				}
				encoded, _ := json.Marshal(value) // a string
				q.Row = q.Row.With(name, encoded)
			}
			return a.withOwnWorker(cmd.Context(), func(_ *connection, w *worker.Worker) error {
				seen, err := w.Observe(cmd.Context(), q)
				if err != nil {
					return err
				}
				if picture != "" {
					if err := os.WriteFile(picture, seen.Screenshot, 0o600); err != nil {
						return err
					}
				}
				if asJSON {
					return writeJSON(a.stdout, seen.Candidates...)
				}
				return a.showObservation(seen)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&picture, "screenshot", "", "save a PNG `FILE` of the page, with the numbers drawn in")
	flags.StringVar(&q.Login, "login", "", "open the page with the login of this `NAME`")
	flags.StringArrayVar(&set, "set", nil, "give the instruction a variable, as `NAME=VALUE`; can be repeated")
	flags.BoolVar(&q.Vision, "vision", false, "show the model a screenshot too")
	flags.BoolVar(&asJSON, "json", false, "print one JSON line for each action")
	return cmd
}

func (a *app) showObservation(seen *worker.Observation) error {
	table := newTable(a.stdout)
	fmt.Fprintln(table, "REF\tROLE\tNAME\tSTEP")
	for _, c := range seen.Candidates {
		step := string(c.Method) + ":"
		if c.Locator != nil {
			locator, err := asYAML(c.Locator, func(*yaml.Node) bool { return true })
			if err != nil {
				return err
			}
			step += " " + strings.Join(strings.Fields(locator), " ")
		}
		if c.Value != "" {
			step += fmt.Sprintf("  value: %q", c.Value)
		}
		fmt.Fprintf(table, "%d\t%s\t%.40s\t%s\n", c.Ref, c.Role, printable(c.Name), printable(step))
	}
	if err := table.Flush(); err != nil || seen.LeftOut == 0 {
		return err
	}
	a.say("Left out %s. Give an instruction to find one of them.", counted(int64(seen.LeftOut), "control"))
	return nil
}

// asYAML writes v's JSON as YAML, in its own order. The mappings that inline picks stand on one line.
func asYAML(v any, inline func(*yaml.Node) bool) (string, error) {
	encoded, err := json.Marshal(v)
	if err != nil {
		return "", err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(encoded, &root); err != nil {
		return "", err
	}
	var restyle func(*yaml.Node)
	restyle = func(n *yaml.Node) {
		if n.Style = 0; n.Kind == yaml.MappingNode && inline(n) {
			n.Style = yaml.FlowStyle
		}
		for _, child := range n.Content {
			restyle(child)
		}
	}
	restyle(&root)
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = encoder.Encode(&root)
	return out.String(), err
}
