// Package pagekey tells which jobs ask the same of the same page: within a batch, and from one run to the next.
package pagekey

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/task"
)

const (
	taskBytes = 8
	// maxRemembered is how many different pages Repeats holds, in under 20 MB.
	maxRemembered = 1 << 20
)

// A Key is a hash of a task, followed by one of a page.
type Key [taskBytes + 12]byte

// harmless are the keys of a task that change nothing in what is read. Any other key makes it another task.
var harmless = []string{"rate", "concurrency", "retries", "max_model_calls", "watch", "notify", "then"}

// afterReading are the keys whose variables each row applies for itself, to what was read.
var afterReading = []string{"compute", "filter", "check"}

// Keys makes the keys of one task's pages. It is safe for concurrent use.
type Keys struct {
	task [taskBytes]byte
	// variables are those by which a row changes the request, besides its address.
	variables []string
}

// For returns the keys of a task, or nil if its jobs act: each of those must run.
func For(t *task.Task) *Keys {
	if len(t.Steps) > 0 || t.Goal != "" {
		return nil
	}
	var parts map[string]json.RawMessage
	text, _ := json.Marshal(t) // a task is stored as JSON
	_ = json.Unmarshal(text, &parts)
	for _, name := range harmless {
		delete(parts, name)
	}
	text, _ = json.Marshal(parts)
	sum, inURL := sha256.Sum256(text), task.Variables(cmp.Or(t.URL, "{{url}}"))
	for _, name := range afterReading {
		delete(parts, name)
	}
	text, _ = json.Marshal(parts)
	others := slices.DeleteFunc(templated(gjson.ParseBytes(text)), func(name string) bool { return slices.Contains(inURL, name) })
	return &Keys{[taskBytes]byte(sum[:]), others}
}

// templated lists the {{variables}} anywhere in a task.
func templated(part gjson.Result) []string {
	names := task.Variables(part.Str)
	if part.Type == gjson.JSON {
		for key, value := range part.ForEach {
			names = slices.Concat(names, task.Variables(key.Str), templated(value))
		}
	}
	return names
}

// Of returns the key of a row's page.
func (k *Keys) Of(url string, row task.Row) (key Key) {
	request := append(make([]byte, 0, 256), url...)
	for _, name := range k.variables {
		value, _ := row.Value(name)
		request = append(append(request, 0), value...)
	}
	sum := sha256.Sum256(request)
	copy(key[:], k.task[:])
	copy(key[taskBytes:], sum[:])
	return key
}

// Range returns the least and the greatest key that the task can have.
func (k *Keys) Range() (first, last []byte) {
	return k.task[:], slices.Concat(k.task[:], slices.Repeat([]byte{0xff}, len(Key{})-taskBytes))
}

// Repeats finds the rows of a batch that name the page of an earlier row. Its memory is bounded: after a million
// different pages it starts afresh.
type Repeats struct {
	// Found is set once a row has been a repeat.
	Found bool

	keys  *Keys
	first map[uint32]int32
}

// NewRepeats prepares for a task's rows. It finds none for a task that acts, or for a crawl, whose rows give links too.
func NewRepeats(t *task.Task) *Repeats {
	if t.Crawl != nil {
		return &Repeats{}
	}
	return &Repeats{keys: For(t), first: map[uint32]int32{}}
}

// Add takes the row numbered n, and returns the number of the first row with its page, or nil. That goes by a part of
// the key, so whoever relies on it must compare the two rows' keys.
func (r *Repeats) Add(n int64, url string, row task.Row) *int32 {
	if r.keys == nil {
		return nil
	}
	key := r.keys.Of(url, row)
	short := binary.BigEndian.Uint32(key[taskBytes:])
	if first, seen := r.first[short]; seen {
		r.Found = true
		return new(first)
	}
	if len(r.first) == maxRemembered {
		clear(r.first)
	}
	r.first[short] = int32(n)
	return nil
}
