package watch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const (
	item   = `{type: object, properties: {id: {}, price: {type: [number, "null"]}, tags: {type: array}}}`
	single = "schema: " + item + "\n"
	listed = "schema: {type: array, items: " + item + "}\n"
)

// start begins a comparison that has no store, and gathers the changes that it reports.
func start(t *testing.T, text string) (*comparison, *[]string) {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	return &comparison{scan: newScan(parsed), Run: Run{Changes: func(changes []series.Change) error {
		for _, c := range changes {
			lines = append(lines, strings.Join(strings.Fields(c.String()), " "))
		}
		return nil
	}}}, &lines
}

// job returns a job that succeeded with the given JSON, or else failed with it as the error code.
func job(url, outcome string) queue.StoredJob {
	j := queue.StoredJob{ID: 7, URL: "https://" + url, Input: []byte(`{"url":"` + url + `"}`), State: jobs.Succeeded, Data: []byte(outcome)}
	if !json.Valid(j.Data) {
		j.State, j.ErrorCode, j.Data = jobs.Failed, outcome, nil
	}
	return j
}

func TestEqualValues(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{`1.50`, `15e-1`}: true, {`[1,2]`, `[2,1]`}: true, {`{"a":1,"b":null}`, `{"a":1}`}: true, {`"é"`, `"\u00e9"`}: true,
		{`1`, `"1"`}: false, {`true`, `false`}: false, {`[1,null]`, `[1]`}: false, {`[]`, `{}`}: false, {`"a"`, `"A"`}: false,
		{`9007199254740993`, `9007199254740992`}: false,
	} {
		if got := canonical(gjson.Parse(pair[0])) == canonical(gjson.Parse(pair[1])); got != same {
			t.Errorf("%s and %s: equal = %t", pair[0], pair[1], got)
		}
	}
}

func TestWhatIdentifiesARecord(t *testing.T) {
	const a, repriced = `{"id":"a","price":1}`, `{"id":"a","price":2}`
	withInput := func(j queue.StoredJob, input string) queue.StoredJob { j.Input = []byte(input); return j }
	const dated = single + "url: https://x/{{sku}}?on={{today}}\nwatch:"
	for name, c := range map[string]struct {
		task          string
		first, second queue.StoredJob
		same          bool
	}{
		"its page":                   {single + "watch:", job("x/1", a), job("x/1", `{"id":"b"}`), true},
		"not another page":           {single + "watch:", job("x/1", a), job("x/2", a), false},
		"its key, on any page":       {listed + "watch: {key: id}", job("x/1", "["+a+"]"), job("x/2", "["+repriced+"]"), true},
		"not on another host":        {listed + "watch: {key: id}", job("x/1", "["+a+"]"), job("y/1", "["+a+"]"), false},
		"all its values in a list":   {listed + "watch:", job("x/1", "["+a+"]"), job("x/1", "["+repriced+"]"), false},
		"only the watched ones":      {listed + "watch: {fields: id}", job("x/1", "["+a+"]"), job("x/1", "["+repriced+"]"), true},
		"a column as the key":        {single + "watch: {key: url}", job("x/1", a), withInput(job("x/2", a), `{"url":"x/1"}`), true},
		"its row, whatever the date": {dated, withInput(job("x/1?on=1", a), `{"sku":1,"today":1}`), withInput(job("x/1?on=2", a), `{"today":2,"sku":1}`), true},
		"not another row":            {dated, withInput(job("x/1", a), `{"sku":1}`), withInput(job("x/1", a), `{"sku":2}`), false},
	} {
		run, _ := start(t, c.task)
		if records, _ := run.add([]queue.StoredJob{c.first, c.second}); len(records) != 2 || (records[0].Key == records[1].Key) != c.same {
			t.Errorf("%s: %d records; want the same key = %t", name, len(records), c.same)
		}
	}
}

func TestWhatStartsANewBaseline(t *testing.T) {
	old, _ := start(t, listed+"watch: {key: id, fields: [price, tags]}")
	for text, same := range map[string]bool{
		listed + "watch: {key: id, fields: [tags, price], keywords: x, thresholds: {price: {by: 1}}}": true,
		listed + "watch: {key: id, fields: price}":                                                    false,
		listed + "watch: {fields: [price, tags]}":                                                     false,
		single + "watch: {key: id, fields: [price, tags]}":                                            false,
	} {
		if c, _ := start(t, text); (c.layout() == old.layout()) != same {
			t.Errorf("%s: want the same layout = %t", text, same)
		}
	}
}

