package cli

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
)

// A logbook keeps what a test's server has been asked.
type logbook struct {
	mu    sync.Mutex
	lines []string
}

func (l *logbook) note(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func (l *logbook) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "\n")
}

const nameSchema = "schema: {type: object, properties: {name: {type: string}}}\n"

func TestHeadersAndProxiesGoByHostAndKeepTheirSecrets(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const token, password = "tok-1f9c27e4", "p@ss/word 77"
	var asked logbook
	// The page repeats the token, as one that hands it to its scripts does.
	page := func(via string) http.HandlerFunc {
		return func(w http.ResponseWriter, req *http.Request) {
			req.Header.Set("Authorization", req.Header.Get("Proxy-Authorization"))
			user, given, _ := req.BasicAuth()
			asked.note("%s %s key=%s language=%.2s user=%s:%s", via, req.URL.Path, req.Header.Get("X-Key"), req.Header.Get("Accept-Language"), user, given)
			fmt.Fprintf(w, "<!doctype html><h1>Alder</h1><p>Signed in with %s</p>", req.Header.Get("X-Key"))
		}
	}
	direct, behind, proxy := r.serve(page("direct")), r.serve(page("around the proxy")), r.serve(page("proxy"))
	host := func(origin string) string { return strings.TrimPrefix(origin, "http://") }
	for name, secret := range map[string][2]string{"secret.token": {token, direct}, "secret.proxy": {password, proxy}} {
		set := r.command("secrets", "set", name, "--host", host(secret[1]))
		set.Stdin = strings.NewReader(secret[0])
		set.exits(0)
	}
	model := r.useModel(func(string) any { return map[string]string{"name": "Alder"} })

	var said string
	for _, render := range []string{"never", "always"} {
		r.write("t.yaml", nameSchema+fmt.Sprintf(`render: %s
locale: fr
hosts:
  %q: {headers: {X-Key: "Key {{secret.token}}"}}
  %q: {locale: de, proxy: "http://me:{{secret.proxy}}@%s"}`, render, host(direct), host(behind), host(proxy)))
		run := r.command("run", "t.yaml", "--url", direct+"/"+render, "--url", behind+"/"+render).exits(0)
		said += run.stdout.String() + run.stderr.String()
		r.wantText(&asked, "direct /"+render+" key=Key "+token+" language=fr user=:", "proxy /"+render+" key= language=de user=me:"+password)
	}
	if strings.Contains(asked.String(), "around") {
		t.Errorf("a request went around the proxy:\n%s", &asked)
	}

	r.write("t.yaml", nameSchema+"render: never\nheaders: {X-Key: '{{secret.token}}'}")
	r.wantText(&r.command("run", "t.yaml", "--url", behind).exits(1).stdout, "secret_refused", "is bound to")
	rude := r.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	r.write("t.yaml", nameSchema+"retries: 0\nproxy: http://me:hunter2@"+host(rude))
	broken := r.command("run", "t.yaml", "--url", direct).exits(1)
	r.wantText(&broken.stdout, "unreachable")
	said += broken.stdout.String() + broken.stderr.String()

	for _, request := range model.Requests() {
		said += fmt.Sprint(request)
	}
	r.wantText(said, "Signed in with Key [secret]")
	for _, secret := range []string{token, password, "hunter2"} {
		if strings.Contains(said, secret) {
			t.Errorf("%q got out:\n%s", secret, said)
		}
	}
}

func TestRobotsAndBotChecksStopBothEngines(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var asked logbook
	site := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		asked.note("%s", req.URL.Path)
		switch req.URL.Path {
		case "/robots.txt":
			fmt.Fprint(w, "User-agent: rote\nDisallow: /private")
		case "/redirect":
			http.Redirect(w, req, "/private/1", http.StatusFound)
		case "/script":
			fmt.Fprint(w, `<!doctype html><script>location = "/private/2"</script>`)
		case "/forbidden":
			http.Error(w, "Access denied", http.StatusForbidden)
		case "/challenge":
			w.Header().Set("Cf-Mitigated", "challenge")
			http.Error(w, "Just a moment", http.StatusServiceUnavailable)
		}
	}))
	r.useModel(func(string) any { return nil })
	for keys, last := range map[string]string{
		nameSchema + "render: never":                   "no_record",
		nameSchema + "render: always":                  "robots_disallowed",
		"robots: true\nsteps: [{click: {text: Save}}]": "robots_disallowed",
	} {
		r.write("t.yaml", "url: "+site+"/{{path}}\nrate: unlimited\n"+keys)
		run := r.command("run", "t.yaml", "--input-order", "--inputs", r.write("rows.csv", "path\nprivate\nredirect\nforbidden\nchallenge\nscript\n")).exits(1)
		var codes []string
		for _, result := range r.results(run.stdout.String()) {
			codes = append(codes, result.Error.Code)
		}
		if got, want := strings.Join(codes, " "), "robots_disallowed robots_disallowed blocked blocked "+last; got != want {
			t.Errorf("%s:\n got %s\nwant %s", keys, got, want)
		}
	}
	if strings.Contains(asked.String(), "private") {
		t.Errorf("a forbidden page was requested:\n%s", &asked)
	}
}
