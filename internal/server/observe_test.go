package server

import (
	"testing"

	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/settings"
)

func TestObserveListsControlsUnderTheNetworkGuard(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	form := object{"url": r.origin + "/form", "screenshot": true, "values": object{"name": "Acme"}}
	seen := newContract(r).call("POST /observe", form)
	r.wantText(seen.get("candidates.#.name").Raw, `["Name","Scan","Save"]`)
	r.wantText(seen.get("candidates.2").Raw, `"method":"click"`, `"role":"button"`)
	r.wantText(seen.get("screenshot").Str[:8], "iVBORw0K") // how a PNG starts
	if n := r.shop.posts.Load(); n != 0 {
		t.Errorf("the form was sent %d times", n)
	}
	r.refused("bad_input", "POST /observe", nil)

	all := settings.Browser.With(settings.Home.With(settings.Settings{}, t.TempDir()), chromium(t))
	guarded := app.New(r.db, r.redis, all, zerolog.Nop())
	r.url = r.serve(New(guarded, health.New(guarded), r.token))
	r.wantText(r.refused("bad_input", "POST /observe", form), "ROTE_ALLOW_HOSTS")
}
