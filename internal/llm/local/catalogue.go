// Package local gets rote a model that needs no key: it finds one that is already served on this machine,
// fetches one from its makers, and runs one with llama.cpp's server.
package local

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Model is one that rote can fetch.
type Model struct {
	Name, About, Licence string
	// Repository and Revision say where the makers publish it on Hugging Face.
	Repository, Revision string
	Files                []File
	// Splitter is llama.cpp's name for the way in which the tokenizer splits text into words.
	Splitter string
	// Quantization is the type that llama-quantize gives the weights, and Size about the bytes that result.
	Quantization string
	Size         int64
}

// A File is one of a model's files, as published.
type File struct {
	Name   string
	Size   int64
	SHA256 string
}

var smolTokenizer = []File{
	{"tokenizer.json", 2104556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"},
	{"tokenizer_config.json", 3764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"},
}

// Catalogue lists the models that rote can fetch, with the default first.
var Catalogue = []Model{
	{
		Name: "granite-3.3-2b", About: "IBM's Granite 3.3 2B Instruct", Licence: "Apache-2.0",
		Repository: "ibm-granite/granite-3.3-2b-instruct", Revision: "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
		Splitter: "refact", Quantization: "Q4_0", Size: 1453388256,
		Files: []File{
			{"config.json", 787, "9202d328d8368958aab7dad89a8e6aa35c250b3a2eedd2d8850ee0bcceca65f6"},
			{"tokenizer.json", 3476578, "91168e938f05796aa6dcca7e485e4b30ab52785320c7a6391ecef86e6c84681e"},
			{"tokenizer_config.json", 9930, "f65a6a5a911424c85f157c40cfbdf06e025814c755480ba2e998d7fba1178664"},
			{"model-00001-of-00002.safetensors", 4999999840, "12880d33c0ad4726af5cf8c07406905f9b496253c58ee46f52be8bde8ccf2254"},
			{"model-00002-of-00002.safetensors", 67121712, "a8757c5bf7627933e7fddbd9bab0533491b4dc0962820e0617f356ca1a379ffa"},
		},
	},
	{
		Name: "smollm2-1.7b", About: "Hugging Face's SmolLM2 1.7B Instruct", Licence: "Apache-2.0",
		Repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct", Revision: "31b70e2e869a7173562077fd711b654946d38674",
		Splitter: "smollm", Quantization: "Q4_0", Size: 990728320,
		Files: slices.Concat(smolTokenizer, []File{
			{"config.json", 908, "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea"},
			{"model.safetensors", 3422777952, "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"},
		}),
	},
	{
		Name: "smollm2-135m", About: "Hugging Face's SmolLM2 135M Instruct, only for testing a setup", Licence: "Apache-2.0",
		Repository: "HuggingFaceTB/SmolLM2-135M-Instruct", Revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
		Splitter: "smollm", Quantization: "Q8_0", Size: 144810528,
		Files: slices.Concat(smolTokenizer, []File{
			{"config.json", 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"},
			{"model.safetensors", 269060552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"},
		}),
	},
}

// Default returns the model that is fetched when none is named, and used when no other is set up.
func Default() Model { return Catalogue[0] }

// Lookup finds a model of the catalogue by its name.
func Lookup(name string) (Model, bool) {
	for _, m := range Catalogue {
		if strings.EqualFold(m.Name, name) {
			return m, true
		}
	}
	return Model{}, false
}

// Path is where the model is kept under rote's home.
func (m Model) Path(home string) string { return filepath.Join(home, "models", m.Name+".gguf") }

// Fetched reports whether the model is ready to run.
func (m Model) Fetched(home string) bool {
	_, err := os.Stat(m.Path(home))
	return home != "" && err == nil
}

// DownloadSize is the number of bytes that a fetch downloads.
func (m Model) DownloadSize() (size int64) {
	for _, f := range m.Files {
		size += f.Size
	}
	return size
}

// FileOf returns the file that a name stands for, if it is a model of the catalogue or a path that ends in .gguf.
// The file may not exist.
func FileOf(home, name string) (string, bool) {
	if m, ok := Lookup(name); ok {
		return m.Path(home), true
	}
	file, err := filepath.Abs(name)
	return file, err == nil && strings.EqualFold(filepath.Ext(name), ".gguf")
}
