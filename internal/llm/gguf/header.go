package gguf

import (
	"encoding/binary"
	"slices"
)

// The numbers by which version 3 of the format names types.
const (
	uint32Value  uint32 = 4
	int32Value   uint32 = 5
	float32Value uint32 = 6
	boolValue    uint32 = 7
	stringValue  uint32 = 8
	arrayValue   uint32 = 9

	float32Tensor  uint32 = 0
	bfloat16Tensor uint32 = 30
)

// An entry is one of the file's named values.
type entry struct {
	key   string
	value any
}

// header returns all that comes before the tensors' data.
func header(entries []entry, tensors []tensor) []byte {
	b := put([]byte("GGUF"), uint32(3), int64(len(tensors)), int64(len(entries)))
	for _, e := range entries {
		b = put(b, e.key)
		switch v := e.value.(type) {
		case uint32:
			b = put(b, uint32Value, v)
		case float32:
			b = put(b, float32Value, v)
		case bool:
			b = put(b, boolValue, v)
		case string:
			b = put(b, stringValue, v)
		case []int32:
			b = put(b, arrayValue, int32Value, int64(len(v)), v)
		case []string:
			b = put(b, arrayValue, stringValue, int64(len(v)))
			for _, s := range v {
				b = put(b, s)
			}
		}
	}
	var offset int64
	for _, t := range tensors {
		kind, size := t.written()
		shape := slices.Clone(t.shape)
		slices.Reverse(shape) // the length of a row comes first
		b = put(b, t.name, uint32(len(shape)), shape, kind, offset)
		offset += size + int64(len(padding(size)))
	}
	return append(b, padding(int64(len(b)))...)
}

// put appends numbers as they are, and each string after its length.
func put(b []byte, values ...any) []byte {
	for _, v := range values {
		if s, ok := v.(string); ok {
			b = append(binary.LittleEndian.AppendUint64(b, uint64(len(s))), s...)
		} else {
			b, _ = binary.Append(b, binary.LittleEndian, v) // it fails only for a type of no fixed size
		}
	}
	return b
}

// padding is what brings size up to a multiple of 32 bytes.
func padding(size int64) []byte { return make([]byte, -size&31) }
