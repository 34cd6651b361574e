package task

import (
	"iter"
	"slices"
)

// What one of a commit's outcomes means.
const (
	MeansSaved   = "saved"
	MeansRefused = "refused"
)

// Inner yields the lists of steps that a step holds, each with its key.
func (s *Step) Inner() iter.Seq2[string, *[]Step] {
	return func(yield func(string, *[]Step) bool) {
		keys := [...]string{"steps", "repeat", "reopen", "first_of", "else"}
		for i, inner := range [...]*[]Step{&s.Steps, &s.Repeat, &s.Reopen, &s.FirstOf, &s.Else} {
			if len(*inner) > 0 && !yield(keys[i], inner) {
				return
			}
		}
	}
}

// alone returns a step without the steps inside it.
func (s *Step) alone() Step {
	own := *s
	for _, inner := range own.Inner() {
		*inner = nil
	}
	return own
}

// AllSteps yields each step and then those inside it.
func AllSteps(steps []Step) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for i := range steps {
			if !yield(&steps[i]) {
				return
			}
			for _, list := range steps[i].Inner() {
				for inner := range AllSteps(*list) {
					if !yield(inner) {
						return
					}
				}
			}
		}
	}
}

// Loops reports a step whose inner steps may run more than once.
func (s *Step) Loops() bool { return s.ForEach != "" || s.ForEachMatch != nil || len(s.Repeat) > 0 }

// Keeps reports a step that keeps a value under As.
func (s *Step) Keeps() bool { return s.As != "" && !s.Loops() }

// KeptBy lists the names under which steps keep values.
func KeptBy(steps []Step) (names []string) {
	for s := range AllSteps(steps) {
		if s.Keeps() {
			names = append(names, s.As)
		}
	}
	return names
}

// Following returns the steps that may run once the action of s has worked, and whether s is among steps.
// That leaves out the other branches of a choice, and takes in all of a loop around s.
func Following(steps []Step, s *Step) (after []*Step, found bool) {
	for i := range steps {
		if after, found = steps[i].following(s); found {
			return slices.AppendSeq(after, AllSteps(steps[i+1:])), true
		}
	}
	return nil, false
}

// following is [Following] within one step.
func (s *Step) following(from *Step) (after []*Step, found bool) {
	if s == from {
		for i := range s.FirstOf {
			if s.FirstOf[i].Means != MeansRefused {
				after = slices.AppendSeq(after, AllSteps(s.FirstOf[i:i+1]))
			}
		}
		if s.If == nil {
			after = slices.AppendSeq(after, AllSteps(s.Else))
		}
		return slices.AppendSeq(after, s.body()), true
	}
	for i := range s.FirstOf {
		if after, found = s.FirstOf[i].following(from); found {
			return after, true
		}
	}
	for _, list := range [][]Step{s.Steps, s.Repeat, s.Reopen} {
		if after, found = Following(list, from); found && s.Loops() {
			return slices.AppendSeq(append(after, s), s.body()), true
		} else if found {
			return after, true
		}
	}
	return Following(s.Else, from)
}

// body yields all the steps of a group or a loop.
func (s *Step) body() iter.Seq[*Step] {
	all := slices.AppendSeq(slices.Collect(AllSteps(s.Steps)), AllSteps(s.Repeat))
	return slices.Values(slices.AppendSeq(all, AllSteps(s.Reopen)))
}
