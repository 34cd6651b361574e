package llm

import (
	"cmp"
	"crypto/rand"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rote/rote/internal/fault"
)

// A window finds out whether a server cuts prompts to its context without saying so, as Ollama does.
//
// All that shows a cut is the count of the prompt's tokens. No count proves one, since a token holds from one byte
// to more than six, and some servers leave cached tokens out. So a suspect count is tested: the prompt is sent again
// with padding in front. If the count does not grow, the server is dropping text.
type window struct {
	mu sync.Mutex
	// Of the prompts that arrived whole: the fewest tokens to a byte, and the one with the most tokens.
	density float64
	largest prompt
	// limit is the most bytes that may fit, and ceiling the count of a cut prompt. Each is 0 until it is known.
	limit, ceiling int
	learnedAt      time.Time
}

type prompt struct{ bytes, tokens int }

const (
	// No server has a context of fewer tokens, so a smaller count or prompt is no sign of a cut.
	leastContext = 256
	// Bounds on the tokens to a byte that a prompt is expected to have: plain prose, and a page with some numbers.
	proseDensity, pageDensity = 0.2, 0.3
	// A count below this share of what is expected is suspect.
	suspectShare = 0.8
	// Servers cut a few tokens to either side of their context's size.
	slack = 16
	// Padding is this many words, each of at least one token.
	paddingWords = 64
	// A limit is forgotten after this long, since the server may have been given a larger context.
	limitLife = 30 * time.Minute
)

// sizeOf is the length of a question's text. A run of white space is one byte, since it may be one token.
func sizeOf(q Question) (size int) {
	texts := []string{q.System, q.User}
	for _, example := range q.Examples {
		texts = append(texts, example.User, example.Reply)
	}
	for _, text := range texts {
		for word := range strings.FieldsSeq(text) {
			size += len(word) + 1
		}
	}
	return size
}

// refuses returns a fault if q is known not to fit.
func (w *window) refuses(q Question, now time.Time) *fault.Error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now.Sub(w.learnedAt) > limitLife {
		w.limit, w.ceiling = 0, 0
	}
	if w.limit > 0 && sizeOf(q) > w.limit {
		return cutFault(w.limit)
	}
	return nil
}

func cutFault(limit int) *fault.Error {
	return fault.New(fault.ModelTooLarge, "%w: the server silently drops part of a prompt of more than about %d bytes; "+
		"give it a larger context, as with OLLAMA_CONTEXT_LENGTH", ErrTooLarge, limit)
}

// check fails if the server, which counted so many tokens in q, has cut it. Count asks it about another question.
func (w *window) check(q Question, tokens int, now time.Time, count func(Question) (int, *failure)) *failure {
	p := prompt{sizeOf(q), tokens}
	least := leastContext
	if len(q.Examples) > 0 { // they are dropped whole, which may leave little
		least = min(least, int(float64(len(q.User))*proseDensity/2))
	}
	if tokens <= least || p.bytes < 2*leastContext {
		return nil
	}
	suspect, cut := w.judge(p)
	if suspect && !cut {
		more, failed := count(padded(q))
		if failed != nil {
			return failed
		}
		// A count that falls shows that it took the padding to overflow the context, or that a cache is left out.
		cut = more >= tokens-slack && more < tokens+paddingWords/2
	}
	if cut {
		return &failure{Error: w.noteCut(q, p, now)}
	}
	if len(q.Images) == 0 {
		w.noteWhole(p)
	}
	return nil
}

// judge says whether a count needs the test, or is known to be that of a cut prompt.
func (w *window) judge(p prompt) (suspect, cut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	tooFew := float64(p.tokens) < suspectShare*w.expectedDensity()*float64(p.bytes)
	stuck := p.tokens == w.largest.tokens && p.bytes > w.largest.bytes+paddingWords
	full := p.tokens > w.largest.tokens && likeAContext(p.tokens)
	// Later versions of Ollama cut to two or three tokens over half the context, so larger prompts may have fitted.
	halved := p.tokens > w.largest.tokens/2 && p.tokens > 1024 && (p.tokens%1024 == 2 || p.tokens%1024 == 3)
	return tooFew || stuck || full || halved, p.tokens == w.ceiling
}

func (w *window) expectedDensity() float64 { return min(cmp.Or(w.density, proseDensity), pageDensity) }

// likeAContext reports whether tokens is a size that people give a context.
func likeAContext(tokens int) bool {
	power := 1 << (bits.Len(uint(tokens+slack)) - 1)
	return tokens >= 1000 && (tokens <= power+slack/4 || tokens%1000 == 0 || tokens%1024 == 0)
}

// padded returns q with more text where a server drops text first. The text starts anew each time, so no cache has it.
func padded(q Question) Question {
	padding := rand.Text() + strings.Repeat(" pad", paddingWords) + "\n"
	if q.Examples = slices.Clone(q.Examples); len(q.Examples) > 0 {
		q.Examples[0].User = padding + q.Examples[0].User
	} else {
		q.User = padding + q.User
	}
	q.MaxTokens = 16 // the reply is not read, but some providers take no less
	return q
}

func (w *window) noteWhole(p prompt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if density := float64(p.tokens) / float64(p.bytes); w.density == 0 || density < w.density {
		w.density = density
	}
	if p.tokens >= w.largest.tokens {
		w.largest = p
	}
}

func (w *window) noteCut(q Question, p prompt, now time.Time) *fault.Error {
	w.mu.Lock()
	defer w.mu.Unlock()
	limit := p.bytes - 1
	if len(q.Images) > 0 { // they take up room that its size does not show
		return cutFault(limit)
	}
	if len(q.Examples) == 0 || likeAContext(p.tokens) { // otherwise the count may be only what was left
		w.ceiling = p.tokens
		limit = min(limit, max(w.largest.bytes, int(float64(p.tokens)/w.expectedDensity())))
	}
	w.limit, w.learnedAt = min(limit, cmp.Or(w.limit, limit)), now
	return cutFault(w.limit)
}
