package record

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A request is one that followed an action.
type request struct {
	*Request

	// writes is set if it may have changed something, and carries if it holds what had been entered.
	writes, carries bool
}

// attach gives each action the requests that followed it, less those that the page sends by itself.
func attach(actions []*action, r Recording) {
	all := slices.Clone(r.Requests)
	site, _ := url.Parse(r.URL) // it has been loaded
	for _, e := range r.Events {
		if e.Kind == page.Messaged && site != nil {
			all = append(all, &Request{Request: wire.ParseMessage(site, []byte(e.Value)), At: e.At, Status: http.StatusOK})
		}
	}
	slices.SortStableFunc(all, func(a, b *Request) int { return a.At.Compare(b.At) })
	routine, begun := map[string]bool{}, 0
	for _, q := range all {
		for begun < len(actions) && !actions[begun].at.After(q.At) {
			begun++
		}
		if begun == 0 {
			routine[q.Routine()] = true
			continue
		}
		a := actions[begun-1]
		carries := slices.ContainsFunc(actions[:begun], func(entered *action) bool { return holds(q, entered) })
		own := q.Navigates || wire.SameSite(task.Host(q.URL), task.Host(a.address()))
		// What a page repeats while someone types is its own.
		if a.method == page.Fill && !carries && !q.Navigates && !q.Safe() && q.Report() {
			routine[q.Routine()] = true
		}
		switch {
		case q.Method == http.MethodOptions, q.Asset(), q.Counter():
		case !carries && (q.Report() || routine[q.Routine()] && !q.Navigates && !q.Safe()):
		case !own && !carries && q.Method != http.MethodPut && q.Method != http.MethodPatch && q.Method != http.MethodDelete:
		default:
			writes := q.Safe() && own && q.Changes() || !q.Safe() && !q.Search()
			a.requests = append(a.requests, &request{Request: q, writes: writes, carries: carries})
		}
	}
}

// holds reports whether a request has what an action entered.
func holds(q *Request, a *action) bool {
	if a.method != page.Fill && a.method != page.Select || a.value == "" {
		return false
	}
	v := wire.Value{Texts: []string{a.value, a.codes}}
	v.Day, _ = literal.Day(a.value)
	return q.Carries(v)
}

// writes returns the action's requests that may have changed something.
func (a *action) writes() []*request {
	return slices.DeleteFunc(slices.Clone(a.requests), func(q *request) bool { return !q.writes })
}

func (a *action) wrote() bool { return a.sent(func(q *request) bool { return q.writes }) }

func (a *action) sent(fits func(*request) bool) bool { return slices.ContainsFunc(a.requests, fits) }

var credential = regexp.MustCompile(`(?i)pass|pwd|otp|totp|[2m]fa`)

// MayCommit reports a request that must not leave before the row is known to be on its way. It errs towards yes,
// since only the whole recording tells what the commit was.
func MayCommit(q *wire.Request, row task.Row) bool {
	carries := slices.ContainsFunc(row.Names(), func(name string) bool {
		const shortest = 3 // a shorter value is in any request by chance
		text, _ := row.Text(name)
		return len(text) >= shortest && q.Carries(wire.Value{Texts: []string{text}})
	})
	switch {
	case q.Asset() || q.Method == http.MethodOptions || q.Counter() || q.Search():
		return false
	case q.Safe():
		return q.Changes() || carries
	}
	signsIn := signInWord.MatchString(q.URL) &&
		slices.ContainsFunc(q.Fields, func(f wire.Field) bool { return credential.MatchString(f.Name) })
	return carries || !signsIn
}
