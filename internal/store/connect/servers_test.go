package connect_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// freeAddress returns an address that nothing listens on. A connection to it stays open, so the system gives
// its port to no other test, though a server that names the port can listen there.
func freeAddress(t *testing.T) (address, port string) {
	t.Helper()
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	caller := must(net.Dial("tcp", l.Addr().String()))
	holder := must(l.Accept())
	t.Cleanup(func() { _, _ = caller.Close(), holder.Close() })
	return l.Addr().String(), fmt.Sprint(l.Addr().(*net.TCPAddr).Port)
}

// serve runs a server until the test ends, and waits until it listens.
func serve(t *testing.T, address, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			check(t, conn.Close())
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s: %v", program, err)
		}
	}
}

// certificate writes one for 127.0.0.1 that signs itself.
func certificate(t *testing.T, dir string) (certFile, keyFile string) {
	t.Helper()
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	certFile, keyFile = filepath.Join(dir, "server.crt"), filepath.Join(dir, "server.key")
	key := must(x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey))
	check(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}), 0o600))
	check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}

// works takes a batch through a worker, with every kind of statement that a job can cause.
func works(t *testing.T, config connect.Config) {
	t.Helper()
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	s, err := connect.Open(ctx, config)
	check(t, err)
	defer s.Close()
	rdb, err := s.Redis(ctx)
	check(t, err)
	q := queue.New(s.DB)
	var rows []map[string]int
	for n := range 40 {
		rows = append(rows, map[string]int{"n": n})
	}
	form := must(task.Parse("t.yaml", []byte("{name: a, url: 'https://erp.example/', key: n, steps: [{act: Save}]}")))
	batch := must(q.Enqueue(ctx, form, jobs.Rows(rows...), jobs.Options{})).Batch
	worked := make(chan error)
	go func() {
		worked <- q.Work(ctx, rdb, func(ctx context.Context, j *queue.Job) queue.Outcome {
			return queue.Outcome{Err: j.Intend(ctx), Then: func(context.Context, pgx.Tx) error { return nil }}
		}, queue.Options{})
	}()
	for _, err := range q.Results(ctx, batch, jobs.Query{Wait: true}) {
		check(t, err)
	}
	status := must(q.Status(ctx, batch))
	if turns := rdb.SCard(ctx, "asynq:queues").Val(); status.Succeeded != 40 || turns == 0 {
		t.Errorf("%d queues in Redis, status %+v", turns, status)
	}
	must(q.Prune(ctx, 0))
	stop()
	check(t, <-worked)
}

func TestRedisWithTLSAndAPasswordBehindSentinel(t *testing.T) {
	dir := t.TempDir()
	cert, key := certificate(t, dir)
	t.Setenv("SSL_CERT_FILE", cert)
	secure := func(port string) []string {
		return []string{"--bind", "127.0.0.1", "--port", "0", "--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key,
			"--tls-ca-cert-file", cert, "--tls-auth-clients", "no", "--tls-replication", "yes"}
	}
	master, masterPort := freeAddress(t)
	serve(t, master, "redis-server", append(secure(masterPort), "--save", "", "--requirepass", "s3/cret")...)
	sentinel, sentinelPort := freeAddress(t)
	config := filepath.Join(dir, "sentinel.conf")
	check(t, os.WriteFile(config, []byte("sentinel monitor main 127.0.0.1 "+masterPort+" 1\nsentinel auth-pass main s3/cret\n"), 0o600))
	serve(t, sentinel, "redis-server", append([]string{config, "--sentinel"}, secure(sentinelPort)...)...)

	_, database := testenv.Database(t)
	works(t, connect.Config{DatabaseURL: database, RedisURL: "rediss://:s3%2Fcret@" + master + "/1"})
	works(t, connect.Config{DatabaseURL: database, RedisURL: "rediss://" + sentinel + "/2?master_name=main&password=s3%2Fcret"})
}

func TestPostgresWithTLS(t *testing.T) {
	t.Parallel()
	server := testenv.PostgresServer(t)
	cert, _ := certificate(t, t.TempDir())
	// The server writes the files itself, so that they belong to its user.
	conn := must(pgx.Connect(t.Context(), server.URL("postgres")))
	for _, name := range []string{"server.crt", "server.key"} {
		text := must(os.ReadFile(filepath.Join(filepath.Dir(cert), name)))
		must(conn.Exec(t.Context(), `COPY (SELECT unnest(string_to_array('`+string(text)+`', E'\n'))) TO PROGRAM 'umask 77; cat > `+name+`'`))
	}
	address, port := freeAddress(t)
	must(conn.Exec(t.Context(), `ALTER SYSTEM SET ssl = on`))
	check(t, conn.Close(t.Context()))
	check(t, server.Stop())
	server.Port = port
	check(t, server.Start(t.Context()))
	_, redis := testenv.Redis(t)
	works(t, connect.Config{DatabaseURL: "postgres://rote@" + address + "/postgres?sslmode=verify-full&sslrootcert=" + cert, RedisURL: redis})
}

func TestMistakesNameTheSettingAndNoPassword(t *testing.T) {
	t.Parallel()
	_, database := testenv.Database(t)
	closed, _ := freeAddress(t)
	for _, c := range []struct {
		config connect.Config
		want   string
	}{
		{connect.Config{DatabaseURL: "postgres://u:hunter2@" + closed + "/db"}, "ROTE_DATABASE_URL"},
		{connect.Config{DatabaseURL: "postgres://u:hunter2@" + closed + "/db?sslmode=maybe"}, "ROTE_DATABASE_URL"},
		{connect.Config{DatabaseURL: "postgres://u:hunter2/x@" + closed + "/db"}, "ROTE_DATABASE_URL"},
		{connect.Config{DatabaseURL: database}, "ROTE_REDIS_URL"},
		{connect.Config{DatabaseURL: database, RedisURL: "redis://:hunter2@" + closed}, "ROTE_REDIS_URL"},
		{connect.Config{DatabaseURL: database, RedisURL: "redis://:hunter2/x@" + closed}, "ROTE_REDIS_URL"},
	} {
		s, err := connect.Open(t.Context(), c.config)
		if err == nil {
			_, err = s.Redis(t.Context())
			check(t, s.Close())
		}
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v", c.config, err)
		}
	}
}
