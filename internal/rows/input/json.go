package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rote/rote/task"
)

// readJSON reads one value a line, an array, or objects spread over lines.
func readJSON(r io.Reader, start []byte, emit emit) error {
	first, _, _ := bytes.Cut(start, []byte("\n"))
	first = bytes.TrimSpace(first)
	if start[0] != '[' && !bytes.ContainsAny(first[len(first)-1:], "{[,") {
		return eachLine(r, func(line int, text []byte) bool { return emit(jsonRow(line, text)) })
	}
	w := &window{r: r}
	decoder := json.NewDecoder(w)
	err := eachValue(decoder, start[0] == '[', func(value []byte) bool {
		w.take(decoder.InputOffset())
		return emit(jsonRow(w.lines+1-bytes.Count(value, []byte("\n")), value))
	})
	if _, placed := errors.AsType[*lineError](err); err == nil || placed {
		return err
	}
	line := w.lines + 1 + bytes.Count(w.kept[:len(w.kept)-len(bytes.TrimLeft(w.kept, ", \t\r\n"))], []byte("\n"))
	return &lineError{line, fmt.Errorf("not valid JSON, in the row that starts here: %w", err)}
}

func eachValue(decoder *json.Decoder, array bool, f func([]byte) bool) error {
	if array {
		_, _ = decoder.Token() // the bracket that was seen
	}
	for decoder.More() {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil || !f(value) {
			return err
		}
	}
	if array {
		if _, err := decoder.Token(); err != nil {
			return errors.New("the list is not closed")
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the end")
	}
	return nil
}

// jsonRow takes an object as it is, and a string as a URL.
func jsonRow(line int, text []byte) Row {
	if !isText(string(text)) {
		return badRow(line, string(text), errEncoding)
	}
	value := text
	if text[0] == '"' {
		value = slices.Concat([]byte(`{"url":`), text, []byte("}"))
	}
	row, err := task.ParseRow(value)
	if err != nil {
		return badRow(line, string(text), err)
	}
	return Row{Row: row, Line: line}
}
