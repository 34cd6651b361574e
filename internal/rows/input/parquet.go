package input

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"

	"github.com/rote/rote/task"
)

// maxSpooledBytes limits a Parquet file that comes as a stream, and so is copied to a temporary file first.
const maxSpooledBytes = 4 << 30

// leastRowBytes is what a row counts for against the limit on unpacking, however little it holds.
const leastRowBytes = 32

// readParquet reads a file in place if it can, since its index is at its end. stream is the same from its start.
func readParquet(source, stream io.Reader, emit emit) error {
	if file, ok := source.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		if size, err := file.Seek(0, io.SeekEnd); err == nil {
			return readParquetAt(file, size, emit)
		}
	}
	spool, err := os.CreateTemp("", "rote-rows-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	size, err := io.Copy(spool, io.LimitReader(stream, maxSpooledBytes+1))
	if err != nil {
		return err
	} else if size > maxSpooledBytes {
		return fmt.Errorf("a Parquet file that is not on this machine can hold at most %d GB; download it first",
			maxSpooledBytes>>30)
	}
	return readParquetAt(spool, size, emit)
}

// readParquetAt gives each row as a JSON object, with its number as its line.
func readParquetAt(r io.ReaderAt, size int64, emit emit) error {
	var file *parquet.File
	err := unlessDamaged(func() (err error) {
		file, err = openParquet(r, size)
		return err
	})
	if err != nil {
		return err
	}
	line, unpacked := 0, int64(0)
	for _, group := range file.RowGroups() {
		a, more := newAssembler(group), true
		for n := group.NumRows(); n > 0 && more && err == nil; n-- {
			line++
			if err = unlessDamaged(func() error { return a.readRow(file.Root()) }); err != nil {
				err = &lineError{line, err}
			} else if unpacked += int64(max(len(a.text), leastRowBytes)); expandsTooFar(size, unpacked) {
				err = errExpands
			} else {
				more = emit(jsonRow(line, a.text))
			}
		}
		if a.close(); !more || err != nil {
			return err
		}
	}
	return nil
}

// A refusal is the error of a file that is whole, but past a limit.
type refusal struct{ error }

var errParquetRow = refusal{fmt.Errorf("a row can hold at most %d MB; save only the columns that the task needs",
	task.MaxRowBytes>>20)}

// unlessDamaged words the library's errors, and turns its panics into more of them.
func unlessDamaged(read func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
		if _, refused := errors.AsType[refusal](err); err != nil && !refused {
			err = fmt.Errorf("the Parquet file is damaged, cut short or encrypted: %.200s", err.Error())
		}
	}()
	return read()
}
