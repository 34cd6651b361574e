package fault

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

// Codes that the queue gives.
var (
	Canceled = define("canceled",
		"The job was canceled.",
		"To run it after all, use `rote retry --canceled`.")
	WorkerLost = define("worker_lost",
		"The worker died or stopped answering. A job fails with this only if that happens again and again, "+
			"and is in doubt if it had begun its commit step.",
		"For a job in doubt, look at the site and use `rote resolve`. For a failed one, look at the workers' logs and memory.")
	JobTimeout = define("job_timeout",
		"An attempt worked for longer than ROTE_JOB_TIMEOUT at a stretch.",
		"Split the task into smaller jobs, or raise ROTE_JOB_TIMEOUT.")
	NotHandedOn = define("not_handed_on",
		"The task before this one in its chain has no sure result for a row, so this job stands in for what it would give.",
		"See to the job that the message names. Once that has succeeded, its rows take this job's place.")
	Duplicate = define("duplicate",
		"Another job has the same row or the same value in the task's `key` column, "+
			"and is in doubt or was sent with other values.",
		"Nothing was sent for this row. Resolve the other job and retry this one, or give the row a key of its own.")
	NotDone = define("not_done",
		"The job was in doubt, and was then found not to have taken effect.",
		"Retry it.")
	Unstorable = define("unstorable",
		"The result is past the limit on size, or the database refused it.",
		"Ask for less from each page.")
)

// Codes for loading a page, over plain HTTP or in the browser.
var (
	AddressRefused = define("address_refused",
		"The URL leads to a loopback, private or link-local address, or is not http or https.",
		"If the address is yours, add it to ROTE_ALLOW_HOSTS.")
	Unreachable = define("unreachable",
		"The site could not be reached, or broke off its answer.",
		"Check the address and the site's certificate, then retry.")
	PageTimeout = define("page_timeout",
		"The page did not load in time.",
		"Retry when the site is less busy, or lower the task's rate.")
	PageTooLarge = define("page_too_large",
		"The page is past the limit on size.",
		"Point the task at a smaller page, such as one page of a list.")
	RedirectLoop = define("redirect_loop",
		"The URL redirects too many times.",
		"Open it in a browser: the site may need a login.")
	NotAPage = define("not_a_page",
		"The URL gives a download, or nothing that a browser can show.",
		"Point the task at a page, or fetch the file with a `download` step.")
	BadFormat = define("bad_format",
		"The reply is damaged, or is not in the format that it claims.",
		"Open the address and look at what the message names. If the reply broke off, retry.")
	NoBrowser = define("no_browser",
		"Chromium is not installed, or does not start.",
		"Install chromium-headless-shell or Chromium, or set ROTE_BROWSER to its path.")
	BrowserCrashed = define("browser_crashed",
		"The tab or the browser crashed.",
		"Retry. If it happens often, give the worker more memory.")
)

// Codes for what a site asks of its visitors.
var (
	RobotsDisallowed = define("robots_disallowed",
		"The site's robots.txt forbids the page, so it was not requested.",
		"If the site is yours or you have its permission, set `robots: false` in the task.")
	RobotsUnreachable = define("robots_unreachable",
		"The site's robots.txt answers with a server error, which by its standard forbids every page.",
		"Retry later. If the site is yours or you have its permission, set `robots: false` in the task.")
	RateLimited = define("rate_limited",
		"The site kept answering 429 or 503, although all workers waited as it asked.",
		"Retry later, or enqueue the rows again with a lower `rate`.")
)

