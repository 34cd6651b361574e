package pdf

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/ascii85"
	"errors"
	"io"
	"regexp"
)

// maxUnpacked limits the content of all pages together.
const maxUnpacked = 256 << 20

var (
	// deflated matches the filters of a stream that is compressed and perhaps also written in letters.
	deflated = regexp.MustCompile(`/Filter\s*(?:/FlateDecode|\[\s*(/ASCII85Decode)?\s*/FlateDecode\s*\])`)
	// notContent matches the dictionary of a picture, a font or an attachment.
	notContent = regexp.MustCompile(`/Length1|/Subtype\s*/(Image|Type1C|CIDFontType0C|OpenType|XML)|/EmbeddedFile`)
)

// checkWhole refuses a file that is cut off, or whose compressed content is corrupt. PDFium would read what is left of
// it and say nothing, and a record with half its rows would pass for whole.
func checkWhole(data []byte) error {
	end := bytes.LastIndex(data, []byte("%%EOF"))
	if end < 0 || bytes.Contains(data[end:], []byte(" obj")) {
		return damaged("it is cut off after %d bytes", len(data))
	}
	if bytes.Contains(data, []byte("/Encrypt")) {
		return nil // its streams cannot be read from outside
	}
	room := int64(maxUnpacked)
	for rest := data; ; {
		before, after, _ := bytes.Cut(rest, []byte("stream"))
		stream, after, found := bytes.Cut(after, []byte("endstream"))
		if !found {
			return nil
		}
		rest = after
		dictionary := before[max(0, bytes.LastIndex(before, []byte(" obj"))):]
		filters := deflated.FindSubmatch(dictionary)
		// The word may also stand in a text, and a stream inside an attachment has the attachment's end.
		if filters == nil || notContent.Match(dictionary) || !bytes.HasSuffix(bytes.TrimSpace(dictionary), []byte(">>")) {
			continue
		}
		n, intact := unpack(bytes.TrimLeft(stream, "\r\n "), filters[1] != nil, room)
		if !intact {
			return damaged("the content that ends at byte %d is corrupt", len(data)-len(rest))
		} else if room -= n; room < 0 {
			return tooLarge("unpacks to more than %d MB", maxUnpacked>>20)
		}
	}
}

// unpack returns a stream's size, up to just past a limit. Many programs leave out the checksum, which harms nothing.
func unpack(stream []byte, inLetters bool, limit int64) (n int64, intact bool) {
	const header, checksum = 2, 4
	if inLetters {
		letters, _, _ := bytes.Cut(stream, []byte("~>"))
		var err error
		if stream, err = io.ReadAll(ascii85.NewDecoder(bytes.NewReader(letters))); err != nil {
			return 0, false
		}
	}
	if len(stream) <= header+checksum {
		return 0, true
	}
	r, err := zlib.NewReader(bytes.NewReader(stream))
	if err != nil {
		return 0, false
	}
	n, err = io.Copy(io.Discard, io.LimitReader(r, limit+1))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		_, err = io.Copy(io.Discard, flate.NewReader(bytes.NewReader(stream[header:])))
	}
	return n, err == nil
}
