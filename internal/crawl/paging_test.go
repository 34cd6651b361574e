package crawl

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A fakeAPI is a Reader over replies by address. A page's records are its "items", or else the page itself. The reply
// under "*" is for any other address.
type fakeAPI struct {
	fakeSite

	replies map[string]string
}

func (a *fakeAPI) Load(ctx context.Context, address string, see func(*dom.Page) error) queue.Outcome {
	o := a.Extract(ctx, nil, address, see)
	o.Data = nil
	return o
}

func (a *fakeAPI) Extract(_ context.Context, _ *task.Task, address string, see func(*dom.Page) error) queue.Outcome {
	reply, ok := a.replies[short(address)]
	if !ok {
		if reply, ok = a.replies["*"]; !ok {
			return queue.Outcome{Err: fault.New(fault.NotFound, "404")}
		}
	}
	page, err := dom.ParseJSON(address, reply)
	if err == nil {
		page.SetNextLink(gjson.Get(reply, "header").Str)
		err = see(page)
	}
	if items := gjson.Get(reply, "items"); items.Exists() {
		reply = items.Raw
	}
	return queue.Outcome{Data: []byte(reply), Err: err}
}

// crawlAll does every job of a crawl, and returns their results.
func (a *fakeAPI) crawlAll(t *testing.T, keys string) string {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte("schema: {type: array, items: {type: integer}}\n"+strings.ReplaceAll(keys, "~", home)))
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(parsed)
	first, urlErr := parsed.PageURL(task.Row(`{}`))
	if err != nil || urlErr != nil {
		t.Fatal(err, urlErr)
	}
	var results []string
	seen := map[pageID]bool{identifyText(first): true}
	claim := func(page pageID) (bool, error) {
		defer func() { seen[page] = true }()
		return !seen[page], nil
	}
	for i, jobs := 0, []*queue.Job{{URL: first}}; i < len(jobs); i++ {
		if i > 20 {
			t.Fatal("the crawl does not end")
		}
		v := &visit{Crawler: c, job: jobs[i], reader: a, claim: claim}
		switch o := v.run(t.Context()); {
		case o.Err != nil:
			results = append(results, string(code(o)))
		case !o.Hidden:
			results = append(results, string(o.Data)+map[bool]string{true: "…"}[o.Incomplete != ""])
		}
		for _, link := range v.links {
			if isNew, _ := claim(link.Page); isNew {
				meta, _ := json.Marshal(link.Meta)
				jobs = append(jobs, &queue.Job{URL: link.URL, Meta: meta})
			}
		}
	}
	return strings.Join(results, " ")
}

