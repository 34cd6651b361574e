package crawl

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A position is a listing's place among the pages of one row.
type position struct {
	// Value is that of the paging's variable.
	Value json.RawMessage `json:"value,omitempty"`
	// Empty counts the pages in a row before this one that brought nothing.
	Empty int `json:"empty,omitempty"`
}

// maxEmptyPages is how many empty pages in a row end a list that goes on naming a next one.
const maxEmptyPages = 5

// find follows a path that the task has checked.
func (v *visit) find(path string) []dom.Node {
	parsed, _ := dom.ParsePath(path)
	return parsed.Find(v.page.Root())
}

// values returns the texts and numbers at a path, or in a list there.
func (v *visit) values(path string) (values []dom.Node) {
	return slices.DeleteFunc(itemsIn(v.find(path), path), func(n dom.Node) bool {
		return strings.TrimSpace(n.Value()) == "" || n.Kind() == dom.Boolean
	})
}

// itemsIn returns the items of the one list that a path has found, or else what it has found, less nulls.
func itemsIn(nodes []dom.Node, path string) []dom.Node {
	if len(nodes) == 1 && !strings.HasSuffix(path, dom.ItemTag) {
		if nodes[0].Kind() == dom.List {
			return slices.Collect(nodes[0].Children())
		} else if nodes[0].Kind() == dom.Null {
			return nil
		}
	}
	return nodes
}

// asJSON keeps a number a number.
func asJSON(n dom.Node) json.RawMessage {
	if n.Kind() == dom.Number {
		return json.RawMessage(n.Value())
	}
	text, _ := json.Marshal(n.Value()) // a string always encodes
	return text
}

// followData adds the pages that a listing leads to by the crawl's `each` and `paging`. A page that only turns out to be
// past the end gives no result.
func (v *visit) followData(o *queue.Outcome) {
	if !v.Leads || v.Each == nil && v.Paging == nil {
		return
	}
	counts := v.Paging != nil && (v.Paging.Page != nil || v.Paging.Offset != nil)
	if v.page == nil {
		if counts && !v.start && fault.Is(o.Err, fault.NotFound) {
			v.pastTheEnd(o)
		}
		return
	}
	var err error
	if v.Each != nil {
		err = v.addIDs()
	}
	if err == nil && v.Paging != nil {
		err = v.turnPage(o)
	}
	if err != nil && o.Err == nil && o.Data != nil && v.Read && fault.Is(err, fault.ListingIncomplete) {
		o.Incomplete = cmp.Or(o.Incomplete, err.Error())
	} else if err != nil {
		o.Data, o.Err = nil, err
	}
}

func (v *visit) pastTheEnd(o *queue.Outcome) {
	o.Data, o.Err, o.Incomplete, v.Read = nil, nil, "", false
}

func (v *visit) addIDs() error {
	ids := v.values(v.Each.ID)
	if len(ids) == 0 && hasObjectsInList(v.page) && v.start {
		return fault.New(fault.NoLinks, "the page lists items, and crawl.each.id finds no id at %s", v.Each.ID)
	}
	for _, id := range ids {
		address, err := v.task.EachURL(v.job.Input, asJSON(id))
		if err != nil && len(task.Variables(v.Each.URL)) == 1 && strings.HasPrefix(v.Each.URL, "{{") {
			address, err = v.task.EachURL(v.job.Input, json.RawMessage(strconv.Quote(id.Resolve(id.Value()))))
		}
		if err != nil {
			return fault.New(fault.ListingIncomplete, "the id at %s gives no address: %w", id.Path(), err)
		}
		if u := parse(address); u != nil {
			// A host that the task itself names is in scope.
			if !strings.HasPrefix(v.Each.URL, "{{") && !v.inScope(u) {
				v.Sites = append(v.Sites, site(u))
			}
			v.offered++
			v.add(u, role{Depth: v.Depth + 1, Read: true})
		}
	}
	return nil
}

