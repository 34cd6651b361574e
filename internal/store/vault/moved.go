package vault

import (
	"net/http"

	"github.com/rote/rote/internal/web/fetch"
)

//go:fix inline
func (s *Session) Jar() http.CookieJar { return fetch.NewJar(s.State.Cookies) }
