package output

import (
	"bufio"
	"cmp"
	"compress/gzip"
)

const gzipSuffix = ".gz"

// gzipped returns a text format as it is when compressed. It has no byte-order mark, since no spreadsheet opens it.
func (plain FormatInfo) gzipped() FormatInfo {
	info := FormatInfo{Name: plain.Name + gzipSuffix, Title: plain.Title + ", gzip", ContentType: "application/gzip"}
	info.Binary, info.tabular = true, plain.tabular
	info.start = func(out *bufio.Writer, t *table) (_ encoder, err error) {
		w := &gzipWriter{out: out, gzip: gzip.NewWriter(out)}
		w.encoder, err = plain.start(bufio.NewWriterSize(w.gzip, out.Size()), t)
		return w, err
	}
	return info
}

// A gzipWriter compresses what another encoder writes.
type gzipWriter struct {
	encoder

	gzip *gzip.Writer
	out  *bufio.Writer
}

func (w *gzipWriter) Flush() error { return cmp.Or(w.encoder.Flush(), w.gzip.Flush(), w.out.Flush()) }

func (w *gzipWriter) Finish() error { return cmp.Or(w.encoder.Finish(), w.gzip.Close(), w.out.Flush()) }
