package output

import "bufio"

// A jsonWriter writes a result on each line, as JSON Lines or within one array.
// The errors of a bufio.Writer last, so the final call of each method reports them.
type jsonWriter struct {
	*bufio.Writer

	// before and after stand around the next result, and end after the last.
	before, after, end string
}

func newJSON(array bool) func(*bufio.Writer, *table) (encoder, error) {
	return func(out *bufio.Writer, _ *table) (encoder, error) {
		if array {
			return &jsonWriter{Writer: out, before: "[\n", end: "[]\n"}, nil
		}
		return &jsonWriter{Writer: out, after: "\n"}, nil
	}
}

func (w *jsonWriter) write(result []byte) error {
	_, _ = w.WriteString(w.before)
	_, _ = w.Write(result)
	if w.before != "" { // the array has begun
		w.before, w.end = ",\n", "\n]\n"
	}
	_, err := w.WriteString(w.after)
	return err
}

func (w *jsonWriter) Finish() error {
	_, _ = w.WriteString(w.end)
	return w.Flush()
}

func (*jsonWriter) Close() error { return nil }
