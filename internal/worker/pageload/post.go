package pageload

import (
	"context"
	"net/http"
	"regexp"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/polite"
)

// hasBody reports whether the page at url is asked for with a body, which a browser cannot do.
func hasBody(job *queue.Job, url string) bool {
	_, posts := job.Task.PostAt(url)
	return posts
}

// addBody gives a request the body that its address stands for, if there is one.
func addBody(ctx context.Context, v *polite.Visit, job *queue.Job, request *fetch.Request) error {
	post, posts := job.Task.PostAt(request.URL)
	if !posts {
		return nil
	}
	secrets, err := v.Secrets(ctx, post.Secrets())
	if err != nil {
		return err
	}
	body, contentType, err := post.Fill(secrets)
	request.Body, request.ContentType, request.Redact = append([]byte{}, body...), contentType, v.Redact
	return err
}

var linkToNext = regexp.MustCompile(`(?i)<([^>]*)>[^<]*?;\s*rel\s*=\s*(?:next\b|"(?:[^"]*\s)?next[\s"])`)

// nextLink returns the target of a Link header's rel=next, or "".
func nextLink(header http.Header) string {
	for _, links := range header["Link"] {
		if m := linkToNext.FindStringSubmatch(links); m != nil {
			return m[1]
		}
	}
	return ""
}
