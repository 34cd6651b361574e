package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rote/rote/internal/llm/llmtest"
)

// user returns one more command's Server for a file under home.
func user(t *testing.T, home, content string) *Server {
	t.Helper()
	file := filepath.Join(home, "m.gguf")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	s := NewServer(home, file)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func started(t *testing.T, s *Server) process {
	t.Helper()
	if err := s.Start(t.Context()); err != nil || !s.healthy(t.Context()) {
		t.Errorf("not started: %v", err)
	}
	return s.process()
}

func TestCommandsShareAServerAndTheLastStopsIt(t *testing.T) {
	llmtest.InstallLlama(t)
	home := t.TempDir()
	users := []*Server{user(t, home, "GGUF"), user(t, home, "GGUF")}
	var seen [2]process
	var wg sync.WaitGroup
	for i, s := range users {
		wg.Go(func() { seen[i] = started(t, s) })
	}
	wg.Wait()
	sockets := filepath.Dir(seen[0].Socket)
	if info, err := os.Stat(sockets); seen[0] != seen[1] || err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("got %v, in %v, %v", seen, info, err)
	}
	if err := users[0].Close(); err != nil || !users[1].healthy(t.Context()) {
		t.Fatalf("the first to leave stopped it: %v", err)
	}
	if err := users[1].Close(); err != nil || users[1].Start(t.Context()) == nil {
		t.Fatalf("Close gave %v, or did not keep it from starting", err)
	}
	if _, err := os.Stat(sockets); !users[1].gone() || !os.IsNotExist(err) {
		t.Errorf("the server or its socket is left: %v", err)
	}
}

func TestADeadServerIsStartedAgain(t *testing.T) {
	llmtest.InstallLlama(t)
	s := user(t, t.TempDir(), "GGUF")
	first := started(t, s)
	if first.ID <= 1 || syscall.Kill(first.ID, syscall.SIGKILL) != nil {
		t.Fatalf("cannot end %v", first)
	}
	if second := started(t, s); second.ID == first.ID {
		t.Errorf("still %v", second)
	}
	if _, err := os.Stat(filepath.Dir(first.Socket)); !os.IsNotExist(err) {
		t.Errorf("its socket is left: %v", err)
	}
}

func TestAFailedStartSaysWhy(t *testing.T) {
	want := func(s *Server, text string) {
		t.Helper()
		if err := s.Start(t.Context()); !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("got %v, want %s", err, text)
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	}
	llmtest.InstallLlama(t)
	home := t.TempDir()
	want(user(t, home, "<html>"), "invalid magic characters")
	want(NewServer(home, filepath.Join(home, "none.gguf")), "none.gguf: no such file")
	want(NewServer(home, Default().Path(home)), "granite-3.3-2b has not been fetched")
	t.Setenv("PATH", t.TempDir())
	want(user(t, home, "GGUF"), "llama-server is not on PATH: install llama.cpp")
}
