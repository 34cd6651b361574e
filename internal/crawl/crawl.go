// Package crawl leads a batch from its rows' pages to the pages that hold
// records. Each page is a job, queued in the transaction that stores the
// outcome of the page that links to it, so a crash loses no link.
package crawl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A Reader loads pages for one job, with the manners of its task.
type Reader interface {
	// Extract reads a page for t. If the page loads, see is given it, and an
	// error from see becomes the outcome's.
	Extract(ctx context.Context, t *task.Task, url string, see func(*dom.Page) error) queue.Outcome
	// Load is Extract with nothing to read.
	Load(ctx context.Context, url string, see func(*dom.Page) error) queue.Outcome
	// Download returns a file's bytes, and its address after redirects.
	Download(ctx context.Context, url string) (body []byte, final string, err error)
}

// A Plan is a task's crawl, ready for any number of jobs at once.
type Plan struct {
	*task.Crawl

	task                    *task.Task
	tasks                   task.CrawlTasks
	match, through, exclude patterns
	// listings are those of through that have no *. Such a page holds no record, even if it fits match.
	listings patterns
	// selective means that only some pages hold records, and the others are listings.
	selective bool
}

// NewPlan prepares a task that has a Crawl.
func NewPlan(t *task.Task) (*Plan, error) {
	tasks, err := t.CrawlTasks()
	if err != nil {
		return nil, err
	}
	c := t.Crawl
	return &Plan{
		Crawl: c, task: t, tasks: tasks, match: compile(c.Match), through: compile(c.Through), exclude: compile(c.Exclude),
		listings:  compile(slices.DeleteFunc(slices.Clone(c.Through), func(text string) bool { return strings.Contains(text, "*") })),
		selective: c.Follow != "" || len(c.Match) > 0 || c.Sitemap,
	}, nil
}

// matchesRecord reports whether the patterns alone make u a page that holds a record.
func (p *Plan) matchesRecord(u *url.URL) bool {
	return p.Follow == "" && p.match.match(u) && !p.listings.match(u)
}

// A place is a page's part in a crawl. It is stored as the job's meta; a row's own page has none.
type place struct {
	// Sites are those of the row's page, before and after redirects.
	Sites []string `json:"sites"`
	Depth int      `json:"depth"`
	// Read is set if the page holds a record, and Leads if its links are followed.
	Read    bool            `json:"read,omitempty"`
	Leads   bool            `json:"leads,omitempty"`
	Carried json.RawMessage `json:"carried,omitempty"`
}

// Leads reports whether other pages hang on the job with this meta.
func Leads(meta []byte) bool { return len(meta) == 0 || gjson.GetBytes(meta, "leads").Bool() }

// DeadEnd reports whether the hidden job with this data led nowhere.
func DeadEnd(data []byte) bool { return gjson.GetBytes(data, "links").Int() == 0 }

// A visit is one job of a crawl.
type visit struct {
	*Plan
	place

	job    *queue.Job
	reader Reader
	db     Querier
	start  bool

	page    *dom.Page
	links   []link
	hasNext bool
	tooDeep []pageID
	seen    map[pageID]bool
	// offered counts the page's links, and foreign those that were wanted but out of scope.
	offered, foreign int
	foreignHost      string
}

// errElsewhere ends the visit of a page that redirects out of scope, or to one that another job reads.
var errElsewhere = errors.New("the page leads elsewhere")

