package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rote/rote/internal/app/doctor"
	"github.com/rote/rote/internal/llm/llmtest"
)

// examined runs the doctor with some settings changed, and returns each check's verdict and all that it said.
func (r *rig) examined(status int, env ...string) (verdicts, said string) {
	r.Helper()
	p := r.command("doctor", "--json")
	p.Env = append(p.Env[:len(p.Env):len(p.Env)], env...)
	said = p.exits(status).stdout.String()
	for line := range strings.Lines(said) {
		var f doctor.Finding
		r.check(json.Unmarshal([]byte(line), &f))
		verdicts += f.Check + ":" + string(f.Verdict) + " "
	}
	return verdicts, said + p.stderr.String()
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const key = "a key of at least thirty-two characters"
	model := llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		if q.Header.Get("Authorization") != "Bearer right" {
			return llmtest.Error(401, "Incorrect API key")
		}
		return llmtest.JSON(map[string]string{"ok": "yes"})
	})
	r.env = append(r.env, "OPENAI_BASE_URL="+model.URL, "OPENAI_API_KEY=right", "ROTE_SECRET_KEY="+key)
	set := r.command("secrets", "set", "erp", "--host", "erp.example")
	set.Stdin = strings.NewReader("hunter2")
	set.exits(0)

	// The tests' Postgres runs without fsync.
	verdicts, said := r.examined(0)
	r.wantText(verdicts, "browser:ok postgres:warning redis:ok model:ok vault:ok disk:")
	r.wantText(said, "opened a blank page", "ROTE_MODEL_EXAM is off", "turn on fsync", "opens all secrets (1)")

	sandboxless := filepath.Join(r.dir, "browser")
	r.check(os.WriteFile(sandboxless, []byte("#!/bin/sh\necho 'No usable sandbox!' >&2\n"), 0o700))
	verdicts, said = r.examined(1, "ROTE_BROWSER="+sandboxless, "OPENAI_API_KEY=hunter2", "ROTE_SECRET_KEY=not "+key, "ROTE_REDIS_URL=unix://:hunter2@"+r.dir+"/none")
	r.wantText(verdicts, "browser:failed postgres:warning redis:failed model:failed vault:failed")
	r.wantText(said, "ROTE_BROWSER_SANDBOX", "ROTE_REDIS_URL", "OPENAI_API_KEY", "ROTE_SECRET_KEY")

	verdicts, more := r.examined(1, "ROTE_BROWSER="+r.dir+"/none", "OPENAI_BASE_URL=", "OPENAI_API_KEY=", "ROTE_DATABASE_URL=postgres://rote:hunter2@/rote?host="+r.dir)
	r.wantText(verdicts, "browser:failed postgres:failed redis:ok model:warning vault:skipped")
	if strings.Contains(said+more, "hunter2") {
		t.Errorf("a password is shown:\n%s%s", said, more)
	}

	verdicts, said = r.examined(1, "PATH="+r.dir, "ROTE_BROWSER=none", "ROTE_DATABASE_URL=", "ROTE_REDIS_URL=")
	r.wantText(verdicts, "redis:failed")
	r.wantText(said, "apt install redis-server")
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir(), env: []string{"BE_ROTE=1", "ROTE_MODEL_PLACES=none"}}
	r.wantText(r.rote("completion", "bash"), "__start_rote")
	r.wantText(r.rote("__complete", "run", ""), "yaml")
	r.wantText(r.rote("__complete", "enqueue", "--priority", ""), "high")
	r.wantText(r.rote("__complete", "retry", "1", "--code", ""), "not_found")
	r.env = append(r.env, "ROTE_GRACE=soon")
	if line := r.rote("version"); !strings.HasPrefix(line, "rote ") || line != r.rote("--version") {
		t.Errorf("version: %q", line)
	}
}
