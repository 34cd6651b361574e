package app

import (
	"cmp"

	"github.com/rote/rote/internal/fault"
)

// plainRemedies stand in for those that package fault words for the command line.
var plainRemedies = map[fault.Code]string{
	fault.Canceled: "To run it after all, retry it.",
	fault.WorkerLost: "For a job in doubt, look at the site and say whether it took effect. " +
		"For a failed one, look at the workers' logs and memory.",
	fault.NoTarget:    "Look at the job's screenshot, and correct the step.",
	fault.Unconfirmed: "Look at the site, and say whether the job took effect.",
	fault.UnknownOutcome: "Look at the site, and say whether the job took effect. That settles such answers from now on. " +
		"An `expect` on the step spares the question.",
	fault.LoginFailed: "Correct the secret or sign in anew, then resume the batch.",
}

// Remedy says what to do about an error code, in words that hold on a page and in the API. It names no flag.
func Remedy(code string) string { return cmp.Or(plainRemedies[fault.Code(code)], Meaning(code).Remedy) }
