package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rote/rote/internal/act/record"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/task"
)

// A RecordRequest says what to record.
type RecordRequest struct {
	// Name is the new task's, and File what errors call it.
	Name, File string
	// URL is where the browser opens. It may hold {{variables}}.
	URL string
	// Earlier is the text of a task file to add the recording to. Its name and URL then stand in for the above.
	Earlier []byte
	// Rows are the first of the user's file, and Row is the index of the one to enter.
	Rows []task.Row
	Row  int
	// Login names one that is signed in, to begin with.
	Login string
	// Resend lets a row be recorded that was sent before.
	Resend bool
	// Ready is called once the page is open. Closing Stop ends the recording, as the end of its context does.
	Ready func(signedIn bool)
	Stop  <-chan struct{}
}

// A Recorded is a task that was made of a recording.
type Recorded struct {
	*record.Result

	// Job stands for the row, if that was or may have been sent.
	Job int64
	// Unmerged is why the recording could not be added to the earlier task. File then holds it alone.
	Unmerged error
}

// CanRecord returns why no browser can be shown here, or nil.
func CanRecord(s settings.Settings) error { return browser.Configured(nil, s).CanShow() }

// A recorder keeps the books of one recording.
type recorder struct {
	*App
	RecordRequest

	options record.Options
	// stub stands for the task until there is one.
	stub *task.Task

	mu  sync.Mutex
	job int64
	// hosts holds those that the job is marked for, and failure why it could not be.
	hosts   []string
	failure error
}

func (a *App) newRecorder(ctx context.Context, q RecordRequest) (*recorder, error) {
	r := &recorder{App: a, RecordRequest: q}
	r.options = record.Options{Name: q.Name, File: q.File, Rows: q.Rows, Row: q.Row, Login: q.Login, SignedIn: q.Login != ""}
	r.options.SecretName = func(s record.Secret) string { return r.freeSecret(context.WithoutCancel(ctx), s) }
	if q.Login == "" {
		const longest = 40
		base := fmt.Sprintf("%.*s", longest, cmp.Or(strings.Join(literal.Words(q.Name), "-"), "login"))
		// A login of that name may be another account's.
		for n := 1; r.options.Login == ""; n++ {
			name := strings.TrimSuffix(fmt.Sprint(base, "-", n), "-1")
			if known, err := a.Vault.Login(ctx, name); err != nil {
				return nil, err
			} else if known.Session == nil && known.Failure == "" {
				r.options.Login = name
			}
		}
	}
	secrets, err := a.Vault.Secrets(ctx)
	r.options.HasSeed = slices.ContainsFunc(secrets, func(s vault.Secret) bool { return s.Variable == "totp."+r.options.Login })
	return r, err
}

// freeSecret returns a variable that is not taken, or that holds this very secret already.
func (r *recorder) freeSecret(ctx context.Context, s record.Secret) string {
	known, _ := r.Vault.Secrets(ctx) // storing it will fail too
	for n := 1; ; n++ {
		name := strings.TrimSuffix(fmt.Sprint(s.Variable, "-", n), "-1")
		if !slices.ContainsFunc(known, func(old vault.Secret) bool { return old.Variable == name }) {
			return name
		}
		if old, err := r.Vault.Secret(ctx, name); err == nil {
			if value, err := old.For(s.Host); err == nil && value == s.Value {
				return name
			}
		}
	}
}

func (r *recorder) row(at int) task.Row {
	if at < len(r.Rows) {
		return r.Rows[at]
	}
	return task.Row("{}")
}

// Stub returns a task that sends nothing, under a name and an address. A job of it says to record again.
func Stub(name, address string) (*task.Task, error) {
	t := &task.Task{Name: name, URL: address}
	t.Steps = []task.Step{{Fail: "the recording was not finished: run `rote record` again"}}
	return t, t.Check()
}

