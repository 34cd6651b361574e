// Package doctor checks what rote needs of a machine, by using each thing once.
package doctor

import (
	"context"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/connect"
)

// A Verdict is how a check came out.
type Verdict string

// After a Warning, rote works, but not for every task or not safely. A check
// is Skipped if it needs something that has failed.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
	Skipped Verdict = "skipped"
)

// A Finding is the outcome of one check. It holds no secret.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Fix is empty if there is nothing to fix, or if Detail already says how.
	Fix string `json:"fix,omitempty"`
}

func found(verdict Verdict, format string, args ...any) Finding {
	return Finding{Verdict: verdict, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(how string) Finding {
	f.Fix = how
	return f
}

// An exam is one run of the checks, of which later ones use what earlier ones opened.
type exam struct {
	settings settings.Settings
	// servers and db are nil if Postgres has failed.
	servers *connect.Servers
	db      *pgxpool.Pool
}

// Examine runs every check, whichever fail. Like any command, it starts the
// private servers and migrates the database.
func Examine(ctx context.Context, s settings.Settings) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		e := &exam{settings: s}
		defer func() {
			if e.servers != nil {
				_ = e.servers.Close() // The next command stops them, if this cannot.
			}
		}()
		for _, check := range []struct {
			name string
			run  func(context.Context) Finding
		}{
			{"browser", e.browser}, {"postgres", e.postgres}, {"redis", e.redis}, {"model", e.model}, {"vault", e.vault}, {"disk", e.disk},
		} {
			f := check.run(ctx)
			if f.Check = check.name; !yield(f) {
				return
			}
		}
	}
}
