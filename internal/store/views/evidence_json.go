package views

import (
	"encoding/json"
	"strconv"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/literal"
)

// JSON returns s as it is stored.
func (s Evidence) JSON() json.RawMessage {
	if len(s.Fields) == 0 || s.Asked != "" || s.Audited || s.Requested || s.KeptFrom != 0 || s.Partial != nil ||
		s.Read != nil || s.Filtered != 0 || s.Without != nil {
		text, _ := json.Marshal(s) // it holds only strings, integers and JSON
		return text
	}
	// Every replay stores this much, and encoding/json would take several times as long.
	out := append(make([]byte, 0, 64*len(s.Fields)+64), `{"fields":`...)
	for i := range s.Fields {
		out = appendField(append(out, "[,"[min(i, 1)]), &s.Fields[i])
	}
	return append(out, "]}"...)
}

func appendField(out []byte, e *extractor.Evidence) []byte {
	if e.Pin != "" || e.Shared != "" || e.Seconded != nil || e.Unusual {
		text, _ := json.Marshal(*e) // it holds only strings and integers
		return append(out, text...)
	}
	out = literal.AppendJSON(append(out, `{"field":`...), e.Field)
	if e.Element != "" {
		out = literal.AppendJSON(append(out, `,"element":`...), e.Element)
	}
	if e.Text != "" {
		out = literal.AppendJSON(append(out, `,"text":`...), e.Text)
	}
	if e.Family != 0 {
		out = strconv.AppendInt(append(out, `,"family":`...), int64(e.Family), 10)
	}
	if e.Layout != 0 {
		out = strconv.AppendInt(append(out, `,"layout":`...), int64(e.Layout), 10)
	}
	if e.Agreed != 0 {
		out = strconv.AppendUint(append(out, `,"agreed":`...), uint64(e.Agreed), 10)
	}
	return append(out, '}')
}
