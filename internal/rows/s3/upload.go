package s3

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // S3 checks a body by it
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/rote/rote/internal/settings"
)

const (
	// partBytes is all that an upload holds in memory. A store takes 10,000 parts, and so 160 GB.
	partBytes    = 16 << 20
	partTimeout  = 30 * time.Minute
	checkTimeout = 30 * time.Second
)

// An Upload writes an object, which appears whole at Commit or not at all. The store is sent nothing until there is a
// whole part, so a batch that takes days holds no upload open meanwhile.
type Upload struct {
	*object

	ctx     context.Context // since Write takes none
	options minio.PutObjectOptions
	part    bytes.Buffer
	// id names the upload in parts, from the first part until it is committed or aborted.
	id    string
	parts []minio.CompletePart
}

// Create makes sure that an object may be written, by starting an upload and aborting it. That changes no object.
func Create(ctx context.Context, s settings.Settings, address, contentType string) (*Upload, error) {
	o, err := locate(s, address)
	if err != nil {
		return nil, err
	}
	u := &Upload{object: o, ctx: ctx, options: minio.PutObjectOptions{ContentType: contentType, DisableContentSha256: true}}
	check, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if u.id, err = o.store.NewMultipartUpload(check, o.bucket, o.key, u.options); err != nil {
		return nil, o.explain("write", err)
	}
	_ = u.Close() // credentials that may not abort leave an empty upload behind
	return u, nil
}

func (u *Upload) Write(p []byte) (n int, err error) {
	for n < len(p) {
		if u.part.Len() == partBytes {
			if err := u.sendPart(); err != nil {
				return n, u.explain("write", err)
			}
		}
		taken, _ := u.part.Write(p[n:min(len(p), n+partBytes-u.part.Len())])
		n += taken
	}
	return n, nil
}

func (u *Upload) sendPart() (err error) {
	ctx, cancel := context.WithTimeout(u.ctx, partTimeout)
	defer cancel()
	if u.id == "" {
		if u.id, err = u.store.NewMultipartUpload(ctx, u.bucket, u.key, u.options); err != nil {
			return err
		}
	}
	body, number := bytes.NewReader(u.part.Bytes()), len(u.parts)+1
	options := minio.PutObjectPartOptions{DisableContentSha256: true}
	options.Md5Base64, options.Sha256Hex = checksums(u.part.Bytes())
	sent, err := u.store.PutObjectPart(ctx, u.bucket, u.key, u.id, number, body, body.Size(), options)
	if err == nil {
		u.parts = append(u.parts, minio.CompletePart{PartNumber: number, ETag: sent.ETag})
		u.part.Reset()
	}
	return err
}

// checksums sign a body whole, which every store accepts, where some refuse one that is signed in chunks.
func checksums(body []byte) (md5Base64, sha256Hex string) {
	short, long := md5.Sum(body), sha256.Sum256(body) //nolint:gosec // as above
	return base64.StdEncoding.EncodeToString(short[:]), hex.EncodeToString(long[:])
}

// Commit makes the object appear, in place of any that has its key.
func (u *Upload) Commit() (err error) {
	ctx, cancel := context.WithTimeout(u.ctx, 2*partTimeout)
	defer cancel()
	if u.id == "" {
		short, long := checksums(u.part.Bytes())
		body := bytes.NewReader(u.part.Bytes())
		_, err = u.store.PutObject(ctx, u.bucket, u.key, body, body.Size(), short, long, u.options)
	} else if err = u.sendPart(); err == nil {
		if _, err = u.store.CompleteMultipartUpload(ctx, u.bucket, u.key, u.id, u.parts, u.options); err == nil {
			u.id = ""
		}
	}
	return u.explain("write", err)
}

// Close has the store drop the parts of an upload that was not committed.
func (u *Upload) Close() error {
	id := u.id
	if u.id = ""; id == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), checkTimeout)
	defer cancel()
	return u.explain("abort the upload of", u.store.AbortMultipartUpload(ctx, u.bucket, u.key, id))
}
