package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/rs/zerolog"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/store/views"
)

// A console is stderr. On a terminal it keeps a progress bar below whatever else is written.
type console struct {
	file     *os.File
	terminal bool
	// prose is set if messages are plain lines, and not JSON.
	prose bool
	// prompting is set if a person is asked questions, so that progress is not reported.
	prompting bool

	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

func newConsole(f *os.File) *console {
	return &console{file: f, terminal: isTerminal(f) && os.Getenv("TERM") != "dumb", prose: isTerminal(f)}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// above returns a writer to f that first takes the bar out of the way.
func (c *console) above(f *os.File) io.Writer {
	if !isTerminal(f) {
		return f
	}
	return terminalWriter{c, f}
}

type terminalWriter struct {
	console *console
	file    *os.File
}

func (w terminalWriter) Write(p []byte) (int, error) {
	w.console.mu.Lock()
	defer w.console.mu.Unlock()
	if w.console.bar != nil {
		_ = w.console.bar.Clear()
	}
	return w.file.Write(p)
}

func (c *console) showProgress(done, total int64, note string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar == nil {
		c.bar = progressbar.NewOptions64(total+1, progressbar.OptionSetWriter(c.file), progressbar.OptionSetWidth(16),
			progressbar.OptionUseANSICodes(true), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetPredictTime(true))
	}
	if width, _, err := term.GetSize(int(c.file.Fd())); err == nil {
		const barColumns = 42
		note = note[:min(len(note), max(0, width-barColumns))] // a line that wraps cannot be redrawn
	}
	// A bar that reaches its end stays there, but a crawl's total may yet grow.
	c.bar.ChangeMax64(max(total, done+1))
	_ = c.bar.Set64(done)
	c.bar.Describe(note)
}

func (c *console) hideProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar != nil {
		_ = c.bar.Clear()
		c.bar = nil
	}
}

// logger writes for people on a terminal, and JSON elsewhere.
func (c *console) logger(level string) zerolog.Logger {
	out := c.above(c.file)
	if c.prose {
		out = zerolog.ConsoleWriter{Out: out, NoColor: !c.terminal || os.Getenv("NO_COLOR") != "",
			TimeFormat: time.TimeOnly, FormatMessage: func(m any) string {
				text, _ := m.(string)
				return printable(text)
			}}
	}
	least, _ := zerolog.ParseLevel(level) // the setting has been checked
	return zerolog.New(out).Level(least).With().Timestamp().Logger()
}

// say tells the user something: as a plain line on a terminal, and as a log line elsewhere.
func (a *program) say(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); a.console.prose {
		fmt.Fprintln(a.stderr, printable(text))
	} else {
		a.log.Info().Msg(text)
	}
}

// printable keeps text from a page or a file from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

var grouped, counted = app.Grouped, app.Counted

// newTable lines up tab-separated columns when it is flushed.
func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// writeJSON writes one line for each value.
func writeJSON[T any](w io.Writer, values ...T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

// done says what a command did, unless it failed. It returns err.
func (a *program) done(err error, format string, args ...any) error {
	if err == nil {
		a.say(format, args...)
	}
	return err
}

// A listing is how a command prints a list: as a table, or as lines of JSON.
type listing struct {
	asJSON bool
	limit  uint16
}

// mount adds --json and --limit. noun names one item.
func (l *listing) mount(cmd *cobra.Command, noun, plural string, limit uint16) {
	cmd.Flags().BoolVar(&l.asJSON, "json", false, strings.TrimSpace("print one line of JSON for each "+noun))
	cmd.Flags().Uint16Var(&l.limit, "limit", limit, "how many "+strings.TrimSpace(plural+" to list"))
}

// writeList prints items as lines of JSON, or as a table whose columns have the tab-separated headings.
// With no items, it says ifNone in place of the table, unless that is empty. err is from reading the items.
func writeList[T any](a *program, items []T, err error, asJSON bool, ifNone, headings string, row func(T) []any) error {
	switch {
	case err != nil:
		return err
	case asJSON:
		return writeJSON(a.stdout, items...)
	case len(items) == 0 && ifNone != "":
		a.say("%s", ifNone)
		return nil
	}
	table := newTable(a.stdout)
	fmt.Fprintln(table, headings)
	for _, item := range items {
		var cells []string
		for _, cell := range row(item) {
			if at, ok := cell.(time.Time); ok {
				cell = at.Local().Format(time.DateTime)
			}
			cells = append(cells, printable(fmt.Sprint(cell)))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printJSON prints the value that a call returned, unless the call failed.
func (a *program) printJSON(value any, err error) error {
	if err != nil {
		return err
	}
	return writeJSON(a.stdout, value)
}

// printLine is printJSON for plain text.
func (a *program) printLine(value any, err error) error {
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, value)
	}
	return err
}

// printPages prints every item of a paged list, as lines of JSON.
func printPages[T any](a *program, read func(views.Cursor) (views.Page[T], error)) error {
	for at := (views.Cursor{Limit: 1000}); ; {
		page, err := read(at)
		if err := cmp.Or(err, writeJSON(a.stdout, page.Items...)); err != nil || page.Next == "" {
			return err
		}
		at.From, _ = strconv.ParseInt(page.Next, 10, 64) // views wrote it
	}
}
