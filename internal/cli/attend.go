package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/task"
)

// attendFlags say how a person watches a run.
type attendFlags struct{ show, step bool }

func (f *attendFlags) mount(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.show, "show", false, "show the browser while it carries out the steps, one row at a time")
	cmd.Flags().BoolVar(&f.step, "step", false, "stop before each step, and go on when Enter is pressed")
}

func (f *attendFlags) any() bool { return f.show || f.step }

// check refuses flags that would do nothing. inputs names the file of rows.
func (f *attendFlags) check(t *task.Task, inputs string) error {
	acts := false
	for link := range t.Chain() {
		acts = acts || app.Acts(link) || link.Login != nil
	}
	switch {
	case f.any() && !acts:
		return errors.New("--show and --step are for a task with steps or a goal; this one only reads")
	case f.step && inputs == "-":
		return errors.New("--step reads its keys from stdin, so the rows must come from a file")
	}
	return nil
}

// withWorker is program.withWorker for a run that may be watched. Quitting ends the context that work gets.
func (f *attendFlags) withWorker(ctx context.Context, a *program, work func(context.Context, *app.App, *app.Worker) error) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	watch := worker.Watching{Show: f.show}
	if f.step {
		a.console.terminal = false // a progress bar would draw over the prompt
		a.console.prompting = true
		watch.Stop = (&stepper{program: a, quit: quit}).stop
	}
	return a.connect(ctx, func(c *app.App) error {
		if err := c.ReadyFiles(ctx); err != nil {
			return err
		}
		return c.WithWatchedWorker(ctx, watch, func(w *app.Worker) error { return work(ctx, c, w) })
	})
}

// A stepper asks the person before each step.
type stepper struct {
	*program

	quit     context.CancelFunc
	toTheEnd bool
	// asking lets one job ask at a time.
	asking sync.Mutex
	lines  chan string
}

func (s *stepper) stop(ctx context.Context, at actjob.Stop) error {
	s.asking.Lock()
	defer s.asking.Unlock()
	if s.toTheEnd {
		return nil
	}
	if s.lines == nil {
		s.lines = make(chan string)
		go s.read()
	}
	row, quitting := "Dry run", "quits"
	if at.Row > 0 {
		row, quitting = fmt.Sprint("Row ", at.Row), "quits, and leaves the row unsent"
	}
	if at.Committed {
		quitting = "quits, and leaves the row in doubt, as it has sent a commit"
	}
	fmt.Fprintf(s.stderr, "%s of %s, %s\n", row, printable(at.Task), printable(at.Next))
	for {
		fmt.Fprintf(s.stderr, "  Enter goes on; c runs to the end; q %s: ", quitting)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case line, open := <-s.lines:
			switch key := strings.ToLower(strings.TrimSpace(line)); {
			case !open || key == "q":
				fmt.Fprintln(s.stderr)
				s.quit()
				<-ctx.Done() // so that the job counts as stopped, and not as failed
				return ctx.Err()
			case key == "" || key == "c":
				s.toTheEnd = key == "c"
				return nil
			}
		}
	}
}

// read lasts as long as the process, since a read of stdin cannot be called off.
func (s *stepper) read() {
	defer close(s.lines)
	for scanner := bufio.NewScanner(s.stdin); scanner.Scan(); {
		s.lines <- scanner.Text()
	}
}
