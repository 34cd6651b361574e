package queue

import (
	"regexp"
	"strings"
)

// The causes of a pause for which a person must do more than resume the batch.
const (
	PausedForAnswer  = "answer"
	PausedForLogin   = "login"
	PausedForRestore = "restore"
)

// loginPause matches the reasons that package login gives.
var loginPause = regexp.MustCompile(`^the login (.+?) (?:failed:|is not signed in)`)

// PauseCause reads the reason for which a batch is paused. It returns one of the causes or "", and any login's name.
// A reason says only what is wrong, so that a command and a page can each say what to do.
func PauseCause(reason string) (cause, login string) {
	switch m := loginPause.FindStringSubmatch(reason); {
	case m != nil:
		return PausedForLogin, m[1]
	case strings.HasPrefix(reason, unknownPause):
		return PausedForAnswer, ""
	case strings.HasPrefix(reason, "the database was restored"):
		return PausedForRestore, ""
	}
	return "", ""
}
