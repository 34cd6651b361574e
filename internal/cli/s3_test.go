//go:build s3

package cli

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/rote/rote/internal/rows/s3"
	"github.com/rote/rote/internal/settings"
)

const s3Users = `{"identities": [
	{"name": "writer", "credentials": [{"accessKey": "writer", "secretKey": "hush-writer"}], "actions": ["Admin", "Read", "Write", "List"]},
	{"name": "reader", "credentials": [{"accessKey": "reader", "secretKey": "hush-reader"}], "actions": ["Read", "List"]}]}`

// A bucket is "reports", in a SeaweedFS of the test's own.
type bucket struct {
	*rig

	client *minio.Client
}

func newBucket(t *testing.T) *bucket {
	t.Helper()
	r, dir := newRig(t), t.TempDir()
	args := []string{"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3",
		"-s3.config=" + r.dir + "/users.json", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=128", "-volume.max=40",
		"-volume.minFreeSpace=0", "-filer.localSocket=" + dir + "/f", "-s3.localSocket=" + dir + "/s"}
	r.write("users.json", s3Users)
	var endpoint string
	var held []net.Listener
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port",
		"filer.port.grpc", "s3.port.grpc", "s3.port"} {
		l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		r.check(err)
		endpoint, held = l.Addr().String(), append(held, l)
		args = append(args, "-"+flag+"="+strings.TrimPrefix(endpoint, "127.0.0.1:"))
	}
	for _, l := range held {
		r.check(l.Close())
	}
	var log transcript
	server := exec.CommandContext(t.Context(), "weed", args...)
	server.Dir, server.Env, server.Stderr = dir, []string{"HOME=" + dir}, &log
	if err := server.Start(); err != nil {
		t.Fatalf("SeaweedFS is needed on PATH: %v", err)
	}
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			t.Log(log.String()[max(0, len(log.String())-2000):])
		}
	})
	client, err := minio.New(endpoint, &minio.Options{Creds: credentials.NewStaticV4("writer", "hush-writer", ""), MaxRetries: 1})
	r.check(err)
	r.await("the store", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_ = client.MakeBucket(ctx, "reports", minio.MakeBucketOptions{}) // the next line tells
		_, err := client.PutObject(ctx, "reports", "ready", strings.NewReader("."), 1, minio.PutObjectOptions{})
		return err == nil
	})
	r.env = append(r.env, "AWS_ENDPOINT_URL=http://"+endpoint, "AWS_ACCESS_KEY_ID=writer", "AWS_SECRET_ACCESS_KEY=hush-writer")
	return &bucket{r, client}
}

// get returns nil if there is no such object.
func (b *bucket) get(key string) []byte {
	object, err := b.client.GetObject(b.Context(), "reports", key, minio.GetObjectOptions{})
	b.check(err)
	defer object.Close()
	data, err := io.ReadAll(object)
	if err != nil {
		return nil
	}
	return data
}

func (b *bucket) unzip(key string) string {
	b.Helper()
	unzipped, err := gzip.NewReader(bytes.NewReader(b.get(key)))
	b.check(err)
	text, err := io.ReadAll(unzipped)
	b.check(err)
	return string(text)
}