// hasObjectsInList reports whether a JSON page lists any records.
func hasObjectsInList(page *dom.Page) bool {
	for item := range page.Root().Find(dom.ItemTag) {
		if item.Kind() == dom.Object {
			return true
		}
	}
	return false
}

// turnPage adds the next page, unless this one is the last, empty or a repeat.
func (v *visit) turnPage(o *queue.Outcome) error {
	p, here := v.Paging, cmp.Or(v.Position, &position{Value: v.Paging.First(v.job.Input)})
	if !v.page.IsData() && (p.Cursor+p.Items+p.More != "" || p.Link != "" && p.Link != task.LinkHeader) {
		return fault.New(fault.BadFormat, "crawl.paging goes by paths, and the reply is neither JSON nor XML")
	}
	content, count, known := v.content(o)
	if p.Items != "" && count == 0 && len(v.find(strings.TrimSuffix(p.Items, dom.ItemTag))) == 0 &&
		v.page.Format() == dom.JSON && (v.start || hasObjectsInList(v.page) || isError(v.page)) {
		return fault.New(fault.ListingIncomplete, "the reply has nothing at %s, so no further page was read", p.Items)
	}
	next, r := position{}, v.role // which pastTheEnd changes
	if content == "" {
		if isError(v.page) {
			return fault.New(fault.ListingIncomplete, "the reply has an error in place of its list, so no further page was read")
		}
		if next.Empty = here.Empty + 1; known && !v.start {
			v.pastTheEnd(o)
		}
		// A list that is counted has no other end.
		if p.Link+p.Cursor+p.More == "" && known && v.isEmpty() {
			return nil
		} else if next.Empty >= cmp.Or(v.MaxEmpty, maxEmptyPages) {
			return v.cutShort(known)
		}
	} else {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s", v.job.Input, content))
		if mine, err := v.claim(pageID(sum[:16])); err != nil {
			return queue.StorageFault(err)
		} else if !mine && !v.start {
			v.pastTheEnd(o)
			return nil
		}
	}
	if more := v.find(p.More); p.More != "" && len(more) > 0 && slices.Contains([]string{"", "false", "0"}, more[0].Value()) {
		return nil
	}
	return v.addNextPage(r, here, next, count)
}

// isEmpty reports whether a page that gave nothing has no items either, as against some that the task leaves out.
func (v *visit) isEmpty() bool {
	allIDs := v.Each != nil && !strings.Contains(v.Each.ID, "=")
	return v.Paging.Items != "" || allIDs || !hasObjectsInList(v.page)
}

// cutShort is the fault of a list that is given up after its empty pages, if that may leave something unread.
func (v *visit) cutShort(known bool) error {
	if known && v.isEmpty() {
		return nil
	}
	return fault.New(fault.ListingIncomplete, "%d pages in a row gave nothing, so no further one was read. "+
		"Give crawl.paging its `items`, or raise crawl.max_empty", cmp.Or(v.MaxEmpty, maxEmptyPages))
}

// content returns what a page lists, or "" for nothing, and the number of its items. known is false if the page could not
// be read, so that there is no telling.
func (v *visit) content(o *queue.Outcome) (content string, count int, known bool) {
	var out strings.Builder
	path := v.Paging.Items
	if path == "" && v.Each != nil {
		path = v.Each.ID
	}
	switch {
	case path != "":
		items := itemsIn(v.find(path), path)
		for _, item := range items {
			out.WriteString(item.Join("\x00", "") + "\n")
		}
		if v.Paging.Items == "" && v.Paging.Step > 0 { // an item may have several ids, or none
			return out.String(), 0, true
		}
		return out.String(), len(items), true
	case !v.Read:
		for _, link := range v.links {
			out.WriteString(link.URL + "\n")
		}
	case o.Err == nil && (v.task.Markdown || listsAnything(gjson.ParseBytes(o.Data))):
		out.Write(o.Data)
	}
	return out.String(), 0, o.Err == nil || fault.Is(o.Err, fault.NoRecord)
}

