package expression

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

type function struct {
	usage       string
	least, most int  // arguments
	takesNull   bool // otherwise a first argument that is null makes the result null
	sample      any  // a first argument with which a format in the second can be tried beforehand
	call        func(r *run, args []any) (any, error)
}

const many = 1000

var functions = map[string]function{
	"number":       {usage: `text[, "." or ","]`, least: 1, most: 2, sample: "1", call: number},
	"round":        {usage: "number[, places]", least: 1, most: 2, call: round},
	"floor":        numeric(floor),
	"ceil":         numeric(ceil),
	"int":          numeric(truncated),
	"abs":          numeric(func(n *big.Rat) *big.Rat { return new(big.Rat).Abs(n) }),
	"formatNumber": {usage: `number, "1,234.00"`, least: 2, most: 2, sample: "1", call: formatNumber},
	"min":          extreme(-1),
	"max":          extreme(1),

	"date":        {usage: `text[, "dmy", "mdy" or "ymd"]`, least: 1, most: 2, sample: "2000-01-01", call: date},
	"formatDate":  {usage: `date, "%d.%m.%Y"`, least: 2, most: 2, sample: "2000-01-01", call: formatDate},
	"addDays":     shift(false),
	"addMonths":   shift(true),
	"daysBetween": {usage: "from, to", least: 2, most: 2, call: daysBetween},
	"today":       {call: func(*run, []any) (any, error) { return moment{moment{Time: time.Now()}.day(), false}, nil }},
	"now":         {call: func(*run, []any) (any, error) { return moment{time.Now().Truncate(time.Second), true}, nil }},

	"string":         textual("value", 1, 1, func(_ *run, s []string) (any, error) { return s[0], nil }),
	"upper":          textual("text", 1, 1, func(_ *run, s []string) (any, error) { return strings.ToUpper(s[0]), nil }),
	"lower":          textual("text", 1, 1, func(_ *run, s []string) (any, error) { return strings.ToLower(s[0]), nil }),
	"trim":           textual("text[, characters]", 1, 2, trim),
	"trimPrefix":     withTwoTexts(strings.TrimPrefix),
	"trimSuffix":     withTwoTexts(strings.TrimSuffix),
	"split":          textual("text, separator[, parts]", 2, 3, split),
	"replace":        textual("text, old, new", 3, 3, replace),
	"replacePattern": textual("text, pattern, new", 3, 3, replacePattern),
	"extract":        textual("text, pattern", 2, 2, extract),
	"padLeft":        textual("text, length, character", 3, 3, padLeft),
	"concat":         {usage: "a, b, …", least: 1, most: many, takesNull: true, call: concat},
	"blank":          {usage: "value", least: 1, most: 1, takesNull: true, call: blank},
	"len":            {usage: "text or list", least: 1, most: 1, takesNull: true, call: length},

	"lookup": {usage: "key, {key: value, …}[, default]", least: 2, most: 3, takesNull: true, call: lookup},
	"join":   {usage: "list[, separator]", least: 1, most: 2, call: join},
	"first":  listed(func(_ *run, list []any) (any, error) { return optional(list, 0), nil }),
	"last":   listed(func(_ *run, list []any) (any, error) { return optional(list, len(list)-1), nil }),
	"uniq":   listed(uniq),
	"sort":   listed(sorted),
	"mean":   listed(mean),
}

func (r *run) call(n *ast.BuiltinNode) (any, error) {
	if _, ok := loops[n.Name]; ok {
		return r.loop(n)
	}
	f := functions[n.Name]
	args, err := r.evalAll(n.Arguments...)
	if err != nil || len(args) > 0 && args[0] == nil && !f.takesNull {
		return nil, err
	}
	v, err := f.call(r, args)
	if err != nil {
		return nil, err
	}
	return v, nil
}

func optional(list []any, i int) any {
	if i < 0 || i >= len(list) {
		return nil
	}
	return list[i]
}

