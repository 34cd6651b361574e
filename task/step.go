package task

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Acting holds the keys of a task that carries out steps.
type Acting struct {
	// Steps run in order, before the page is read.
	Steps []Step `json:"steps,omitempty"`
	// Goal says in words what to achieve or find out, in place of Steps.
	Goal string `json:"goal,omitempty"`
	// Entry is another name for the task's URL. Checking the task moves it there.
	Entry string `json:"entry,omitempty"`
	// MaxSteps limits the actions towards a goal. Zero means 50.
	MaxSteps int `json:"max_steps,omitempty"`
	// Vision shows the model a screenshot on the way to a goal.
	Vision bool `json:"vision,omitempty"`
	// Repeatable says that nothing the task does would harm if done twice.
	Repeatable bool `json:"repeatable,omitempty"`
	// Approve makes each job wait for a person before its first commit.
	Approve bool `json:"approve,omitempty"`
	// NoUploads keeps every step from reading a file of the worker. A task that arrives over HTTP has it set.
	NoUploads bool `json:"no_uploads,omitempty"`
	// Reject holds texts by which the site says that it turned the form down.
	Reject []string `json:"reject,omitempty"`
	// Confirm settles a job in doubt by looking.
	Confirm *Confirm `json:"confirm,omitempty"`
	// Accept holds words of the questions that the browser's own dialogs may ask, and that are answered with OK.
	Accept []string `json:"accept,omitempty"`
	// Dialogs is "accept" or "dismiss", to answer every such question alike.
	// Without it, one that is not foreseen stops the job.
	Dialogs string `json:"dialogs,omitempty"`
	// StepTimeout is how long a step waits for the page. Zero means 15 s.
	StepTimeout Duration `json:"step_timeout,omitzero"`
	// GroupBy names a column. The rows that share its value make one job, whose
	// row is the first of them with all of them under "rows".
	GroupBy string `json:"group_by,omitempty"`
	// Login signs the task's jobs in, whether they act or only read.
	Login *Login `json:"login,omitempty"`
}

