package ui

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
)

//go:embed assets
var assets embed.FS

// baseStyle is all that the sign-in page needs. It is written into that page.
//
//go:embed assets/base.css
var baseStyle string

// InlineStyle is the source by which a content security policy allows that style.
var InlineStyle = func() string {
	sum := sha256.Sum256([]byte(baseStyle))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}()

// serveAssets lets browsers keep each file for as long as it is the same.
func serveAssets() http.Handler {
	files := http.FileServerFS(assets)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, err := fs.ReadFile(assets, r.URL.Path[1:])
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "private, no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		files.ServeHTTP(w, r)
	})
}
