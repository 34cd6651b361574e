package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/rote/rote/internal/llm/gguf"
	"github.com/rote/rote/internal/store/daemon"
)

// A Stage is a part of a fetch, in words for a progress bar.
type Stage string

// The stages of a fetch, in order.
const (
	Downloading Stage = "downloading"
	Repacking   Stage = "repacking"
	Quantizing  Stage = "quantizing"
)

// Progress says how many bytes of a stage are done. Total is 0 for a stage that cannot tell.
type Progress struct {
	Stage       Stage
	Done, Total int64
}

// A Fetcher downloads models and makes them ready to run.
type Fetcher struct {
	// Home is rote's home, and Hub the URL of Hugging Face or a mirror.
	Home, Hub string
	// Progress, if set, is called often, from the goroutine that called Fetch.
	Progress func(Progress)
}

// Fetch puts a model at its Path, unless it is there. The file appears whole or not at all.
// After an error, what was downloaded is kept in a hidden folder, and the next fetch goes on from there.
func (f Fetcher) Fetch(ctx context.Context, m Model) error {
	if m.Fetched(f.Home) {
		return nil
	}
	quantizer, err := findProgram("llama-quantize")
	if err != nil {
		return err
	}
	dir := filepath.Dir(m.Path(f.Home))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("%w; set ROTE_HOME to a folder that you can write", err)
	}
	turn, err := daemon.Lock(ctx, m.beside(f.Home, "lock"), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer turn.Close()
	if m.Fetched(f.Home) { // by the command that had the lock
		return nil
	}
	work := m.beside(f.Home, "partial")
	if err := os.MkdirAll(work, 0o700); err != nil {
		return err
	}
	if err := checkRoom(work, m); err != nil {
		return errors.Join(err, removeIfEmpty(work))
	}
	if err := f.downloadAll(ctx, m, work); err != nil {
		return err
	}
	if err := f.build(ctx, m, work, quantizer); err != nil {
		return err
	}
	return os.RemoveAll(work)
}

// beside names a hidden file next to the model's own.
func (m Model) beside(home, kind string) string {
	return filepath.Join(filepath.Dir(m.Path(home)), "."+m.Name+"."+kind)
}

// Remove deletes a model, or what an interrupted fetch has left of it. A server that has loaded it runs on.
func (m Model) Remove(home string) error {
	if _, err := os.Stat(m.beside(home, "partial")); err != nil && !m.Fetched(home) {
		return fmt.Errorf("%s has not been fetched", m.Name)
	}
	turn, err := daemon.TryLock(m.beside(home, "lock"), syscall.LOCK_EX)
	if turn == nil {
		return cmp.Or(err, fmt.Errorf("another command is fetching %s: stop it first", m.Name))
	}
	defer turn.Close()
	return errors.Join(os.RemoveAll(m.Path(home)), os.RemoveAll(m.beside(home, "partial")))
}

func (f Fetcher) report(stage Stage, done, total int64) {
	if f.Progress != nil {
		f.Progress(Progress{stage, done, total})
	}
}

func removeIfEmpty(dir string) error {
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	return os.Remove(dir)
}

// checkRoom makes sure that the disk can hold the downloads, their repacked copy and the result at once.
func checkRoom(work string, m Model) error {
	need := 2*m.DownloadSize() + m.Size
	entries, err := os.ReadDir(work)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			need -= info.Size()
		}
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(work, &disk); err != nil {
		return err
	}
	if free := float64(disk.Bavail) * float64(disk.Bsize); free < float64(need) {
		return fmt.Errorf("fetching %s takes %.1f GB of disk for a while, and %s has %.1f GB free: make room, or move ROTE_HOME",
			m.Name, float64(need)/1e9, filepath.Dir(work), free/1e9)
	}
	return nil
}

// build makes the model's file from the downloads in work.
func (f Fetcher) build(ctx context.Context, m Model, work, quantizer string) error {
	full, small := filepath.Join(work, "full.gguf"), filepath.Join(work, "small.gguf")
	defer os.Remove(full)
	defer os.Remove(small)
	out, err := os.Create(full)
	if err != nil {
		return err
	}
	total := m.DownloadSize() // near enough, since the weights keep their size
	counted := &counter{to: out, report: func(n int64) { f.report(Repacking, min(n, total), total) }}
	if err := errors.Join(gguf.Convert(ctx, counted, work, m.Splitter), out.Close()); err != nil {
		return fmt.Errorf("repack %s: %w", m.Name, err)
	}

	f.report(Quantizing, 0, 0)
	cmd := exec.CommandContext(ctx, quantizer, full, small, m.Quantization)
	cmd.Env = withoutSecrets(os.Environ())
	if said, err := cmd.CombinedOutput(); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return fmt.Errorf("llama-quantize failed on %s: %w: %s", m.Name, err, daemon.LastLines(said))
	}
	result, err := os.Open(small)
	if err != nil {
		return err
	}
	if err := errors.Join(result.Sync(), result.Close()); err != nil {
		return err
	}
	return os.Rename(small, m.Path(f.Home))
}
