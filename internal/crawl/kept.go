package crawl

import "github.com/rote/rote/internal/store/queue"

// WantsOnlyRecord reports whether a crawl needs nothing of a job's page but its record, as long as its address does not
// redirect. Such a page need not be loaded if it has not changed.
func WantsOnlyRecord(job *queue.Job) bool {
	u := parse(job.URL)
	if u == nil || Leads(job.Meta) || len(job.Task.Crawl.Look) > 0 {
		return false
	}
	// With a parameter that may mean nothing, the page itself tells whether it is a repeat.
	return identify(without(u, func(place, _ string) bool { return doubtful.MatchString(place) })) == identify(u)
}
