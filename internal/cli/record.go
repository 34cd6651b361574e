package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/act/record"
	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/task"
)

// comparedRows is how many rows are read to tell a key from a value that many share.
const comparedRows = 5000

type recordFlags struct {
	out, add, from, login string
	row                   int
	resend                bool
	file                  input.Source
}

func recordCommand(a *program) *cobra.Command {
	var f recordFlags
	cmd := &cobra.Command{
		Use:   "record [URL] [--inputs FILE] --out TASK",
		Short: "Make a task by doing it once in a browser",
		Long: "Open a browser, in which you enter one row of a file as you always do. rote writes a task that does the same\n" +
			"for the other rows, with no model. It stores your password as a secret, and does not send that row again.",
		Example: "  rote record https://erp.example/suppliers --inputs suppliers.csv --out suppliers.yaml\n" +
			"  rote record --add suppliers.yaml --inputs suppliers.csv --row 2\n" +
			"  rote record --from chrome-recording.json --inputs suppliers.csv --out suppliers.yaml",
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.record(cmd.Context(), f, strings.Join(args, ""))
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.out, "out", "o", "", "the task `FILE` to write; the task is named after it")
	flags.StringVar(&f.add, "add", "", "add another row's way through the site to a task `FILE`, as a branch")
	flags.StringVar(&f.from, "from", "", "import a `FILE` that Chrome's Recorder has exported as JSON, and open no browser")
	flags.StringVarP(&f.file.Name, "inputs", "i", "", "a `FILE` of rows, whose columns become the task's variables")
	flags.IntVar(&f.row, "row", 1, "the row that you will enter, counted from the first below the header")
	flags.StringVar(&f.login, "login", "", "begin signed in, with the login of this `NAME`")
	flags.BoolVar(&f.resend, "resend", false, "record a row that the task has sent already")
	flags.StringVar(&f.file.Encoding, "encoding", "", "the encoding of an input file that is not UTF-8, such as windows-1252")
	flags.StringVar(&f.file.Sheet, "sheet", "", "the sheet of a workbook that holds the rows")
	flags.StringVar(&f.file.HiddenRows, "hidden-rows", "", "skip or read the rows that a sheet hides or filters out")
	cmd.MarkFlagsMutuallyExclusive("add", "from")
	cmd.MarkFlagsMutuallyExclusive("add", "out")
	return cmd
}

func (a *program) record(ctx context.Context, f recordFlags, address string) error {
	q, err := f.request(address)
	if err != nil {
		return err
	}
	if q.Rows, err = a.recordedRows(ctx, f); err != nil {
		return err
	}
	var flow []byte
	if f.from != "" {
		flow, err = readAtMost(f.from, record.MaxImportBytes+1)
	} else if err = app.CanRecord(a.settings); err != nil {
		err = errors.Join(err, errors.New("or record in Chrome's own Recorder on another machine, export that as JSON, "+
			"and run `rote record --from FILE`"))
	}
	if err != nil {
		return err
	}
	// A folder that cannot be written to is found before the work is done, not after.
	draft, err := os.CreateTemp(filepath.Dir(q.File), ".rote-record-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", q.File, errors.Unwrap(err))
	}
	if err := errors.Join(draft.Close(), os.Remove(draft.Name())); err != nil {
		return err
	}
	return a.connect(ctx, func(c *app.App) (err error) {
		var done *app.Recorded
		if f.from != "" {
			if done, err = c.Import(ctx, q, flow); done == nil {
				return fmt.Errorf("%s: %w", f.from, err)
			}
		} else {
			stop := make(chan struct{})
			q.Stop, q.Ready = stop, func(signedIn bool) { a.invite(q, signedIn, stop) }
			done, err = c.Record(ctx, q)
		}
		if done == nil {
			return err
		}
		return errors.Join(a.writeRecorded(f, q, done, draft.Name()), err)
	})
}

// request checks the flags, and reads the task that is to be added to.
func (f recordFlags) request(address string) (q app.RecordRequest, err error) {
	q = app.RecordRequest{File: cmp.Or(f.add, f.out), URL: address, Row: f.row - 1, Login: f.login, Resend: f.resend}
	// A task that is called as its host is taken for an agent's, whose rows are known only while its steps stay the same.
	q.Name = strings.ReplaceAll(strings.TrimSuffix(filepath.Base(q.File), filepath.Ext(q.File)), ".", "-")
	switch _, absent := os.Lstat(q.File); {
	case q.File == "":
		return q, errors.New("name the task file to write, as in --out suppliers.yaml")
	case f.from != "" && address != "":
		return q, errors.New("give either a URL to record at, or --from")
	case f.from == "" && f.add == "" && address == "":
		return q, errors.New("give the URL at which the work begins, or a file of Chrome's Recorder with --from")
	case f.row < 1 || f.row > 1 && f.file.Name == "":
		return q, errors.New("--row counts the rows of --inputs, from 1")
	case f.add != "" && f.file.Name == "":
		return q, errors.New("--add needs the --inputs, and the --row that goes the other way")
	case f.add != "":
		if _, err := task.Load(f.add); err != nil {
			return q, err
		}
		q.Earlier, err = os.ReadFile(f.add)
	case !errors.Is(absent, fs.ErrNotExist):
		return q, fmt.Errorf("%s exists; remove it, choose another name, or add to it with --add", q.File)
	}
	return q, err
}

