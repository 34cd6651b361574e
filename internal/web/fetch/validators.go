package fetch

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// settled is how old a Last-Modified must be. A page can change twice within the second that it names, and the
	// clock of a site's files need not be that of its replies.
	settled = time.Minute
	maxETag = 256
)

// coding is what Apache adds to the tag of a page that it compresses. It matches only the tag without that.
var coding = regexp.MustCompile(`-(gzip|br|zstd)"$`)

// Validators are what a site says names one state of a page, so that it can answer 304 while that lasts.
type Validators struct {
	// Modified is in Unix seconds. It is set only if there is no ETag, which is the more exact.
	ETag     string `json:"etag,omitempty"`
	Modified int64  `json:"modified,omitempty"`
}

// ValidatorsOf returns those of a reply, if they can be relied on. cookies says that the request had some of its own.
func ValidatorsOf(header http.Header, cookies bool) Validators {
	tag, date := header.Get("Etag"), header.Get("Last-Modified")
	if tag == "" && date == "" || HasDirective(header, "Cache-Control", "no-store") || HasDirective(header, "Vary", "*") ||
		cookies && HasDirective(header, "Vary", "cookie") { // a site changes those as it goes
		return Validators{}
	}
	modified, undated := http.ParseTime(date)
	sent, err := http.ParseTime(header.Get("Date"))
	old := undated == nil && err == nil && sent.Sub(modified) >= settled
	// File servers make a tag of the file's time, or mark it as weak while the file is new.
	byTime := undated == nil && (strings.HasPrefix(tag, "W/") || strings.Contains(tag, strconv.FormatInt(modified.Unix(), 16)))
	plain := !strings.ContainsFunc(tag, func(r rune) bool { return r < ' ' || r > '~' })
	switch {
	case tag != "" && plain && len(tag) <= maxETag && (old || !byTime):
		return Validators{ETag: tag}
	case tag == "" && old && modified.Unix() > 0:
		return Validators{Modified: modified.Unix()}
	}
	return Validators{}
}

// HasDirective reports whether a header's comma-separated list holds a word.
func HasDirective(header http.Header, name, word string) bool {
	return slices.ContainsFunc(strings.Split(strings.Join(header.Values(name), ","), ","), func(item string) bool {
		return strings.EqualFold(strings.TrimSpace(item), word)
	})
}

// Condition returns a copy of a request's header that asks for the page only if it has changed.
func (v Validators) Condition(header http.Header) http.Header {
	if header = header.Clone(); header == nil {
		header = http.Header{}
	}
	switch file := coding.ReplaceAllString(v.ETag, `"`); {
	case file != v.ETag:
		header.Set("If-None-Match", v.ETag+", "+file)
	case v.ETag != "":
		header.Set("If-None-Match", v.ETag)
	default:
		header.Set("If-Modified-Since", time.Unix(v.Modified, 0).UTC().Format(http.TimeFormat))
	}
	return header
}

// Fit reports whether the header of a 304 is about the same state of the page. A site also answers 304 when it has gone
// back to an older file.
func (v Validators) Fit(header http.Header) bool {
	if v.ETag != "" {
		bare := func(tag string) string { return coding.ReplaceAllString(strings.TrimPrefix(tag, "W/"), `"`) }
		return header.Get("Etag") == "" || bare(header.Get("Etag")) == bare(v.ETag)
	}
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	return err != nil || modified.Unix() == v.Modified
}
