package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The library allocates whatever a file declares, so that is held against these limits before any row is read.
const (
	maxFooterBytes    = 32 << 20
	maxParquetColumns = 10_000
	// maxPageBytes limits what reading holds at once: a page of each column, and its dictionary.
	maxPageBytes = 1 << 30
	// decodedValueBytes is about what a value takes once it is decoded, besides its text.
	decodedValueBytes = 16
)

func openParquet(r io.ReaderAt, size int64) (*parquet.File, error) {
	var end [8]byte
	if _, err := r.ReadAt(end[:], max(size-8, 0)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(end[4:]) == "PAR1" && binary.LittleEndian.Uint32(end[:]) > maxFooterBytes {
		return nil, refusal{fmt.Errorf("its index is larger than %d MB; save it with larger row groups", maxFooterBytes>>20)}
	}
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.FileCompressionCodecs(boundedCodecs...))
	if err != nil {
		return nil, err
	}
	unread := size // chunks that overlap would have one part of the file read again and again
	for _, group := range file.Metadata().RowGroups {
		if len(group.Columns) > maxParquetColumns {
			return nil, refusal{fmt.Errorf("it has more than %d columns; save only those that the task needs", maxParquetColumns)}
		}
		var held int64
		for i := range group.Columns {
			chunk := &group.Columns[i].MetaData
			if unread -= chunk.TotalCompressedSize; unread < 0 || chunk.TotalCompressedSize < 0 {
				return nil, errors.New("its columns are larger than the file")
			}
			largest, err := largestPages(r, chunk)
			if err != nil {
				return nil, err
			}
			if held += largest; held > maxPageBytes {
				return nil, refusal{fmt.Errorf("its pages take more than %d GB of memory; save it with smaller row groups, "+
					"or only the columns that the task needs", maxPageBytes>>30)}
			}
		}
	}
	return file, nil
}

// largestPages returns the memory that a chunk's dictionary and its largest page take, by their headers.
func largestPages(r io.ReaderAt, chunk *format.ColumnMetaData) (int64, error) {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	pages := bufio.NewReader(io.NewSectionReader(r, start, chunk.TotalCompressedSize))
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	var dictionary, largest int64
	for {
		if _, err := pages.Peek(1); errors.Is(err, io.EOF) {
			return dictionary + largest, nil
		}
		var h format.PageHeader
		if err := decoder.Decode(&h); err != nil {
			return 0, err
		}
		values := max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues, h.DictionaryPageHeader.V.NumValues, 0)
		size := int64(max(h.UncompressedPageSize, h.CompressedPageSize, 0)) + decodedValueBytes*int64(values)
		if h.Type == format.DictionaryPage {
			dictionary = max(dictionary, size)
		} else {
			largest = max(largest, size)
		}
		if _, err := pages.Discard(int(h.CompressedPageSize)); err != nil {
			return 0, err
		}
	}
}

// A boundedCodec unpacks a page into the room that its header has asked for, where the library's own would make more.
type boundedCodec struct {
	compress.Codec

	decode func(dst, src []byte) (int, error)
}

func (c boundedCodec) Decode(dst, src []byte) ([]byte, error) {
	n, err := c.decode(dst, src)
	return dst[:max(n, 0)], err
}

var errPageSize = errors.New("a page is larger than its header says")

var boundedCodecs = []compress.Codec{
	boundedCodec{&parquet.Lz4Raw, func(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }},
	boundedCodec{&parquet.Brotli, func(dst, src []byte) (int, error) {
		return fill(dst, brotli.NewReader(bytes.NewReader(src)))
	}},
	boundedCodec{&parquet.Snappy, func(dst, src []byte) (int, error) {
		if n, err := snappy.DecodedLen(src); err == nil && n > len(dst) {
			return 0, errPageSize
		}
		page, err := snappy.Decode(dst, src)
		return len(page), err
	}},
	boundedCodec{&parquet.Gzip, func(dst, src []byte) (int, error) {
		r, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return 0, err
		}
		return fill(dst, r)
	}},
	boundedCodec{&parquet.Zstd, func(dst, src []byte) (int, error) {
		r, err := zstd.NewReader(bytes.NewReader(src), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return 0, err
		}
		defer r.Close()
		return fill(dst, r)
	}},
}

// fill reads all of r into dst.
func fill(dst []byte, r io.Reader) (int, error) {
	page := bytes.NewBuffer(dst[:0])
	n, err := io.Copy(struct{ io.Writer }{page}, io.LimitReader(r, int64(len(dst))+1))
	if n > int64(len(dst)) {
		return 0, errPageSize
	}
	return int(n), err
}
