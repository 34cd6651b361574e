package fault

// Codes for carrying out steps.
var (
	NoTarget = define("no_target",
		"The page has nothing that a step could act on.",
		"Look at the screenshot (`rote results --files`) or run `rote observe`, and correct the step.")
	Ambiguous = define("ambiguous",
		"A step fits several elements equally well.",
		"Say which is meant: add `in` or `nth` to the target, or more words to the instruction.")
	NotActionable = define("not_actionable",
		"The element was found, but stayed hidden, disabled, moving or covered.",
		"Add a step that clears the way, or raise the step's `timeout`.")
	ValueRefused = define("value_refused",
		"A field did not take the value, or has no such option.",
		"Correct the row, or write the value as the site does.")
	Unexpected = define("unexpected",
		"The page did not show what a step expects.",
		"Look at the screenshot, and correct the row or the step's `expect`.")
	Rejected = define("rejected",
		"The site turned the form down. Nothing took effect.",
		"Correct what the message names, and retry the job.")
	Unconfirmed = define("unconfirmed",
		"A step that cannot be undone was sent, and its outcome was not seen.",
		"Look at the site, then settle the job with `rote resolve`.")
	UnknownOutcome = define("unknown_outcome",
		"A commit was sent and answered, and the answer is not known to mean saved or refused.",
		"Look at the site, then teach it with `rote resolve JOB --done` or `--not-done`. An `expect` on the step spares the question.")
	UnknownQuestion = define("unknown_question",
		"A dialog asked something that the task does not foresee. It was not accepted.",
		"Add some of its words under `accept` or `reject`, and run the row again.")
	NotApproved = define("not_approved",
		"The request differs from the one that was approved, and an earlier step had already sent something. It was not sent.",
		"Look at what the earlier step left on the site. If that step changes nothing, mark it `repeatable: true`.")
	DownloadFailed = define("download_failed",
		"A download did not start, broke off or is too large.",
		"Retry, or raise the step's `timeout` if the site is slow to begin.")
	UploadRefused = define("upload_refused",
		"The file is missing, or outside the folder that the worker allows.",
		"Put it under ROTE_UPLOAD_DIR on every worker.")
	GoalNotReached = define("goal_not_reached",
		"The model gave up, went in circles or ran out of steps.",
		"Make the goal more exact, raise `max_steps`, or write steps.")
	SecretRefused = define("secret_refused",
		"A secret is missing, cannot be decrypted, or is not bound to the page's host.",
		"Check `rote secrets list` and ROTE_SECRET_KEY.")
	LoginFailed = define("login_failed",
		"Signing in did not work. The batch is paused, and the password is not tried again.",
		"Correct the secret or run `rote login`, then `rote resume` the batch.")
	LoginBusy = define("login_busy",
		"The job waits for its turn at an exclusive login.",
		"Nothing: it runs when the rows before it are done.")
)
