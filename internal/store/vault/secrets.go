package vault

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

const maxSecretBytes = 64 << 10

var (
	variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(secret|totp)\.[\pL\d_-]{1,100}$`) })
	hostPattern  = regexp.MustCompile(`^((\*\.)?[a-z\d._-]+|\[[\da-f:.]+\])(:\d+)?$`)
)

// A Secret is a value, or the seed of one-time codes, that may be used on some hosts.
type Secret struct {
	// Variable is how a task names it: secret.NAME or totp.NAME.
	Variable string `json:"variable"`
	// Hosts are such as erp.example.com, localhost:8000 or *.example.com.
	Hosts     []string  `json:"hosts"`
	UpdatedAt time.Time `json:"updated_at"`

	value string
}

func (s *Secret) label() string {
	return fmt.Sprintf("{{%s}} for %s", s.Variable, strings.Join(s.Hosts, ","))
}

// Set stores a secret, and lets the logins that failed with its old value try again.
func (v *Vault) Set(ctx context.Context, variable, value string, hosts []string) error {
	s := &Secret{Variable: variable, value: value}
	for _, host := range hosts {
		if strings.Contains(host, "://") {
			host = task.Host(host)
		}
		if host = strings.ToLower(strings.TrimSpace(host)); !hostPattern.MatchString(host) {
			return fmt.Errorf("%q is not a host such as erp.example.com or *.example.com", host)
		}
		s.Hosts = append(s.Hosts, host)
	}
	switch {
	case !variableName().MatchString(variable):
		return errors.New("a secret's name has only letters, digits, dashes and underscores")
	case len(hosts) == 0:
		return errors.New("a secret needs the hosts on which it may be typed")
	case value == "" || len(value) > maxSecretBytes:
		return fmt.Errorf("a secret has from 1 to %d bytes", maxSecretBytes)
	}
	if _, _, err := s.codeAt(time.Now()); s.isSeed() && err != nil {
		return err
	}
	sealed, err := v.seal(s.label(), []byte(value))
	if err != nil {
		return err
	}
	return pg.Exec(ctx, v.db, `WITH cleared AS (UPDATE rote.logins SET failure = NULL WHERE $1 = ANY (used))
		INSERT INTO rote.secrets VALUES ($1, $2, $3)
		ON CONFLICT (variable) DO UPDATE SET hosts = $2, sealed = $3, updated_at = now()`, variable, s.Hosts, sealed)
}

// Delete removes a secret, and reports whether there was one.
func (v *Vault) Delete(ctx context.Context, variable string) (bool, error) {
	return pg.Changed(ctx, v.db, `DELETE FROM rote.secrets WHERE variable = $1`, variable)
}

// Secrets lists them without their values.
func (v *Vault) Secrets(ctx context.Context) ([]Secret, error) {
	return pg.Rows[Secret](ctx, v.db, `SELECT variable, hosts, updated_at FROM rote.secrets ORDER BY variable`)
}

// Secret returns one with its value.
func (v *Vault) Secret(ctx context.Context, variable string) (*Secret, error) {
	s := &Secret{Variable: variable}
	var sealed []byte
	err := v.db.QueryRow(ctx, `SELECT hosts, updated_at, sealed FROM rote.secrets WHERE variable = $1`, variable).
		Scan(&s.Hosts, &s.UpdatedAt, &sealed)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, fault.New(fault.SecretRefused,
			"there is no {{%s}}; store it for its host with `rote secrets set`", variable)
	} else if err != nil {
		return nil, err
	}
	value, err := v.open(s.label(), sealed)
	s.value = string(value)
	return s, err
}

// For returns the value, or the present code of a seed, if host is one that the secret is bound to.
func (s *Secret) For(host string) (string, error) {
	name := (&url.URL{Host: host}).Hostname()
	if !slices.ContainsFunc(s.Hosts, func(bound string) bool {
		return task.MatchHost(bound, host) || task.MatchHost(strings.Trim(bound, "[]"), name)
	}) {
		return "", fault.New(fault.SecretRefused, "{{%s}} is bound to %s, and is not used on %q",
			s.Variable, strings.Join(s.Hosts, ", "), host)
	}
	if !s.isSeed() {
		return s.value, nil
	}
	code, _, err := s.codeAt(time.Now())
	return code, err
}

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
		unused, err := pg.Changed(ctx, v.db, `UPDATE rote.secrets SET code_used_until = $2
			WHERE variable = $1 AND (code_used_until IS NULL OR code_used_until < $2)`, s.Variable, until)
		if err != nil || unused {
			return code, err
		}
		if _, err := v.Secret(ctx, s.Variable); err != nil { // it was deleted meanwhile
			return "", err
		}
		idle(func() { _ = clock.Sleep(ctx, time.Until(until), nil) }) // The next statement reports an ended ctx.
	}
}
