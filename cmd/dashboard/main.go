// Dashboard is `rote dashboard` as a program of its own.
package main

import (
	"os"

	"github.com/rote/rote/internal/cli"
)

func main() { os.Exit(cli.Main("dashboard")) }
