// Package fault holds the errors that users read. Each has a stable code, and
// says whether the job that met it should fail, be retried or be put back.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// An Error is why a job did not succeed. With neither Transient nor Wait set, the job fails for good.
type Error struct {
	Code Code
	// Message is stored with the job and shown to users, so it holds no secret.
	Message string
	// Transient marks a transient fault, which is worth a retry.
	Transient bool
	// Wait puts the job back for this long, using none of its retries.
	Wait time.Duration
	// Err is the cause, for errors.Is and errors.As.
	Err error
}

// New returns a final fault. Errors formatted with %w become its cause.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), Err: err}
}

// Retry returns a copy of e that is worth a retry.
func (e *Error) Retry() *Error {
	c := *e
	c.Transient = true
	return &c
}

// After returns a copy of e that puts the job back for d.
func (e *Error) After(d time.Duration) *Error {
	c := *e
	c.Wait = d
	return &c
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Err }

// From returns the fault that err wraps. Any other error becomes an Internal fault, and nil stays nil.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: Internal, Message: err.Error(), Err: err}
}

// Is reports whether err wraps a fault with the given code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// A Code names a kind of fault. Codes are stored with results and users'
// programs match on them, so a code is never renamed.
type Code string

// A Meaning documents one code.
type Meaning struct {
	Code Code
	// What says what happened, and Remedy what the user can do about it.
	What, Remedy string
}

var meanings []Meaning

// define documents a code and returns it.
func define(code Code, what, remedy string) Code {
	meanings = append(meanings, Meaning{code, what, remedy})
	return code
}

// Meanings lists every code, sorted.
func Meanings() []Meaning {
	return slices.SortedFunc(slices.Values(meanings), func(a, b Meaning) int { return cmp.Compare(a.Code, b.Code) })
}
