package crawl

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

const (
	// maxRepeats is how many pages in a row must show earlier records for a list to have ended. One may be a glitch.
	maxRepeats = 3
	// The defaults of max_empty: in any list, and in a calendar, by pages and by months.
	defaultMaxEmpty, maxEmptyDates, maxEmptyMonths = 20, 60, 24
	// maxMonthsAhead ends a calendar whose events recur for ever.
	maxMonthsAhead = 120
)

// A trail is what a page whose links are followed knows of the pages that led to it. By that, a crawl ends where a
// site would make up pages for ever.
type trail struct {
	// List names the first page of those that Next has led through. It is empty unless Next led here.
	List string `json:"list,omitempty"`
	// Path, Content and Gist are of the page before. Gist leaves out dates and numbers too.
	Path    string `json:"path,omitempty"`
	Content string `json:"content,omitempty"`
	Gist    string `json:"gist,omitempty"`
	// Repeats counts the last pages that showed earlier records, and Empty those that brought nothing new.
	Repeats int `json:"repeats,omitempty"`
	Empty   int `json:"empty,omitempty"`
	// Since is the month of the first of those, in a calendar.
	Since int `json:"since,omitempty"`
}

func digest(texts ...string) string {
	id := hash(texts...)
	return hex.EncodeToString(id[:8])
}

// list names the list that the page is in.
func (v *visit) list() string {
	id := identifyText(v.job.URL)
	return cmp.Or(v.Trail.List, hex.EncodeToString(id[:8]))
}

// A review is what a page turns out to be, beside the others of its crawl.
type review struct {
	// next is the trail of the pages that it leads to.
	next trail
	date date
	// hasRecords is set if it holds records or links to some.
	hasRecords bool
	// again is set if an earlier page of its list has the same content, and variant if one at a like address has.
	again, variant bool
	// piles is set if its address has grown by repeating itself.
	piles bool
}

// isFirst reports whether this job is the first of its batch to come with a key.
func (v *visit) isFirst(key ...string) (bool, error) {
	first, err := v.claim(hash(append([]string{"content"}, key...)...))
	return first || v.start, err
}

// prune leaves out a page that repeats another, and the links that could only lead to more such pages.
func (v *visit) prune(ctx context.Context, u *url.URL, o *queue.Outcome) error {
	if v.page == nil || o.Err != nil && !fault.Is(o.Err, fault.NoRecord) {
		return nil
	}
	u = withoutSlots(cmp.Or(parse(v.page.URL()), u), v.Sessions...)
	if !v.Leads {
		return v.pruneRecord(ctx, u, o)
	}
	if v.repeats { // a longer form of the page has taken its place
		return nil
	}
	r, err := v.review(u, o)
	if err != nil {
		return err
	}
	v.repeats = r.again || r.variant && (v.Read || r.piles && r.hasRecords)
	v.links = slices.DeleteFunc(v.links, func(link crawls.Link) bool { return !v.keeps(r, link) })
	for i, link := range v.links {
		if child, ok := link.Meta.(role); ok && child.Leads {
			r.next.List = child.Trail.List
			child.Trail = r.next
			v.links[i].Meta = child
		}
	}
	return nil
}

// pruneRecord finds a record's page that was reached again with another ?ref= or the like.
func (v *visit) pruneRecord(ctx context.Context, u *url.URL, o *queue.Outcome) error {
	if o.Err != nil || v.start || u.RawQuery == "" && !strings.Contains(u.Path, ";") {
		return nil
	}
	plain := without(u, func(place, _ string) bool { return doubtful.MatchString(place) })
	bare := identify(plain)
	if bare == identify(u) {
		return nil
	}
	first, err := v.claim(hash(string(bare[:]), v.contentOf(v.page).ofRecords(o.Data)))
	// Sites give one canonical address to pages with different records too, so the page at that address is read to see.
	if first && err == nil && v.isCanonical(bare) {
		there := v.reader.Extract(ctx, v.tasks.Record, weburl.String(plain), func(*dom.Page) error { return nil })
		o.ModelCalls += there.ModelCalls
		o.PromptTokens += there.PromptTokens
		o.CompletionTokens += there.CompletionTokens
		if there.Err == nil && bytes.Equal(there.Data, o.Data) {
			first, err = v.claim(bare)
		}
	}
	v.repeats = !first
	return err
}

func (v *visit) isCanonical(id pageID) bool {
	for link := range v.page.Root().Find("link") {
		if link.Attr("rel") == "canonical" && identifyText(link.Resolve(link.Attr("href"))) == id {
			return true
		}
	}
	return false
}

