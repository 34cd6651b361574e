package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/store/queue"
)

// Errors and stored reasons say what is wrong, since pages show them too. This file adds the flags that mend it.

// withFlags says how to make the choice that a file of rows needs.
func withFlags(err error) error {
	need, ok := errors.AsType[*input.ChoiceError](err)
	if !ok {
		return err
	}
	flag, value := strings.ReplaceAll(need.Choice, "_", "-"), need.Options[0]
	switch need.Choice {
	case input.ChooseHidden:
		return fmt.Errorf("%w\npass --hidden-rows skip to leave such rows out, or --hidden-rows read to send them", err)
	case input.ChooseColumn:
		flag, value = "column", "url="+value
	}
	if strings.ContainsAny(value, " '&()") {
		value = fmt.Sprintf("%q", value)
	}
	return fmt.Errorf("%w\nchoose with --%s, as in --%[2]s %s", err, flag, value)
}

// pauseText is the reason for which a batch is paused, with the commands that see to its cause.
func pauseText(reason string) string {
	switch cause, login := queue.PauseCause(reason); {
	case cause == queue.PausedForAnswer:
		return reason + ". Look at the site, then run `rote resolve JOB --done` or `--not-done`"
	case cause == queue.PausedForRestore:
		return reason + ". `rote resume --after-restore` stops this for new batches"
	case cause == queue.PausedForLogin && strings.Contains(reason, " failed:"):
		return fmt.Sprintf("%s. `rote login %s --retry` lets it be tried once more", reason, login)
	case cause == queue.PausedForLogin:
		return fmt.Sprintf("%s: run `rote login %s --url URL`, or give it a browser's state with --import", reason, login)
	}
	return reason
}
