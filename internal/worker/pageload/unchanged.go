package pageload

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"

	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/polite"
	"github.com/rote/rote/internal/worker/login"
)

// Validators name the state in which a site sent a page. The zero value means that it sent none that can be relied on.
type Validators struct {
	fetch.Validators
	// Asker is a hash of when the request's session began and its secrets were set, and Final one of the address to
	// which it was redirected. A site's validators say nothing about another visitor, or another address.
	Asker string `json:"asker,omitempty"`
	Final string `json:"final,omitempty"`
}

// The answers to a conditional request that bring no page.
var (
	errUnchanged = errors.New("the page has not changed")
	errOtherPage = errors.New("the site's 304 is about another page")
)

// Unchanged asks the site whether the page is still as it was. If it is not, Raw is loaded as by LoadRaw.
func (t *Target) Unchanged(ctx context.Context, since Validators) (bool, error) {
	t.since = since
	err := t.LoadRaw(ctx)
	if t.since = (Validators{}); errors.Is(err, errOtherPage) {
		err = t.LoadRaw(ctx)
	}
	if errors.Is(err, errUnchanged) {
		return true, nil
	}
	return false, err
}

// An exchange is what one request has of a session and of validators. A nil one has neither.
type exchange struct {
	// since are those to send, and got those of the reply.
	since, got Validators
	session    *login.Session
	asked      bool
}

// ask gives the request its cookies, and makes it conditional if it comes from the same visitor as before.
func (x *exchange) ask(request *fetch.Request, v *polite.Visit) {
	if x == nil {
		return
	}
	request.Jar = x.session.Jar
	if began := x.session.Began(); began != 0 || v.SecretsSet != 0 {
		x.got.Asker = shortHash(fmt.Sprint(began, v.SecretsSet))
	}
	if x.asked = x.since != (Validators{}) && x.since.Asker == x.got.Asker; x.asked {
		request.Header = x.since.Condition(request.Header)
	}
}

// answered notes a reply's validators. For a 304 it returns the error that says what that means.
func (x *exchange) answered(request *fetch.Request, response *fetch.Response) error {
	if x == nil {
		return nil
	}
	if response.URL != request.URL {
		x.got.Final = shortHash(response.URL)
	}
	switch {
	case !x.asked || response.Status != http.StatusNotModified:
	case x.got.Final == x.since.Final && x.since.Fit(response.Header):
		return errUnchanged
	default:
		return errOtherPage
	}
	x.got.Validators = fetch.ValidatorsOf(response.Header, request.Jar != nil)
	// A tag could repeat a secret of the request, and is stored. A POST cannot be made conditional.
	if x.got.Validators == (fetch.Validators{}) || response.Status != http.StatusOK || request.Body != nil ||
		request.Redact != nil && request.Redact(x.got.ETag) != x.got.ETag {
		x.got = Validators{}
	}
	return nil
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}
