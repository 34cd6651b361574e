//go:build apps

package realapps

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rote/rote/internal/testenv/screen"
)

// Gitea lists its milestones as cards, finds them by a part of the title, and lets two have the same one.
func TestGitea(t *testing.T) {
	s := newSheet(rowCount(t), milestone)
	upsert(t, startGitea(t, s.before), s)
}

func milestone(number, variant int) record {
	return record{fmt.Sprint("Sprint ", number), "For " + company(number, variant), day(number, variant)}
}

// giteaSettings keep it from reaching any other host.
const giteaSettings = `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = %s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %s
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 10000
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[time]
DEFAULT_UI_LOCATION = UTC
[log]
LEVEL = Warn
`

func startGitea(t *testing.T, records []record) application {
	need(t, "gitea", "`micromamba create -y -p DIR -c conda-forge gitea` puts it in DIR/bin")
	dir, address := t.TempDir(), freeAddress(t)
	f := newFront(t, address, func(r *http.Request) string { return r.PostFormValue("title") })
	_, port, _ := net.SplitHostPort(address)
	settings, file := filepath.Join(dir, "app.ini"), filepath.Join(dir, "gitea.db")
	must(t, os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, port, f.URL, file), 0o600))
	gitea := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "gitea", append([]string{"--work-path", dir, "--config", settings}, args...)...)
		cmd.Env = append(os.Environ(), "HOME="+dir, "TZ=UTC")
		return cmd
	}
	output(t, gitea("migrate"))
	output(t, gitea("admin", "user", "create", "--username", userName, "--password", password, "--email", "clerk@example.com"))
	background(t, gitea("web"))
	awaitServer(t, address)

	create := func(path string, fields map[string]any) {
		body, err := json.Marshal(fields)
		must(t, err)
		r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/api/v1"+path, bytes.NewReader(body))
		must(t, err)
		r.Header.Set("Content-Type", "application/json")
		r.SetBasicAuth(userName, password)
		resp, err := http.DefaultClient.Do(r)
		must(t, err)
		if resp.Body.Close(); resp.StatusCode != http.StatusCreated {
			t.Fatalf("Gitea answered POST %s with %s", path, resp.Status)
		}
	}
	create("/user/repos", map[string]any{"name": "roadmap", "private": true})
	for _, r := range records {
		create("/repos/clerk/roadmap/milestones", map[string]any{"title": r[0], "description": r[1], "due_on": r[2] + "T12:00:00Z"})
	}
	// A milestone with no date has 0, or one in the year 9999.
	const due = "CASE WHEN deadline_unix BETWEEN 1 AND 200000000000 THEN date(deadline_unix, 'unixepoch') END"
	return application{
		front: f, start: f.URL + "/user/login?redirect_to=/clerk/roadmap/milestones", columns: []string{"title", "description", "due"},
		enter: enterMilestone, stored: func() []record { return selectRecords(t, file, "milestone", "name", "content", due) },
	}
}

func enterMilestone(s *screen.Screen, row record, exists bool) {
	if exists { // the second recording begins signed in
		s.Fill("[name=user_name]", userName)
		s.Fill("[name=password]", password+"\n")
	}
	s.Fill("[name=q]", row.key()+"\n")
	s.Find("[name=q][value='" + row.key() + "']")
	if exists {
		s.Click("row=" + row.key() + " >> text=Edit")
	} else {
		s.Click("text=New Milestone")
		s.Fill("[name=title]", row.key())
	}
	typeDate(s, "[name=deadline]", row[2])
	s.Fill("[name=content]", row[1])
	s.Click("form >> button.primary")
	s.Find(".flash-success")
}