func (r *run) texts(values []any) ([]string, error) {
	texts := make([]string, len(values))
	for i, v := range values {
		var err error
		texts[i], err = asText(v)
		if err := firstOf(err, r.spend(1+len(texts[i])/bytesPerStep)); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func textual(usage string, least, most int, f func(*run, []string) (any, error)) function {
	return function{usage: usage, least: least, most: most, call: func(r *run, args []any) (any, error) {
		texts, err := r.texts(args)
		if err != nil {
			return nil, err
		}
		return f(r, texts)
	}}
}

func withTwoTexts(f func(a, b string) string) function {
	return textual("text, part", 2, 2, func(_ *run, s []string) (any, error) { return f(s[0], s[1]), nil })
}

func trim(r *run, s []string) (any, error) {
	if len(s) == 1 {
		return strings.TrimSpace(s[0]), nil
	}
	if err := r.spend(len(s[0]) * len(s[1]) / (8 * bytesPerStep)); err != nil {
		return nil, err
	}
	return strings.Trim(s[0], s[1]), nil
}

func split(r *run, s []string) (any, error) {
	parts, err := -1, r.spend(strings.Count(s[0], s[1]))
	if len(s) > 2 && err == nil {
		parts, err = asInt(s[2])
	}
	if err != nil || s[0] == "" {
		return []any{}, err
	}
	return imported(strings.SplitN(s[0], s[1], parts))
}

func replace(r *run, s []string) (any, error) {
	if err := r.spend(strings.Count(s[0], s[1]) * (len(s[2]) + 1) / bytesPerStep); err != nil {
		return nil, err
	}
	return strings.ReplaceAll(s[0], s[1], s[2]), nil
}

func replacePattern(r *run, s []string) (any, error) {
	pattern, err := r.pattern(s[1], s[0])
	if err != nil {
		return nil, err
	}
	// At worst the text is searched to its end from each character, and each $1 copies all of it.
	size := len(s[0]) + 1
	if err := r.spend(size*size/(8*bytesPerStep) + size*len(s[2])/bytesPerStep); err != nil {
		return nil, err
	}
	return pattern.ReplaceAllString(s[0], s[2]), nil
}

// extract returns what the first group matches, or the whole pattern if it has none.
func extract(r *run, s []string) (any, error) {
	pattern, err := r.pattern(s[1], s[0])
	if err != nil {
		return nil, err
	}
	if m := pattern.FindStringSubmatch(s[0]); m != nil {
		return m[min(1, len(m)-1)], nil
	}
	return nil, nil
}

func padLeft(r *run, s []string) (any, error) {
	width, err := asInt(s[1])
	if err := firstOf(err, r.spend(max(width, 0))); err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(s[2]) != 1 {
		return nil, errors.New("pad with one character")
	}
	return strings.Repeat(s[2], max(width-utf8.RuneCountInString(s[0]), 0)) + s[0], nil
}

func concat(r *run, args []any) (any, error) { return join(r, []any{args}) }

func blank(_ *run, args []any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return strings.TrimSpace(v) == "", nil
	case []any:
		return len(v) == 0, nil
	}
	return args[0] == nil, nil
}

func length(_ *run, args []any) (any, error) {
	switch v := args[0].(type) {
	case []any:
		return imported(len(v))
	case map[string]any:
		return imported(len(v))
	}
	text, err := asText(args[0])
	return big.NewRat(int64(utf8.RuneCountInString(text)), 1), err
}

func lookup(_ *run, args []any) (any, error) {
	key, err := asText(args[0])
	table, ok := args[1].(map[string]any)
	if err != nil || !ok {
		return nil, firstOf(err, errors.New(`lookup takes a table, such as {"DE": "Germany"}`))
	}
	if v, ok := table[key]; ok {
		return imported(v)
	}
	if len(args) > 2 || args[0] == nil {
		return optional(args, 2), nil
	}
	return nil, fmt.Errorf("%s is not in the table: add it, or give lookup a default", describe(key))
}

func join(r *run, args []any) (any, error) {
	list, err := r.items(args[0])
	if err != nil {
		return nil, err
	}
	texts, errA := r.texts(withoutNulls(list))
	separator, errB := asText(optional(args, 1))
	if err := firstOf(errA, errB, r.spend(len(texts)*len(separator)/bytesPerStep)); err != nil {
		return nil, err
	}
	return strings.Join(texts, separator), nil
}
