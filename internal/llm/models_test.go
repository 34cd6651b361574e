package llm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/llm/local"
	"github.com/rote/rote/internal/settings"
)

func TestMain(m *testing.M) {
	llmtest.BeLlama()
	m.Run()
}

// clientWith returns the client for some variables, each written NAME=value.
func clientWith(t *testing.T, assignments ...string) *Client {
	t.Helper()
	variables := map[string]string{"ROTE_HOME": t.TempDir()}
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		variables[name] = value
	}
	s, err := settings.From(variables)
	if err != nil {
		t.Fatal(err)
	}
	client := New(s)
	t.Cleanup(func() {
		if err := client.Close(); err != nil {
			t.Error(err)
		}
	})
	return client
}

func mustAsk(t *testing.T, client *Client, q Question) Answer {
	t.Helper()
	answer, err := client.Ask(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestAzureGetsItsQueryAndItsHeader(t *testing.T) {
	for query, header := range map[string]string{"?api-version=2024-10-21": "k", "?tenant=a%20b": "", "": ""} {
		_, server := always(t, llmtest.Reply{Content: plainAnswer})
		mustAsk(t, clientWith(t, "OPENAI_BASE_URL="+server.URL+query, "OPENAI_API_KEY=k"), plainQuestion)
		if r := server.Requests()[0]; r.Target != "/v1/chat/completions"+query || r.Header.Get("Api-Key") != header {
			t.Errorf("got %s, %v", r.Target, r.Header)
		}
	}
}

func TestTheUsersFieldsWin(t *testing.T) {
	for setting, want := range map[string]string{
		"ROTE_MODEL_TEMPERATURE=0.7": `{"temperature":0.7,"max_tokens":50}`,
		`ROTE_MODEL_PARAMS={"temperature":null,"max_completion_tokens":900,"extra":{"think":false}}`: "" +
			`{"max_completion_tokens":900,"extra":{"think":false}}`,
	} {
		_, server := always(t, llmtest.Reply{Content: plainAnswer})
		q := plainQuestion
		q.Greedy, q.MaxTokens = true, 50
		mustAsk(t, clientWith(t, "OPENAI_BASE_URL="+server.URL, setting), q)
		if got := server.Requests()[0].Body.Get("{temperature,max_tokens,max_completion_tokens,extra}").Raw; got != want {
			t.Errorf("%s sent %s", setting, got)
		}
	}
}

func TestAKeyStaysWithItsEndpoint(t *testing.T) {
	_, first := always(t, llmtest.Reply{Content: plainAnswer})
	_, other := always(t, llmtest.Reply{Content: plainAnswer})
	for _, c := range []struct {
		url, key string
		at       *llmtest.Server
		want     string
	}{
		{"", "", first, "Bearer one, 0.5"},
		{first.URL + "/", "", first, "Bearer one, 0.5"},
		{"", "two", first, "Bearer two, 0.5"},
		{other.URL, "", other, ", "},
		{other.URL, "two", other, "Bearer two, "},
	} {
		client := clientWith(t, "OPENAI_BASE_URL="+first.URL, "OPENAI_API_KEY=one", "ROTE_MODEL_TEMPERATURE=0.5",
			"ROTE_STRONG_MODEL=big", "ROTE_STRONG_BASE_URL="+c.url, "ROTE_STRONG_API_KEY="+c.key)
		for model, second := range map[string]*Client{"big": client.Stronger(), "huge": client.Named("huge")} {
			before := len(c.at.Requests())
			mustAsk(t, second, plainQuestion)
			r := c.at.Requests()[before]
			if got := r.Header.Get("Authorization") + ", " + r.Body.Get("temperature").Raw; got != c.want || r.Body.Get("model").Str != model {
				t.Errorf("with %q and %q: sent %q to %s", c.url, c.key, got, r.Body.Get("model"))
			}
		}
		if client.Named("big") != client.Stronger() {
			t.Error("one model has two clients, which would each learn its habits")
		}
	}
	if clientWith(t, "OPENAI_BASE_URL="+first.URL).Stronger() != nil {
		t.Error("there is a stronger model, though none is set")
	}
}

// fetchedHome returns a home that has the default model.
func fetchedHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	file := local.Default().Path(home)
	if os.Mkdir(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte("GGUF"), 0o600) != nil {
		t.Fatal("cannot write", file)
	}
	return home
}

// This test asks nothing, so no address in it is reached.
func TestWhichModelIsChosen(t *testing.T) {
	fetched := "ROTE_HOME=" + fetchedHome(t)
	for _, c := range []struct {
		variables, identity string
		local               bool
	}{
		{"", "", false},
		{"OPENAI_API_KEY=k " + fetched, "gpt-6-luna at api.openai.com", false},
		{"OPENAI_BASE_URL=https://me:hunter2@llm.example/hunter2?key=hunter2", "gpt-6-luna at llm.example/f52fbd32", false},
		{"OPENAI_BASE_URL=http://10.0.0.5:8000/v1/ ROTE_MODEL=m " + fetched, "m at 10.0.0.5:8000", true},
		{"OPENAI_BASE_URL=http://ollama:9/v1 ROTE_MODEL=m", "m at ollama:9", true},
		{"OPENAI_BASE_URL=http://[::1]:9/v1 ROTE_MODEL=m.gguf", "m.gguf at [::1]:9", true},
		{"OPENAI_API_KEY=k ROTE_MODEL=dir/m.gguf", "m.gguf at rote's own server", true},
		{fetched, "granite-3.3-2b at rote's own server (4 bytes)", true},
		{"ROTE_MODEL=llama3 " + fetched, "", false},
	} {
		client := clientWith(t, strings.Fields(c.variables)...)
		if client.Identity() != c.identity || client.Local() != c.local || client.Ready() != (c.identity != "") {
			t.Errorf("%s: got %q, local %v", c.variables, client.Identity(), client.Local())
		}
	}
	if client := clientWith(t, fetched); client.Named("m.gguf").Ready() || client.Named("granite-3.3-2b") != client {
		t.Error("a task may name a fetched model, and no file")
	}
}

func TestTheOwnServerStartsAtTheFirstQuestion(t *testing.T) {
	llmtest.InstallLlama(t)
	t.Setenv("OPENAI_API_KEY", "secret")
	home := fetchedHome(t)
	client := clientWith(t, "ROTE_HOME="+home, "ROTE_MODEL=granite-3.3-2b", "OPENAI_API_KEY=secret")
	if _, err := os.Stat(filepath.Join(home, "servers")); !os.IsNotExist(err) {
		t.Errorf("before any question: %v", err)
	}
	var llama llmtest.Llama
	if err := json.Unmarshal(mustAsk(t, client, plainQuestion).JSON, &llama); err != nil {
		t.Fatal(err)
	}
	socket := llama.Args[3]
	want := "-m " + local.Default().Path(home) + " --host " + socket + " -c 8192 -np 1 --no-webui --offline -cram 1024"
	if strings.Join(llama.Args, " ") != want || llama.Key != "" {
		t.Errorf("got %+v", llama)
	}
	if err := client.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(socket); !os.IsNotExist(err) {
		t.Errorf("after Close: %v", err)
	}
}
