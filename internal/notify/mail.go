package notify

import (
	"context"
	"crypto/tls"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/email/smtp"
	"github.com/wneessen/go-mail"
)

// authLogin is a setting that Shoutrrr does not know. Without it, LOGIN is used where the server offers no PLAIN.
var authLogin = regexp.MustCompile(`(?i)\bauth=login\b`)

// mailChannel reads the address as Shoutrrr does, and sends with a library that can also sign in by AUTH LOGIN.
func mailChannel(address string) (channel, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	u.RawQuery = authLogin.ReplaceAllString(u.RawQuery, "auth=Plain")
	var service smtp.Service
	if err := service.Initialize(u, nil); err != nil {
		return nil, err
	}
	c := service.Config
	c.FixEmailTags()
	return func(ctx context.Context, text string) error {
		m := mail.NewMsg()
		subject, _, _ := strings.Cut(text, "\n")
		m.Subject(subject)
		m.SetBodyString(mail.TypeTextPlain, text)
		if err := m.FromFormat(c.FromName, c.FromAddress); err != nil {
			return err
		}
		if err := m.To(c.ToAddresses...); err != nil {
			return err
		}
		client, err := mail.NewClient(c.Host, mailOptions(c)...)
		if err != nil {
			return err
		}
		return client.DialAndSendWithContext(ctx, m)
	}, nil
}

func mailOptions(c *smtp.Config) []mail.Option {
	policy, name := mail.NoTLS, c.ClientHost
	if c.UseStartTLS && c.RequireStartTLS {
		policy = mail.TLSMandatory
	} else if c.UseStartTLS {
		policy = mail.TLSOpportunistic
	}
	if host, err := os.Hostname(); name == "auto" && err == nil {
		name = host
	}
	options := []mail.Option{
		mail.WithPort(int(c.Port)), mail.WithTimeout(c.Timeout), mail.WithHELO(name), mail.WithTLSPolicy(policy),
		mail.WithUsername(c.Username), mail.WithPassword(c.Password), mail.WithoutNoop(), mail.WithoutRset(),
		//nolint:gosec // only where the operator has set skiptlsverify
		mail.WithTLSConfig(&tls.Config{ServerName: c.Host, MinVersion: tls.VersionTLS12, InsecureSkipVerify: c.SkipTLSVerify}),
	}
	if c.Encryption == smtp.EncMethods.ImplicitTLS || c.Encryption == smtp.EncMethods.Auto && c.Port == smtp.ImplicitTLSPort {
		options = append(options, mail.WithSSL())
	}
	switch c.Auth { //nolint:exhaustive // the others sign nobody in
	case smtp.AuthTypes.Plain:
		options = append(options, mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	case smtp.AuthTypes.CRAMMD5:
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthCramMD5))
	case smtp.AuthTypes.OAuth2:
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthXOAUTH2))
	}
	return options
}
