package store_test

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// owners names, for each table, the only package that writes it. Any store package may read it. The triggers and
// functions in the migrations belong to the schema, and are not checked.
var owners = map[string]string{
	"approvals":        "internal/store/queue",
	"attempts":         "internal/store/queue",
	"audits":           "cache",
	"bad_spans":        "cache",
	"batches":          "internal/store/queue",
	"changes":          "internal/store/reports",
	"corrections":      "cache",
	"crawled":          "internal/store/crawls",
	"crawls":           "internal/store/crawls",
	"exams":            "internal/store/exams",
	"file_folders":     "internal/store/files",
	"files":            "internal/store/files",
	"finished_totals":  "migrations", // by triggers on batches
	"handovers":        "internal/store/queue",
	"intents":          "internal/store/intents",
	"jobs":             "internal/store/queue",
	"leases":           "internal/store/lease",
	"logins":           "internal/store/vault",
	"loose_objects":    "internal/store/files",
	"missed_pages":     "internal/store/series",
	"origin":           "internal/store/queue",
	"outbox":           "internal/store/outbox",
	"outcomes":         "internal/store/learned",
	"partitions":       "migrations", // by rote.make_room and rote.drop_partition
	"pruned":           "internal/store/queue",
	"plans":            "internal/store/learned",
	"recipe_versions":  "cache",
	"recipes":          "cache",
	"reports":          "internal/store/reports",
	"resolutions":      "internal/store/queue",
	"row_marks":        "internal/store/sent",
	"samples":          "cache",
	"schedule_rows":    "internal/store/schedules",
	"schedules":        "internal/store/schedules",
	"secrets":          "internal/store/vault",
	"seen_records":     "internal/store/series",
	"series":           "internal/store/series",
	"task_names":       "internal/store/sent",
	"throughput":       "migrations", // by a trigger on jobs
	"ticks":            "internal/store/schedules",
	"tokens":           "internal/store/tokens",
	"too_deep":         "internal/store/crawls",
	"unknown_outcomes": "internal/store/queue",
	"webhook_keys":     "internal/store/outbox",
	"workers":          "internal/store/queue",
}

// exceptions are the writes by other packages, each with its reason.
var exceptions = map[string]string{
	"migrations writes batches":                "a migration works on the schema of its own version, which the queue's code does not know",
	"jobs writes batches":                      "the public client enqueues without linking the queue, and so Redis",
	"jobs writes jobs":                         "the same",
	"internal/store/queue writes outcomes":     "the statement that resolves a job also stores what its answer means",
	"internal/store/embedded writes batches":   "a restore pauses them in the copy, before that becomes the database",
	"internal/store/embedded writes schedules": "the same",
	"internal/store/embedded writes origin":    "a restore marks the copy as restored",
	"migrations writes row_marks":              "migration 8 fills the table",
	"migrations writes migrations":             "goose's own table holds the notice to older releases",
}

var (
	repository = os.DirFS("../..")
	anySQL     = regexp.MustCompile(`\b(FROM|JOIN|INTO|UPDATE|SELECT|TABLE) rote\.\w`)
	// The last form is the pgx.Identifier of a COPY, whose two strings follow each other.
	write  = regexp.MustCompile(`(?:(?:INTO|UPDATE|DELETE FROM|TRUNCATE)\s+rote\.|"rote" ")(\w+)`)
	create = regexp.MustCompile(`(CREATE|DROP) TABLE rote\.(\w+)`)
)

// literals returns the string literals of a Go file. Those with only a comma between them are joined by a space.
func literals(t *testing.T, name string) string {
	t.Helper()
	source, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(name, -1, len(source)), source, nil, 0)
	var text strings.Builder
	for {
		switch _, kind, literal := s.Scan(); kind {
		case token.EOF:
			return text.String()
		case token.STRING:
			text.WriteString(literal)
		case token.COMMA:
			text.WriteString(" ")
		default:
			text.WriteString(";")
		}
	}
}

func TestEachTableIsWrittenOnlyByItsOwner(t *testing.T) {
	used := map[string]bool{}
	err := fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, pkg := literals(t, name), path.Dir(name)
		inStore := strings.HasPrefix(pkg, "internal/store/") || slices.Contains([]string{"jobs", "cache", "migrations"}, pkg)
		if !inStore && anySQL.MatchString(text) {
			t.Errorf("%s holds SQL, which belongs under internal/store: %s", name, anySQL.FindString(text))
		}
		for _, match := range write.FindAllStringSubmatch(text, -1) {
			table := match[1]
			fact := pkg + " writes " + table
			if used[fact] = true; inStore && owners[table] != pkg && exceptions[fact] == "" {
				t.Errorf("%s writes rote.%s, whose owner is %q", name, table, owners[table])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for fact := range exceptions {
		if !used[fact] {
			t.Errorf("the exception %q is no longer needed", fact)
		}
	}
}

func TestEachTableHasAnOwner(t *testing.T) {
	names, _ := fs.Glob(repository, "migrations/*.sql")
	exists := map[string]bool{}
	for _, name := range names {
		text, err := fs.ReadFile(repository, name)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range create.FindAllStringSubmatch(string(text), -1) {
			exists[match[2]] = match[1] == "CREATE"
		}
	}
	for table := range exists {
		if exists[table] && owners[table] == "" {
			t.Errorf("rote.%s has no owner", table)
		}
	}
	for table := range owners {
		if !exists[table] {
			t.Errorf("no migration makes rote.%s", table)
		}
	}
}
