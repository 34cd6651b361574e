package extractjob_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/document/pdf/pdfwrite"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

func story(i int) string {
	return strings.TrimSpace(strings.Repeat(f("The %s went up the hill and came down again. ", name(i)), 8))
}

func (r *rig) wantMarkdown(result jobs.Result, want string) {
	r.Helper()
	if got := gjson.GetBytes(result.Data, "markdown").Str; got != want || result.Source != "markdown" {
		r.Errorf("%s gave %q from %q, %+v\nwant %q", result.URL, got, result.Source, result.Error, want)
	}
}

func TestMarkdownTakesTheBrowserOnlyWhereItIsNeeded(t *testing.T) {
	const pages = 5
	for kind, c := range map[string]struct {
		body    string
		renders int64
	}{
		"plain":               {`<main><p>TEXT</p></main>`, 0},
		"a harmless script":   {`<main><p>TEXT</p></main><script>window.counted = true</script>`, 2},
		"drawn by a script":   {`<main id=m>Loading…</main><script>m.textContent = "TEXT"</script>`, pages},
		"changed by a script": {`<main><p>TEXT</p><p id=x>This offer is long since over.</p></main><script>x.remove()</script>`, pages},
	} {
		t.Run(kind, func(t *testing.T) {
			r := newRigWithoutModel(t)
			s := r.serve(func(i int) (string, string) { return strings.ReplaceAll(c.body, "TEXT", story(i)), "null" })
			for i, result := range r.runTask("markdown: true", s.urls(0, pages)...) {
				r.wantMarkdown(result, story(i))
			}
			if s.renders.Load() != c.renders {
				t.Errorf("%d renders, want %d", s.renders.Load(), c.renders)
			}
		})
	}
}

func TestMarkdownOfADocumentSaysWhatItLacks(t *testing.T) {
	r := newRigWithoutModel(t)
	text := pdfwrite.Text(60, 80, 20, true, "Report") + each(8, func(i int) string { return line(60, 200+40*i, "The stove went up the hill and came down.") }, "")
	s := r.serveFiles(func(i int) (string, string) {
		return string(pdfwrite.File([][]string{{text}, {text, pdfwrite.Picture}, {pdfwrite.Picture}, {""}}[i]...)), "null"
	})
	results, want := r.runTask("markdown: true", s.urls(0, 4)...), "# Report"+strings.Repeat("\n\nThe stove went up the hill and came down.", 8)
	r.wantMarkdown(results[0], want)
	if r.wantMarkdown(results[1], want); results[0].Incomplete != "" || !strings.Contains(results[1].Incomplete, "page 2") {
		t.Errorf("they lack %q and %q", results[0].Incomplete, results[1].Incomplete)
	}
	r.wantFailure(results[2], fault.DocumentScanned, "without a model")
	r.wantFailure(results[3], fault.NoRecord, "no text")
}
