package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/task"
)

// Extractor learns and replays the fields of one task, less those that take judgement. It is safe for concurrent use.
type Extractor struct {
	shape   *task.Shape
	leaves  []*leaf
	judged  []*task.Shape
	noModel bool
}

// New returns the Extractor for a task that has a schema.
func New(t *task.Task) *Extractor {
	shape := *t.Shape()
	x := &Extractor{shape: &shape}
	shape.Fields = nil
	for _, f := range t.Shape().Fields {
		if slices.Contains(t.Judge, f.Name) {
			x.judged = append(x.judged, f)
		} else {
			shape.Fields = append(shape.Fields, f)
		}
	}
	x.leaves = leavesOf(&shape, nil, intent{}.with(t.Extract))
	return x
}

// WithoutModel returns the Extractor for a worker that has no model. A doubt then fails the page, so it overlooks what
// is new but seldom matters: a name with a comma in it, a mention in passing, a new paragraph below the record.
func (x *Extractor) WithoutModel() *Extractor {
	noModel := *x
	noModel.noModel = true
	return &noModel
}

// leaf is a field that is located as a whole: a single value or a list. Objects are no more than a path to their
// leaves.
type leaf struct {
	path []string
	name string
	// folded is the last of path, as fold gives it.
	folded string
	shape  *task.Shape
	// value is the shape of the single value, or of each one in a list. It is nil for a list of records, which has the
	// leaves of a record instead.
	value  *task.Shape
	record []*leaf
	intent intent
}

func leavesOf(shape *task.Shape, path []string, in intent) (leaves []*leaf) {
	in = in.with(shape.Name).with(shape.Description)
	if shape.Kind == task.Object {
		for _, field := range shape.Fields {
			leaves = append(leaves, leavesOf(field, append(slices.Clip(path), field.Name), in)...)
		}
		return leaves
	}
	l := &leaf{path: path, name: strings.Join(path, "."), shape: shape, value: shape, intent: in}
	if len(path) > 0 {
		l.folded = fold(path[len(path)-1])
	}
	if l.isList() {
		if l.value = shape.Item; l.value.Kind == task.Object || l.value.Kind == task.List {
			l.value, l.record = nil, leavesOf(shape.Item, nil, in)
		}
	}
	return []*leaf{l}
}

func (l *leaf) isList() bool { return l.shape.Kind == task.List }

func (l *leaf) isRecords() bool { return l.value == nil }

// isChoice reports whether the leaf is a boolean or an enum, which a page expresses in words of its own.
func (l *leaf) isChoice() bool {
	return !l.isList() && (l.shape.Kind == task.Boolean || l.shape.Enum != nil)
}

// of returns the leaf's value in data. An empty list counts as no value.
func (l *leaf) of(data any) any {
	for _, name := range l.path {
		record, _ := data.(map[string]any)
		data = record[name]
	}
	if list, ok := data.([]any); ok && len(list) == 0 {
		return nil
	}
	return data
}
