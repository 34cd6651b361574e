package task

import (
	"encoding/json"
	"sync"
)

// markdownSchema is that of every task that asks for Markdown. It is not stored with the task.
var markdownSchema = sync.OnceValues(func() (*schema, error) {
	return compile(json.RawMessage(`{"type": "object", "required": ["title", "author", "date", "markdown", "links"],
		"properties": {
		"title": {"type": ["string", "null"]},
		"author": {"type": ["string", "null"]},
		"date": {"type": ["string", "null"], "format": "date"},
		"markdown": {"type": "string"},
		"links": {"type": "array", "items": {"type": "string"}}}}`))
})

// Reads reports whether the task's result is what a page holds: a record of its schema, or Markdown.
func (t *Task) Reads() bool { return len(t.Schema) > 0 || t.Markdown }

func (t *Task) checkMarkdown() (err error) {
	p, c := at("markdown"), t.Crawl
	switch {
	case len(t.Schema) > 0 || t.Extract != "" || len(t.Examples)+len(t.Judge)+len(t.Pins) > 0:
		return p.errorf("gives fields of its own, so it cannot be used with `schema`, `extract`, `examples`, `pins` or `judge`")
	case c != nil && len(c.Carry)+len(c.Look) > 0:
		return p.errorf("has no fields for a crawl to `carry` or to `look` for")
	case c != nil && c.Follow == "" && c.Next != nil && c.Next.Instruction != "":
		return at("crawl", "next").errorf("must give the link's text for a task with `markdown`, as in {text: Next}")
	}
	t.compiled, err = markdownSchema()
	return err
}
