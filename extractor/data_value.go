package extractor

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// valueReader makes a field's value of a node of a data page. The zero one takes a text exactly as it is.
type valueReader struct {
	As string `json:"as,omitempty"`
	// Shift is the power of ten that a number is multiplied by, as -2 for cents.
	Shift  int     `json:"shift,omitempty"`
	Parser *parser `json:"parser,omitempty"`
	// Words maps the class of a node to a boolean's or an enum's value.
	Words map[string]any `json:"words,omitempty"`
	// Parts are the members whose texts are joined with Separator. With none, a list's items are.
	Parts     []string `json:"parts,omitempty"`
	Separator string   `json:"separator,omitempty"`
}

// The ways to read a value. Recipes store them, so they must not change.
const (
	readNumber    = "number"
	readBoolean   = "boolean"
	readHTML      = "html"
	readURL       = "url"
	readKey       = "key"
	readEpochDay  = "epoch-date"
	readEpoch     = "epoch"
	readEpochFine = "epoch-fraction"
	readParsed    = "parsed"
	readWords     = "words"
	readJoined    = "joined"
	readNull      = "null"
)

var readerNames = map[string]string{
	"": "", readNumber: "as number", readBoolean: "as boolean", readHTML: "as the text of its HTML", readURL: "as url",
	readKey: "its key", readEpochDay: "as the date of a Unix time", readEpoch: "as Unix time", readNull: "null",
	readEpochFine: "as Unix time with its fraction", readParsed: "", readWords: "meaning", readJoined: "joined",
}

func (v *valueReader) String() string {
	var words phrases
	words.add(readerNames[v.As] != "", "%s", readerNames[v.As])
	words.add(v.Shift != 0, "× 1e%d", v.Shift)
	words.add(v.Parser != nil, "%s", v.Parser)
	words.add(v.Parts != nil, "from %s", strings.Join(v.Parts, " "))
	words.add(v.Separator != "", "with %q", v.Separator)
	if v.Words != nil {
		var meanings []string
		for _, class := range slices.Sorted(maps.Keys(v.Words)) {
			meanings = append(meanings, class+": "+quote(v.Words[class]))
		}
		words = append(words, "{"+strings.Join(meanings, ", ")+"}")
	}
	return strings.Join(words, " ")
}

// takes reports whether n holds anything for the reader.
func (v *valueReader) takes(n dom.Node) bool {
	switch v.As {
	case readKey:
		return n.Key() != ""
	case readJoined:
		return n.Kind() == dom.Object && v.Parts != nil || n.Kind() == dom.List && v.Parts == nil && n.Size() > 1
	}
	return strings.TrimSpace(n.Value()) != ""
}

func (v *valueReader) read(n dom.Node, s scope) (any, bool) {
	text := n.Value()
	switch v.As {
	case readNumber:
		if text = strings.TrimSpace(text); !isJSONNumber(text) {
			return nil, false
		}
		if text = literal.Canonical(text); v.Shift != 0 && strings.ContainsAny(text, "eE") {
			return nil, false
		} else if v.Shift != 0 {
			text = literal.Shift(text, v.Shift)
		}
		return json.Number(text), true
	case readBoolean:
		return strings.EqualFold(text, "true"), strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	case readHTML:
		text = withoutMarkup(text)
		return text, text != ""
	case readURL:
		text = absolute(n, text)
		return text, text != ""
	case readKey:
		return n.Key(), true
	case readEpochDay, readEpoch, readEpochFine:
		at, ok := n.UnixTime()
		return at.Format(epochLayouts[v.As]), ok
	case readParsed:
		if n.Kind() == dom.Number && v.Parser.As == asNumber { // it has no locale
			return (&valueReader{As: readNumber}).read(n, s)
		}
		return v.Parser.in(s).read(dom.Squeeze(text), n)
	case readJoined:
		return v.join(n)
	}
	return storable(text), true
}

var epochLayouts = map[string]string{readEpochDay: time.DateOnly, readEpoch: time.RFC3339, readEpochFine: time.RFC3339Nano}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func isJSONNumber(text string) bool {
	return text != "" && isDigit(text[len(text)-1]) && (isDigit(text[0]) || text[0] == '-') && jsonNumber.MatchString(text)
}

// storable takes out NUL, which Postgres cannot hold in a text.
func storable(text string) string { return strings.ReplaceAll(text, "\x00", "") }

func withoutMarkup(text string) string {
	if !strings.ContainsAny(text, "<&") {
		return storable(text)
	}
	return dom.Parse("", text).Root().Lines(false)
}

// absolute leaves an address that has a scheme as it is written.
func absolute(n dom.Node, address string) string {
	if u, err := url.Parse(strings.TrimSpace(address)); err == nil && u.Scheme != "" {
		return strings.TrimSpace(address)
	}
	return n.Resolve(address)
}

func (v *valueReader) join(n dom.Node) (any, bool) {
	parts := childrenBy(n, dom.ItemTag)
	for _, tag := range v.Parts {
		parts = append(parts, memberOf(n, tag))
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if !part.OK() || dom.Squeeze(part.Value()) == "" {
			return nil, false
		}
		texts[i] = dom.Squeeze(part.Value())
	}
	return strings.Join(texts, v.Separator), true
}

// sameValue is equal, less the white space that a model does not keep.
func sameValue(a, b any) bool {
	return equalBy(a, b, func(a, b string) bool { return equalText(a, b) || dom.Squeeze(a) == dom.Squeeze(b) })
}

// maxParsedText is the longest text that a value is cut or converted from.
const maxParsedText = 400

