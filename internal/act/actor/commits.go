package actor

import (
	"slices"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/task"
)

// presumedCommits returns the steps that are taken for the commit of a task that marks none: a task that reads nothing
// is there for the effect of its last action, in whichever branch that is. There are none for any other task.
func presumedCommits(t *task.Task) []*task.Step {
	if t.Repeatable || t.MarksCommit() || t.Reads() {
		return nil
	}
	for s := range task.AllSteps(t.Steps) {
		if kind := kindOf(s); kind == commit.Reads || kind == commit.Downloads {
			return nil
		}
	}
	return slices.DeleteFunc(lastActions(t.Steps), func(s *task.Step) bool { return s.Repeatable })
}

// lastActions returns the last step that may change something, or one for each branch of the last choice.
func lastActions(steps []task.Step) (last []*task.Step) {
	for i := len(steps) - 1; i >= 0 && len(last) == 0; i-- {
		s := &steps[i]
		if s.Skip+s.Fail != "" && s.If == nil {
			return nil // these steps are not there to save anything
		}
		for j := range s.FirstOf {
			last = append(last, lastActions(s.FirstOf[j:j+1])...)
		}
		if len(last) == 0 && kindOf(s) == commit.Changes {
			last = append(last, s)
		}
		last = slices.Concat(last, lastActions(s.Steps), lastActions(s.Repeat), lastActions(s.Else))
	}
	return last
}

// mayCommit returns the test of whether a step of a task may send a commit.
func mayCommit(t *task.Task) func(*task.Step) bool {
	marks := t.MarksCommit()
	return func(s *task.Step) bool { return kindOf(s).IsInput() && (s.Commit || !marks && !s.Repeatable) }
}

// Learns reports whether a task has a commit that no `expect` follows, so that its outcomes must be
// learned. Surely is set if every row that runs that step sends it.
func Learns(t *task.Task) (learns, surely bool) {
	if t.Repeatable || t.Goal != "" {
		return false, false
	}
	marks, commits := t.MarksCommit(), mayCommit(t)
	// walk reports whether a commit may be left without an expect after some steps, given whether one was before them.
	var walk func(steps []task.Step, open bool) bool
	walk = func(steps []task.Step, open bool) bool {
		for i := range steps {
			s, before := &steps[i], open
			if commits(s) && (s.Commit || s.Goto == "") {
				learns, open = learns || open && marks, s.Download == nil && (!s.Commit || len(s.FirstOf) == 0)
			}
			open = walk(s.Repeat, walk(s.Steps, open)) && s.Expect == nil && (s.Wait == nil || s.Wait.Pause > 0)
			acted := open
			for j := range s.FirstOf {
				open = walk(s.FirstOf[j:j+1], acted) || open
			}
			open = len(s.Else) > 0 && walk(s.Else, before) || open
		}
		return open
	}
	open := walk(t.Steps, false)
	return learns || open, marks || len(presumedCommits(t)) > 0
}

// CommitsFollow reports whether the job has further commits to make after the step at which it stands.
func (a *Actor) CommitsFollow() bool {
	after, _ := task.Following(a.Task.Steps, a.Step)
	return slices.ContainsFunc(after, mayCommit(a.Task))
}

// onlyChecksFollow reports whether a step is the last of its job that does or keeps anything.
func onlyChecksFollow(steps []task.Step, s *task.Step) bool {
	after, _ := task.Following(steps, s)
	return !slices.ContainsFunc(after, func(s *task.Step) bool { return kindOf(s) != commit.Checks })
}

// EndsWithItsCommit reports a task that has nothing left to do or to read once it has taken effect.
func EndsWithItsCommit(t *task.Task) bool {
	for s := range task.AllSteps(t.Steps) {
		if s.Keeps() || s.Commit && !onlyChecksFollow(t.Steps, s) {
			return false
		}
	}
	return !t.Reads() && !CommitsMoreThanOnce(t)
}

// CommitsMoreThanOnce reports a task of which some steps may have taken effect though the job as a whole has not.
func CommitsMoreThanOnce(t *task.Task) bool {
	presumed := presumedCommits(t)
	isCommit := func(s *task.Step) bool { return s.Commit || slices.Contains(presumed, s) }
	for s := range task.AllSteps(t.Steps) {
		if isCommit(s) {
			if after, _ := task.Following(t.Steps, s); slices.ContainsFunc(after, isCommit) {
				return true
			}
		}
	}
	return false
}

// CommitsInALoop reports a task whose confirm page may show what only its first rounds have done.
func CommitsInALoop(t *task.Task) bool {
	presumed := presumedCommits(t)
	for s := range task.AllSteps(t.Steps) {
		if after, _ := task.Following(t.Steps, s); (s.Commit || slices.Contains(presumed, s)) && slices.Contains(after, s) {
			return true
		}
	}
	return false
}
