package s3

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rote/rote/internal/settings"
)

// A real store is tested with the commands: see `make test-s3`.

// refusing returns the settings of a store that repeats each request's credentials in its error.
func refusing(t *testing.T, more ...string) (_ settings.Settings, signedBy *string) {
	t.Helper()
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "none"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
	signedBy = new(string)
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		*signedBy = r.Header.Get("Authorization")
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, "<Error><Code>Odd</Code><Message>%s %s</Message></Error>", r.Header.Get("X-Amz-Security-Token"), *signedBy)
	}))
	t.Cleanup(store.Close)
	variables := map[string]string{"AWS_ENDPOINT_URL": store.URL, "AWS_DEFAULT_REGION": "eu-north-1"}
	for _, pair := range more {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	s, err := settings.From(variables)
	if err != nil {
		t.Fatal(err)
	}
	return s, signedBy
}

func TestErrorsHoldNoSecret(t *testing.T) {
	key := []string{"AWS_ACCESS_KEY_ID=hush-id", "AWS_SECRET_ACCESS_KEY=hush-key", "AWS_SESSION_TOKEN=hush-token"}
	for _, c := range [][3]string{
		{"s3://reports/a.csv", "", "cannot write s3://reports/a.csv: [secret] AWS4"},
		{"s3://id:hush@reports/a.csv", "", "holds only a bucket and a key"},
		{"s3://reports/", "", "does not name an object"},
		{"s3://reports/a.csv", "AWS_ENDPOINT_URL_S3=http://id:hush@127.0.0.1:1", "must be a server's address"},
		{"s3://reports/a.csv", "AWS_SECRET_ACCESS_KEY=", "set both"},
	} {
		s, _ := refusing(t, append(key, c[1])...)
		if _, err := Create(t.Context(), s, c[0], ""); !strings.Contains(fmt.Sprint(err), c[2]) || strings.Contains(fmt.Sprint(err), "hush") {
			t.Errorf("%s with %q gave %v", c[0], c[1], err)
		}
	}
}

func TestCredentialsComeFromAProfileOrNotAtAll(t *testing.T) {
	s, signedBy := refusing(t)
	if _, err := Open(t.Context(), s, "s3://reports/a.csv"); !errors.Is(err, ErrNoCredentials) || *signedBy != "" {
		t.Errorf("with no credentials: %v", err)
	}
	profile := "[work]\naws_access_key_id = from-file\naws_secret_access_key = hush\n"
	if err := os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_PROFILE", "work")
	if _, err := Open(t.Context(), s, "s3://reports/a.csv"); !strings.Contains(*signedBy, "=from-file/") || !strings.Contains(*signedBy, "/eu-north-1/") {
		t.Errorf("the request was signed by %q: %v", *signedBy, err)
	}
}
