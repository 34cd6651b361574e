package browser

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/fault"
)

// endless answers with ever more of a text, packed so that little is sent.
func endless(start, text string, header ...string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		block := strings.Repeat(text, 1<<20/len(text))
		for _, err := io.WriteString(packed, start); err == nil && r.Context().Err() == nil; {
			_, err = io.WriteString(packed, block)
		}
	}
}

func TestAPagePastALimitFailsForGood(t *testing.T) {
	t.Parallel()
	site := pages{
		"/bytes":    endless("<!doctype html><!--", " "),
		"/elements": `<body hidden><script>document.body.innerHTML = "<i></i>".repeat(500001)</script>`,
		"/deep":     strings.Repeat("<div>", 2000) + "bottom",
	}.serve(t)
	for path, want := range map[string]string{"/bytes": "32 MB", "/elements": "500000 elements"} {
		_, err := shared.Render(t.Context(), Visit{URL: site + path})
		if !fault.Is(err, fault.PageTooLarge) || fault.From(err).Transient || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", path, err, want)
		}
	}
	if got := textOf(t, Visit{URL: site + "/deep"}); got != "bottom" {
		t.Errorf("a deep page gave %q", got)
	}
}

func TestDownloadsPastTheLimitFail(t *testing.T) {
	t.Parallel()
	site := pages{"/": `<script>location = "/file"</script>`, "/file": endless("", "0", "Content-Disposition", "attachment; filename=all.csv")}.serve(t)
	w, err := shared.Open(t.Context(), Visit{URL: site}, Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	if _, _, err = w.Goto(t.Context(), site); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		_, err = w.Downloads(t.Context())
	}
	if !fault.Is(err, fault.DownloadFailed) || fault.From(err).Transient || !strings.Contains(err.Error(), "100 MB") {
		t.Errorf("got %v", err)
	}
}