func TestRunsThatAreNotCompared(t *testing.T) {
	for _, c := range []struct {
		outcome  string
		baseline bool
		emptied  []string
		want     series.Summary
	}{
		{"blocked", true, nil, series.Summary{Partial: "no page has been read yet"}},
		{`[]`, true, nil, series.Summary{Baseline: true}},
		{"blocked", false, nil, series.Summary{}},
		{`[{"price":1}]`, false, []string{"id"}, series.Summary{Partial: "a field that identifies the records is empty"}},
		{`[{"id":"a"}]`, false, []string{"price"}, series.Summary{}},
	} {
		run, _ := start(t, listed+"watch: {key: id}")
		run.add([]queue.StoredJob{job("x/1", c.outcome)})
		run.outcome.Baseline, run.health.Fields = c.baseline, c.emptied
		if run.canCompare() != (c.want.Partial == "") || run.outcome.Summary != c.want {
			t.Errorf("%+v: got %+v", c, run.outcome.Summary)
		}
	}
}

func TestAddedAndChanged(t *testing.T) {
	priced := func(price any) string { return fmt.Sprintf(`{"id":"a","price":%v}`, price) }
	const added = `+ id="a" {"id":"a","price":1}`
	for name, c := range map[string]struct {
		watch, old, now string
		removed, unread bool
		emptied         []string
		want, kept      string
	}{
		"new":                     {now: priced(1), want: added},
		"back":                    {old: priced(2), now: priced(1), removed: true, want: added},
		"back, with only_new":     {watch: "only_new: true", old: priced(1), now: priced(1), removed: true},
		"on a page never read":    {now: priced(1), unread: true},
		"without a keyword":       {watch: "keywords: b", now: priced(1)},
		"with a keyword":          {watch: "keywords: [b, A]", now: priced(1), want: added},
		"changed":                 {old: priced(1), now: priced(2), want: `~ id="a" price: 1 → 2`},
		"a field appears":         {old: `{"id":"a"}`, now: priced(2), want: `~ id="a" price: null → 2`},
		"an unwatched field":      {watch: "fields: tags", old: priced(1), now: priced(2)},
		"an unwatched kind":       {watch: "changes: added", old: priced(1), now: priced(2)},
		"empty in every record":   {old: priced(1), now: priced("null"), emptied: []string{"price"}, kept: priced(1)},
		"a small move":            {watch: "thresholds: {price: {by: 0.2}}", old: priced(0.1), now: priced(0.2), kept: priced(0.1)},
		"exactly the threshold":   {watch: "thresholds: {price: {by: 0.2}}", old: priced(0.1), now: priced(0.3), want: `~ id="a" price: 0.1 → 0.3`},
		"a small percentage":      {watch: "thresholds: {price: {by_percent: 10}}", old: priced(100), now: priced(91), kept: priced(100)},
		"outside a range":         {watch: "thresholds: {price: {above: 2, below: 5}}", now: priced(1)},
		"past either of 2 limits": {watch: "thresholds: {price: {above: 5, below: 2}}", now: priced(1), want: added},
	} {
		run, lines := start(t, listed+"watch: {key: id, "+c.watch+"}")
		run.health.Fields, run.missedBefore = c.emptied, map[id]series.Miss{{1}: {Unread: c.unread}}
		record := series.Record{Page: id{1}, Data: []byte(c.now), Removed: c.removed}
		if c.old != "" {
			record.Old = []byte(c.old)
		}
		edited, err := run.reportDifferent([]series.Record{record})
		kept := string(append(edited, series.Record{})[0].Data)
		if got := strings.Join(*lines, "; "); got != c.want || kept != c.kept || err != nil || run.outcome.Total() != int64(len(*lines)) {
			t.Errorf("%s: reported %q and kept %q, %v", name, got, kept, err)
		}
	}
}

