//go:build pgbouncer

package connect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/internal/testenv"
)

func TestPgBouncerInTransactionMode(t *testing.T) {
	db, _ := testenv.EmptyDatabase(t)
	postgres := db.Config().ConnConfig
	address, port := freeAddress(t)
	config := filepath.Join(t.TempDir(), "pgbouncer.ini")
	check(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
rote = host=%s port=%d dbname=%s user=rote
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, postgres.Host, postgres.Port, postgres.Database, port), 0o600))
	args := []string{config}
	if os.Geteuid() == 0 {
		args = append(args, "--user=postgres")
	}
	serve(t, address, "/usr/sbin/pgbouncer", args...)
	_, redis := testenv.Redis(t)
	works(t, connect.Config{DatabaseURL: "postgres://rote@" + address + "/rote?sslmode=disable", RedisURL: redis})
}
