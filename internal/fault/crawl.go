package fault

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
