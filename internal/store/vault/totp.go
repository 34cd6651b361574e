package vault

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"

	"github.com/rote/rote/internal/fault"
)

func (s *Secret) isSeed() bool { return strings.HasPrefix(s.Variable, "totp.") }

// codeAt returns a seed's code at a time, and when the next one takes its place.
func (s *Secret) codeAt(at time.Time) (code string, until time.Time, err error) {
	link := s.value
	if !strings.HasPrefix(link, "otpauth:") {
		link = "otpauth://totp/?secret=" + url.QueryEscape(strings.Join(strings.Fields(link), ""))
	}
	key, err := otp.NewKeyFromURL(link)
	if err == nil && key.Type() == "totp" && key.Secret() != "" && key.Period() > 0 && key.Period() <= 3600 {
		options := totp.ValidateOpts{Period: uint(key.Period()), Digits: key.Digits(), Algorithm: key.Algorithm()}
		if code, err := totp.GenerateCodeCustom(key.Secret(), at, options); err == nil {
			period := int64(key.Period())
			return code, time.Unix((at.Unix()/period+1)*period, 0), nil
		}
	}
	// The library's own error could quote the seed.
	return "", until, fault.New(fault.SecretRefused, "a TOTP seed is the base32 text or the otpauth:// link that the site gave")
}

// Take is [Secret.For], but of a seed it returns a code that no worker has been given.
// Sites accept each code once, so if the present one is used it waits for the next, within idle.
func (v *Vault) Take(ctx context.Context, s *Secret, host string, idle func(wait func())) (string, error) {
	if value, err := s.For(host); err != nil || !s.isSeed() {
		return value, err
	}
	for {
		code, until, err := s.codeAt(time.Now())
		if err != nil {
			return "", err
		}
		tag, err := v.db.Exec(ctx, `UPDATE rote.secrets SET code_used_until = $2
			WHERE variable = $1 AND (code_used_until IS NULL OR code_used_until < $2)`, s.Variable, until)
		if err != nil || tag.RowsAffected() > 0 {
			return code, err
		}
		if _, err := v.Secret(ctx, s.Variable); err != nil { // it was deleted meanwhile
			return "", err
		}
		idle(func() {
			select {
			case <-ctx.Done():
			case <-time.After(time.Until(until)):
			}
		})
	}
}
