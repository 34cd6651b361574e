package health

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/testenv"
)

func TestAProcessWithoutItsServersIsAliveButNotReady(t *testing.T) {
	db, _ := testenv.Database(t)
	server := testenv.RedisServer(t)
	rdb := redis.NewClient(&redis.Options{Network: "unix", Addr: server.Socket, MaxRetries: -1, DialerRetries: 1})
	defer rdb.Close()
	mux := http.NewServeMux()
	New(app.New(db, rdb, settings.Settings{}, zerolog.Nop())).Mount(mux, auth.Gate{})
	want := func(path string, status int, says string) {
		t.Helper()
		w := httptest.NewRecorder()
		if mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil)); w.Code != status || !strings.Contains(w.Body.String(), says) {
			t.Errorf("%s: %d %s", path, w.Code, w.Body)
		}
	}
	want("/readyz", http.StatusOK, "ok")
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	want("/readyz", http.StatusServiceUnavailable, "Redis")
	db.Close()
	want("/readyz", http.StatusServiceUnavailable, "Postgres")
	want("/healthz", http.StatusOK, "ok")
}
