package task

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAMarkdownTaskKeepsItsFieldsThroughStorageAndCrawls(t *testing.T) {
	parsed, err := Parse("t.yaml", []byte("markdown: true\nwatch: {fields: [title]}\ncrawl: {follow: The posts}"))
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := json.Marshal(parsed)
	var again Task
	if err := json.Unmarshal(stored, &again); err != nil || again.Shape().Field("markdown") == nil {
		t.Fatalf("%s gave %v", stored, err)
	}
	if tasks, err := again.CrawlTasks(); err != nil || !tasks.Record.Markdown || tasks.Listing.Shape().Field("links").Item.Kind != Object {
		t.Errorf("the crawl's tasks are %+v, %v", tasks, err)
	}
}

func TestKeysThatMarkdownHasNoUseForAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"schema: {type: string}":       "t.yaml:1: markdown: gives fields of its own",
		"extract: The text":            "t.yaml:1: markdown: gives fields of its own",
		"crawl: {look: [about]}":       "t.yaml:1: markdown: has no fields",
		"crawl: {next: The next page}": "t.yaml:2: crawl.next: must give the link's text",
	} {
		if _, err := Parse("t.yaml", []byte("markdown: true\n"+keys)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: %v, want %s", keys, err, want)
		}
	}
}
