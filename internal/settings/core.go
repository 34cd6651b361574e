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

// The model.
var (
	Model = define(Info{
		Name: "ROTE_MODEL", Default: "gpt-6-luna",
		Help: "The name of the model.",
	}, text)
	ModelURL = define(Info{
		Name: "OPENAI_BASE_URL", Secret: true,
		Help: "An OpenAI-compatible endpoint, such as http://localhost:11434/v1. Unset, it is OpenAI's.",
	}, webURL)
	ModelKey = define(Info{
		Name: "OPENAI_API_KEY", Secret: true,
		Help: "The endpoint's key. A local server needs none.",
	}, text)
	ModelTimeout = define(Info{
		Name: "ROTE_MODEL_TIMEOUT", Default: "5m",
		Help: "How long one model call may take.",
	}, duration)
	ModelPatience = define(Info{
		Name: "ROTE_MODEL_PATIENCE", Default: "15m",
		Help: "How long jobs wait out an outage or rate limit of the model before they use up retries.",
	}, duration)
	ModelConcurrency = define(Info{
		Name: "ROTE_MODEL_CONCURRENCY", Default: "16",
		Help: "How many model calls one worker makes at a time.",
	}, count)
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
