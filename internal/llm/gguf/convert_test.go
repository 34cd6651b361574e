package gguf

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rote/rote/internal/llm/llmtest"
)

// convert repacks the tiny model, with each text of a pair replaced by the next in all of its files.
func convert(ctx context.Context, t *testing.T, pairs ...string) ([]byte, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range llmtest.TinyModel() {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer(pairs...).Replace(text)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	err := Convert(ctx, &out, dir, "smollm")
	return out.Bytes(), err
}

func next[T any](r *bytes.Reader) (v T) {
	if err := binary.Read(r, binary.LittleEndian, &v); err != nil {
		panic(err)
	}
	return v
}

// value reads a value of a type, by the format's own numbers.
func value(r *bytes.Reader, kind uint32) any {
	switch kind {
	case 4, 5:
		return next[int32](r)
	case 6:
		return next[float32](r)
	case 7:
		return next[bool](r)
	case 8:
		text := make([]byte, next[int64](r))
		_, _ = r.Read(text)
		return string(text)
	}
	kind, items := next[uint32](r), make([]string, next[int64](r))
	for i := range items {
		items[i] = fmt.Sprint(value(r, kind))
	}
	return strings.Join(items, "|")
}

// contents reads a file into a text for each entry and tensor. A tensor's numbers are shown 16 bits at a time.
func contents(t *testing.T, file []byte) map[string]string {
	t.Helper()
	r, found := bytes.NewReader(file), map[string]string{}
	if magic := next[[8]byte](r); string(magic[:]) != "GGUF\x03\x00\x00\x00" {
		t.Fatalf("the file starts with %q", magic)
	}
	tensors, entries := next[int64](r), next[int64](r)
	for range entries {
		key := fmt.Sprint(value(r, 8))
		found[key] = fmt.Sprint(value(r, next[uint32](r)))
	}
	offsets := map[string]int{}
	for range tensors {
		name := fmt.Sprint(value(r, 8))
		for range next[uint32](r) {
			found[name] += fmt.Sprint(next[int64](r), "x")
		}
		found[name] += fmt.Sprint(" type ", next[uint32](r), " ")
		offsets[name] = int(next[int64](r))
	}
	data := file[(len(file)-r.Len()+31)/32*32:]
	for name, offset := range offsets {
		found[name] += fmt.Sprint(next[[8]uint16](bytes.NewReader(data[offset:])))
	}
	return found
}

func TestConvert(t *testing.T) {
	for kind, want := range map[string]map[string]string{
		"llama": {
			"general.architecture": "llama", "llama.attention.head_count": "2", "llama.rope.freq_base": "100000", "llama.logit_scale": "",
			"tokenizer.ggml.pre": "smollm", "tokenizer.ggml.tokens": "a|b|ab|<end>", "tokenizer.ggml.token_type": "1|1|1|3",
			"tokenizer.ggml.merges": "a b|ab a", "tokenizer.ggml.eos_token_id": "3", "tokenizer.chat_template": "{{ messages }}",
			"output_norm.weight":  "2x type 0 [0 1 0 2 0 0 0 0]",
			"blk.0.attn_q.weight": "1x8x type 30 [3 5 4 6 7 9 8 10]",
			"blk.0.attn_v.weight": "1x8x type 30 [11 12 13 14 15 16 17 18]",
		},
		"granite": {"general.architecture": "granite", "granite.block_count": "1", "granite.logit_scale": "8"},
	} {
		file, err := convert(t.Context(), t, "llama", kind)
		if err != nil {
			t.Fatal(err)
		}
		got := contents(t, file)
		for key := range want {
			if got[key] != want[key] {
				t.Errorf("%s of %s = %q, want %q", key, kind, got[key], want[key])
			}
		}
	}
}

func TestWhatCannotBeConverted(t *testing.T) {
	for want, pair := range map[string][]string{
		`type "mamba"`:          {"llama", "mamba"},
		"stored as FP16":        {"BF16", "FP16"},
		"attn_v.weight: EOF":    {"[20,36]", "[20,99]"},
		"tokenizer_config.json": {`"chat_template"`, "chat_template"},
	} {
		if _, err := convert(t.Context(), t, pair...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := convert(ctx, t); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: %v", err)
	}
}
