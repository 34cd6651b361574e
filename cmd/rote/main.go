// Rote is a job queue for web work: it reads pages into JSON and fills in
// forms, asking a language model the first few times and replaying after that.
package main

import (
	"os"

	"github.com/rote/rote/internal/cli"
)

func main() { os.Exit(cli.Main()) }