func TestS3(t *testing.T) {
	b := newBucket(t)
	origin := b.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<h1>Kettle %s</h1><p>Price: <b class="price">$24.50</b></p>`, r.URL.Path[1:])
	}))
	b.useModel(func(url string) any { return map[string]any{"name": "Kettle " + url[len(origin)+1:], "price": 24.5} })
	taskFile := b.write("kettle.yaml", "url: "+origin+"/{{sku}}"+shopSchema)
	skus := b.write("skus.csv", "sku\nK1\nK2\n")

	// Results go to the store, and come back as rows.
	const table = "s3://reports/a b+c/größe.parquet"
	b.rote("run", taskFile, "--inputs", skus, "--out", table)
	b.rote("run", taskFile, "--inputs", table, "--out", "s3://reports/again.jsonl.gz")
	b.wantText(b.unzip("again.jsonl.gz"), `"input":{"sku":"K2","name":"Kettle K2","price":24.5,`)
	b.wantText(&b.command("run", taskFile, "--inputs", table, "--out", table).exits(2).stderr, "would replace")

	b.rote("schedule", "add", taskFile, "--every", "1h", "--inputs", table, "--out", "s3://reports/runs/{{today}}.csv.gz")
	b.start("worker")
	b.await("the schedule's file", func() bool { return b.count("rote.outbox WHERE sent_at IS NOT NULL") == 1 })
	var written []string
	for object := range b.client.ListObjects(t.Context(), "reports", minio.ListObjectsOptions{Prefix: "runs/"}) {
		written = append(written, b.unzip(object.Key))
	}
	b.wantText(written, "Kettle K1,24.5,"+origin)

	b.refusesBeforeQueueing(taskFile, skus)
	b.showsAnObjectWholeOrNotAtAll()
}

func TestFilesInS3(t *testing.T) {
	b := newBucket(t)
	b.keepsFilesIn("s3://reports/a b+c/größe/", func() (n int) {
		for object := range b.client.ListObjects(t.Context(), "reports", minio.ListObjectsOptions{Prefix: "a b+c/", Recursive: true}) {
			if b.check(object.Err); !strings.HasSuffix(object.Key, "/") {
				n++
			}
		}
		return n
	})
	for want, env := range map[string][]string{
		"there is no bucket missing": {"ROTE_FILES=s3://missing"},
		"refused the credentials":    {"AWS_SECRET_ACCESS_KEY=hush-wrong"},
		"access was denied":          {"AWS_ACCESS_KEY_ID=reader", "AWS_SECRET_ACCESS_KEY=hush-reader"},
	} {
		said := b.with(env...).command("worker").exits(2).stderr.String()
		if b.wantText(said, "ROTE_FILES", want); strings.Contains(said, "hush") {
			t.Errorf("a secret is shown: %s", said)
		}
	}
}

func (b *bucket) refusesBeforeQueueing(taskFile, skus string) {
	batches := b.count("rote.batches")
	for want, c := range map[string]struct{ env, args []string }{
		"there is no bucket missing": {nil, []string{"run", "--inputs", skus, "--out", "s3://missing/a.csv"}},
		"there is no such object":    {nil, []string{"enqueue", "--inputs", "s3://reports/missing.csv"}},
		"refused the credentials": {[]string{"AWS_SECRET_ACCESS_KEY=hush-wrong"},
			[]string{"schedule", "add", "--name", "b", "--every", "1h", "--inputs", skus, "--out", "s3://reports/a.csv"}},
		"access was denied": {[]string{"AWS_ACCESS_KEY_ID=reader", "AWS_SECRET_ACCESS_KEY=hush-reader"},
			[]string{"run", "--inputs", skus, "--out", "s3://reports/a.csv"}},
	} {
		p := b.command(append(c.args, taskFile)...)
		p.Env = slices.Concat(p.Env, c.env, []string{"ROTE_LOG=debug"})
		if b.wantText(&p.exits(2).stderr, want); strings.Contains(p.stderr.String(), "hush") || b.count("rote.batches") > batches {
			b.Errorf("a batch was queued, or a secret shown: %s", &p.stderr)
		}
	}
}

func (b *bucket) showsAnObjectWholeOrNotAtAll() {
	variables := map[string]string{}
	for _, pair := range b.env {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	s, err := settings.From(variables)
	b.check(err)
	large := make([]byte, 20<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	for _, commit := range []bool{false, true} {
		upload, err := s3.Create(b.Context(), s, "s3://reports/ready", "")
		b.check(err)
		_, err = upload.Write(large)
		if b.check(err); string(b.get("ready")) != "." {
			b.Error("the object has changed before the commit")
		}
		if commit {
			b.check(upload.Commit())
		}
		b.check(upload.Close())
	}
	if !bytes.Equal(b.get("ready"), large) {
		b.Error("the object is not what was written")
	}
	for left := range b.client.ListIncompleteUploads(b.Context(), "reports", "", true) {
		b.Errorf("an upload was left behind: %+v", left)
	}
}
