package llmtest

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// InstallLlama makes stand-ins for llama.cpp's programs all that is on PATH. They are links to the test's own
// binary, so its TestMain must call BeLlama.
func InstallLlama(tb testing.TB) {
	tb.Helper()
	dir := tb.TempDir()
	self, err := os.Executable()
	for _, name := range []string{"llama-server", "llama-quantize"} {
		if err == nil {
			err = os.Symlink(self, filepath.Join(dir, name))
		}
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Setenv("PATH", dir)
}

// A Llama is the stand-in server's answer to every question.
type Llama struct {
	Found bool     `json:"found"`
	PID   int      `json:"pid"`
	Args  []string `json:"args"`
	// Key is what it sees of OPENAI_API_KEY, in its environment or in the request.
	Key string `json:"key"`
}

// BeLlama acts as one of llama.cpp's programs and exits, if the binary was started under its name.
// The quantizer copies a file and adds the type to its end. The server refuses a file that does not start with GGUF.
func BeLlama() {
	var err error
	switch filepath.Base(os.Args[0]) {
	case "llama-server":
		err = serveLlama(os.Args[1:])
	case "llama-quantize":
		err = quantize(os.Args[1], os.Args[2], os.Args[3])
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func quantize(from, to, kind string) error {
	model, err := os.ReadFile(from) //nolint:gosec // the test names the files
	if err == nil {
		err = os.WriteFile(to, append(model, kind...), 0o600) //nolint:gosec // the same
	}
	if err == nil && !strings.HasPrefix(kind, "Q") {
		err = fmt.Errorf("invalid ftype %q", kind)
	}
	return err
}

func serveLlama(args []string) error {
	flag := func(name string) string { return args[slices.Index(args, name)+1] }
	if model, _ := os.ReadFile(flag("-m")); !strings.HasPrefix(string(model), "GGUF") {
		return fmt.Errorf("invalid magic characters in %s", flag("-m"))
	}
	listener, err := net.Listen("unix", flag("--host"))
	if err != nil {
		return err
	}
	var loaded atomic.Bool
	//nolint:gosec // a stand-in needs no timeouts
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := JSON(Llama{true, os.Getpid(), args, os.Getenv("OPENAI_API_KEY") + r.Header.Get("Authorization")})
		if !loaded.Swap(true) {
			reply = Error(http.StatusServiceUnavailable, "Loading model")
		}
		write(w, parse(r), reply)
	}))
}

// TinyModel returns, by name, the files of a Llama model as its makers would publish it. It has three tensors,
// whose bfloat16 numbers have the bits 1, 2, 3 and so on: a norm of 2, and query and value weights of 8 rows of 1.
func TinyModel() map[string]string {
	const index = `{"__metadata__":{"format":"pt"},` +
		`"model.norm.weight":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]},` +
		`"model.layers.0.self_attn.q_proj.weight":{"dtype":"BF16","shape":[8,1],"data_offsets":[4,20]},` +
		`"model.layers.0.self_attn.v_proj.weight":{"dtype":"BF16","shape":[8,1],"data_offsets":[20,36]}}`
	weights := append(binary.LittleEndian.AppendUint64(nil, uint64(len(index))), index...)
	for n := range uint16(18) {
		weights = binary.LittleEndian.AppendUint16(weights, n+1)
	}
	return map[string]string{ //nolint:gosec // a tokenizer is no credential
		"config.json": `{"model_type":"llama","num_hidden_layers":1,"num_attention_heads":2,"num_key_value_heads":1,` +
			`"vocab_size":4,"rope_theta":100000,"eos_token_id":3,"logits_scaling":8}`,
		"tokenizer.json": `{"added_tokens":[{"id":3,"content":"<end>"}],` +
			`"model":{"vocab":{"a":0,"b":1,"ab":2},"merges":["a b",["ab","a"]]}}`,
		"tokenizer_config.json": `{"chat_template":"{{ messages }}"}`,
		"model.safetensors":     string(weights),
	}
}
