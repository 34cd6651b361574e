package input

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rote/rote/task"
)

// An assembler puts a row group's values together as JSON, one at a time, so that no row outgrows its limit in memory.
type assembler struct {
	cursors []cursor
	text    []byte
}

// A cursor walks the values of one column.
type cursor struct {
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	ahead  []parquet.Value
	buffer [32]parquet.Value
}

func newAssembler(group parquet.RowGroup) *assembler {
	a := &assembler{cursors: make([]cursor, len(group.ColumnChunks()))}
	for i, chunk := range group.ColumnChunks() {
		a.cursors[i].pages = chunk.Pages()
	}
	return a
}

func (a *assembler) close() {
	for i := range a.cursors {
		parquet.Release(a.cursors[i].page)
		_ = a.cursors[i].pages.Close() // they were only read
	}
}

// peek returns the next value, or io.EOF. It is valid until the one after it is peeked at.
func (c *cursor) peek() (_ parquet.Value, err error) {
	for len(c.ahead) == 0 {
		if c.values == nil {
			parquet.Release(c.page)
			if c.page, err = c.pages.ReadPage(); err != nil {
				return parquet.Value{}, err
			}
			c.values = c.page.Values()
		}
		n, err := c.values.ReadValues(c.buffer[:])
		if c.ahead = c.buffer[:n]; err != nil && !errors.Is(err, io.EOF) {
			return parquet.Value{}, err
		} else if err != nil || n == 0 {
			c.values = nil
		}
	}
	return c.ahead[0], nil
}

// peek returns the next value of a field's first column, whose levels speak for the whole field.
func (a *assembler) peek(c *parquet.Column) (parquet.Value, error) {
	for !c.Leaf() {
		c = c.Columns()[0]
	}
	return a.cursors[c.Index()].peek()
}

// skip passes the one value that each column of a field has.
func (a *assembler) skip(c *parquet.Column) (err error) {
	if c.Leaf() {
		if _, err = a.peek(c); err == nil {
			a.cursors[c.Index()].ahead = a.cursors[c.Index()].ahead[1:]
		}
	}
	for i := 0; i < len(c.Columns()) && err == nil; i++ {
		err = a.skip(c.Columns()[i])
	}
	return err
}

func (a *assembler) readRow(root *parquet.Column) error {
	a.text = nil // the row goes on to others
	return a.record(root)
}

func (a *assembler) record(c *parquet.Column) error {
	a.text = append(a.text, '{')
	for i, field := range c.Columns() {
		if i > 0 {
			a.text = append(a.text, ',')
		}
		a.text = append(appendQuoted(a.text, field.Name()), ':')
		if err := a.field(field); err != nil {
			return err
		}
	}
	a.text = append(a.text, '}')
	return nil
}

func (a *assembler) field(c *parquet.Column) error {
	if c.Repeated() {
		return a.repeat(c, "[]", a.content)
	}
	if next, err := a.peek(c); err != nil {
		return err
	} else if next.DefinitionLevel() < c.MaxDefinitionLevel() {
		a.text = append(a.text, "null"...)
		return a.skip(c)
	}
	return a.content(c)
}

// repeat writes each item of a repeated field, between two brackets.
func (a *assembler) repeat(c *parquet.Column, brackets string, item func(*parquet.Column) error) error {
	next, err := a.peek(c)
	if err != nil {
		return err
	} else if next.DefinitionLevel() < c.MaxDefinitionLevel() {
		a.text = append(a.text, brackets...)
		return a.skip(c)
	}
	for separator := brackets[0]; ; separator = ',' {
		if a.text = append(a.text, separator); len(a.text) > task.MaxRowBytes {
			return errParquetRow
		}
		if err := item(c); err != nil {
			return err
		}
		if next, err = a.peek(c); errors.Is(err, io.EOF) || err == nil && next.RepetitionLevel() < c.MaxRepetitionLevel() {
			a.text = append(a.text, brackets[1])
			return nil
		} else if err != nil {
			return err
		}
	}
}

func logicalType(c *parquet.Column) any {
	if t := c.Type().LogicalType(); t != nil {
		return t.Value
	}
	return nil
}

// content writes a value that is not null.
func (a *assembler) content(c *parquet.Column) error {
	if c.Leaf() {
		value, err := a.peek(c)
		if err != nil {
			return err
		} else if value.Kind() == parquet.ByteArray && len(a.text)+len(value.ByteArray()) > task.MaxRowBytes {
			return errParquetRow
		}
		if a.text, err = appendValue(a.text, c, value); err != nil {
			return err
		}
		return a.skip(c)
	}
	if inner := c.Columns()[0]; len(c.Columns()) == 1 && inner.Repeated() {
		switch logicalType(c).(type) {
		case *format.ListType:
			// In older files, the repeated field is the item itself.
			if len(inner.Columns()) != 1 || inner.Name() == "array" || inner.Name() == c.Name()+"_tuple" {
				return a.field(inner)
			}
			return a.repeat(inner, "[]", func(c *parquet.Column) error { return a.field(c.Columns()[0]) })
		case *format.MapType:
			if len(inner.Columns()) == 2 {
				return a.repeat(inner, "{}", a.entry)
			}
		}
	}
	return a.record(c)
}

