//go:build apps

package realapps

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need fails the test if a program is missing.
func need(t *testing.T, program, install string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("this test needs %s on PATH: %s", program, install)
	}
}

// output runs a command to its end.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &complaints)
	}
	return strings.TrimSpace(string(out))
}

// background starts a command that lasts until the test ends. A test that fails shows the end of what it printed.
func background(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "")
	must(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has ended it
		must(t, log.Close())
		if said, _ := os.ReadFile(log.Name()); t.Failed() && len(said) > 0 {
			t.Logf("%s said:\n%s", cmd, said[max(0, len(said)-2000):])
		}
	})
}

// freeAddress returns one on loopback, for a server that cannot choose its own.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func awaitServer(t *testing.T, address string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			must(t, conn.Close())
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the server has not started: %v", err)
		}
	}
}

func sqlite(t *testing.T, file, sql string) string {
	t.Helper()
	need(t, "sqlite3", "on Debian, `apt install sqlite3`")
	return output(t, exec.CommandContext(t.Context(), "sqlite3", "-cmd", ".timeout 10000", file, sql))
}

// selectRecords reads a table of a SQLite database. NULL reads as an empty cell.
func selectRecords(t *testing.T, file, table string, columns ...string) (records []record) {
	t.Helper()
	list := sqlite(t, file, "SELECT json_group_array(json_array("+strings.Join(columns, ", ")+")) FROM "+table)
	must(t, json.Unmarshal([]byte(list), &records))
	return records
}
