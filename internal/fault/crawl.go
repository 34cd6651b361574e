package fault

// Codes for crawls.
var (
	NoLinks = define("no_links",
		"A crawl's start page or sitemap led to no page.",
		"Check the task's `crawl` patterns, and list any other host under `crawl.hosts`.")
	BadSitemap = define("bad_sitemap",
		"A sitemap could not be read.",
		"Give the sitemap's own URL as the row's, or crawl by `follow` or `match`.")
)
