package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/local"
	"github.com/rote/rote/internal/settings"
)

func modelCommand(a *program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "model",
		Short: "Fetch, list and remove models that need no key",
		Long:  "rote runs a fetched model on this machine, with llama.cpp. Only `rote model fetch` downloads anything.",
	}
	cmd.AddCommand(&cobra.Command{
		Use: "fetch [NAME]", Short: "Download a model, by default " + local.Default().Name, Args: arguments(0, 1),
		Long: "Download a model from its makers, check each file's SHA-256, and make it ready to run.\n" +
			"It needs llama.cpp on PATH. If it is interrupted, the same command carries on.",
		RunE: a.onModel(a.fetchModel),
	}, &cobra.Command{
		Use: "list", Short: "List the models that rote can fetch", Args: arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			home, err := a.settings.HomeDir()
			const headings = "NAME\tFETCHED\tDOWNLOAD\tKEPT\tLICENCE\tABOUT"
			return writeList(a, local.Catalogue, err, false, "", headings, func(m local.Model) []any {
				return []any{m.Name, map[bool]string{true: "yes", false: "no"}[m.Fetched(home)], app.Size(m.DownloadSize()),
					app.Size(m.Size), m.Licence, m.About}
			})
		},
	}, &cobra.Command{
		Use: "remove NAME", Short: "Delete a fetched model, or what a fetch has left of one", Args: arguments(1, 1),
		RunE: a.onModel(func(_ context.Context, m local.Model, home string) error {
			return a.done(m.Remove(home), "Removed %s.", m.Name)
		}),
	})
	return cmd
}

// onModel makes the RunE of a command whose argument, if any, names a model of the catalogue.
func (a *program) onModel(run func(ctx context.Context, m local.Model, home string) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		m, listed := local.Lookup(cmp.Or(strings.Join(args, ""), local.Default().Name))
		if !listed {
			return fmt.Errorf("rote knows no model %q; `rote model list` shows those that it does. "+
				"To use a .gguf file of your own, put its path in ROTE_MODEL", args[0])
		}
		home, err := a.settings.HomeDir()
		if err != nil {
			return err
		}
		return run(cmd.Context(), m, home)
	}
}

func (a *program) fetchModel(ctx context.Context, m local.Model, home string) error {
	if err := local.FindServer(); err != nil {
		return err
	}
	if !m.Fetched(home) {
		f := local.Fetcher{Home: home, Hub: settings.ModelHub.Get(a.settings), Progress: a.fetchProgress()}
		hub, _ := url.Parse(f.Hub) // it has been checked; all but its host may be secret
		a.say("Fetching %s, under the %s licence, from %s at %s.", m.Name, m.Licence, m.Repository, hub.Host)
		a.say("It is a download of %s, of which %s is kept.", app.Size(m.DownloadSize()), app.Size(m.Size))
		err := f.Fetch(ctx, m)
		if a.console.hideProgress(); err != nil {
			return err
		}
	}
	a.say("%s is ready, in %s.", m.Name, m.Path(home))
	used := llm.New(a.settings)
	defer used.Close()
	switch {
	case settings.ModelURL.Get(a.settings) != "":
		a.say("To use it: unset OPENAI_BASE_URL; export ROTE_MODEL=%s", m.Name)
	case !used.Ready() || used.Model() != m.Name:
		a.say("To use it: export ROTE_MODEL=%s", m.Name)
	default:
		a.say("rote uses it from now on. `rote doctor` gives it the exam.")
	}
	return nil
}

// fetchProgress shows each stage of a fetch as a bar on a terminal, and elsewhere as a line now and then.
func (a *program) fetchProgress() func(local.Progress) {
	var stage local.Stage
	var next time.Time
	return func(p local.Progress) {
		if p.Stage != stage {
			a.console.hideProgress()
		} else if time.Now().Before(next) {
			return
		}
		stage, next = p.Stage, time.Now().Add(10*time.Second)
		switch note := fmt.Sprintf("%s, %s of %s", stage, app.Size(p.Done), app.Size(p.Total)); {
		case p.Total == 0:
			a.say("The checksums are right. Now %s, which can take a few minutes.", stage)
		case a.console.terminal:
			a.console.showProgress(p.Done, p.Total, note)
			next = time.Now().Add(100 * time.Millisecond)
		default:
			a.say("%s", note)
		}
	}
}
