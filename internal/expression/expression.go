// Package expression compiles and evaluates the conditions and formulas in a task. See docs/expressions.md.
//
// The syntax and the parser are those of expr-lang/expr. Its virtual machine is not used, since it counts in floating
// point, orders texts by alphabet and has no limit on time. Here numbers are exact, and every step is paid for.
package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

const (
	maxSource = 64 << 10
	// maxSteps bounds both time and memory: a step is one operation, one item of a list, or bytesPerStep of text.
	maxSteps     = 2_000_000
	bytesPerStep = 32
	maxDigits    = 1000
)

// ErrTooCostly is the error of an evaluation that passes its limit on time and memory.
var ErrTooCostly = errors.New("it takes more than 2 million steps: use shorter lists, or fewer loops within loops")

// Expression is a compiled expression. It is safe for concurrent use.
type Expression struct {
	source   string
	root     ast.Node
	names    []string
	members  []string
	aliases  map[string]string         // the name that each identifier stands for
	patterns map[string]*regexp.Regexp // those that the source spells out
}

// Compile parses source, and refuses any name that is not among names. A name that is no identifier, such as
// "VAT Number", is written VAT_Number, {{VAT Number}} or $env["VAT Number"].
func Compile(source string, names []string) (*Expression, error) {
	return compile(source, names, false)
}

// Parse is Compile for when the names are not known yet. Names then lists identifiers as they are written.
func Parse(source string) (*Expression, error) { return compile(source, nil, true) }

func compile(source string, names []string, anyName bool) (*Expression, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	if len(source) > maxSource {
		return nil, fmt.Errorf("the expression is longer than %d KB", maxSource>>10)
	}
	text := withoutBraces(source)
	tree, err := parser.Parse(text)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("%s: %s", excerpt(source), syntaxAdvice(syntax.Message))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", excerpt(source), err)
	}
	e := &Expression{source: source, root: tree.Node, aliases: map[string]string{}, patterns: map[string]*regexp.Regexp{}}
	c := checker{Expression: e, text: []rune(text), known: names, anyName: anyName}
	if err := c.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", excerpt(source), err)
	}
	return e, nil
}

var quotedOrBraced = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|\{\{[^{}:"]+\}\}`)

// withoutBraces turns {{name}}, as the rest of a task writes a variable, into what the parser knows.
func withoutBraces(source string) string {
	return quotedOrBraced.ReplaceAllStringFunc(source, func(s string) string {
		if s[0] != '{' {
			return s
		}
		return everything + "[" + strconv.Quote(strings.TrimSpace(s[2:len(s)-2])) + "]"
	})
}

func syntaxAdvice(message string) string {
	switch {
	case strings.Contains(message, `Operator("=")`):
		return "write == to compare"
	case strings.Contains(message, "token EOF"):
		return "it ends too soon"
	case strings.Contains(message, "token Identifier"):
		return message + "; put a text in quotes, and write _ for a space in a name"
	case strings.Contains(message, "char escape"):
		return "a backslash in quotes must be doubled; or put the text between backticks, as in `\\d+`"
	case strings.Contains(message, "integer literal"):
		return `write so large a number as number("…")`
	}
	return message
}

// String returns the source.
func (e *Expression) String() string { return e.source }

// Names returns the variables that e reads, in order.
func (e *Expression) Names() []string { return e.names }

// Members returns the keys that e reads from objects, such as "price" in offer.price. One that an object lacks
// is null, so a caller that knows the objects should look for typos among these.
func (e *Expression) Members() []string { return e.members }

// Value evaluates e. The variables and the result are JSON values as a decoder with UseNumber gives them, though
// Go's own numbers and []string may be passed too. A variable that is missing is null. A date comes out as ISO text.
func (e *Expression) Value(variables map[string]any) (any, error) {
	r := run{Expression: e, variables: variables}
	v, err := r.eval(e.root)
	if err == nil {
		v, err = r.export(v)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", excerpt(e.source), err)
	}
	return v, nil
}

// Text evaluates e to a text. Null is empty, and a list or an object is an error.
func (e *Expression) Text(variables map[string]any) (string, error) {
	r := run{Expression: e, variables: variables}
	v, err := r.eval(e.root)
	if err != nil {
		return "", fmt.Errorf("%s: %w", excerpt(e.source), err)
	}
	text, err := asText(v)
	if err != nil {
		return "", fmt.Errorf("%s: %w", excerpt(e.source), err)
	}
	return text, nil
}

// Holds reports whether the condition e is true. One that is null, as a comparison with null is, does not hold.
func (e *Expression) Holds(variables map[string]any) (bool, error) {
	v, err := e.truth(variables)
	return v == true, err
}

// Fails reports whether the condition e is false. One that is null neither holds nor fails.
func (e *Expression) Fails(variables map[string]any) (bool, error) {
	v, err := e.truth(variables)
	return v == false, err
}

func (e *Expression) truth(variables map[string]any) (any, error) {
	r := run{Expression: e, variables: variables}
	v, err := r.condition(e.root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", excerpt(e.source), err)
	}
	return v, nil
}

// Texts makes variables of a row's cells.
func Texts(row map[string]string) map[string]any {
	variables := make(map[string]any, len(row))
	for name, text := range row {
		variables[name] = text
	}
	return variables
}

// excerpt quotes the start of a text for a message.
func excerpt(text string) string {
	const longest = 120
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return "`" + strings.Join(strings.Fields(text), " ") + "`"
}
