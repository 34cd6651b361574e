package worker

import "github.com/rote/rote/internal/app/inspect"

// Report is what the worker says of itself with each heartbeat, for the dashboard.
func (w *Worker) Report() any {
	var r inspect.Report
	r.Browsers, r.Tabs, r.MaxTabs = w.browser.Usage()
	return r
}
