package fault

import (
	"cmp"
	"slices"
)

// A Code names a kind of fault. Codes are stored with results and users'
// programs match on them, so a code is never renamed.
type Code string

// A Meaning documents one code.
type Meaning struct {
	Code Code
	// What says what happened, and Remedy what the user can do about it.
	What, Remedy string
}

var meanings []Meaning

// define documents a code and returns it. Each file of codes calls it once
// for each of its own.
func define(code Code, what, remedy string) Code {
	meanings = append(meanings, Meaning{code, what, remedy})
	return code
}

// Meanings lists every code, sorted.
func Meanings() []Meaning {
	return slices.SortedFunc(slices.Values(meanings), func(a, b Meaning) int { return cmp.Compare(a.Code, b.Code) })
}

// Codes that any part may return.
var (
	Internal = define("internal",
		"rote itself failed.",
		"Retry the job. If it fails again, report the message as a bug.")
	BadInput = define("bad_input",
		"The input row does not fit the task.",
		"Correct the row and enqueue it again.")
)

// Codes for asking the model.
var (
	NoModel = define("no_model",
		"The job needs the model, and none is set up.",
		"Set OPENAI_API_KEY or OPENAI_BASE_URL, or add the page to the task's `examples`.")
	ModelRejected = define("model_rejected",
		"The provider turned the request down: a bad key, an unknown model or no credit.",
		"Check OPENAI_API_KEY, OPENAI_BASE_URL, ROTE_MODEL and the account, then retry.")
	ModelUnavailable = define("model_unavailable",
		"The provider could not be reached, or kept failing.",
		"Retry when it is back. Jobs that replay are not affected.")
	ModelRateLimited = define("model_rate_limited",
		"The provider kept answering 429.",
		"Retry later, or raise the account's rate limit.")
	ModelRefused = define("model_refused",
		"The model declined to answer.",
		"Reword the instruction, or choose another model with ROTE_MODEL.")
	ModelCutOff = define("model_cut_off",
		"The reply stopped at the model's output limit.",
		"Ask for fewer fields, or choose a model with a higher limit.")
	ModelTooLarge = define("model_too_large",
		"The page does not fit the model's context.",
		"Choose a model with a larger context.")
	ModelBadReply = define("model_bad_reply",
		"The reply was not the JSON that was asked for.",
		"Retry, or choose a stronger model with ROTE_MODEL.")
)
