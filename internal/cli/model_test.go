package cli

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/app/demo"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/llm/local"
)

// listTinyModel makes a model of a few bytes the default.
func listTinyModel() {
	m := local.Model{Name: "tiny", Licence: "MIT", Repository: "maker/tiny", Revision: "abc", Quantization: "Q4_0", Size: 2e6}
	for name, text := range llmtest.TinyModel() {
		m.Files = append(m.Files, local.File{Name: name, Size: int64(len(text)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text)))})
	}
	local.Catalogue = append([]local.Model{m}, local.Catalogue...)
}

func TestAModelIsFetchedListedAndRemoved(t *testing.T) {
	llmtest.InstallLlama(t)
	var requests atomic.Int64
	var spoiled atomic.Bool
	r := &rig{T: t, dir: t.TempDir()}
	hub := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		requests.Add(1)
		text := llmtest.TinyModel()[path.Base(req.URL.Path)]
		if spoiled.Load() {
			text = strings.ToUpper(text)
		}
		_, _ = io.WriteString(w, text)
	}))
	r.env = []string{"BE_ROTE=1", "WITH_TINY_MODEL=1", "ROTE_HOME=" + r.dir, "HF_ENDPOINT=" + hub, "ROTE_MODEL_PLACES=none"}
	listed := func(want string) { r.wantText(strings.Join(strings.Fields(r.rote("model", "list")), " "), want) }
	listed("granite-3.3-2b no 5.1 GB 1.5 GB Apache-2.0")
	r.wantText(&r.command("model", "fetch").exits(2).stderr, "install llama.cpp")
	r.wantText(&r.command("model", "fetch", "huge").exits(2).stderr, `no model "huge"`)
	r.wantText(&r.command("model", "remove", "tiny").exits(2).stderr, "tiny has not been fetched")
	if requests.Load() != 0 {
		t.Error("something was downloaded")
	}

	r.env = append(r.env, "PATH="+os.Getenv("PATH"))
	spoiled.Store(true)
	r.wantText(&r.command("model", "fetch").exits(2).stderr, "SHA-256")
	listed("tiny no")
	spoiled.Store(false)
	r.wantText(&r.command("model", "fetch").exits(0).stderr, "MIT licence", "maker/tiny at 127.0.0.1", "2 MB is kept", "uses it from now on")
	r.wantText(r.read("models/tiny.gguf"), "GGUF", "Q4_0")
	r.env = append(r.env, "ROTE_MODEL=other")
	r.wantText(&r.command("model", "fetch", "tiny").exits(0).stderr, "export ROTE_MODEL=tiny")
	if n := requests.Load(); n != 5 {
		t.Errorf("%d requests, want the spoiled file and then all four", n)
	}
	listed("tiny yes")
	r.rote("model", "remove", "tiny")
	listed("tiny no")
}

// shopRun is the command that reads n of the demo shop's products.
func (r *rig) shopRun(n int) []string {
	return []string{"run", r.write("t.yaml", "url: "+r.serve(new(demo.Shop))+"/p/{{sku}}"+shopSchema), "-i", r.write("in.csv", skus(n))}
}

func TestWithNoModelAFreeOneIsOfferedAndNotUsed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	run := r.shopRun(2)
	r.wantText(&r.command(run...).exits(1).stderr, "`rote model fetch`", "5.1 GB")

	served := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/v1/models" {
			t.Errorf("it was used unasked: %s", req.URL)
		}
		_, _ = io.WriteString(w, `{"data":[{"id":"qwen3:4b"}]}`)
	}))
	r.env = append(r.env, "ROTE_MODEL_PLACES="+strings.TrimPrefix(served, "http://"))
	offer := "export OPENAI_BASE_URL=" + served + "/v1 ROTE_MODEL=qwen3:4b"
	r.wantText(&r.command(run...).exits(1).stderr, offer)
	r.wantText(&r.command("init", served+"/page", "the product").exits(2).stderr, offer)
	_, said := r.examined(1, "ROTE_BROWSER=none")
	r.wantText(said, offer)
}

func TestAWeakModelIsCalledSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	model := llmtest.New(t, func(llmtest.Request) llmtest.Reply { return llmtest.JSON(map[string]any{"ok": "yes", "found": false}) })
	r.env = append(r.env, "ROTE_STRONG_BASE_URL="+model.URL, "ROTE_STRONG_MODEL=dunce", "ROTE_MODEL_EXAM=on")
	r.wantText(&r.command(r.shopRun(3)...).exits(1).stderr, "The model is too weak", "3 jobs failed")
	verdicts, said := r.examined(1, "ROTE_BROWSER=none")
	r.wantText(verdicts, "model:ok exam:failed exam:warning exam:warning exam:warning exam:warning vault:")
	r.wantText(said, "dunce answered", "may take minutes", "dunce is too weak for records: ")
}