// A Step does one thing, which the first group of fields says.
type Step struct {
	// Act is an instruction in words. The model is asked what it means the first time.
	Act string `json:"act,omitempty"`
	// Click, DoubleClick, RightClick and Hover do that to an element, with the mouse.
	Click       *Target `json:"click,omitempty"`
	DoubleClick *Target `json:"double_click,omitempty"`
	RightClick  *Target `json:"right_click,omitempty"`
	Hover       *Target `json:"hover,omitempty"`
	// Fill replaces what a field holds with Value, and reads it back.
	Fill *Target `json:"fill,omitempty"`
	// Type adds Value to a field, key by key.
	Type *Target `json:"type,omitempty"`
	// Select chooses the option that Value names, in a browser's own list or a scripted one.
	Select *Target `json:"select,omitempty"`
	// Check ticks a box, and Uncheck clears it. With a Value of yes or no, Check does either.
	Check   *Target `json:"check,omitempty"`
	Uncheck *Target `json:"uncheck,omitempty"`
	// Drag moves an element to To.
	Drag *Target `json:"drag,omitempty"`
	// Scroll brings an element into view. With a Value of up, down, top or bottom, it scrolls what the element is in.
	Scroll *Target `json:"scroll,omitempty"`
	// Upload gives a field the files that Value names, one to a line.
	Upload *Target `json:"upload,omitempty"`
	// Download clicks an element and waits for the file.
	Download *Target `json:"download,omitempty"`
	// Press is a key, such as Enter or Control+A.
	Press string `json:"press,omitempty"`
	// Goto opens a URL.
	Goto string `json:"goto,omitempty"`
	// Back goes to the page before, or closes a popup that has none.
	Back bool `json:"back,omitempty"`
	// Wait is a pause, such as 2s, or a condition to wait for.
	Wait *Wait `json:"wait,omitempty"`
	// Read keeps an element's text, or a field's value, under As.
	Read *Target `json:"read,omitempty"`
	// ReadURL keeps the page's address under As.
	ReadURL bool `json:"read_url,omitempty"`
	// Screenshot and PDF keep the whole page as a file of the job, with this name.
	Screenshot string `json:"screenshot,omitempty"`
	PDF        string `json:"pdf,omitempty"`
	// Compute is an expression, whose value is kept under As.
	Compute string `json:"compute,omitempty"`
	// Skip and Fail end the row, with this as the reason.
	Skip string `json:"skip,omitempty"`
	Fail string `json:"fail,omitempty"`
	// Extract says in words what to read into Schema, and keep under As.
	Extract string `json:"extract,omitempty"`
	// ForEach names a list. Steps run for each of its items, which is known as As.
	ForEach string `json:"for_each,omitempty"`
	// ForEachMatch picks elements or a table's rows. Steps run once for each, which is known as As.
	ForEachMatch *Target `json:"for_each_match,omitempty"`
	// Repeat holds steps that run again and again, until the condition under Until holds.
	Repeat []Step `json:"repeat,omitempty"`
	// Steps outside a loop run once, which lets them share an If.
	Steps []Step `json:"steps,omitempty"`

	// Value is what to enter or choose, with {{variables}}.
	Value *string `json:"value,omitempty"`
	// To is where Drag ends, and On is what Press is sent to.
	To *Target `json:"to,omitempty"`
	On *Target `json:"on,omitempty"`
	// Schema is the JSON Schema of what Extract reads.
	Schema json.RawMessage `json:"schema,omitempty"`
	// From is "download" for an Extract that reads the last downloaded table.
	From string `json:"from,omitempty"`
	// Attribute is the one to read, in place of the element's text.
	Attribute string `json:"attribute,omitempty"`
	// Pattern is a regular expression. Of what is read, only its first group is kept, or else its first match.
	Pattern string `json:"pattern,omitempty"`
	// As names what the step reads, or the item of a loop, for later steps to use as a variable.
	As string `json:"as,omitempty"`
	// Vision shows the model a screenshot, for Act and Extract.
	Vision bool `json:"vision,omitempty"`

	// Until ends a repeat. It is checked before each round.
	Until *Condition `json:"until,omitempty"`
	// Limit is the most rounds that a repeat may take, or matches that a loop may have. Zero means 20, or 1,000.
	Limit int `json:"limit,omitempty"`
	// Next is the control that leads to the next page of matches.
	Next *Target `json:"next,omitempty"`
	// Key is the column by which a match is known again.
	Key string `json:"key,omitempty"`
	// Reopen holds steps that show the first page of matches again, where loading its address does not.
	Reopen []Step `json:"reopen,omitempty"`
	// FirstOf lists steps that each have an `if`. The first whose condition comes to hold is run.
	FirstOf []Step `json:"first_of,omitempty"`
	// Means says, of one of a commit's outcomes, whether the site has saved it or refused it.
	Means string `json:"means,omitempty"`
	// Else holds the steps to run if the condition does not hold, or if none of the outcomes comes.
	Else []Step `json:"else,omitempty"`

	// If skips the step unless it holds. Expect must hold after the step.
	If     *Condition `json:"if,omitempty"`
	Expect *Condition `json:"expect,omitempty"`
	// Optional skips the step if the settled page has nothing for it.
	Optional bool `json:"optional,omitempty"`
	// Reject and Accept add to the task's own.
	Reject []string `json:"reject,omitempty"`
	Accept []string `json:"accept,omitempty"`
	// Commit marks a step that cannot be undone. It is sent at most once.
	Commit bool `json:"commit,omitempty"`
	// Repeatable says that what the step sends changes nothing, as a search does. A dry run sends it too.
	Repeatable bool `json:"repeatable,omitempty"`
	// Verify is false for a value that the page converts or keeps to itself,
	// so that it is not looked for in the commit's request.
	Verify *bool `json:"verify,omitempty"`
	// Timeout is how long the step waits for the page, in place of the task's step_timeout.
	Timeout Duration `json:"timeout,omitzero"`

	reader *Task
}

// Confirm is a page that shows Text if and only if the job took effect.
type Confirm struct {
	// URL is a page that shows Text if and only if the job took effect. Both may hold {{variables}}.
	URL  string `json:"url"`
	Text string `json:"text"`
}

// A Login is a signed-in state that the workers share under its name. In a
// task file, the name alone stands for a state that a person has provided.
type Login struct {
	// Name is what the workers share the signed-in state under.
	Name string `json:"name"`
	// URL is where Steps sign in.
	URL   string `json:"url,omitempty"`
	Steps []Step `json:"steps,omitempty"`
	// Check holds on the site's pages while they are signed in.
	Check *Condition `json:"check,omitempty"`
	// Exclusive runs one job at a time, in input order.
	Exclusive bool `json:"exclusive,omitempty"`
}

// UnmarshalJSON reads a login or its name.
func (l *Login) UnmarshalJSON(data []byte) error {
	type fields Login
	return wordOrFields(data, &l.Name, (*fields)(l))
}

// acts reports whether the task does anything besides reading a page.
func (a *Acting) acts() bool { return len(a.Steps) > 0 || a.Goal != "" }

// MarksCommit reports whether any step is marked as a commit. Marked or not, a
// request that may change something counts as one, unless its step is repeatable.
func (a *Acting) MarksCommit() bool {
	return slices.ContainsFunc(slices.Collect(AllSteps(a.Steps)), func(s *Step) bool { return s.Commit })
}

// Reader returns the task by which a checked Extract step reads, or nil if it has no schema.
func (s *Step) Reader() *Task { return s.reader }

// List returns the name of the list that a ForEach step goes through, and the name of any loop's item.
func (s *Step) List() (list, item string) {
	return strings.TrimSpace(strings.Trim(s.ForEach, "{} ")), cmp.Or(s.As, "item")
}