// entry writes a key of a map, as text, and its value.
func (a *assembler) entry(c *parquet.Column) error {
	start := len(a.text)
	if err := a.field(c.Columns()[0]); err != nil {
		return err
	}
	if a.text[start] != '"' {
		a.text = appendQuoted(a.text[:start], string(a.text[start:]))
	}
	a.text = append(a.text, ':')
	return a.field(c.Columns()[1])
}

// appendValue writes dates and times as in ISO 8601, and bytes that are no text in base64.
func appendValue(text []byte, c *parquet.Column, v parquet.Value) ([]byte, error) {
	const wallClock, julianEpoch, day = "2006-01-02T15:04:05.999999999", 2_440_588, 24 * 60 * 60
	switch t := logicalType(c).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return appendQuoted(text, string(v.ByteArray())), nil
	case *format.DateType:
		return appendQuoted(text, time.Unix(int64(v.Int32())*day, 0).UTC().Format(time.DateOnly)), nil
	case *format.TimeType:
		return appendQuoted(text, instant(v, t.Unit).Format("15:04:05.999999999")), nil
	case *format.TimestampType:
		if t.IsAdjustedToUTC {
			return appendQuoted(text, instant(v, t.Unit).Format(time.RFC3339Nano)), nil
		}
		return appendQuoted(text, instant(v, t.Unit).Format(wallClock)), nil
	case *format.DecimalType:
		return appendDecimal(text, v, t.Scale)
	case *format.UUIDType:
		b := v.ByteArray()
		return fmt.Appendf(text, `"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:]), nil
	case *format.Float16Type:
		return nil, refusal{fmt.Errorf("the column %s holds 16-bit numbers; save it as float or double", c.Name())}
	case *format.IntType:
		if !t.IsSigned && v.Kind() == parquet.Int32 {
			return strconv.AppendUint(text, uint64(v.Uint32()), 10), nil
		} else if !t.IsSigned {
			return strconv.AppendUint(text, v.Uint64(), 10), nil
		}
	}
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean()), nil
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(text, integer(v), 10), nil
	case parquet.Float:
		return appendFloat(text, float64(v.Float()), 32), nil
	case parquet.Double:
		return appendFloat(text, v.Double(), 64), nil
	case parquet.Int96: // the time of Spark and Hive: nanoseconds, then a Julian day
		parts := v.Int96()
		at := time.Unix((int64(parts[2])-julianEpoch)*day, int64(parts[1])<<32|int64(parts[0]))
		return appendQuoted(text, at.UTC().Format(wallClock)), nil
	}
	if v.IsNull() {
		return append(text, "null"...), nil
	} else if s := string(v.ByteArray()); isText(s) {
		return appendQuoted(text, s), nil
	}
	return appendQuoted(text, base64.StdEncoding.EncodeToString(v.ByteArray())), nil
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func instant(v parquet.Value, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(integer(v)).UTC()
	case *format.MicroSeconds:
		return time.UnixMicro(integer(v)).UTC()
	}
	return time.Unix(0, integer(v)).UTC()
}

// appendFloat writes NaN as null, which is what data frames mean by it.
func appendFloat(text []byte, f float64, bits int) []byte {
	if math.IsNaN(f) {
		return append(text, "null"...)
	} else if math.IsInf(f, 0) {
		return appendQuoted(text, fmt.Sprint(f))
	}
	return strconv.AppendFloat(text, f, 'f', -1, bits)
}

func appendDecimal(text []byte, v parquet.Value, scale int32) ([]byte, error) {
	const maxDigits = 100
	n := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		n.SetInt64(integer(v))
	} else if b := v.ByteArray(); n.SetBytes(b).BitLen() == 8*len(b) && len(b) > 0 { // two's complement
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(n.BitLen())))
	}
	if scale < 0 || scale > maxDigits || n.BitLen() > 4*maxDigits {
		return nil, refusal{fmt.Errorf("a decimal can have at most %d digits", maxDigits)}
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return append(text, new(big.Rat).SetFrac(n, unit).FloatString(int(scale))...), nil
}

// appendQuoted leaves bytes that are not UTF-8 as they are, so that the row is refused and not changed.
func appendQuoted(text []byte, s string) []byte {
	text = append(text, '"')
	for s != "" {
		at := strings.IndexFunc(s, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' })
		if at < 0 {
			text = append(text, s...)
			break
		}
		text, s = fmt.Appendf(append(text, s[:at]...), `\u%04x`, s[at]), s[at+1:]
	}
	return append(text, '"')
}
