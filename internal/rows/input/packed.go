package input

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// A compressed file may unpack to freeBytes, and beyond that to maxExpansion times its own size. Real rows stay far
// below that, and a small file cannot fill the database.
const (
	freeBytes    = 256 << 20
	maxExpansion = 200
)

const gzipMagic = "\x1f\x8b"

var errExpands = fmt.Errorf("it unpacks to more than %d MB and %d times its own size; "+
	"if that is right, give the rows as plain JSON Lines or CSV", freeBytes>>20, maxExpansion)

func expandsTooFar(packed, unpacked int64) bool {
	return unpacked > max(freeBytes, maxExpansion*packed)
}

// readPacked reads Parquet, a file within gzip, or else a plain file.
func readPacked(name string, r io.Reader, options Options, emit emit) error {
	raw := bufio.NewReader(r)
	magic, err := raw.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case string(magic) == "PARE" && filepath.Ext(name) == ".parquet":
		return errors.New("this Parquet file is encrypted; save it without a key")
	case string(magic) == "PAR1" && filepath.Ext(name) != ".csv" && filepath.Ext(name) != ".tsv":
		return readParquet(r, raw, emit)
	case !strings.HasPrefix(string(magic), gzipMagic):
		return read(filepath.Ext(strings.TrimSuffix(name, ".gz")), raw, options, emit) // a download may have unpacked it
	case options.unpacked:
		return errors.New("it is compressed twice; unpack it once")
	}
	u := &unpacker{packed: counter{r: raw}}
	if u.gzip, err = gzip.NewReader(&u.packed); err != nil {
		return damagedGzip(err)
	}
	options.unpacked = true
	// The fault of the stream comes first, since a parser takes it for one of the last row.
	if err = readPacked(strings.TrimSuffix(name, ".gz"), u, options, emit); u.err != nil {
		return u.err
	}
	return err
}

func damagedGzip(err error) error {
	return fmt.Errorf("the gzip file is damaged or cut short: %w", err)
}

type counter struct {
	r io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// An unpacker reads a gzip stream, as long as that stays within the limit.
type unpacker struct {
	gzip     *gzip.Reader
	packed   counter
	unpacked int64
	err      error
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.err != nil {
		return 0, u.err
	}
	n, err := u.gzip.Read(p)
	switch u.unpacked += int64(n); {
	case err != nil && !errors.Is(err, io.EOF):
		u.err = damagedGzip(err)
	case expandsTooFar(u.packed.n, u.unpacked):
		u.err = errExpands
	default:
		return n, err
	}
	return n, u.err
}
