package s3

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/rote/rote/internal/settings"
)

// A Prefix holds whole objects under one address, over connections that it keeps. It is safe for concurrent use.
type Prefix struct {
	settings settings.Settings
	address  string

	mu sync.Mutex
	// first is the first object that was located, whose client the others share.
	first *object
}

// NewPrefix takes s3://BUCKET or s3://BUCKET/PREFIX. It looks for no credentials until they are needed.
func NewPrefix(s settings.Settings, address string) *Prefix {
	return &Prefix{settings: s, address: strings.TrimRight(address, "/")}
}

func (p *Prefix) String() string { return p.address }

func (p *Prefix) locate(key string) (_ *object, err error) {
	address := p.address + "/" + key
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.first == nil {
		first, err := locate(p.settings, address)
		if err != nil {
			return nil, err
		}
		p.first = first
	}
	o := *p.first
	o.address = address
	o.bucket, o.key, err = Split(address)
	return &o, err
}

// Put writes an object in one request, so a process that is killed leaves no parts. The store checks what it gets.
func (p *Prefix) Put(ctx context.Context, key string, data []byte) error {
	o, err := p.locate(key)
	if err != nil {
		return err
	}
	short, long := checksums(data)
	_, err = o.store.PutObject(ctx, o.bucket, o.key, bytes.NewReader(data), int64(len(data)), short, long,
		minio.PutObjectOptions{ContentType: "application/octet-stream", DisableContentSha256: true})
	return o.explain("write", err)
}

// Get copies up to limit bytes of an object to w. If there is none, the error wraps [fs.ErrNotExist].
func (p *Prefix) Get(ctx context.Context, key string, w io.Writer, limit int64) error {
	o, err := p.locate(key)
	if err != nil {
		return err
	}
	body, _, _, err := o.store.GetObject(ctx, o.bucket, o.key, minio.GetObjectOptions{})
	if isMissing(err) {
		return fmt.Errorf("cannot read %s: %w", o.address, fs.ErrNotExist)
	} else if err == nil {
		defer body.Close()
		_, err = io.Copy(w, io.LimitReader(body, limit))
	}
	return o.explain("read", err)
}

// Remove removes an object, if there is one.
func (p *Prefix) Remove(ctx context.Context, key string) error {
	o, err := p.locate(key)
	if err != nil {
		return err
	}
	if err = o.store.RemoveObject(ctx, o.bucket, o.key, minio.RemoveObjectOptions{}); isMissing(err) {
		return nil
	}
	return o.explain("remove", err)
}

func isMissing(err error) bool { return minio.ToErrorResponse(err).Code == minio.NoSuchKey }