func TestPagingGivesEachPageOnceAndEnds(t *testing.T) {
	type replies = map[string]string
	const byCursor, byPage = "url: ~/l?c={{cursor}}\ncrawl: {paging: {cursor: next", "url: ~/{{page}}\ncrawl: {paging: {page: 1"
	for name, c := range map[string]struct {
		keys    string
		replies replies
		want    string
	}{
		"a link, to null": {"url: ~/l\ncrawl: {paging: {link: links.next}}",
			replies{"/l": `{"items":[1],"links":{"next":"?p=2"}}`, "/l?p=2": `{"items":[2],"links":{"next":null}}`}, "[1] [2]"},
		"a link by its key, and records by a pattern": {"url: ~/l\ncrawl: {next: {text: next}, match: /p/*}", replies{
			"/l": `{"rows":["/p/1"],"next":"?p=2"}`, "/l?p=2": `{"rows":["/p/2"]}`, "/p/1": `[1]`, "/p/2": `[2]`}, "[1] [2]"},
		"a header": {"url: ~/l\ncrawl: {paging: {link: header}}", replies{"/l": `{"items":[1],"header":"/2"}`, "/2": `[2]`}, "[1] [2]"},
		"a link to another host": {"url: ~/l\ncrawl: {paging: {link: next}}",
			replies{"/l": `{"items":[1],"next":"https://b.example/"}`}, "[1]…"},
		"a cursor, over an empty page": {byCursor + "}}", replies{"/l": `{"items":[1],"next":"a&b"}`,
			"/l?c=a%26b": `{"items":[],"next":7}`, "/l?c=7": `{"items":[2]}`}, "[1] [2]"},
		"a cursor that repeats": {byCursor + "}}", replies{"/l": `{"items":[1],"next":"a"}`, "*": `{"items":[2],"next":"a"}`}, "[1] [2]"},
		"no more":               {byCursor + ", more: more}}", replies{"/l": `{"items":[1],"next":"a","more":false}`}, "[1]"},
		"a mistyped cursor":     {byCursor + "}}", replies{"/l": `{"items":[1],"next_page":"a"}`}, "[1]…"},
		"a cursor in the body": {"url: ~/q\nbody: {after: '{{cursor}}'}\ncrawl: {paging: {cursor: next}}",
			replies{"/q#!post&cursor:=null": `{"items":[1],"next":"a b"}`, "/q#!post&cursor=a+b": `{"items":[2]}`}, "[1] [2]"},
		"pages, to an empty one": {byPage + "}}", replies{"/1": `[1]`, "/2": `[2]`, "*": `[]`}, "[1] [2]"},
		"pages, to a 404":        {byPage + "}}", replies{"/1": `[1]`, "/2": `[2]`}, "[1] [2]"},
		"the last page repeats":  {byPage + ", items: items}}", replies{"/1": `{"items":[1]}`, "*": `{"items":[2]}`}, "[1] [2]"},
		"an error is no end": {byPage + ", items: items}}", replies{"/1": `{"items":[1]}`, "*": `{"error":"busy"}`},
			`[1] {"error":"busy"}…`},
		"nor is one beside an empty list": {byPage + ", items: items}}",
			replies{"/1": `{"items":[1]}`, "*": `{"items":[],"errors":["busy"]}`}, "[1] []…"},
		"a word that there is none": {byPage + ", items: items}}",
			replies{"/1": `{"items":[1]}`, "*": `{"items":[],"errorCode":200,"error":{"code":"00","text":"No error"}}`}, "[1]"},
		"nor among ids": {byPage + "}, each: {id: 'rows[*].id', url: '~/p/{{id}}'}}",
			replies{"/1": `{"rows":[{"id":1}]}`, "/p/1": `[1]`, "*": `{"error":"busy"}`}, "[1] listing_incomplete"},
		"a step goes before the number of ids": {
			"url: ~/{{offset}}\ncrawl: {paging: {offset: 0, step: 1}, each: {id: 'rows[*].ids[*]', url: '~/p/{{id}}'}}",
			replies{"/0": `{"rows":[{"ids":[1,2]}]}`, "/1": `{"rows":[{"ids":[3]}]}`, "/p/1": `[1]`, "/p/2": `[2]`, "/p/3": `[3]`}, "[1] [2] [3]"},
		"a page whose items are all left out": {byPage + "}, each: {id: 'rows[kind=a].id', url: '~/p/{{id}}'}}", replies{
			"/1": `{"rows":[{"kind":"a","id":1}]}`, "/2": `{"rows":[{"kind":"b","id":2}]}`, "/3": `{"rows":[{"kind":"a","id":3}]}`,
			"/p/1": `[1]`, "/p/3": `[3]`}, "[1] [3]"},
		"an offset goes by the items": {"url: ~/{{offset}}\ncrawl: {paging: {offset: 0, items: items}}",
			replies{"/0": `{"items":[1,2]}`, "/2": `{"items":[3]}`, "/3": `{"items":[]}`}, "[1,2] [3]"},
		"ids": {byCursor + "}, each: {id: 'rows[*].id', url: '~/p/{{id}}'}}", replies{
			"/l": `{"rows":[{"id":1},{"id":"a/b"}],"next":"x"}`, "/l?c=x": `{"rows":[{"id":1},{"id":3}]}`,
			"/p/1": `[1]`, "/p/a%2Fb": `[2]`, "/p/3": `[3]`}, "[1] [2] [3]"},
		"ids in a body": {"url: ~/l\ncrawl: {each: {id: $, url: '~/q', body: {id: '{{id}}'}}}",
			replies{"/l": `[1,2]`, "/q#!each&id:=1": `[1]`, "/q#!each&id:=2": `[2]`}, "[1] [2]"},
		"a mistyped id": {"url: ~/l\ncrawl: {each: {id: 'rows[*].di', url: '~/{{id}}'}}", replies{"/l": `{"rows":[{"id":1}]}`},
			fmt.Sprint(fault.NoLinks)},
	} {
		if got := (&fakeAPI{replies: c.replies}).crawlAll(t, c.keys); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
