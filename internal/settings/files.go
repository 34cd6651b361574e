package settings

import (
	"errors"
	"path/filepath"
	"regexp"
)

// Files is where downloads and screenshots are kept. A value that is refused may hold a password, and one that is
// accepted may be shown.
var Files = define(Info{
	Name: "ROTE_FILES", Secret: true,
	Help: "A folder or s3://BUCKET/PREFIX for jobs' downloads and screenshots, the same place for every process. " +
		"Unset, they are kept in Postgres.",
}, filePlace)

var (
	s3Prefix = regexp.MustCompile(`^(?i:s3)://[\w.-]{3,63}(/[^@]*)?$`)
	notAPath = regexp.MustCompile(`^(~|[\w+.-]+:)`)
)

func filePlace(s string) (string, error) {
	switch {
	case s3Prefix.MatchString(s):
		return s, nil
	case notAPath.MatchString(s):
		return "", errors.New("must be a folder such as /var/lib/rote/files, or s3://BUCKET/PREFIX; " +
			"a store's server goes in AWS_ENDPOINT_URL, and its credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return filepath.Abs(s)
}
