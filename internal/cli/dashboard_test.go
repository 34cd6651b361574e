package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// fetch returns a reply's status and body as one text.
func (r *rig) fetch(client *http.Client, url, token string) string {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, url, nil)
	r.check(err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	r.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	r.check(err)
	return fmt.Sprint(response.Status, "\n", string(body))
}

func (r *rig) awaitMatch(in *transcript, pattern string) (match string) {
	r.Helper()
	r.await(pattern, func() bool {
		match = regexp.MustCompile(pattern).FindString(in.String())
		return match != ""
	})
	return match
}

// queueMissingPage queues one job, which will fail as not_found.
func (r *rig) queueMissingPage() {
	r.useModel(func(string) any { return nil })
	r.rote("enqueue", r.write("t.yaml", "name: t\nrender: never\nschema: {type: object, properties: {a: {type: string}}}"), "--url", r.serve(http.NotFoundHandler()))
}

func TestUpPrintsALinkThatSignsIn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.queueMissingPage()
	up := r.start("up", "--listen", "127.0.0.1:0")
	link := strings.TrimSpace(r.awaitMatch(&up.stdout, `http://127\.0\.0\.1:\d+/\?token=\w+\n`))
	origin, secret, _ := strings.Cut(link, "/?token=")
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	r.wantText(r.fetch(browser, origin, ""), "401", "Sign in")
	r.wantText(r.fetch(browser, link, ""), "200", "Overview")
	r.await("the job", func() bool { return strings.Contains(r.fetch(browser, origin+"/batches/1", ""), "not_found") })

	r.wantText(r.command("dashboard", "--listen", strings.TrimPrefix(origin, "http://")).exits(2).stderr.String(), "--listen")
	r.check(up.Process.Signal(syscall.SIGTERM))
	if up.exits(0); strings.Contains(up.stderr.String(), secret) {
		t.Error("the link's token is in the log")
	}
}

func TestAWorkerServesChecksAndMetrics(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.queueMissingPage()
	token := r.rote("token", "create", "prometheus", "--read-only", "--expires", "30d")
	if list := r.rote("token", "list"); !strings.Contains(list, "read only") || strings.Contains(list, token) {
		t.Errorf("the list is:\n%s", list)
	}
	origin := "http://" + r.awaitMatch(&r.start("worker", "--listen", "127.0.0.1:0").stderr, `127\.0\.0\.1:\d+`)
	client := new(http.Client)
	r.wantText(r.fetch(client, origin+"/healthz", ""), "200")
	r.wantText(r.fetch(client, origin+"/readyz", ""), "200")
	r.wantText(r.fetch(client, origin+"/metrics", ""), "401")
	r.await("the attempt", func() bool {
		return strings.Contains(r.fetch(client, origin+"/metrics", token), `rote_worker_attempts_total{code="not_found",source="none"} 1`)
	})
	r.rote("token", "revoke", "prometheus")
	r.wantText(r.fetch(client, origin+"/metrics", token), "401")
}
