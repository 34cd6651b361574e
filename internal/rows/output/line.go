package output

import (
	"strconv"
	"time"

	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/jobs"
)

// appendPlain writes a result just as encoding/json does, in a fraction of the time. It reports false, and is of no
// use, for a result that has more than a plain success has. Its JSON must be valid, as that from Postgres is.
func appendPlain(line []byte, r *jobs.Result) (_ []byte, ok bool) {
	if r.Partial != nil || r.Error != nil || r.Suspect || r.Skipped != "" || r.Incomplete != "" ||
		r.PromptTokens != 0 || r.CompletionTokens != 0 || !isCompact(r.Input) || !isCompact(r.Data) {
		return line, false
	}
	line = strconv.AppendInt(append(line, `{"id":"`...), r.ID, 10)
	line = strconv.AppendInt(append(line, `","batch":"`...), r.Batch, 10)
	line = literal.AppendJSON(append(line, `","task":`...), r.Task)
	line = append(append(line, `,"input":`...), r.Input...)
	line = literal.AppendJSON(append(line, `,"url":`...), r.URL)
	line = literal.AppendJSON(append(line, `,"status":`...), string(r.Status))
	line = append(append(line, `,"data":`...), r.Data...)
	for _, member := range [...][2]string{{`,"source":`, r.Source}, {`,"engine":`, r.Engine}, {`,"kept":`, r.Kept}} {
		if member[1] != "" {
			line = literal.AppendJSON(append(line, member[0]...), member[1])
		}
	}
	line = strconv.AppendInt(append(line, `,"model_calls":`...), int64(r.ModelCalls), 10)
	line = r.FinishedAt.AppendFormat(append(line, `,"finished_at":"`...), time.RFC3339Nano)
	return append(line, `"}`...), true
}

// isCompact reports whether there is JSON, with no white space outside its strings.
func isCompact(value []byte) bool {
	for i := 0; i < len(value); i++ {
		if value[i] <= ' ' {
			return false
		}
		if value[i] != '"' {
			continue
		}
		for i++; i < len(value) && value[i] != '"'; i++ {
			if value[i] == '\\' {
				i++
			}
		}
	}
	return len(value) > 0
}
