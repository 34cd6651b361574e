package browser

import (
	"context"

	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/web/guard"
)

// Configured returns the Config that the settings ask for.
func Configured(g *guard.Guard, s settings.Settings) Config {
	return Config{Guard: g, Binary: settings.Browser.Get(s), NoSandbox: settings.BrowserSandbox.Get(s) == "off"}
}

// Probe opens and captures a blank page, and returns the path of the browser that did so.
func (p *Pool) Probe(ctx context.Context) (binary string, err error) {
	if _, err := p.Render(ctx, Visit{URL: blank}); err != nil {
		return "", err
	}
	return lean.binary(p.config.Binary)
}
