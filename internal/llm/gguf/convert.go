// Package gguf repacks a model as its makers publish it, in safetensors, into the one file that llama.cpp loads.
// It knows Llama and Granite models with a byte-level BPE tokenizer, which are those that rote offers to fetch.
package gguf

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Convert writes the model in dir to w, with its weights unchanged.
// Splitter is llama.cpp's name for the way in which the tokenizer splits text into words.
func Convert(ctx context.Context, w io.Writer, dir, splitter string) error {
	var c config
	if err := readJSON(filepath.Join(dir, "config.json"), &c); err != nil {
		return err
	}
	if c.Type != "llama" && c.Type != "granite" {
		return fmt.Errorf("cannot repack a model of type %q", c.Type)
	}
	vocabulary, err := readTokenizer(dir, c, splitter)
	if err != nil {
		return err
	}
	tensors, err := readTensors(dir, c)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<20)
	if _, err := out.Write(header(append(c.entries(), vocabulary...), tensors)); err != nil {
		return err
	}
	for _, t := range tensors {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := t.copyTo(out); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return out.Flush()
}

// config is a model's config.json.
type config struct {
	Type        string  `json:"model_type"`
	Layers      uint32  `json:"num_hidden_layers"`
	Context     uint32  `json:"max_position_embeddings"`
	Hidden      uint32  `json:"hidden_size"`
	FeedForward uint32  `json:"intermediate_size"`
	Heads       uint32  `json:"num_attention_heads"`
	KeyHeads    uint32  `json:"num_key_value_heads"`
	Vocabulary  uint32  `json:"vocab_size"`
	RopeBase    float32 `json:"rope_theta"`
	Epsilon     float32 `json:"rms_norm_eps"`
	BOS         uint32  `json:"bos_token_id"`
	EOS         uint32  `json:"eos_token_id"`

	// Only Granite has these.
	AttentionScale float32 `json:"attention_multiplier"`
	EmbeddingScale float32 `json:"embedding_multiplier"`
	ResidualScale  float32 `json:"residual_multiplier"`
	LogitScale     float32 `json:"logits_scaling"`
}

func (c config) entries() []entry {
	own := []entry{
		{"block_count", c.Layers}, {"context_length", c.Context}, {"embedding_length", c.Hidden},
		{"feed_forward_length", c.FeedForward}, {"attention.head_count", c.Heads}, {"attention.head_count_kv", c.KeyHeads},
		{"attention.layer_norm_rms_epsilon", c.Epsilon}, {"rope.freq_base", c.RopeBase}, {"vocab_size", c.Vocabulary},
	}
	if c.Type == "granite" {
		own = append(own, entry{"attention.scale", c.AttentionScale}, entry{"embedding_scale", c.EmbeddingScale},
			entry{"residual_scale", c.ResidualScale}, entry{"logit_scale", c.LogitScale})
	}
	for i := range own {
		own[i].key = c.Type + "." + own[i].key
	}
	return append([]entry{{"general.architecture", c.Type}}, own...)
}

// A merge is a pair of tokens, which tokenizer.json spells as a list or with a space between.
type merge string

func (m *merge) UnmarshalJSON(text []byte) error {
	var pair [2]string
	if json.Unmarshal(text, &pair) != nil {
		return json.Unmarshal(text, (*string)(m))
	}
	*m = merge(pair[0] + " " + pair[1])
	return nil
}

// The kinds of token, as llama.cpp numbers them.
const (
	normalToken  = 1
	controlToken = 3
)

func readTokenizer(dir string, c config, splitter string) ([]entry, error) {
	var tokenizer struct {
		Added []struct {
			ID      uint32
			Content string
		} `json:"added_tokens"`
		Model struct {
			Vocab  map[string]uint32
			Merges []merge
		}
	}
	var options struct {
		Template string `json:"chat_template"`
		AddBOS   bool   `json:"add_bos_token"`
	}
	if err := readJSON(filepath.Join(dir, "tokenizer.json"), &tokenizer); err != nil {
		return nil, err
	}
	if err := readJSON(filepath.Join(dir, "tokenizer_config.json"), &options); err != nil {
		return nil, err
	}
	tokens, kinds := make([]string, c.Vocabulary), make([]int32, c.Vocabulary)
	for token, id := range tokenizer.Model.Vocab {
		tokens[id], kinds[id] = token, normalToken
	}
	for _, token := range tokenizer.Added {
		tokens[token.ID], kinds[token.ID] = token.Content, controlToken
	}
	merges := make([]string, len(tokenizer.Model.Merges))
	for i, m := range tokenizer.Model.Merges {
		merges[i] = string(m)
	}
	return []entry{
		{"tokenizer.ggml.model", "gpt2"}, {"tokenizer.ggml.pre", splitter}, {"tokenizer.ggml.tokens", tokens},
		{"tokenizer.ggml.token_type", kinds}, {"tokenizer.ggml.merges", merges}, {"tokenizer.ggml.bos_token_id", c.BOS},
		{"tokenizer.ggml.eos_token_id", c.EOS}, {"tokenizer.ggml.add_bos_token", options.AddBOS},
		{"tokenizer.chat_template", options.Template},
	}, nil
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return nil
}
