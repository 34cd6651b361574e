package fault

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
	SchemaMismatch = define("schema_mismatch",
		"The page's values do not fit the schema, as when it lacks a required field.",
		"Let the field be null, or loosen the schema.")
	Undecided = define("undecided",
		"What has been learned does not decide the page, and there is no model to ask.",
		"Add the page to the task's examples, or set up a model.")
	BadExample = define("bad_example",
		"An example's page could not be loaded, or does not hold the example's values.",
		"Copy the values from the page as it is now.")
)
