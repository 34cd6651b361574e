package page

// A Question asks the model what to do on a page. It holds no value of the row and no secret.
type Question struct {
	// Instruction is a step or, if Goal is set, all that a job is to achieve.
	Instruction string
	Goal        bool
	// Variables are those that an action's value may use.
	Variables []string
	// Context says where the page is and how it stands, a fact to a line.
	Context []string
	// History says what has been done for the instruction so far, and what came of it.
	History []string
	// Done counts the actions that have been carried out for it.
	Done    int
	Outline string
	// Screenshot is set for a step that asks for vision.
	Screenshot []byte
}

// A Choice is the model's answer.
type Choice struct {
	Actions []Chosen `json:"actions"`
	// Done means that the instruction is carried out once the actions are.
	Done bool `json:"done"`
	// Decides means that what to do depended on the data that the page shows.
	Decides bool `json:"decides"`
	// Rivals are elements that fit the instruction equally well.
	Rivals []int `json:"rivals"`
	// More asks for what the outline left out: from an element's number, or around some words.
	More string `json:"more"`
	// Reason says why there is nothing to do.
	Reason string `json:"reason"`
	// Evidence is a text of the page that shows a goal to be reached, and Answer answers its question.
	Evidence string `json:"evidence"`
	Answer   string `json:"answer"`
}

// Chosen is one action of a Choice.
type Chosen struct {
	// Part is the part of the instruction that it serves.
	Part   string `json:"part"`
	Ref    int    `json:"ref"`
	Method Method `json:"method"`
	Value  string `json:"value"`
	// To is the element at which a drag ends.
	To int `json:"to"`
	// Position is "start" or "end" if the instruction counts elements from there.
	Position string `json:"position"`
	// X and Y are a point of the screenshot, for what has no element.
	X int `json:"x"`
	Y int `json:"y"`
}
