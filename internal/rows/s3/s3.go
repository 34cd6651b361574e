// Package s3 reads and writes objects in S3-compatible stores, with the credentials of this process. Give it only
// addresses from someone who may use those.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/rote/rote/internal/settings"
)

const (
	prefix = "s3://"
	// attempts is how often a request is tried if the store is away or busy.
	attempts = 6
)

// ErrNoCredentials means that neither the environment nor ~/.aws holds a key. No metadata service is asked for one.
var ErrNoCredentials = errors.New("there are no credentials for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, " +
	"or AWS_PROFILE")

// IsAddress reports whether a path starts with s3://.
func IsAddress(path string) bool {
	return strings.EqualFold(path[:min(len(path), len(prefix))], prefix)
}

// Split returns the bucket and the key of an address. As with AWS's own tools, the key is taken as it is written.
func Split(address string) (bucket, key string, err error) {
	bucket, key, _ = strings.Cut(address[len(prefix):], "/")
	switch {
	case strings.ContainsAny(bucket, ":@"): // it is not quoted, since it may hold a secret
		return "", "", errors.New("an s3:// address holds only a bucket and a key; " +
			"give the server in AWS_ENDPOINT_URL, and credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case strings.HasSuffix(key, "/") || cmp.Or(s3utils.CheckValidBucketName(bucket), s3utils.CheckValidObjectName(key)) != nil:
		return "", "", fmt.Errorf("%s does not name an object; write s3://BUCKET/KEY, as in s3://reports/prices.csv", address)
	}
	return bucket, key, nil
}

// An object is a place in a store.
type object struct {
	store                *minio.Core
	address, bucket, key string
	credentials          *credentials.Credentials
}

func locate(s settings.Settings, address string) (o *object, err error) {
	o = &object{address: address}
	if o.bucket, o.key, err = Split(address); err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(cmp.Or(settings.S3Endpoint.Get(s), settings.AWSEndpoint.Get(s), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" || endpoint.User != nil ||
		strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL must be a server's address and no more, such as https://s3.example:9000")
	}
	if o.credentials, err = findCredentials(s); err != nil {
		return nil, err
	}
	o.store, err = minio.NewCore(endpoint.Host, &minio.Options{
		Creds: o.credentials, Secure: endpoint.Scheme == "https", MaxRetries: attempts,
		Region: cmp.Or(settings.S3Region.Get(s), settings.S3DefaultRegion.Get(s)),
	})
	return o, o.explain("reach", err)
}

func findCredentials(s settings.Settings) (*credentials.Credentials, error) {
	id, secret := settings.S3KeyID.Get(s), settings.S3Secret.Get(s)
	if (id == "") != (secret == "") {
		return nil, errors.New("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither")
	} else if id != "" {
		return credentials.NewStaticV4(id, secret, settings.S3Token.Get(s)), nil
	}
	profile := credentials.NewFileAWSCredentials("", "")
	// The error is not passed on, since it may quote a line of the file.
	if key, err := profile.GetWithContext(nil); err != nil || key.AccessKeyID == "" {
		return nil, fmt.Errorf("%w to a profile that has a key or is signed in", ErrNoCredentials)
	}
	return profile, nil
}

// explain words the error of a request, without the credentials that a store may repeat. It returns nil if err is.
func (o *object) explain(verb string, err error) error {
	if err == nil {
		return nil
	}
	why := err.Error()
	switch minio.ToErrorResponse(err).Code {
	case "NoSuchBucket":
		why = "there is no bucket " + o.bucket + "; create it, or check AWS_ENDPOINT_URL"
	case "NoSuchKey":
		why = "there is no such object"
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "ExpiredToken":
		why = "the store refused the credentials; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN"
	case "AccessDenied":
		why = "access was denied; check the credentials, and what they may do in the bucket " + o.bucket
	default:
		key, _ := o.credentials.GetWithContext(nil)
		for _, secret := range []string{key.SessionToken, key.SecretAccessKey, key.AccessKeyID} {
			if secret != "" {
				why = strings.ReplaceAll(why, secret, "[secret]")
			}
		}
	}
	return fmt.Errorf("cannot %s %s: %.500s", verb, o.address, why)
}

// Open streams an object. It fails at once if that cannot be read.
func Open(ctx context.Context, s settings.Settings, address string) (io.ReadCloser, error) {
	o, err := locate(s, address)
	if err != nil {
		return nil, err
	}
	body, _, _, err := o.store.GetObject(ctx, o.bucket, o.key, minio.GetObjectOptions{})
	return body, o.explain("read", err)
}
