package gguf

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A tensor is an array of bfloat16 numbers in a safetensors file.
type tensor struct {
	name, file   string
	shape        []int64
	offset, size int64
	// heads is set for the query and key weights, whose rows llama.cpp wants in another order.
	heads int64
}

var tensorNames = strings.NewReplacer(
	"model.embed_tokens", "token_embd", "model.norm", "output_norm", "lm_head", "output", "model.layers", "blk",
	"input_layernorm", "attn_norm", "post_attention_layernorm", "ffn_norm",
	"self_attn.q_proj", "attn_q", "self_attn.k_proj", "attn_k", "self_attn.v_proj", "attn_v", "self_attn.o_proj", "attn_output",
	"mlp.gate_proj", "ffn_gate", "mlp.up_proj", "ffn_up", "mlp.down_proj", "ffn_down")

func readTensors(dir string, c config) (tensors []tensor, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range entries {
		if filepath.Ext(file.Name()) != ".safetensors" {
			continue
		}
		some, err := readIndex(filepath.Join(dir, file.Name()), c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		tensors = append(tensors, some...)
	}
	slices.SortFunc(tensors, func(a, b tensor) int { return cmp.Compare(a.name, b.name) })
	return tensors, nil
}

// readIndex reads the start of a safetensors file: a length, and then that much JSON.
func readIndex(path string, c config) (tensors []tensor, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var length int64
	if err := binary.Read(f, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	var index map[string]struct {
		Dtype   string
		Shape   []int64
		Offsets [2]int64 `json:"data_offsets"`
	}
	if err := json.NewDecoder(io.LimitReader(f, length)).Decode(&index); err != nil {
		return nil, err
	}
	delete(index, "__metadata__")
	for name, stored := range index {
		if stored.Dtype != "BF16" {
			return nil, fmt.Errorf("%s is stored as %s, not BF16", name, stored.Dtype)
		}
		from, to := stored.Offsets[0], stored.Offsets[1]
		t := tensor{name: tensorNames.Replace(name), file: path, shape: stored.Shape, offset: 8 + length + from, size: to - from}
		if strings.HasSuffix(t.name, "attn_q.weight") {
			t.heads = int64(c.Heads)
		} else if strings.HasSuffix(t.name, "attn_k.weight") {
			t.heads = int64(c.KeyHeads)
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

// isVector is true for the weights of a norm, which llama.cpp takes only as float32.
func (t tensor) isVector() bool { return len(t.shape) == 1 }

// written returns the tensor's type and length in the new file.
func (t tensor) written() (kind uint32, size int64) {
	if t.isVector() {
		return float32Tensor, 2 * t.size
	}
	return bfloat16Tensor, t.size
}

func (t tensor) copyTo(w io.Writer) error {
	f, err := os.Open(t.file)
	if err != nil {
		return err
	}
	defer f.Close()
	data := make([]byte, t.size)
	if _, err := f.ReadAt(data, t.offset); err != nil {
		return err
	}
	if t.isVector() {
		data = widen(data)
	} else if t.heads > 0 {
		data = interleave(data, t.shape[0], t.heads)
	}
	if _, err = w.Write(data); err == nil {
		_, err = w.Write(padding(int64(len(data))))
	}
	return err
}

// widen turns bfloat16 numbers into float32, of which they are the upper halves.
func widen(data []byte) (wide []byte) {
	for number := range slices.Chunk(data, 2) {
		wide = append(wide, 0, 0, number[0], number[1])
	}
	return wide
}

// interleave takes the rows of each head from its two halves in turn. The rotary embedding pairs
// a row with the one half a head further on in the makers' code, and with its neighbour in llama.cpp.
func interleave(data []byte, rows, heads int64) []byte {
	mixed, row := make([]byte, 0, len(data)), len(data)/int(rows)
	for head := range slices.Chunk(data, len(data)/int(heads)) {
		first, second := head[:len(head)/2], head[len(head)/2:]
		for i := 0; i < len(first); i += row {
			mixed = append(append(mixed, first[i:i+row]...), second[i:i+row]...)
		}
	}
	return mixed
}
