// Package views reads across tables, for people. It writes nothing.
package views

// A Report is what a worker says of itself with each heartbeat.
type Report struct {
	Browsers int `json:"browsers" doc:"Chromium processes."`
	Tabs     int `json:"tabs" doc:"Tabs that jobs are using."`
	MaxTabs  int `json:"max_tabs"`
}