func TestRemovedRecordsAreFilteredAndGonePagesAreNot(t *testing.T) {
	c, lines := start(t, listed+"watch: {key: id, keywords: a}")
	err := cmp.Or(c.reportLost(series.Removed, []series.Record{{Data: []byte(`{"id":"a"}`)}, {Data: []byte(`{"id":"b"}`)}}),
		c.reportLost(series.Gone, []series.Record{{URL: "/1"}}))
	got := strings.Join(append(*lines, c.outcome.String()), "; ")
	if got != `- id="a" {"id":"a"}; - /1 the page is gone; 1 removed, 1 gone` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestMissedPages(t *testing.T) {
	const glitch, crawls = "a page is blank or not found, which may be a glitch", single + "crawl: {match: /p/*}\n"
	page := hash("https://x/1")
	live := map[id]bool{page: true}
	for name, c := range map[string]struct {
		task, outcome, before string
		had                   map[id]bool
		again, baseline       bool
		partial               string
		gone, unread          bool
	}{
		"failed, with records before": {task: single, outcome: "blocked", had: live, partial: "some pages failed"},
		"failed, with none before":    {task: single, outcome: "blocked"},
		"a list that failed":          {task: listed, outcome: "blocked", partial: "some pages failed"},
		"failed in the baseline":      {task: single, outcome: "blocked", baseline: true, unread: true},
		"blank in the baseline":       {task: listed, outcome: `[]`, baseline: true},
		"blank once":                  {task: listed, outcome: `[{"id":" "}]`, had: live, partial: glitch},
		"blank twice":                 {task: listed, outcome: `[]`, before: blank, had: live},
		"not found once":              {task: single, outcome: "not_found", before: blank, had: live, partial: glitch},
		"not found twice":             {task: single, outcome: "not_found", before: gone, had: live, gone: true},
		"not found in one run, twice": {task: single, outcome: "not_found", before: gone, had: live, again: true, partial: glitch},
		"gone before":                 {task: single, outcome: "not_found", before: gone, had: map[id]bool{page: false}},
		"a listing that is not found": {task: crawls, outcome: "not_found", before: gone, partial: "a listing was not found"},
	} {
		run, _ := start(t, c.task+"watch:")
		run.outcome.Baseline, run.missedBefore = c.baseline, map[id]series.Miss{page: {Kind: c.before}}
		run.add([]queue.StoredJob{job("x/1", c.outcome)})
		misses, gonePages := run.judgeMisses(c.had, c.again)
		if m, ok := misses[page]; !ok || m.Unread != c.unread || run.partial != c.partial || (len(gonePages) == 1) != c.gone {
			t.Errorf("%s: %+v, partial %q, %d gone", name, m, run.partial, len(gonePages))
		}
	}
}

func TestJobsThatMakeARunPartial(t *testing.T) {
	for want, j := range map[string]queue.StoredJob{
		"job 7 is canceled":               {ID: 7, State: jobs.Canceled},
		"job 7 is suspect":                {ID: 7, State: "suspect", Data: []byte(`[{"id":"a"}]`)},
		"the list of job 7 is incomplete": {ID: 7, State: jobs.Succeeded, Incomplete: "cut", Data: []byte(`[{"id":"a"}]`)},
		"":                                {ID: 7, State: jobs.Succeeded, Hidden: true, Data: []byte(`{"links":3}`)},
	} {
		c, _ := start(t, listed+"watch:")
		if c.add([]queue.StoredJob{j}); c.partial != want || want == "" && len(c.misses)+int(c.found) > 0 {
			t.Errorf("got %q; want %q", c.partial, want)
		}
	}
}

func TestEachFailureIsReportedWhenItBeginsAndEnds(t *testing.T) {
	const full, noPrice = `{"id":"a","price":1}`, `{"id":"a"}`
	var h health
	for i, step := range []struct{ x, y, began, ended string }{
		{full, full, "", ""},
		{full, "blocked", "the host y", ""},
		{full, "blocked", "", ""},
		{"blocked", "blocked", "most jobs", ""},
		{"blocked", "blocked", "", ""},
		{full, full, "", "most jobs, the host y"},
		{noPrice, noPrice, "the field price", ""},
		{noPrice, noPrice, "", ""},
		{full, noPrice, "", "the field price"},
		{noPrice, noPrice, "", ""}, // it was filled in only half of the records
	} {
		c, _ := start(t, single)
		c.add([]queue.StoredJob{job("x/1", step.x), job("y/1", step.y)})
		began, ended := h.update(c.scan)
		if began.String() != step.began || ended.String() != step.ended || began.Any() && (began.Code == "blocked") != (began.Fields == nil) {
			t.Errorf("run %d: %+v began, and %+v ended", i+1, began, ended)
		}
	}
}

func TestAPageThatTheFilterLeavesOutIsNoGlitch(t *testing.T) {
	run, _ := start(t, single+"watch:")
	filtered := job("x/1", "null")
	filtered.Filtered = true
	run.add([]queue.StoredJob{filtered})
	if misses, _ := run.judgeMisses(map[id]bool{hash("https://x/1"): true}, false); len(misses) > 0 || run.partial != "" {
		t.Errorf("misses %v, partial %q; want its earlier record to count as removed", misses, run.partial)
	}
}
