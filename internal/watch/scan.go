package watch

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// The kinds of miss, as they are stored. One miss may be a glitch, so a blank or gone page counts the second time.
const (
	failed = ""
	blank  = "blank"
	gone   = "gone"
	// led is no miss. It is stored under [ledMark] for a listing that was read, to tell it from a dead link if it is lost.
	led = "led"
)

func ledMark(page id) id { return hash(led, string(page[:])) }

// A miss is a page that gave no record.
type miss struct {
	kind  string
	tally *tally
	// leads is set for a page of a crawl whose links are followed, and start for a row's own page.
	leads, start bool
	origin       id
}

// A tally counts one host's jobs.
type tally struct {
	jobs, failed int64
	code         string // of one that failed
}

// A scan is what one pass over a batch's jobs found.
type scan struct {
	*rules

	// missedBefore holds the last run's misses, by page.
	missedBefore map[id]series.Miss
	// listings are the pages without records that led to others.
	listings []id
	// opened holds the input rows of which a page led to others, after it had failed ever since the baseline.
	opened map[id]bool

	misses map[id]miss
	hosts  map[string]*tally
	// found counts the records, and filled those that have a value in each field.
	found  int64
	filled map[string]int64
	// partial says why the run may lack records that the site still has.
	partial string
}

func newScan(t *task.Task) *scan {
	return &scan{
		rules: newRules(t), opened: map[id]bool{}, misses: map[id]miss{}, hosts: map[string]*tally{}, filled: map[string]int64{},
	}
}

// add counts jobs, and returns their records and the ids of their input rows.
func (s *scan) add(chunk []queue.StoredJob) (records []series.Record, origins []id) {
	for _, j := range chunk {
		r := series.Record{Page: s.page(j.URL, j.Input), URL: j.URL, Input: j.Input}
		if r.Origin = r.Page; s.crawls {
			r.Origin = origin(j.Input)
		}
		origins = append(origins, r.Origin)
		for _, data := range s.count(j, r.Page, r.Origin) {
			s.found++
			for _, name := range s.fields {
				if !empty(field(data, name)) {
					s.filled[name]++
				}
			}
			r.Key, r.Digest, r.Data, r.Place = s.key(r, data), s.digest(data), []byte(data.Raw), s.found
			records = append(records, r)
		}
	}
	return records, origins
}

// count tallies a job under its host, and returns its records. A job without any is noted as a miss.
func (s *scan) count(j queue.StoredJob, page, origin id) []gjson.Result {
	host := task.Host(j.URL)
	if s.hosts[host] == nil {
		s.hosts[host] = new(tally)
	}
	m := miss{tally: s.hosts[host], leads: s.crawls && crawl.Leads(j.Meta), start: len(j.Meta) == 0, origin: origin}
	switch j.State {
	case jobs.Succeeded:
		m.tally.jobs++
		if m.kind = blank; j.Incomplete != "" {
			s.markPartial("the list of job %d is incomplete", j.ID)
		}
		ledOn := m.leads && (!j.Hidden || !crawl.DeadEnd(j.Data))
		if ledOn && s.missedBefore[page].Unread {
			s.opened[origin] = true
		}
		if records := s.records(j.Data); !j.Hidden && len(records) > 0 {
			return records
		}
		if ledOn {
			s.listings = append(s.listings, page)
		}
		if j.Hidden && !crawl.DeadEnd(j.Data) { // a listing that led to other pages
			return nil
		}
		if j.Filtered { // the page was read well, so records that it had before have left the selection
			return nil
		}
	case jobs.Failed, jobs.InDoubt:
		m.tally.jobs++
		m.tally.failed++
		if m.tally.code = j.ErrorCode; j.ErrorCode == string(fault.NotFound) {
			m.kind = gone
		}
	default:
		s.markPartial("job %d is %s", j.ID, j.State)
	}
	s.misses[page] = m
	return nil
}

// markPartial keeps the run from reporting removals. The first reason is kept.
func (s *scan) markPartial(format string, args ...any) {
	s.partial = cmp.Or(s.partial, fmt.Sprintf(format, args...))
}