func readAtMost(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// recordedRows returns the first rows of the file, as a run would read them.
func (a *program) recordedRows(ctx context.Context, f recordFlags) (rows []task.Row, err error) {
	source := f.file
	if source.Name == "" {
		return nil, nil
	}
	stub, err := app.Stub("record", "https://example.com/")
	if err != nil {
		return nil, err
	}
	opened, err := a.openRows(ctx, source.Name)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	source.Reader, source.KeepInvalid = opened, true
	for row, err := range source.Rows(stub, time.Now()) {
		if err != nil && (len(rows) == f.row-1 || !fault.Is(err, fault.BadInput)) {
			return nil, err
		} else if err != nil {
			row = task.Row("{}") // it keeps its number
		}
		if rows = append(rows, row); len(rows) >= max(f.row, comparedRows) {
			break
		}
	}
	if len(rows) < f.row {
		return nil, fmt.Errorf("%s has %s, so there is no row %d", source.Name, counted(int64(len(rows)), "row"), f.row)
	}
	return rows, nil
}

// invite tells the person what to do, and closes stop when they press Enter.
func (a *program) invite(q app.RecordRequest, signedIn bool, stop chan<- struct{}) {
	signIn := "Sign in if the site asks, and do"
	if signedIn {
		signIn = "You are signed in. Do"
	}
	if len(q.Rows) == 0 {
		a.say("Recording. %s the job once in the browser. What you save there is really saved.", signIn)
	} else {
		a.say("Recording. %s the job once in the browser, with row %d. What you save there is really saved.", signIn, q.Row+1)
		row := q.Rows[q.Row]
		for _, name := range row.Names() {
			value, _ := row.Text(name)
			if record.SecretColumn(name) {
				value = "(not shown)"
			}
			a.say("  %s: %s", printable(name), printable(value))
		}
	}
	a.say("When the site has answered, click \"Finish recording\", close the window, or press Enter here.")
	go func() {
		if _, err := bufio.NewReader(a.stdin).ReadString('\n'); err == nil { // with no terminal, the window ends it
			close(stop)
		}
	}()
}

// writeRecorded writes a task by way of a file beside it, and says what its owner should know.
func (a *program) writeRecorded(f recordFlags, q app.RecordRequest, done *app.Recorded, draft string) (err error) {
	file := q.File
	if done.Unmerged != nil {
		file = strings.TrimSuffix(file, filepath.Ext(file)) + fmt.Sprintf(".row%d.yaml", done.Row+1)
	}
	if len(done.File) > 0 {
		const readable = 0o644 // it holds no secret
		if err = os.WriteFile(draft, done.File, readable); err == nil {
			err = os.Rename(draft, file)
		}
		if _, failed := a.stdout.Write(done.File); err == nil && failed == nil {
			a.say("Wrote %s.", file)
		}
	}
	for _, s := range done.Secrets {
		a.say("The password is stored as {{%s}}, for %s.", s.Variable, s.Host)
	}
	for _, note := range done.Notes {
		a.say("- %s", printable(note))
	}
	row := fmt.Sprint("Row ", done.Row+1)
	if len(q.Rows) == 0 {
		row = "What you entered"
	}
	switch {
	case done.Sending == record.Sent:
		a.say("%s counts as sent, and a run will not send it again.", row)
	case done.Sending == record.MaybeSent && done.Job != 0:
		a.say("%s may have been sent, so it is in doubt. "+
			"Look at the site, and then run `rote resolve %d --done` or `--not-done`.", row, done.Job)
	case done.Job != 0:
		a.say("%s is known already, as job %d.", row, done.Job)
	}
	if done.Unmerged != nil && done.Task != nil {
		return errors.Join(err, fmt.Errorf("%s is unchanged: %w", q.File, done.Unmerged))
	}
	if err == nil && done.Task != nil && f.file.Name != "" {
		a.say("Next: rote run %s --inputs %s --dry-run --sample 5", file, f.file.Name)
	}
	return err
}
