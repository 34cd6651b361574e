package llm

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/rote/rote/internal/fault"
)

// support remembers which parts of a request a model has turned down, so that each is sent in vain only once.
type support struct {
	mu       sync.Mutex
	format   format            // the best that the model takes
	bySchema map[string]format // for schemas that need a lesser one
	noImages *fault.Error

	noTemperature, noMaxTokens bool
}

// refuses returns the fault that q is known to end in, if any.
func (s *support) refuses(q Question) *fault.Error {
	if len(q.Images) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.noImages
}

// trim returns q without the wishes that the model does not take.
func (s *support) trim(q Question) Question {
	s.mu.Lock()
	defer s.mu.Unlock()
	q.Greedy = q.Greedy && !s.noTemperature
	if s.noMaxTokens {
		q.MaxTokens = 0
	}
	return q
}

// learn notes what a failure of q says about the model, and reports whether trim now makes q worth another try.
func (s *support) learn(q Question, failed *failure) (again bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	refused := func(field string) bool {
		return failed.stepDown && failed.Code == fault.ModelRejected && strings.Contains(strings.ToLower(failed.Message), field)
	}
	switch {
	case errors.Is(failed.Error, ErrNoImages):
		s.noImages = failed.Error
	case q.Greedy && refused("temperature"):
		s.noTemperature, again = true, true
	case q.MaxTokens > 0 && (refused("max_tokens") || failed.reasoned):
		// max_completion_tokens would not help: it counts reasoning too, and the bound is for the answer alone.
		s.noMaxTokens, again = true, true
	}
	return again
}

func (s *support) formatFor(q Question) format {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(s.format, s.bySchema[string(q.Schema)])
}

var (
	aboutFormat     = regexp.MustCompile(`(?i)response.?format|json.?(schema|object|mode)|structured.?output`)
	aboutThisSchema = regexp.MustCompile(`(?i)invalid schema`)
)

const maxRemembered = 256

// rememberFormat keeps a format that worked: for every question if the endpoint
// said that it lacks the better one, and otherwise for this schema alone.
func (s *support) rememberFormat(q Question, f format, why *failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if why.Code == fault.ModelRejected && aboutFormat.MatchString(why.Message) && !aboutThisSchema.MatchString(why.Message) {
		s.format = max(s.format, f)
		return
	}
	if s.bySchema == nil || len(s.bySchema) >= maxRemembered {
		s.bySchema = map[string]format{}
	}
	s.bySchema[string(q.Schema)] = f
}
