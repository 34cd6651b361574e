package files

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/testenv"
)

func TestOnlyTheFilesOfAStoredOutcomeAreSeen(t *testing.T) {
	db, _ := testenv.Database(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	_, err := db.Exec(t.Context(), `INSERT INTO rote.batches (name, task) VALUES ('t', '{}')`)
	check(err)
	seen := func() (names string) {
		listed, err := List(t.Context(), db, 1, 0)
		check(err)
		for _, f := range listed {
			names += f.Name
		}
		return names
	}
	// The second attempt's worker dies before its outcome is stored.
	for i, want := range []struct{ staged, published string }{{"", "a"}, {"a", ""}, {"a", "c"}} {
		attempt := Attempt{Batch: 1, Job: 1_000_000_001, Number: i + 1}
		check(Stage(t.Context(), db, attempt, []File{{Kind: Download, Name: "abc"[i : i+1]}}))
		if got := seen(); got != want.staged {
			t.Errorf("attempt %d has staged its file, and %q is seen", i+1, got)
		}
		if want.published == "" {
			continue
		}
		check(pgx.BeginFunc(t.Context(), db, func(tx pgx.Tx) error { return Publish(t.Context(), tx, attempt) }))
		if got := seen(); got != want.published {
			t.Errorf("after attempt %d, %q is seen", i+1, got)
		}
	}
}