// Record opens a browser for a person, and makes a task of what they do there. Before anything leaves that may be the
// commit, the row is stored as in doubt. So it is not sent again, however the recording ends.
func (a *App) Record(ctx context.Context, q RecordRequest) (*Recorded, error) {
	var earlier *task.Task
	if q.Earlier != nil {
		var err error
		if earlier, err = task.Parse(q.File, q.Earlier); err != nil {
			return nil, err
		} else if len(earlier.Steps) == 0 || earlier.GroupBy != "" {
			return nil, BadTask.errorf("%s: a recording can only be added to a task with `steps`, and without `group_by`", q.File)
		}
		q.Name, q.URL = earlier.Name, cmp.Or(q.URL, earlier.URL, "{{url}}")
		if l := earlier.Login; l != nil {
			q.Login = cmp.Or(q.Login, l.Name)
		}
	}
	r, err := a.newRecorder(ctx, q)
	if err != nil {
		return nil, err
	}
	address, err := r.begin(ctx, earlier)
	if err != nil {
		return nil, err
	}
	start, err := r.startingState(ctx, earlier, address)
	if err != nil {
		return nil, err
	}
	recording, session, err := r.tape(ctx, browser.Visit{URL: address, State: start})
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // Ctrl-C is one way to finish
	done := new(Recorded)
	if earlier != nil {
		done.Result, done.Unmerged = record.Add(q.Earlier, recording, r.options)
	}
	if earlier == nil || done.Unmerged != nil {
		done.Result, err = record.Compose(recording, r.options)
	}
	if err == nil && done.NeedsPerson && session != nil && done.Task.Login != nil {
		err = a.Vault.SignedIn(ctx, done.Task.Login.Name, vault.Session{State: *session})
	}
	return done, errors.Join(err, r.failure, r.settle(ctx, done))
}

// begin returns the address at which the row begins, unless the row has been sent.
func (r *recorder) begin(ctx context.Context, earlier *task.Task) (address string, err error) {
	row := r.row(r.Row)
	addDates, err := task.DateAdder(time.Now(), task.Variables(r.URL))
	if err != nil {
		return "", err
	}
	if address, err = addDates(row).FillURL(r.URL); err != nil {
		return "", err
	}
	if r.stub, err = Stub(r.Name, strings.NewReplacer("{", "%7B", "}", "%7D").Replace(address)); err != nil {
		return "", err
	}
	if len(r.Rows) == 0 || r.Resend {
		return address, nil
	}
	job, err := r.Queue.SentBy(ctx, cmp.Or(earlier, r.stub), row, address)
	if err == nil && job != 0 {
		err = Conflict.errorf("the task %q has sent row %d, may have, or is about to: see `rote explain %d`. "+
			"Record another with --row, or pass --resend to send this one again", r.Name, r.Row+1, job)
	}
	return address, err
}

// startingState returns the state in which the browser begins, or nil if it begins signed out. The login of an earlier
// task is signed in as for a job. If that fails, the person can still sign in by hand.
func (r *recorder) startingState(ctx context.Context, earlier *task.Task, address string) (*page.State, error) {
	if r.Login == "" {
		return nil, nil //nolint:nilnil // signed out
	}
	if earlier != nil && earlier.Login != nil && earlier.Login.Name == r.Login {
		r.options.TaskLogin = earlier.Login
		err := r.WithWorker(ctx, func(w *Worker) error { return w.ReadySession(ctx, earlier, address) })
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			r.Log.Warn().Msgf("the browser opens signed out: %v", err)
			return nil, nil //nolint:nilnil // signed out
		}
	}
	known, err := r.Vault.Login(ctx, r.Login)
	switch {
	case err != nil:
		return nil, err
	case known.Session != nil:
		return &known.Session.State, nil
	case earlier == nil:
		return nil, Conflict.errorf("the login %s is not signed in: run `rote login %[1]s --url URL`", r.Login)
	}
	return nil, nil //nolint:nilnil // signed out
}

// tape shows the browser until the person is done. It returns what they did, and the state that they left it in.
func (r *recorder) tape(ctx context.Context, visit browser.Visit) (recording record.Recording, state *page.State, err error) {
	g, err := guard.New(settings.AllowHosts.Get(r.settings))
	if err != nil {
		return recording, nil, err
	}
	pool := browser.NewPool(browser.Configured(g, r.settings))
	defer pool.Close()
	lasting := context.WithoutCancel(ctx)
	t := &taping{row: r.row(r.Row), finished: make(chan struct{}, 1), recording: record.Recording{URL: visit.URL}}
	t.intend = func(from string) error { return r.intend(lasting, from) }
	window, err := pool.Open(ctx, visit, browser.Hooks{Visible: true, Observe: t.observe, Intercept: t.intercept})
	if err != nil {
		return recording, nil, err
	}
	if _, _, err := window.Goto(ctx, visit.URL); err != nil {
		window.Close()
		return recording, nil, err
	}
	r.Ready(visit.State != nil)
	t.await(ctx, window, r.Stop)
	brief, cancel := context.WithTimeout(lasting, 5*time.Second)
	defer cancel()
	state, _ = window.State(brief) // of a window that was closed, there are only the cookies
	window.Close()
	recording, cut := t.taken()
	if cut {
		r.Log.Warn().Msgf("a recording can have at most %d clicks and fields, so it was ended there", maxInputs)
	}
	return recording, state, nil
}

