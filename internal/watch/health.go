package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Failures are what is wrong with a series of runs, or what no longer is.
type Failures struct {
	// Task is set if most jobs failed.
	Task bool `json:"task,omitempty"`
	// Hosts are those on which most jobs failed, while the others went well.
	Hosts []string `json:"hosts,omitempty"`
	// Fields were nearly always filled, and are now empty in every record.
	Fields []string `json:"fields,omitempty"`
	// Code is the error code of one of the jobs that failed.
	Code string `json:"code,omitempty"`
}

// Any reports whether there is something to tell.
func (f Failures) Any() bool { return f.Task || len(f.Hosts)+len(f.Fields) > 0 }

// String names what is affected.
func (f Failures) String() string {
	const most = 20
	var parts []string
	if f.Task {
		parts = append(parts, "most jobs")
	}
	for _, host := range f.Hosts[:min(most, len(f.Hosts))] {
		parts = append(parts, "the host "+host)
	}
	if len(f.Hosts) > most {
		parts = append(parts, fmt.Sprint(len(f.Hosts)-most, " more hosts"))
	}
	for _, name := range f.Fields {
		parts = append(parts, "the field "+name)
	}
	return strings.Join(parts, ", ")
}

// health is kept from run to run, so that each failure is reported once.
type health struct {
	Failures

	// Filled holds the fields that had a value in nine records of ten in the last run.
	Filled []string `json:"filled,omitempty"`
}

// update takes in a run, and returns the failures that began and that ended with it.
func (h *health) update(s *scan) (began, ended Failures) {
	var all tally
	for _, host := range slices.Sorted(maps.Keys(s.hosts)) {
		t := s.hosts[host]
		if all.jobs, all.failed = all.jobs+t.jobs, all.failed+t.failed; t.failed > 0 {
			began.Code = t.code
		}
	}
	if all.jobs == 0 {
		return Failures{}, Failures{}
	}
	failing := 2*all.failed > all.jobs
	began.Task, ended.Task, h.Task = failing && !h.Task, !failing && h.Task, failing
	if failing { // there is no need to name hosts or fields
		return began, ended
	}

	var hosts []string
	for _, host := range slices.Sorted(maps.Keys(s.hosts)) {
		_, was := slices.BinarySearch(h.Hosts, host)
		t := s.hosts[host]
		is := 2*t.failed > t.jobs || t.jobs == 0 && was
		switch {
		case is && !was:
			began.Hosts, began.Code = append(began.Hosts, host), t.code
		case was && !is:
			ended.Hosts = append(ended.Hosts, host)
		}
		if is {
			hosts = append(hosts, host)
		}
	}
	if h.Hosts = hosts; began.Hosts == nil {
		began.Code = ""
	}
	if s.found == 0 {
		return began, ended
	}

	var emptied, filled []string
	for _, name := range s.fields {
		was := slices.Contains(h.Fields, name)
		switch n := s.filled[name]; {
		case n == 0 && was:
			emptied = append(emptied, name)
		case n == 0 && slices.Contains(h.Filled, name):
			emptied, began.Fields = append(emptied, name), append(began.Fields, name)
		case was:
			ended.Fields = append(ended.Fields, name)
		}
		if 10*s.filled[name] >= 9*s.found {
			filled = append(filled, name)
		}
	}
	h.Fields, h.Filled = emptied, filled
	return began, ended
}
