package dom

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Format is the notation of a page that holds data, where other pages hold text for a reader.
type Format string

// The formats of data pages. Any other page has the empty one.
const (
	JSON Format = "json"
	XML  Format = "xml"
)

// Format returns JSON or XML for a data page, and "" for any other.
func (p *Page) Format() Format { return p.format }

// IsData reports whether the page came from [ParseJSON] or [ParseXML].
func (p *Page) IsData() bool { return p.format != "" }

// Kind is the type of the value that an element of a data page stands for.
type Kind uint16

// The kinds of value. XML has only objects, strings and, by xsi:nil, nulls. Text nodes, and all nodes of other pages,
// have the zero Kind.
const (
	Object Kind = iota + 1
	List
	String
	Number
	Boolean
	Null
)

// kindShift is where a node's flags hold its Kind.
const kindShift = 13

var kindNames = []string{"", "object", "list", "string", "number", "boolean", "null"}

func (k Kind) String() string { return kindNames[k] }

// Kind returns the type of n's value. The root has that of the whole reply.
func (n Node) Kind() Kind { return Kind(n.raw().flags >> kindShift) }

// The tag of an element on a data page is its step in a path, so that no key is ever taken for a tag of HTML.
const (
	// KeyPrefix goes before the key of an object's member, and before the name of an XML element.
	KeyPrefix = "."
	// AttrPrefix goes before the name of an XML attribute, which is a child of its element.
	AttrPrefix = "@"
	// ItemTag is the tag of each item of a list.
	ItemTag = "[*]"
)

// Key returns a member's key, or the name of an XML element or attribute as it is written. It is "" for any other node.
func (n Node) Key() string {
	if tag := n.Tag(); n.Kind() != 0 && tag != "" && tag != ItemTag {
		return tag[1:]
	}
	return ""
}

// IsAttr reports whether n is an attribute of an XML element.
func (n Node) IsAttr() bool { return n.Kind() != 0 && strings.HasPrefix(n.Tag(), AttrPrefix) }

// Value returns a string exactly, and a number or a boolean as it is written. That of an XML element is all the text
// inside it, trimmed. It is "" for any other kind.
func (n Node) Value() string {
	switch kind := n.Kind(); {
	case n.IsText():
		return n.page.decoded(n.raw())
	case kind != String && kind != Number && kind != Boolean:
		return ""
	case n.Size() == 2:
		return n.First().Value()
	}
	var out strings.Builder
	space := false
	for inner := range n.All() {
		if space = space || inner.raw().flags&afterSpace != 0; inner.IsText() && !inner.Parent().IsAttr() {
			if space && out.Len() > 0 {
				out.WriteByte(' ')
			}
			out.WriteString(inner.Value())
			space = false
		}
	}
	return out.String()
}

// UnixTime reads n's value as the seconds since 1970, or as milli-, micro- or nanoseconds. It reports false unless that
// gives a time from 1973 to 2099, for which a number's size tells its unit.
func (n Node) UnixTime() (time.Time, bool) {
	const first, last, nanoDigits = 100_000_000, 4_102_444_800, 9
	whole, fraction, _ := strings.Cut(n.Value(), ".")
	for extra := 0; extra <= nanoDigits && extra < len(whole) && len(whole) <= 19; extra += 3 {
		seconds, err := strconv.ParseInt(whole[:len(whole)-extra], 10, 64)
		if err == nil && seconds >= first && seconds < last {
			nanos, err := strconv.ParseInt((whole[len(whole)-extra:] + fraction + "000000000")[:nanoDigits], 10, 64)
			return time.Unix(seconds, nanos).UTC(), err == nil && !strings.ContainsAny(fraction, "eE")
		}
	}
	return time.Time{}, false
}

// Path names an element of a data page, as in "results[2].name" or "feed.entry[0].link.@href".
func (n Node) Path() string {
	var path string
	for ; n.Order() > 0; n = n.Parent() {
		if n.IsText() {
			continue
		}
		step, index := PathStep(n.Tag()), 0
		for other := n.Prev(); other.OK(); other = other.Prev() {
			if other.Tag() == n.Tag() {
				index++
			}
		}
		if n.Tag() == ItemTag {
			step = fmt.Sprintf("[%d]", index)
		} else if next := n.Next(); index > 0 || next.OK() && next.Tag() == n.Tag() {
			step += fmt.Sprintf("[%d]", index)
		}
		path = step + path
	}
	if path == "" {
		return "$"
	}
	return strings.TrimPrefix(path, ".")
}

var plainKey = regexp.MustCompile(`^[\pL_$][\pL\pN_$:-]*$`)

// PathStep writes a tag of a data page as a step of a path: .name, .@href, [*] or ["odd key"].
func PathStep(tag string) string {
	key, isKey := strings.CutPrefix(tag, KeyPrefix)
	switch {
	case strings.HasPrefix(tag, AttrPrefix):
		return "." + tag
	case isKey && !plainKey.MatchString(key):
		return "[" + strconv.Quote(key) + "]"
	}
	return tag
}

// The limits of a data page. Its size in bytes is limited where it is loaded.
const (
	// MaxDataNesting is how deep objects, lists and elements may be nested.
	MaxDataNesting = 200
	// MaxDataValues counts every member, item, element and attribute.
	MaxDataValues = 2_000_000
	maxKeyBytes   = 8 << 10
)

// ErrTooLarge is wrapped by the error for a data page that is past a limit.
var ErrTooLarge = errors.New("past the limit")

// dataBuilder builds a data page within the limits.
type dataBuilder struct {
	*Builder
	values int
}

func newDataBuilder(url string, format Format) *dataBuilder {
	b := NewBuilder(url)
	b.format = format
	return &dataBuilder{Builder: b}
}

func (b *dataBuilder) open(tag string, kind Kind) error {
	switch b.values++; {
	case len(b.tree.open) > MaxDataNesting:
		return fmt.Errorf("its nesting is %w of %d levels", ErrTooLarge, MaxDataNesting)
	case b.values > MaxDataValues:
		return fmt.Errorf("its number of values is %w of %d", ErrTooLarge, MaxDataValues)
	case len(tag) > maxKeyBytes:
		return fmt.Errorf("one of its keys is %w of %d bytes", ErrTooLarge, maxKeyBytes)
	}
	b.Open(tag, nil, State{Block: true})
	b.setKind(kind)
	return nil
}

// setKind sets that of the open element.
func (b *Builder) setKind(kind Kind) {
	top := &b.tree.nodes[b.tree.top().index]
	top.flags = top.flags&(1<<kindShift-1) | flags(kind)<<kindShift
}

// exactText is Text that keeps the white space around s.
func (b *Builder) exactText(s string) {
	if s != "" {
		from := b.src.Len()
		b.src.WriteString(s)
		n := b.tree.grow(isText, textMark(s[0]))
		n.from, n.to = uint32(from), uint32(b.src.Len())
	}
}
