package settings

import (
	"fmt"
	"os"
	"path/filepath"
)

// Where rote keeps things.
var (
	DatabaseURL = define(Info{
		Name: "ROTE_DATABASE_URL", Secret: true,
		Help: "Postgres, as a URL or a connection string. Unset, rote runs its own under ROTE_HOME.",
	}, text)
	RedisURL = define(Info{
		Name: "ROTE_REDIS_URL", Secret: true,
		Help: "Redis, as a URL. Set it together with ROTE_DATABASE_URL.",
	}, text)
	Home = define(Info{
		Name: "ROTE_HOME",
		Help: "The folder for rote's own data. Unset, it is rote under $XDG_DATA_HOME or ~/.local/share.",
	}, filepath.Abs)
)

// How workers reach pages.
var (
	AllowHosts = define(Info{
		Name: "ROTE_ALLOW_HOSTS",
		Help: "Loopback, private or link-local hosts, addresses or ranges that may be reached, comma-separated.",
	}, list)
	Browser = define(Info{
		Name: "ROTE_BROWSER",
		Help: "The Chromium or Chrome binary. Unset, rote looks in the usual places.",
	}, text)
	BrowserSandbox = define(Info{
		Name: "ROTE_BROWSER_SANDBOX", Default: "on",
		Help: "Set it to off where Chromium's sandbox cannot start, as in most containers. Under root it is always off.",
	}, oneOf("on", "off"))
	LogLevel = define(Info{
		Name: "ROTE_LOG", Default: "info",
		Help: "The least level that is logged: debug, info, warn or error.",
	}, oneOf("debug", "info", "warn", "error"))
)

// HomeDir returns ROTE_HOME, or the user's default. It creates nothing.
func (s Settings) HomeDir() (string, error) {
	if dir := Home.Get(s); dir != "" {
		return dir, nil
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "rote"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set ROTE_HOME: %w", err)
	}
	return filepath.Join(home, ".local", "share", "rote"), nil
}

// What steps may use.
var (
	UploadDir = define(Info{
		Name: "ROTE_UPLOAD_DIR",
		Help: "The only folder whose files steps may upload. Unset, they upload none.",
	}, filepath.Abs)
	SecretKey = define(Info{
		Name: "ROTE_SECRET_KEY", Secret: true,
		Help: "At least 32 random characters that encrypt secrets and logins, the same on every machine. " +
			"Unset, rote keeps a key in ROTE_HOME/secret.key.",
	}, text)
)
