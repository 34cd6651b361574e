package local

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rote/rote/internal/llm/llmtest"
)

func TestMain(m *testing.M) {
	llmtest.BeLlama()
	m.Run()
}

// A hub serves the tiny model.
type hub struct {
	Fetcher
	model Model

	mu sync.Mutex
	// asked holds each request's file and range.
	asked []string
}

// A fault answers in the hub's place the nth request for the weights, from 1, and reports whether it has.
type hubFault func(n int, w http.ResponseWriter, weights string) bool

func newHub(t *testing.T, fault hubFault) *hub {
	t.Helper()
	llmtest.InstallLlama(t)
	h := &hub{model: Model{Name: "tiny", Repository: "maker/tiny", Revision: "abc", Quantization: "Q4_0"}}
	files, n := llmtest.TinyModel(), 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		h.model.Files = append(h.model.Files, File{name, int64(len(files[name])), fmt.Sprintf("%x", sha256.Sum256([]byte(files[name])))})
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		name := strings.TrimPrefix(r.URL.Path, "/maker/tiny/resolve/abc/")
		h.asked = append(h.asked, strings.TrimSpace(name+" "+r.Header.Get("Range")))
		if name == "model.safetensors" && fault != nil {
			if n++; fault(n, w, files[name]) {
				return
			}
		}
		http.ServeContent(w, r, name, time.Time{}, strings.NewReader(files[name]))
	}))
	t.Cleanup(server.Close)
	h.Fetcher = Fetcher{Home: t.TempDir(), Hub: server.URL + "/"}
	return h
}

// fetch checks the error, the requests, and the files that are then under the models' folder.
func (h *hub) fetch(t *testing.T, wantErr, wantAsked, wantFiles string) {
	t.Helper()
	err := h.Fetch(t.Context(), h.model)
	if (err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(err), wantErr) {
		t.Fatalf("got %v, want %q", err, wantErr)
	}
	var files []string
	_ = filepath.WalkDir(h.Home, func(_ string, entry os.DirEntry, _ error) error {
		if !entry.IsDir() && filepath.Ext(entry.Name()) != ".lock" {
			files = append(files, entry.Name())
		}
		return nil
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if got := strings.Join(h.asked, ", "); got != wantAsked {
		t.Errorf("asked for %s", got)
	}
	if got := strings.Join(files, ", "); got != wantFiles {
		t.Errorf("left %s", got)
	}
	h.asked = nil
}

const (
	firstTwo = "config.json, model.safetensors"
	lastTwo  = "tokenizer.json, tokenizer_config.json"
	allFour  = firstTwo + ", " + lastTwo
)

func TestFetchLeavesOneFileAndIsDoneOnce(t *testing.T) {
	h, last := newHub(t, nil), map[Stage]Progress{}
	h.Progress = func(p Progress) { last[p.Stage] = p }
	h.fetch(t, "", allFour, "tiny.gguf")
	h.fetch(t, "", "", "tiny.gguf")
	file, _ := os.ReadFile(filepath.Join(h.Home, "models", "tiny.gguf"))
	if !strings.HasPrefix(string(file), "GGUF") || !strings.HasSuffix(string(file), "Q4_0") {
		t.Errorf("the file is %q", file)
	}
	if size := h.model.DownloadSize(); len(last) != 3 || last[Downloading] != (Progress{Downloading, size, size}) {
		t.Errorf("progress ended at %v", last)
	}
}

func breakOff(w http.ResponseWriter, weights string) {
	w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
	_, _ = io.WriteString(w, weights[:100])
}

func TestFetchResumes(t *testing.T) {
	h := newHub(t, func(n int, w http.ResponseWriter, weights string) bool {
		switch n {
		case 1:
			breakOff(w, weights)
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		}
		return n <= 2
	})
	h.fetch(t, "502 Bad Gateway", firstTwo+", model.safetensors bytes=100-", firstTwo)
	h.fetch(t, "", "model.safetensors bytes=100-, "+lastTwo, "tiny.gguf")
}

func TestFetchFromAHubThatIgnoresRanges(t *testing.T) {
	h := newHub(t, func(n int, w http.ResponseWriter, weights string) bool {
		if n == 1 {
			breakOff(w, weights)
		} else {
			_, _ = io.WriteString(w, weights)
		}
		return true
	})
	h.fetch(t, "", firstTwo+", model.safetensors bytes=100-, "+lastTwo, "tiny.gguf")
}

func TestAWrongFileIsThrownAway(t *testing.T) {
	h := newHub(t, func(n int, w http.ResponseWriter, weights string) bool {
		if n == 1 {
			_, _ = io.WriteString(w, "x"+weights[1:])
		}
		return n == 1
	})
	h.fetch(t, "model.safetensors of maker/tiny: its SHA-256", firstTwo, "config.json")
	h.fetch(t, "", "model.safetensors, "+lastTwo, "tiny.gguf")
}

func TestAFailedQuantizerLeavesOnlyTheDownloads(t *testing.T) {
	h := newHub(t, nil)
	h.model.Quantization = "none"
	h.fetch(t, "invalid ftype", allFour, allFour)
}

func TestNothingIsDownloadedInVain(t *testing.T) {
	h := newHub(t, nil)
	h.model.Size = 1e18
	h.fetch(t, "takes 1000000000.0 GB of disk", "", "")
	t.Setenv("PATH", t.TempDir())
	h.fetch(t, "llama-quantize is not on PATH: install llama.cpp", "", "")
}
