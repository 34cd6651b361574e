package draft

import (
	"encoding/json"
	"fmt"

	"github.com/rote/rote/task"
)

// proposal is the schema of the model's answer. Its keys are those of a [Draft].
const proposal = `{"type": "object", "required": ["list", "fields"], "properties": {
	"list": {"type": "boolean", "description": "The page holds many such records"},
	"fields": {"type": "array", "minItems": 1, "description": "The fields of one record", "items": {
		"type": "object", "required": ["name", "type", "many"], "properties": {
			"name": {"type": "string", "description": "In snake_case"},
			"type": {"type": "string", "enum": %s},
			"many": {"type": "boolean", "description": "A record has several of these"},
			"description": {"type": ["string", "null"],
				"description": "Only where the name leaves a doubt, as between two prices"}}}}}}`

// Proposal returns a task that asks the model which fields suit a wish. It is an ordinary task, so any worker can
// answer it, and its result unmarshals into a [Draft].
func Proposal(wish string) (*task.Task, error) {
	types, _ := json.Marshal(Types) // strings
	t := &task.Task{
		Name: "propose-fields", Schema: fmt.Appendf(nil, proposal, types), Judge: []string{"list", "fields"},
		Extract: "Not values, but the few fields that the page shows and that a record would need for this wish: " + wish,
	}
	return t, t.Check()
}
