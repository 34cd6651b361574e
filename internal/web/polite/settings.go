package polite

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/task"
)

// secretLife is how long a worker goes on with a secret that has been changed.
const secretLife = 5 * time.Second

type cachedSecret struct {
	*vault.Secret

	read time.Time
}

// applySettings gives the visit the task's settings for its host, with their secrets filled in.
func (v *Visit) applySettings(ctx context.Context) error {
	m := v.job.Task.MannersFor(v.host)
	v.limits, v.Locale, v.TimeZone = m, m.Locale, m.TimeZone
	if len(m.Headers) > 0 {
		v.Header = http.Header{}
	}
	for name, text := range m.Headers {
		value, err := v.fillSecrets(ctx, text, v.host, strings.TrimSpace)
		if err != nil {
			return err
		}
		v.Header.Set(name, value)
	}
	if m.Proxy == "" {
		return nil
	}
	// A proxy's password goes to the proxy, so that is the host that it must be bound to.
	host := strings.TrimSuffix(m.Proxy[strings.LastIndex(m.Proxy, "@")+1:], "/")
	address, err := v.fillSecrets(ctx, m.Proxy, host, func(value string) string { return url.User(value).String() })
	if err != nil {
		return err
	}
	if v.Proxy, err = url.Parse(address); err != nil {
		return errors.New("the task's proxy is not a URL") // The error would quote the password.
	}
	return nil
}

// fillSecrets replaces the secrets in a text that is sent to host alone.
func (v *Visit) fillSecrets(ctx context.Context, text, host string, escape func(string) string) (string, error) {
	var row task.Row
	for _, variable := range task.Variables(text) {
		secret, err := v.hosts.secret(ctx, variable)
		if err != nil {
			return "", err
		}
		value, err := secret.For(host)
		if err != nil {
			return "", err
		}
		if v.Redact == nil {
			v.redactor = new(vault.Redactor)
			v.Redact = v.redactor.Redact
		}
		v.redactor.Hide(secret)
		encoded, _ := json.Marshal(escape(value)) // a string
		row = row.With(variable, encoded)
	}
	return row.Fill(text)
}

func (h *Hosts) secret(ctx context.Context, variable string) (*vault.Secret, error) {
	h.secretsMu.Lock()
	defer h.secretsMu.Unlock()
	if kept := h.secrets[variable]; time.Since(kept.read) < secretLife {
		return kept.Secret, nil
	}
	secret, err := h.vault.Secret(ctx, variable)
	if err != nil {
		return nil, err
	}
	h.secrets[variable] = cachedSecret{secret, time.Now()}
	return secret, nil
}

// Request returns the visit as a request over plain HTTP.
func (v *Visit) Request(ctx context.Context) fetch.Request {
	return fetch.Request{URL: v.page, Header: v.Header, Locale: v.Locale, Proxy: v.Proxy, Redact: v.Redact, Follow: v.Follow(ctx)}
}
