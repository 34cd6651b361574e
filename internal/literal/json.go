package literal

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// AppendJSON appends text as encoding/json writes it, with <, > and & left as they are.
func AppendJSON(out []byte, text string) []byte {
	if !needsEscapes(text) {
		return append(append(append(out, '"'), text...), '"')
	}
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

func needsEscapes(text string) bool {
	var all byte
	for i := range len(text) {
		c := text[i]
		if all |= c; c < ' ' || c == '"' || c == '\\' {
			return true
		}
	}
	return all >= utf8.RuneSelf &&
		(!utf8.ValidString(text) || strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029"))
}