// listsAnything is false for a record whose lists are all empty.
func listsAnything(record gjson.Result) bool {
	if record.IsArray() {
		return record.Get("0").Exists()
	}
	lists := slices.DeleteFunc(record.Get("@values").Array(), func(field gjson.Result) bool { return !field.IsArray() })
	return len(lists) == 0 || slices.ContainsFunc(lists, listsAnything)
}

// noError matches what replies say under a key such as "error" when there is none.
var noError = regexp.MustCompile(`(?i)^(false|0+|200|none|ok|success(ful)?|no errors?)\.?$`)

func isError(page *dom.Page) bool {
	members := slices.Collect(page.Root().Children())
	if page.Format() == dom.XML && len(members) == 1 {
		members = slices.AppendSeq(members, members[0].Children())
	}
	return slices.ContainsFunc(members, func(member dom.Node) bool {
		complains := func(n dom.Node) bool { return n.IsText() && !noError.MatchString(n.Text()) }
		return strings.HasPrefix(strings.ToLower(member.Key()), "error") &&
			slices.ContainsFunc(slices.Collect(member.All()), complains)
	})
}

var nextKey = regexp.MustCompile(`(?i)next|continuation|^after$|endcursor`)

func (v *visit) addNextPage(r role, here *position, next position, count int) (err error) {
	p, address := v.Paging, ""
	switch path := p.Link + p.Cursor; {
	case p.Link == task.LinkHeader:
		address = v.page.NextLink()
	case path == "":
		at, _ := strconv.Atoi(string(here.Value)) // it was written as a number
		if p.Page != nil {
			count = 1
		}
		next.Value = json.RawMessage(strconv.Itoa(at + cmp.Or(count, p.Step)))
	case len(v.values(path)) == 0:
		return v.endOfList(path)
	case p.Link != "":
		address = v.values(path)[0].Value()
	case v.find(path)[0].Kind() == dom.List && !strings.HasSuffix(path, dom.ItemTag): // a cursor of several values
		var parts []string
		for _, n := range v.values(path) {
			parts = append(parts, string(asJSON(n)))
		}
		next.Value = json.RawMessage("[" + strings.Join(parts, ",") + "]")
	default:
		values := v.values(path)
		next.Value = asJSON(values[len(values)-1])
	}
	if _, posts := v.task.PostAt(v.job.URL); next.Value != nil {
		if address, err = v.task.PagedURL(v.job.Input, next.Value); err != nil {
			return err
		}
	} else if address == "" {
		return nil
	} else if address = task.WithoutBody(v.page.Root().Resolve(address)); posts {
		_, body, _ := strings.Cut(v.job.URL, "#") // the next page is asked for as this one was
		address, _, _ = strings.Cut(address, "#")
		address += "#" + body
	}
	u := parse(address)
	if u == nil || !v.inScope(u) {
		return fault.New(fault.ListingIncomplete, "the next page is at %.200q, which is not on this site: "+
			"list its host under crawl.hosts", address)
	}
	r.Position = &next
	v.add(u, r)
	return nil
}

// endOfList is for a page that names no next one. It returns a fault if the page seems to, under another path.
func (v *visit) endOfList(path string) error {
	more := v.find(v.Paging.More)
	if v.Paging.More != "" && len(more) > 0 {
		return fault.New(fault.ListingIncomplete, "%s says that there is more, and there is nothing at %s", v.Paging.More, path)
	}
	if len(v.find(path)) > 0 {
		return nil
	}
	if isError(v.page) {
		return fault.New(fault.ListingIncomplete, "the reply has an error and nothing at %s, so no further page was read", path)
	}
	for n := range v.page.Root().All() {
		if n.Kind() == dom.String && n.Value() != "" && nextKey.MatchString(n.Key()) && !strings.Contains(n.Path(), "[") {
			return fault.New(fault.ListingIncomplete, "the reply has nothing at %s, so no further page was read. It has %s",
				path, n.Path())
		}
	}
	return nil
}
