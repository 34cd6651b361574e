package task

import _ "embed"

//go:embed task.schema.json
var fileSchema string

// FileSchema returns the JSON Schema of task files, for editors. It knows each
// key and the kind of its value; only [Parse] knows which go together.
func FileSchema() []byte { return []byte(fileSchema) }