// Visit does one job. Its outcome queues the links that were found.
func (p *Plan) Visit(ctx context.Context, job *queue.Job, reader Reader, db Querier) queue.Outcome {
	v := &visit{Plan: p, job: job, reader: reader, db: db, start: len(job.Meta) == 0, seen: map[pageID]bool{}}
	u := parse(job.URL)
	if u == nil {
		return queue.Outcome{Err: fault.New(fault.BadInput, "%.200q is not a URL", job.URL)}
	}
	if v.start {
		v.place = place{
			Sites: []string{site(u)},
			Read:  !p.selective || p.matchesRecord(u) && p.through.match(u),
			Leads: p.selective || p.Next != nil || len(p.through) > 0,
		}
	} else if err := json.Unmarshal(job.Meta, &v.place); err != nil {
		return queue.Outcome{Err: fault.New(fault.Internal, "read the job's place in its crawl: %w", err)}
	}

	o := v.do(ctx, u)
	if errors.Is(o.Err, errElsewhere) {
		o.Err, o.Incomplete, v.Read, v.links, v.tooDeep = nil, "", false, nil, nil
	}
	if o.Err == nil && v.start && v.Next != nil && !v.hasNext && v.page != nil && v.pagesByScript() {
		o.Incomplete = cmp.Or(o.Incomplete, "the next page is behind a button or a script, and a crawl follows only links")
	}
	if o.Err == nil && !v.Read && o.Incomplete != "" { // a listing that succeeds gives no result that could say so
		o.Data, o.Incomplete, o.Err = nil, "", fault.New(fault.ListingIncomplete, "only some of the listing's links were followed: %s", o.Incomplete)
	}
	if o.Err == nil && !v.Read {
		o.Hidden, o.Data = true, fmt.Appendf(nil, `{"links":%d}`, len(v.links)+len(v.tooDeep))
		// A listing may say that it is empty. Links that were all turned down are a mistake in the task.
		if v.start && DeadEnd(o.Data) && (v.offered > 0 || v.Follow == "") {
			o.Hidden, o.Data, o.Err = false, nil, v.noLinks()
		}
	}
	// The links of a page that gave no record still count.
	if len(v.links)+len(v.tooDeep) > 0 {
		o.Then = v.store
	}
	return o
}

func (v *visit) do(ctx context.Context, u *url.URL) queue.Outcome {
	see := func(page *dom.Page) error { return v.arrive(ctx, u, page) }
	var o queue.Outcome
	switch {
	case v.Sitemap && v.Leads:
		return queue.Outcome{Engine: "http", Err: v.readSitemaps(ctx, u)}
	case v.Read && v.Leads && v.tasks.RecordAndNext != nil:
		if o = v.reader.Extract(ctx, v.tasks.RecordAndNext, v.job.URL, see); o.Err == nil {
			v.addNext(gjson.GetBytes(o.Data, "next_page").Str)
			o.Data = v.withoutNext(o.Data)
		}
	case v.Read:
		o = v.reader.Extract(ctx, v.tasks.Record, v.job.URL, see)
	case v.tasks.Listing != nil:
		if o = v.reader.Extract(ctx, v.tasks.Listing, v.job.URL, see); o.Err == nil {
			v.addListed(gjson.ParseBytes(o.Data))
		}
	default:
		o = v.reader.Load(ctx, v.job.URL, see)
	}
	if v.page == nil || errors.Is(o.Err, errElsewhere) {
		return o
	}
	if v.Leads {
		v.addAnchors()
	}
	if !v.Read {
		// An index of categories lists no record itself.
		if fault.Is(o.Err, fault.NoRecord) && len(v.links) > 0 {
			o.Err = nil
		}
		return o
	}
	if len(v.Look) > 0 {
		v.look(ctx, &o)
	}
	if o.Err == nil && (len(v.Look)+len(v.Carry) > 0 || v.tasks.RecordAndNext != nil) {
		o.Data, o.Err = v.complete(o.Data)
	}
	return o
}

// arrive notes the page, and where its redirects ended.
func (v *visit) arrive(ctx context.Context, asked *url.URL, page *dom.Page) error {
	v.page = page
	final := parse(page.URL())
	if final == nil || identify(final) == identify(asked) {
		return nil
	}
	if v.start && !slices.Contains(v.Sites, site(final)) {
		v.Sites = append(v.Sites, site(final))
	}
	if !v.start && (!v.inScope(final) || v.exclude.match(final)) {
		return errElsewhere
	}
	// A record's page that ends on one that can be none, such as a login, is left to fail.
	if !v.start && v.Read && len(v.match) > 0 && !v.match.match(final) {
		return nil
	}
	mine, err := v.claim(ctx, identify(final))
	if err == nil && !mine && !v.start {
		return errElsewhere
	}
	return err
}

func (v *visit) inScope(u *url.URL) bool {
	return slices.Contains(v.Sites, site(u)) || slices.ContainsFunc(v.Hosts, func(pattern string) bool {
		return pattern == "*" || pattern == u.Host || task.MatchHost(pattern, u.Hostname())
	})
}

func (v *visit) noLinks() error {
	if v.foreign > 0 {
		return fault.New(fault.NoLinks, "all %d links to follow lead to other hosts, such as %s; list those under crawl.hosts", v.foreign, v.foreignHost)
	}
	return fault.New(fault.NoLinks, "none of the %d links found here fits the crawl's patterns", v.offered)
}
