// Package crawl leads a batch from its rows' pages to the pages that hold records. Each page is a job, queued in the
// transaction that stores the outcome of the page that links to it, so a crash loses no link.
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

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A Reader loads pages for one job, at the rate and with the headers of its task.
type Reader interface {
	// Extract reads a page for t. If the page loads, see is given it, and an error from see becomes the outcome's.
	Extract(ctx context.Context, t *task.Task, url string, see func(*dom.Page) error) queue.Outcome
	// Load is Extract with nothing to read.
	Load(ctx context.Context, url string, see func(*dom.Page) error) queue.Outcome
	// Download returns a file's bytes, and its address after redirects.
	Download(ctx context.Context, url string) (body []byte, final string, err error)
	// Open shows a page in the browser while use runs. Each of its requests passes through intercept.
	Open(ctx context.Context, url string, intercept page.Interceptor, use func(Pager) error) error
	// ExtractPage reads a page that cannot be loaded again.
	ExtractPage(ctx context.Context, t *task.Task, p *dom.Page) queue.Outcome
}

// A Crawler is a task's crawl, ready for any number of jobs at once.
type Crawler struct {
	*task.Crawl

	task                    *task.Task
	tasks                   task.CrawlTasks
	match, through, exclude patterns
	// listings are those of through that have no *. Such a page holds no record, even if it fits match.
	listings patterns
	// selective means that only some pages hold records, and the others are listings.
	selective bool
	// labels are what the words for Next may call its button.
	labels []string
	// slots says, by site and slot, whether links hold a session there.
	slots *lru.Cache[string, bool]
}

// New prepares a task that has a Crawl.
func New(t *task.Task) (*Crawler, error) {
	tasks, err := t.CrawlTasks()
	if err != nil {
		return nil, err
	}
	c := t.Crawl
	hasStar := func(text string) bool { return strings.Contains(text, "*") }
	slots, _ := lru.New[string, bool](cachedPlaces) // it fails only for a size below 1
	return &Crawler{
		labels: labelsIn(cmp.Or(c.Next, &task.NextLink{}).Instruction), slots: slots,
		Crawl: c, task: t, tasks: tasks, match: compile(c.Match), through: compile(c.Through), exclude: compile(c.Exclude),
		listings:  compile(slices.DeleteFunc(slices.Clone(c.Through), hasStar)),
		selective: c.Follow != "" || len(c.Match) > 0 || c.Sitemap || c.Each != nil,
	}, nil
}

// matchesRecord reports whether the patterns alone make u a page that holds a record.
func (c *Crawler) matchesRecord(u *url.URL) bool {
	return c.Follow == "" && c.match.match(u) && !c.listings.match(u)
}

// A role is a page's part in a crawl. It is stored as the job's meta; a row's own page has none.
type role struct {
	// Sites are those of the row's page, before and after redirects.
	Sites []string `json:"sites"`
	Depth int      `json:"depth"`
	// Read is set if the page holds a record, and Leads if its links are followed.
	Read    bool            `json:"read,omitempty"`
	Leads   bool            `json:"leads,omitempty"`
	Carried json.RawMessage `json:"carried,omitempty"`
	// Sessions are the slots in which the site's addresses hold a session.
	Sessions []string `json:"sessions,omitempty"`
	Trail    trail    `json:"trail,omitzero"`
	// Scripted is set if the Next that led here was not in the HTML.
	Scripted bool `json:"scripted,omitempty"`
	// Shown is the page itself, packed, if only a button leads to it.
	Shown []byte `json:"shown,omitempty"`
	// CutShort says why that is not all of its list.
	CutShort string `json:"cut_short,omitempty"`
	// Position is set on a page that the crawl's paging has led to.
	Position *position `json:"position,omitempty"`
}

// Leads reports whether the links of the job with this meta are followed.
func Leads(meta []byte) bool { return len(meta) == 0 || gjson.GetBytes(meta, "leads").Bool() }

// DeadEnd reports whether the hidden job with this data led nowhere.
func DeadEnd(data []byte) bool {
	return gjson.GetBytes(data, "links").Int() == 0 && !gjson.GetBytes(data, "repeats").Bool()
}

// A visit is one job of a crawl.
type visit struct {
	*Crawler
	role

	job    *queue.Job
	reader Reader
	// claim reports whether this job is the one to read a page that it was redirected to.
	claim func(pageID) (bool, error)
	// start is set for an input row's own page.
	start bool

	page    *dom.Page
	links   []crawls.Link
	hasNext bool
	tooDeep []pageID
	seen    map[pageID]bool
	// records holds the pages with records that it links to, and cut the pages that max_empty keeps out.
	records map[pageID]bool
	cut     []pageID
	// repeats is set if another job gives all that the page holds.
	repeats bool
	// offered counts the page's links, and foreign those that were wanted but out of scope.
	offered, foreign int
	foreignHost      string
}

// errElsewhere ends the visit of a page that redirects out of scope, or to one that another job reads.
var errElsewhere = errors.New("the page leads elsewhere")

const defaultMaxPages = 100_000

// Visit does one job. Its outcome queues the links that were found.
func (c *Crawler) Visit(ctx context.Context, job *queue.Job, reader Reader, db pg.Sender) queue.Outcome {
	claim := func(page pageID) (bool, error) { return crawls.Claim(ctx, db, job, page) }
	v := &visit{Crawler: c, job: job, reader: reader, claim: claim}
	o := v.run(ctx)
	if len(v.links)+len(v.tooDeep)+len(v.cut) > 0 { // the links of a page that gave no record still count
		o.Then = crawls.Found{
			Job: job, Links: v.links, TooDeep: v.tooDeep, Cut: v.cut,
			MaxPages: cmp.Or(c.MaxPages, defaultMaxPages), Identify: identifyText,
		}.Store
	}
	return o
}

