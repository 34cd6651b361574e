package settings

import "path/filepath"

// What steps may use.
var (
	UploadDir = define(Info{
		Name: "ROTE_UPLOAD_DIR",
		Help: "The only folder whose files steps may upload. Unset, they upload none.",
	}, filepath.Abs)
	SecretKey = define(Info{
		Name: "ROTE_SECRET_KEY", Secret: true,
		Help: "At least 32 random characters that encrypt secrets and logins, the same on every machine. Unset, rote keeps a key in ROTE_HOME/secret.key.",
	}, text)
)
