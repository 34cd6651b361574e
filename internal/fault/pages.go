package fault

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
	NoBrowser = define("no_browser",
		"Chromium is not installed, or does not start.",
		"Install chromium-headless-shell or Chromium, or set ROTE_BROWSER to its path.")
	BrowserCrashed = define("browser_crashed",
		"The tab or the browser crashed.",
		"Retry. If it happens often, give the worker more memory.")
)
