package extractjob_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/document/pdf/pdfwrite"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// serveFiles serves a design's pages as they are, under a type that says nothing. /page/N offers one as a download.
func (r *rig) serveFiles(d design) *site {
	s := &site{}
	s.design.Store(&d)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if path, ok := strings.CutPrefix(req.URL.Path, "/page"); ok {
			fmt.Fprintf(w, `<!doctype html><h1>Your order</h1><a href="%s" download="invoice.pdf">Invoice</a>`, path)
			return
		}
		if req.Header.Get("Sec-Fetch-Mode") == "navigate" {
			s.renders.Add(1)
		}
		file, _, _ := s.page(req.URL.Path)
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, file)
	}))
	r.Cleanup(server.Close)
	s.origin = server.URL
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sites = append(r.sites, s)
	return s
}

func line(x float64, y int, text string) string { return pdfwrite.Text(x, float64(y), 11, false, text) }

// invoicePage has its total below any number of lines.
func invoicePage(i int) string {
	lines := 2 + i%4
	return line(60, 60, "Invoice for "+name(i)) + each(lines, func(k int) string {
		return line(60, 140+20*k, name(i+k+1)) + line(420, 140+20*k, price(9*i+k+1))
	}, "") + line(60, 140+20*lines, "Total due") + line(420, 140+20*lines, price(i))
}

func invoice(i int) (file, data string) { return string(pdfwrite.File(invoicePage(i))), values(i) }

func TestPDFsAreLearnedWithNoBrowser(t *testing.T) {
	r := newRig(t)
	s := r.serveFiles(invoice)
	r.wantLast(r.read(products, s.urls(1, 31)...), "replay", "http")
	if r.wantCalls(10); s.renders.Load() > 0 {
		t.Errorf("the browser was sent to %d files", s.renders.Load())
	}
}

func TestAListOverSeveralPagesOfAPDFIsReplayed(t *testing.T) {
	r := newRig(t)
	s := r.serveFiles(func(i int) (string, string) {
		const perPage = 12
		n, pages := 5+i*7%30, []string{}
		for from := 0; from < n; from += perPage {
			pages = append(pages, pdfwrite.Text(60, 80, 11, true, "Product")+pdfwrite.Text(420, 80, 11, true, "Price")+
				each(min(perPage, n-from), func(k int) string {
					return line(60, 130+50*k, f("%s no. %d", name(i+from+k), from+k)) + line(420, 130+50*k, price(i+from+k))
				}, "")+line(280, 810, f("Page %d", len(pages)+1)))
		}
		return string(pdfwrite.File(pages...)), items(i, 0, n)
	})
	r.wantLast(r.read(listings, s.urls(0, 20)...), "replay", "http")
	r.wantCalls(10)
}

// partlyScanned has an invoice's text on its first page, and in the file numbered 9 a picture on a second.
func partlyScanned(i int) (file, data string) {
	if i == 9 {
		return string(pdfwrite.File(invoicePage(i), pdfwrite.Picture)), values(i)
	}
	return invoice(i)
}

func TestAScanGoesToAModelWithVision(t *testing.T) {
	r := newRig(t)
	s := r.serveFiles(partlyScanned)
	r.wantLast(r.read(products, s.urls(1, 10)...), "model", "http")
	if q := r.model.Requests()[r.calls()-1]; q.Images != 1 || !strings.Contains(q.User, name(9)) {
		t.Errorf("the model got %d pictures, and %s", q.Images, q.User)
	}
	r.answerWith(func(llmtest.Request, string) llmtest.Reply {
		return llmtest.Error(http.StatusBadRequest, "this model does not support images")
	})
	r.wantFailure(r.run(products, s.url(9))[0], fault.DocumentScanned, "page 2 of the PDF is a picture with no text, and the model cannot")
}

func TestABadFileFailsOnlyItsOwnJob(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serveFiles(func(i int) (string, string) {
		file, data := partlyScanned(i)
		if i == 8 {
			file = file[:len(file)/2]
		}
		return file, data
	})
	results := r.run(products+s.examples(1, 2, 3, 4), s.url(8), s.url(9), s.url(5))
	r.wantFailure(results[0], fault.DocumentDamaged, "cut off")
	r.wantFailure(results[1], fault.DocumentScanned, "no model with vision")
	if !r.isRight(results[2]) {
		t.Errorf("the good file gave %s, %+v", results[2].Data, results[2].Error)
	}
}

// runTask is run for a task that has no instruction.
func (r *rig) runTask(yaml string, urls ...string) []jobs.Result {
	r.Helper()
	parsed, err := task.Parse("task.yaml", []byte("rate: unlimited\nrobots: false\n"+yaml))
	r.check(err)
	var rows []task.Row
	for _, url := range urls {
		rows = append(rows, task.Row(f(`{"url":%q}`, url)))
	}
	receipt, err := r.queue.Enqueue(r.Context(), parsed, jobs.Rows(rows...), jobs.Options{})
	r.check(err)
	return r.work(receipt.Batch)
}

func TestADownloadIsWhatATaskWithStepsReads(t *testing.T) {
	r := newRig(t)
	s := r.serveFiles(partlyScanned)
	r.answerWith(func(q llmtest.Request, _ string) llmtest.Reply {
		return found(r.truth(strings.Replace(q.Line("Page URL"), "/page", "", 1)))
	})
	const download = "steps:\n- download: {role: link, name: Invoice}\n"
	for i, result := range r.runTask(download+products, s.origin+"/page/1", s.origin+"/page/9") {
		if want := values(1 + 8*i); string(result.Data) != want {
			t.Errorf("it gave %s, %+v; want %s", result.Data, result.Error, want)
		}
	}
	result := r.runTask(download+"- {extract: The invoice, from: download, as: invoice, "+products+"}", s.origin+"/page/2")[0]
	if gjson.GetBytes(result.Data, "invoice").Raw != values(2) {
		t.Errorf("a step gave %s, %+v", result.Data, result.Error)
	}
	r.wantFailure(r.runTask(download+products+"\npins: {name: {css: h1}}", s.origin+"/page/9")[0], fault.DocumentScanned, "page 2")
	result = r.runTask(download+"markdown: true", s.origin+"/page/2")[0]
	if !strings.Contains(gjson.GetBytes(result.Data, "markdown").Str, "| Total due | "+price(2)) {
		t.Errorf("as Markdown it gave %s, %+v", result.Data, result.Error)
	}
}
