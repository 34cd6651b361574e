package dom

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// ParseJSON reads UTF-8 JSON that was loaded from url. The root stands for the whole value. Each member of an object is
// an element whose tag is [KeyPrefix] and its key, and each item of a list is an element [ItemTag]. Nothing is lost:
// see [Node.Kind], [Node.Key] and [Node.Value].
//
// Several values in a row, as in JSON Lines, are read as a list. A JSONP call around the value, or a guard such as
// ")]}'" before it, is left out.
func ParseJSON(url, text string) (*Page, error) { return parseJSON(url, text, false) }

// ParseJSONLines is ParseJSON for text that is a list however many lines it has.
func ParseJSONLines(url, text string) (*Page, error) { return parseJSON(url, text, true) }

func parseJSON(url, text string, lines bool) (*Page, error) {
	text = UnwrapJSON(text)
	count, err := countValues(text)
	switch {
	case err != nil:
		return nil, err
	case count == 0 && !lines:
		return nil, errors.New("it is empty")
	}
	b := newDataBuilder(url, JSON)
	b.src.Grow(len(text))
	if count == 1 && !lines {
		whole := gjson.Parse(text)
		b.setKind(kindOf(whole))
		err = b.contents(whole)
	} else {
		b.setKind(List)
		gjson.ForEachLine(text, func(line gjson.Result) bool {
			err = b.member(ItemTag, line)
			return err == nil
		})
	}
	if err != nil {
		return nil, err
	}
	return b.Page(), nil
}

// countValues checks the syntax, which gjson does not.
func countValues(text string) (count int, err error) {
	for decoder := json.NewDecoder(strings.NewReader(text)); ; count++ {
		err := decoder.Decode(&skipped{})
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, io.EOF):
			return count, nil
		case isSyntax && strings.Contains(syntax.Error(), "max depth"):
			return 0, fmt.Errorf("its nesting is %w of %d levels", ErrTooLarge, MaxDataNesting)
		case isSyntax:
			return 0, fmt.Errorf("%w, at byte %d", err, syntax.Offset)
		case err != nil:
			return 0, errors.New("it breaks off before its end")
		}
	}
}

type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

var (
	scriptGuard = regexp.MustCompile(`^(\)\]\}',?|for ?\(;;\);|while ?\(1\);)`)
	jsonpCall   = regexp.MustCompile(`^(/\*\*/\s*)?(typeof [\w$.]+ === 'function' && )?[\w$.]+\s*\(\s*`)
)

// UnwrapJSON returns text without what sites put around JSON: a byte order mark, a JSONP call, or a prefix that keeps
// it from running as a script. It takes the start of a text too.
func UnwrapJSON(text string) string {
	text = trimSpace(strings.TrimPrefix(text, "\ufeff"))
	if text == "" || text[0] == '{' || text[0] == '[' {
		return text
	}
	if guard := scriptGuard.FindString(text); guard != "" {
		return trimSpace(text[len(guard):])
	}
	if call := jsonpCall.FindString(text); call != "" {
		return trimSpace(strings.TrimSuffix(strings.TrimRight(text[len(call):], "; \r\n"), ")"))
	}
	return text
}

func kindOf(v gjson.Result) Kind {
	switch {
	case v.IsObject():
		return Object
	case v.IsArray():
		return List
	case v.IsBool():
		return Boolean
	case v.Type == gjson.String:
		return String
	case v.Type == gjson.Number:
		return Number
	}
	return Null
}

func (b *dataBuilder) member(tag string, v gjson.Result) error {
	if err := b.open(tag, kindOf(v)); err != nil {
		return err
	}
	defer b.Close()
	return b.contents(v)
}

func (b *dataBuilder) contents(v gjson.Result) error {
	switch kind := kindOf(v); kind {
	case Object, List:
		for key, item := range v.ForEach {
			tag := ItemTag
			if kind == Object {
				tag = KeyPrefix + strings.ToValidUTF8(key.Str, "\ufffd")
			}
			if err := b.member(tag, item); err != nil {
				return err
			}
		}
	case String:
		b.exactText(strings.ToValidUTF8(v.Str, "\ufffd"))
	case Number, Boolean:
		b.exactText(v.Raw)
	}
	return nil
}
