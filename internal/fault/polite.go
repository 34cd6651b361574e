package fault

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
