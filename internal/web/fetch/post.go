package fetch

import (
	"bytes"
	"context"
	"net/http"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/weburl"
)

// acceptsData puts JSON first, since some GraphQL servers answer a request for HTML with their own editor.
var acceptsData = []string{"application/json,*/*;q=0.8"}

// newRequest returns one that has yet to be given its URL.
func (r Request) newRequest(ctx context.Context) (*http.Request, error) {
	if r.Body == nil {
		return http.NewRequestWithContext(ctx, http.MethodGet, "", nil)
	}
	return http.NewRequestWithContext(ctx, http.MethodPost, "", bytes.NewReader(r.Body))
}

// checkPostRedirect keeps a body, which may hold secrets, from another host. It also refuses to go on without the body
// where only the endpoint has moved, since the reply would then be to another question.
func checkPostRedirect(last, next *http.Request) error {
	if last.Method != http.MethodPost {
		return nil
	}
	samePath := strings.TrimSuffix(last.URL.Path, "/") == strings.TrimSuffix(next.URL.Path, "/")
	moved := next.Response.StatusCode == http.StatusMovedPermanently ||
		samePath && last.URL.RawQuery == next.URL.RawQuery && (last.URL.Path != next.URL.Path ||
			last.URL.Host != next.URL.Host || last.URL.Scheme != next.URL.Scheme)
	if keepsBody := next.Method == http.MethodPost; keepsBody && !guard.SameAudience(last.URL, next.URL) || !keepsBody && moved {
		to := *next.URL
		to.RawQuery = "" // it may repeat a secret
		return fault.New(fault.BadStatus, "the site sends the request on to %.200s, where its body does not follow: "+
			"give the task that address", weburl.String(&to))
	}
	return nil
}
