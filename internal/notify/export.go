package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/jobs"
)

const pipeTimeout = time.Hour

// export reads a message for a file or a pipe. Its format goes by the path, unless it names one.
func export(m *outbox.Delivery, path string) (schedule string, format output.Format, err error) {
	var event struct{ Data outbox.Export }
	if err = json.Unmarshal(m.Payload, &event); err == nil {
		format, err = output.Choose(event.Data.Format, path)
	}
	return event.Data.Schedule, format, err
}

// writeResults fails unless it has written the whole of a finished batch.
func (s *Sender) writeResults(ctx context.Context, m *outbox.Delivery, w io.Writer, format output.Format) error {
	return m.WhileFinished(ctx, func() error {
		return output.Export(ctx, s.db, m.Batch, jobs.Query{InputOrder: true}, w, format)
	})
}

func (s *Sender) writeFile(ctx context.Context, m *outbox.Delivery, path string) error {
	_, format, err := export(m, path)
	if err != nil {
		return err
	}
	if err := m.AwaitTurn(ctx); err != nil {
		return err
	}
	f, err := output.Open(ctx, s.settings, path, format)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := s.writeResults(ctx, m, f, format); err != nil {
		return err
	}
	return f.Commit()
}

// feedPipe starts the command only once all results are in a temporary file,
// so that it never takes a part for the whole.
func (s *Sender) feedPipe(ctx context.Context, m *outbox.Delivery, command string) error {
	schedule, format, err := export(m, "")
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
	if err := s.writeResults(ctx, m, results, format); err != nil {
		return err
	}
	if _, err := results.Seek(0, 0); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pipeTimeout)
	defer cancel()
	var stderr tail
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = results, &stderr, time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isModelKey), fmt.Sprint("ROTE_BATCH=", m.Batch), "ROTE_SCHEDULE="+schedule)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("the command failed: %w: %s", err, bytes.TrimSpace(stderr))
	}
	return nil
}

// isModelKey reports whether NAME=VALUE holds a model's key. The other settings stay, since a pipe may run rote.
func isModelKey(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return name == settings.ModelKey.Name || name == settings.StrongKey.Name
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-400):]
	return len(p), nil
}
