package local

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
)

func findProgram(name string) (string, error) {
	program, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH: install llama.cpp, as with `brew install llama.cpp` or "+
			"`conda install -c conda-forge llama.cpp`, or from https://github.com/ggml-org/llama.cpp/releases", name)
	}
	return program, nil
}

// FindServer says how to install llama.cpp's server, if it is missing.
func FindServer() error {
	_, err := findProgram("llama-server")
	return err
}

// llama.cpp needs none of rote's settings, and with LLAMA_API_KEY its server would refuse rote's calls.
var secretVariable = regexp.MustCompile(`^(ROTE_|OPENAI_|LLAMA_API_KEY=)`)

func withoutSecrets(environment []string) []string {
	return slices.DeleteFunc(environment, secretVariable.MatchString)
}