// readersFor returns the readers that make want of n. With loosely, those are tried that cut or convert its text.
func readersFor(shape *task.Shape, want any, n dom.Node, loosely bool, s scope) (readers []valueReader) {
	text := n.Value()
	switch _, isText := want.(string); {
	case loosely:
		readers = looseReaders(shape, want, n)
	case isText:
		readers = []valueReader{{}, {As: readKey}}
		if !isConverted(shape) && !isLinkShape(shape) {
			readers = append(readers, valueReader{As: readHTML})
		}
		if isLinkShape(shape) {
			readers[0].As = readURL
		} else if isAddress(want) && isAddress(text) && text != want {
			readers = append(readers, valueReader{As: readURL})
		}
	default:
		readers = []valueReader{{As: readNumber}, {As: readBoolean}}
	}
	return slices.DeleteFunc(readers, func(v valueReader) bool {
		if !v.takes(n) {
			return true
		}
		got, ok := v.read(n, s)
		return !ok || !sameValue(got, want)
	})
}

func looseReaders(shape *task.Shape, want any, n dom.Node) (readers []valueReader) {
	text := n.Value()
	_, wantsNumber := want.(json.Number)
	wanted, wantsText := want.(string)
	switch {
	case n.Kind() == dom.Object || n.Kind() == dom.List:
		return joinReaders(dom.Squeeze(wanted), n)
	case wantsNumber && isJSONNumber(text):
		for _, shift := range []int{-2, -3, -6, 2, 3} {
			readers = append(readers, valueReader{As: readNumber, Shift: shift})
		}
	case wantsText && isJSONNumber(text):
		readers = []valueReader{{As: readEpochDay}, {As: readEpoch}, {As: readEpochFine}}
	}
	// Only a date is cut from a number, which may spell one as 20260312.
	if text != "" && len(text) <= maxParsedText+len(wanted) && (n.Kind() == dom.String || wantsText && isConverted(shape)) {
		parsers := parsersFor(shape, oneLine(want), dom.Squeeze(text), textSource{})
		for _, p := range parsers {
			readers = append(readers, valueReader{As: readParsed, Parser: &p})
		}
	}
	return readers
}

// joinReaders proposes readers for a text that is put together from several, as a name is from its parts.
func joinReaders(want string, n dom.Node) (readers []valueReader) {
	for _, separator := range []string{" ", ", ", "; ", "/", " - "} {
		if !strings.Contains(want, separator) {
			continue
		}
		v := valueReader{As: readJoined, Separator: separator}
		for rest := want + separator; n.Kind() == dom.Object && rest != ""; {
			var longest dom.Node
			size := 0
			for member := range n.Children() {
				if text := dom.Squeeze(member.Value()); len(text) > size && strings.HasPrefix(rest, text+separator) {
					longest, size = member, len(text)
				}
			}
			if size == 0 {
				break
			}
			v.Parts, rest = append(v.Parts, longest.Tag()), rest[size+len(separator):]
		}
		if len(v.Parts) != 1 {
			readers = append(readers, v)
		}
	}
	return readers
}

func isLinkShape(shape *task.Shape) bool {
	return strings.HasPrefix(shape.Format, "uri") || strings.HasPrefix(shape.Format, "iri") || shape.Format == "url"
}

// The classes of nodes that are not told by their own text. Recipes store them.
const (
	classAbsent   = "absent"
	classNull     = "null"
	classEmpty    = "empty"
	classZero     = "0"
	classNegative = "negative"
	classNumber   = "a number"
	classText     = "a text"
	classList     = "a list"
	classObject   = "an object"
)

// maxLiteral is the longest text that may be one of a few, as a status or a unit is.
const maxLiteral = 40

// classOf says roughly what a node holds, which may be no node. A boolean or a short text stands for itself.
func classOf(n dom.Node) string {
	if !n.OK() {
		return classAbsent
	}
	switch text := strings.TrimSpace(n.Value()); {
	case n.Kind() == dom.Null:
		return classNull
	case n.Kind() == dom.Boolean:
		return text
	case n.Kind() == dom.List && n.Size() > 1:
		return classList
	case text == "" && n.Size() > 1 && (n.Kind() == dom.Object || n.First().IsAttr()):
		return classObject
	case text == "":
		return classEmpty
	case !isJSONNumber(text) && len(text) <= maxLiteral:
		return strconv.Quote(text)
	case !isJSONNumber(text):
		return classText
	case strings.Trim(text, "-0.") == "":
		return classZero
	case text[0] == '-':
		return classNegative
	}
	return classNumber
}

func isLiteralClass(class string) bool { return class[0] == '"' || class == "true" || class == "false" }

func isBlankClass(class string) bool {
	return class == classAbsent || class == classNull || class == classEmpty
}

const formPlaceholder = "a placeholder"

// formOf says what must stay alike about a text for its reader to be right, or "".
func (v *valueReader) formOf(n dom.Node) string {
	text := n.Value()
	switch {
	case v.As == readWords || v.As == readNull || v.As == readKey || v.As == readJoined:
		return ""
	case v.As == readNumber && strings.HasPrefix(text, "-"):
		return classNegative
	case v.As == readNumber && n.Kind() == dom.String && len(text) > 4 && text[len(text)-4] == '.':
		return "three decimals"
	case v.As == readParsed && v.Parser.As == asNumber:
		return fmt.Sprintf("like %q", shorten(maskNumbers(dom.Squeeze(text)), maxLiteral))
	case strings.HasPrefix(text, "0001-01-01") || strings.HasPrefix(text, "1970-01-01") || strings.HasPrefix(text, "0000-00-00"):
		return "the first of all dates"
	case len(text) <= maxLiteral && isPlaceholder(text):
		return formPlaceholder
	}
	return ""
}