const doubtedReason = "the row was being sent by hand when `rote record` ended, so look at the site"

// intend stores the row as in doubt, for the host that the recording began on and for that of the present page.
func (r *recorder) intend(ctx context.Context, address string) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if host := task.Host(address); r.job == 0 {
		r.job, err = r.Queue.IntendByHand(ctx, r.stub, r.row(r.Row), doubtedReason, address)
		r.hosts = []string{host}
	} else if !slices.Contains(r.hosts, host) && strings.HasPrefix(address, "http") {
		there := *r.stub
		there.URL = strings.NewReplacer("{", "%7B", "}", "%7D").Replace(address)
		if err = r.Queue.AssignByHand(ctx, r.job, &there, r.row(r.Row), doubtedReason); err == nil {
			r.hosts = append(r.hosts, host)
		}
	}
	if err != nil {
		r.failure = fault.New(fault.Unconfirmed, "a request was kept in, as the row could not be stored first: %w", err)
		r.Log.Error().Msg(r.failure.Error())
		return r.failure
	}
	return nil
}

// settle stores the secrets of a recording, and what has become of its row.
func (r *recorder) settle(ctx context.Context, done *Recorded) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range done.Secrets {
		if _, unknown := r.Vault.Secret(ctx, s.Variable); unknown != nil {
			err = errors.Join(err, r.Vault.Set(ctx, s.Variable, s.Value, []string{s.Host}))
		}
	}
	if r.job != 0 && (done.Sending == record.NotSent || done.Row != r.Row) {
		err, r.job = errors.Join(err, r.Queue.WithdrawByHand(ctx, r.job)), 0
	}
	for _, other := range done.Others {
		err = errors.Join(err, r.doubtOther(ctx, done, other))
	}
	if done.Sending == record.NotSent {
		return err
	}
	var failed error
	if r.job == 0 {
		r.job, failed = r.Queue.IntendByHand(ctx, r.stub, r.row(done.Row), doubtedReason)
	}
	doubt := "it is not known whether the recording sent this row, so look at the site"
	if done.Sending == record.Sent {
		doubt = ""
	}
	if done.Job = r.job; failed == nil {
		failed = r.Queue.AssignByHand(ctx, r.job, cmp.Or(done.Task, r.stub), r.row(done.Row), doubt)
	}
	return errors.Join(err, failed)
}

// doubtOther stores as in doubt a further row that the person went on to enter, unless it is known as sent.
func (r *recorder) doubtOther(ctx context.Context, done *Recorded, at int) error {
	t, row := cmp.Or(done.Task, r.stub), r.row(at)
	job, err := r.Queue.SentBy(ctx, t, row, r.stub.URL)
	if err != nil || job != 0 {
		return err
	}
	const doubt = "this row was entered by hand after the one that was recorded, so look at the site"
	if job, err = r.Queue.IntendByHand(ctx, r.stub, row, doubt); err != nil {
		return err
	}
	done.Notes = append(done.Notes, fmt.Sprintf("Row %d was entered too, so it is in doubt. "+
		"Look at the site, and then run `rote resolve %d --done` or `--not-done`.", at+1, job))
	return r.Queue.AssignByHand(ctx, job, t, row, doubt)
}

// Import makes a task of a file of Chrome's Recorder. The row whose values it holds is stored as in doubt, since the
// file does not say whether it was sent.
func (a *App) Import(ctx context.Context, q RecordRequest, flow []byte) (*Recorded, error) {
	r, err := a.newRecorder(ctx, q)
	if err != nil {
		return nil, err
	}
	result, err := record.Import(flow, r.options)
	if err != nil {
		return nil, BadInput.errorf("%w", err)
	}
	done, row := &Recorded{Result: result}, r.row(result.Row)
	address, err := result.Task.PageURL(row)
	if err != nil {
		return nil, err
	}
	if r.stub, err = Stub(q.Name, address); err != nil {
		return nil, err
	}
	// Importing a file again makes no second doubt.
	if done.Job, err = a.Queue.SentBy(ctx, result.Task, row, address); err != nil {
		return nil, err
	} else if done.Job != 0 || len(q.Rows) == 0 {
		result.Sending = record.NotSent
	}
	return done, r.settle(ctx, done)
}