func (v *visit) review(u *url.URL, o *queue.Outcome) (r review, err error) {
	c := v.contentOf(v.page)
	r.date, r.hasRecords = dateOf(u), len(v.records) > 0
	r.next.Path, r.piles = plainPath(u)
	var yield string // what the page gives, whatever its date
	if v.Read {
		r.hasRecords, yield = o.Err == nil && !isBlank(gjson.ParseBytes(o.Data)), string(o.Data)
		if r.date.month > 0 && v.task.Shape().Kind == task.Object { // its heading may pass for a record
			yield = undated(yield)
		}
		r.next.Content = digest(c.ofRecords(o.Data))
	} else {
		r.next.Content, yield = digest(c.ofListing()), spellSet(v.records)
	}
	if r.next.Gist = digest(yield, c.linkText(anywhere)); !r.hasRecords {
		r.next.Gist = digest(r.next.Gist, wordsOf(undated(c.text(anywhere))))
	} else if v.Read { // equal records may still be different pages
		r.next.Gist = r.next.Content
	}
	if err := v.findRepeat(u, c, &r); err != nil {
		return r, err
	}
	// A calendar's views lead to one another, so there a page is held against all others, not just the one before.
	isNew := r.next.Gist != v.Trail.Gist
	if r.date.month > 0 {
		if isNew = r.hasRecords; isNew {
			isNew, err = v.isFirst("dated", site(u), yield)
		}
	}
	if !isNew {
		r.next.Empty, r.next.Since = v.Trail.Empty+1, cmp.Or(v.Trail.Since, r.date.month)
	}
	return r, err
}

// findRepeat holds a page against those of its list, and those whose addresses are like its own.
func (v *visit) findRepeat(u *url.URL, c content, r *review) error {
	same := r.next.Content == v.Trail.Content
	// A link such as href="more/" makes a longer path of every page, and some sites answer them all alike.
	if below := strings.TrimSuffix(v.Trail.Path, "#") + "/"; same && strings.HasPrefix(r.next.Path, below) {
		r.variant, r.piles = true, true
	}
	if v.hasNext || v.Trail.List != "" {
		first, err := v.isFirst(v.list(), r.next.Content, r.date.text)
		if r.again = !first; err != nil {
			return err
		}
	}
	listed := v.Read && v.task.Shape().Kind != task.Object
	if len(v.through) > 0 && (r.piles || u.RawQuery != "" || c.hasVariants || listed) {
		place := r.next.Path
		if listed {
			place = family(u)
		}
		first, err := v.isFirst(place, r.next.Content, r.date.text)
		if r.variant = r.variant || !first; err != nil {
			return err
		}
	}
	if r.again && r.hasRecords || r.date.month == 0 && same && (r.hasRecords || r.piles) {
		r.next.Repeats = v.Trail.Repeats + 1
	}
	return nil
}

// keeps reports whether a link is still to be queued. One that is left out on a guess is noted, so that the batch says so.
func (v *visit) keeps(r review, link crawls.Link) bool {
	child, _ := link.Meta.(role)
	isNext := child.Trail.List != ""
	switch {
	case child.Shown != nil:
		return true
	case r.hasRecords && !isNext && (r.again || r.variant && r.piles):
		return false // the page that it repeats has the link
	case !child.Leads:
		return true
	case r.hasRecords && r.next.Repeats >= maxRepeats:
		return false
	case v.leadsNowhere(r, link.URL):
		v.cut = append(v.cut, link.Page)
		return false
	}
	return true
}

func (v *visit) leadsNowhere(r review, address string) bool {
	if r.date.month == 0 {
		return r.next.Empty >= cmp.Or(v.MaxEmpty, defaultMaxEmpty) || v.MaxEmpty == 0 && r.next.Repeats >= maxRepeats
	}
	to := dateOf(cmp.Or(parse(address), new(url.URL)))
	if v.MaxEmpty > 0 || to.month == 0 || to == r.date {
		return r.next.Gist == v.Trail.Gist && r.next.Empty >= cmp.Or(v.MaxEmpty, maxEmptyDates) ||
			v.MaxEmpty > 0 && to.month > 0 && r.next.Empty >= v.MaxEmpty
	}
	// An archive's years, months and days may all come before its first record.
	const levels = 3
	horizon := monthOf(time.Now()) + maxMonthsAhead
	return r.next.Empty >= maxEmptyDates || r.date.month <= horizon && to.month > horizon && to.month-r.date.month <= 12 ||
		r.next.Empty >= levels && max(to.month-r.next.Since, r.next.Since-to.month) > maxEmptyMonths
}

// spellSet is the same for the same pages.
func spellSet(pages map[pageID]bool) string {
	ids := make([]string, 0, len(pages))
	for id := range pages {
		ids = append(ids, string(id[:]))
	}
	slices.Sort(ids)
	return strings.Join(ids, "")
}

// isBlank reports whether a result has no value at all.
func isBlank(data gjson.Result) bool {
	if data.Type != gjson.JSON {
		return missing(data)
	}
	for _, value := range data.ForEach {
		if !isBlank(value) {
			return false
		}
	}
	return true
}
