package embedded

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// Packages put Postgres's server programs outside PATH, in a folder per major version.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*",
	"/opt/homebrew/opt/postgresql@*/bin", "/usr/local/opt/postgresql@*/bin",
}

var firstNumber = regexp.MustCompile(`\d+`)

// programs returns the folder that holds initdb, postgres and pg_dump
// of one major version, or of the newest if major is empty.
func programs(major string) (string, error) {
	dirs := map[int]string{}
	add := func(dir, label string) {
		if v, err := strconv.Atoi(firstNumber.FindString(label)); err == nil && exists(filepath.Join(dir, "initdb")) {
			dirs[v] = dir
		}
	}
	for _, pattern := range installPatterns {
		found, _ := filepath.Glob(pattern) // The patterns are well formed.
		for _, dir := range found {
			add(dir, dir)
		}
	}
	if program, err := exec.LookPath("postgres"); err == nil {
		// PATH may hold links to some of the programs only.
		program, _ = filepath.EvalSymlinks(program)
		if said, err := exec.Command(program, "--version").Output(); err == nil {
			add(filepath.Dir(program), string(said))
		}
	}
	if len(dirs) == 0 {
		return "", errors.New("the Postgres server is not installed: run `apt install postgresql` " +
			"or `brew install postgresql@17`, or set ROTE_DATABASE_URL and ROTE_REDIS_URL to servers of your own")
	}
	if major == "" {
		return dirs[slices.Max(slices.Collect(maps.Keys(dirs)))], nil
	}
	if v, _ := strconv.Atoi(major); dirs[v] != "" {
		return dirs[v], nil
	}
	return "", fmt.Errorf("the data under ROTE_HOME needs Postgres %s, which is not installed: install it; "+
		"to move to a newer one, then run `rote backup`, and `rote restore` with a new ROTE_HOME", major)
}

// FindPostgres says how to install the Postgres server, if it is missing.
func FindPostgres() error {
	_, err := programs("")
	return err
}

// FindRedis returns the path of Redis's or Valkey's server, or says how to install one.
func FindRedis() (string, error) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	return "", errors.New("redis-server is not installed: run `apt install redis-server` or `brew install redis`, " +
		"or set ROTE_DATABASE_URL and ROTE_REDIS_URL to servers of your own")
}