// run reads the job's page, and gathers its links.
func (v *visit) run(ctx context.Context) queue.Outcome {
	u := parse(v.job.URL)
	if u == nil {
		return queue.Outcome{Err: fault.New(fault.BadInput, "%.200q is not a URL", v.job.URL)}
	}
	v.seen, v.records = map[pageID]bool{}, map[pageID]bool{}
	if v.start = len(v.job.Meta) == 0; v.start {
		v.role = role{
			Sites: []string{site(u)},
			Read:  !v.selective || v.matchesRecord(u) && v.through.match(u),
			Leads: v.selective || v.Next != nil || v.Paging != nil || len(v.through) > 0,
		}
	} else if err := json.Unmarshal(v.job.Meta, &v.role); err != nil {
		return queue.Outcome{Err: fault.New(fault.Internal, "read the job's place in its crawl: %w", err)}
	}

	if v.Shown != nil {
		v.reader = shownReader{v.reader, v.job.URL, v.Shown}
	}
	o := v.read(ctx, u)
	if o.Incomplete = cmp.Or(o.Incomplete, v.CutShort); errors.Is(o.Err, errElsewhere) {
		o.Err, o.Incomplete, v.Read, v.links, v.tooDeep = nil, "", false, nil, nil
	} else if err := v.goOn(ctx, u, &o); err != nil {
		o.Data, o.Err, v.links, v.tooDeep, v.cut = nil, err, nil, nil, nil
	} else if v.repeats {
		o.Err, o.Hidden, o.Data = nil, true, fmt.Appendf(nil, `{"links":%d,"repeats":true}`, len(v.links))
		if v.Read = false; o.Incomplete == "" {
			return o
		}
	}
	if o.Err == nil && !v.Read && o.Incomplete != "" { // a listing that succeeds gives no result that could say so
		o.Err = fault.New(fault.ListingIncomplete, "only some of the listing's links were followed: %s", o.Incomplete)
		o.Data, o.Incomplete, o.Hidden = nil, "", false
	}
	if o.Err == nil && !v.Read {
		o.Hidden, o.Data = true, fmt.Appendf(nil, `{"links":%d}`, len(v.links)+len(v.tooDeep)+len(v.cut))
		// A listing may say that it is empty. Links that were all turned down are a mistake in the task.
		if v.start && DeadEnd(o.Data) && (v.offered > 0 || v.Follow == "" && v.Each == nil) {
			o.Hidden, o.Data, o.Err = false, nil, v.noLinks()
		}
	}
	return o
}

// goOn decides how the crawl goes on from a page that has been read.
func (v *visit) goOn(ctx context.Context, u *url.URL, o *queue.Outcome) error {
	if v.followData(o); v.Paging != nil && v.Leads { // paging has its own ends
		return nil
	}
	if err := v.turnPages(ctx, o); err != nil {
		return err
	}
	return v.prune(ctx, u, o)
}

func (v *visit) read(ctx context.Context, u *url.URL) queue.Outcome {
	see := func(page *dom.Page) error { return v.arrive(u, page) }
	var o queue.Outcome
	var listed gjson.Result // the links that the task's words have chosen
	switch {
	case v.Sitemap && v.Leads:
		return queue.Outcome{Engine: "http", Err: v.readSitemaps(ctx, u)}
	case v.Read && v.Leads && v.tasks.RecordAndNext != nil:
		if o = v.reader.Extract(ctx, v.tasks.RecordAndNext, v.job.URL, see); o.Err == nil {
			listed = gjson.GetBytes(o.Data, "{next_page}")
			o.Data = v.withoutNext(o.Data)
		}
	case v.Read:
		o = v.reader.Extract(ctx, v.tasks.Record, v.job.URL, see)
	case v.tasks.Listing != nil:
		if o = v.reader.Extract(ctx, v.tasks.Listing, v.job.URL, see); o.Err == nil {
			listed = gjson.ParseBytes(o.Data)
		}
	default:
		o = v.reader.Load(ctx, v.job.URL, see)
	}
	if v.page == nil && o.Kept == "" || errors.Is(o.Err, errElsewhere) {
		return o
	}
	if v.Leads {
		if err := v.findSessions(ctx, u); err != nil {
			o.Data, o.Err = nil, err
			return o
		}
		v.addListed(listed)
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
func (v *visit) arrive(asked *url.URL, page *dom.Page) error {
	v.page = page
	final := parse(page.URL())
	if final == nil || v.Shown != nil || v.id(final) == v.id(asked) {
		return nil
	}
	if v.start && !slices.Contains(v.Sites, site(final)) {
		v.Sites = append(v.Sites, site(final))
	}
	if !v.start && (!v.inScope(final) || v.exclude.match(final)) {
		return errElsewhere
	}
	// A record's page that redirects to one that cannot hold a record, such as a login, is read and so fails.
	if !v.start && v.Read && len(v.match) > 0 && !v.match.match(final) {
		return nil
	}
	mine, err := v.claim(v.id(final))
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
		return fault.New(fault.NoLinks, "all %d links to follow lead to other hosts, such as %s; list those under crawl.hosts",
			v.foreign, v.foreignHost)
	}
	return fault.New(fault.NoLinks, "none of the %d links found here fits the crawl's patterns", v.offered)
}