// Why a page gave no record.
var (
	NotFound = define("not_found",
		"The site answered 404 or 410.",
		"Check the URL. The page may be gone.")
	Blocked = define("blocked",
		"The site refused rote, or showed a bot check.",
		"Ask the site's owner for access. rote solves no CAPTCHA and hides from no check.")
	LoginWall = define("login_wall",
		"The page asks for a login.",
		"Give the task a login.")
	BadStatus = define("bad_status",
		"The site answered with an error status.",
		"A server's error has been retried already. Check the URL, or retry later.")
	NoRecord = define("no_record",
		"The page holds nothing of what the task asks for.",
		"Check the URL, and the task's instruction.")
	Invented = define("invented",
		"Twice, the model gave a value that the page does not hold.",
		"If the field takes judgement or arithmetic, list it under `judge`. Otherwise describe it better, or use a better model.")
	ModelUnsure = define("model_unsure",
		"A small model gave different values when asked in different ways, or a model found no record to judge.",
		"Describe the field, add the page to the task's examples, or name a stronger model in ROTE_STRONG_MODEL.")
	ModelTooWeak = define("model_too_weak",
		"The model failed rote's exam, so it is not trusted to teach.",
		"Use a larger model, or teach the task with examples. `rote doctor` gives the exam again.")
	SchemaMismatch = define("schema_mismatch",
		"The page's values do not fit the schema, as when it lacks a required field.",
		"Let the field be null, or loosen the schema.")
	Undecided = define("undecided",
		"What has been learned does not decide the page, and there is no model to ask.",
		"Add the page to the task's examples, or set up a model.")
	PinFailed = define("pin_failed",
		"A pin matches nothing for a required field, matches several values, or finds a text that gives no value.",
		"Mend the pin as the message says, or let the field be null.")
	PinChanged = define("pin_changed",
		"A pinned value may not mean what it did: it is crossed out, has a new label, or has a lower price beside it.",
		"Look at the page. Mend the pin or, if the value is right, add to its `allow` what the message names.")
	CheckFailed = define("check_failed",
		"A record fails one of the task's checks.",
		"Look at the page. If the value is right, loosen the `check`, or leave such records out with `filter`.")
	ExpressionFailed = define("expression_failed",
		"A filter, a computed field or a check could not be worked out for a record, as after a division by zero.",
		"Allow for such values in the expression.")
	BadExample = define("bad_example",
		"An example's page could not be loaded, or does not hold the example's values.",
		"Copy the values from the page as it is now.")
)

// Codes for documents: PDF, docx and xlsx.
var (
	DocumentDamaged = define("document_damaged",
		"The file is cut off, or is not valid in its format.",
		"Open it in its own program, and have it saved or sent again.")
	DocumentEncrypted = define("document_encrypted",
		"The file needs a password.",
		"Ask for a copy without one.")
	DocumentTooLarge = define("document_too_large",
		"The file is past a limit on pages, text, unpacked size, memory or time.",
		"Split it into smaller files.")
	DocumentScanned = define("document_scanned",
		"Some of the PDF's pages are pictures, and no model could read them.",
		"Set ROTE_MODEL to a model with vision, or give the file a text layer with an OCR program.")
)

// Codes for crawls.
var (
	NoLinks = define("no_links",
		"A crawl's start page or sitemap led to no page.",
		"Check the task's `crawl` patterns, and list any other host under `crawl.hosts`.")
	ListingIncomplete = define("listing_incomplete",
		"A crawl could follow only some of a listing's links. Those are read as usual.",
		"Give the listing's pages as rows, as in ?page={{n}}, or crawl by `sitemap`.")
	BadSitemap = define("bad_sitemap",
		"A sitemap could not be read.",
		"Give the sitemap's own URL as the row's, or crawl by `follow` or `match`.")
)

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
	Stopped = define("stopped",
		"A `fail` step of the task ended the row.",
		"See to the reason that the message gives, and retry the job.")
	LimitReached = define("limit_reached",
		"A `repeat` used up its rounds, or a loop has more matches than it may.",
		"Check the step's `until` or its target, or raise its `limit`.")
	Unconfirmed = define("unconfirmed",
		"A step that cannot be undone was sent, and its outcome was not seen.",
		"Look at the site, then settle the job with `rote resolve`.")
	UnknownOutcome = define("unknown_outcome",
		"A commit was sent and answered, and the answer is not known to mean saved or refused.",
		"Look at the site, then teach it with `rote resolve JOB --done` or `--not-done`. "+
			"An `expect` on the step spares the question.")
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
