package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/local"
	"github.com/rote/rote/internal/settings"
)

// HasModel reports whether a model is set up, be it only the stronger one.
func HasModel(s settings.Settings) bool {
	first := llm.New(s)
	defer first.Close()
	return first.Ready() || first.Stronger() != nil && first.Stronger().Ready()
}

// FreeModel says how to get a model for nothing. It asks the servers in ROTE_MODEL_PLACES what they have, and uses none.
func FreeModel(ctx context.Context, s settings.Settings) string {
	const most = 5
	offers := local.Find(ctx, local.Places(s))
	if m := local.Default(); len(offers) == 0 {
		return fmt.Sprintf("`rote model fetch` gets a model that needs no key and runs on this machine (%s, a download of %s)",
			m.Name, Size(m.DownloadSize()))
	}
	text := "a model is already served on this machine. To use it, set:"
	if len(offers) > 1 {
		text = "models are already served on this machine. To use one, set:"
	}
	for _, o := range offers[:min(len(offers), most)] {
		text += fmt.Sprintf("\n  export %s  # %s", strings.Join(o.Settings(), " "), o.Program)
	}
	return text
}

// Size writes bytes as 272 MB or 5.1 GB.
func Size(n int64) string {
	if n < 950e6 {
		return fmt.Sprintf("%.0f MB", float64(n)/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(n)/1e9)
}
