package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/jobs"
)

const pipeTimeout = time.Hour

func (m message) export(path string) (Export, output.Format, error) {
	var event struct{ Data Export }
	if err := json.Unmarshal(m.payload, &event); err != nil {
		return Export{}, "", err
	}
	format, err := output.Choose(event.Data.Format, path)
	return event.Data, format, err
}

func (s *Sender) writeFile(ctx context.Context, m message, path string) error {
	_, format, err := m.export(path)
	if err != nil {
		return err
	}
	f, err := output.Create(path, format)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := output.Export(ctx, s.db, m.batch, jobs.Query{InputOrder: true}, f, format); err != nil {
		return err
	}
	return f.Commit()
}

// feedPipe starts the command only once all results are in a temporary file,
// so that it never takes a part for the whole.
func (s *Sender) feedPipe(ctx context.Context, m message, command string) error {
	export, format, err := m.export("")
	if err != nil {
		return err
	}
	results, err := os.CreateTemp("", "rote-results-")
	if err != nil {
		return err
	}
	defer results.Close()
	if err := os.Remove(results.Name()); err != nil {
		return err
	}
	if err := output.Export(ctx, s.db, m.batch, jobs.Query{InputOrder: true}, results, format); err != nil {
		return err
	}
	if _, err := results.Seek(0, 0); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pipeTimeout)
	defer cancel()
	var said tail
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = results, &said, time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, settings.ModelKey.Name+"=") }),
		fmt.Sprint("ROTE_BATCH=", m.batch), "ROTE_SCHEDULE="+export.Schedule)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("the command failed: %w: %s", err, bytes.TrimSpace(said))
	}
	return nil
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-400):]
	return len(p), nil
}
