package local

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
)

func TestFindOffersOnlyChatModels(t *testing.T) {
	place := func(program string, handle http.HandlerFunc) Place {
		server := httptest.NewServer(handle)
		t.Cleanup(server.Close)
		return Place{program, server.Listener.Addr().String()}
	}
	says := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet || r.URL.Path != "/v1/models" {
				t.Errorf("got %s %s", r.Method, r.URL)
			}
			_, _ = io.WriteString(w, body)
		}
	}
	ollama := place("Ollama", says(`{"data":[{"id":"nomic-embed-text"},{"id":"qwen3:4b"},{"id":"\u001b[2J"}]}`))
	llama := place("llama.cpp", says(`{"data":[{"id":"my model.gguf"}]}`))
	places := []Place{
		ollama, place("a site", says("<html>")), place("no models", says(`{"data":null}`)),
		place("hangs up", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		place("redirects", http.RedirectHandler("http://"+ollama.Address+"/v1/models", http.StatusFound).ServeHTTP), llama,
	}
	// This clock stands still during network calls, so a busy machine does not use up Find's patience.
	var offers []Offer
	synctest.Test(t, func(t *testing.T) { offers = Find(t.Context(), places) })
	want := []Offer{{"Ollama", "http://" + ollama.Address + "/v1", "qwen3:4b"}, {"llama.cpp", "http://" + llama.Address + "/v1", "my model.gguf"}}
	if !slices.Equal(offers, want) {
		t.Fatalf("got %q", offers)
	}
	if got := offers[1].Settings(); !slices.Equal(got, []string{"OPENAI_BASE_URL=" + want[1].BaseURL, "ROTE_MODEL='my model.gguf'"}) {
		t.Errorf("got %q", got)
	}
}
