package expression

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"

	"github.com/rote/rote/internal/literal"
)

// The steps that it takes to count with exact numbers, and to read a number or a date from a text.
const numberSteps, readingSteps = 4, 20

// imported turns a caller's value into one of a run's.
func imported(v any) (any, error) {
	switch v := v.(type) {
	case nil, bool, string, *big.Rat, moment, []any, map[string]any:
		return v, nil
	case json.Number:
		return parseNumber(string(v))
	case int:
		return big.NewRat(int64(v), 1), nil
	case int64:
		return big.NewRat(v, 1), nil
	case float64:
		return parseNumber(strconv.FormatFloat(v, 'g', -1, 64))
	case []string:
		list := make([]any, len(v))
		for i, text := range v {
			list[i] = text
		}
		return list, nil
	}
	return nil, fmt.Errorf("a variable is a %T, which is no JSON value", v)
}

// export makes JSON values of a result. It pays for each, since a small list can hold a large one many times.
func (r *run) export(v any) (any, error) {
	err := r.spend(1 + weight(v))
	if err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case *big.Rat:
		return json.Number(spell(v)), nil
	case moment:
		return v.String(), nil
	case []any:
		list := make([]any, len(v))
		for i := 0; i < len(v) && err == nil; i++ {
			list[i], err = r.export(v[i])
		}
		return list, err
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, value := range v {
			if object[key], err = r.export(value); err != nil {
				return nil, err
			}
		}
		return object, nil
	case nil, bool, string, json.Number:
		return v, nil
	}
	if v, err = imported(v); err != nil {
		return nil, err
	}
	return r.export(v)
}

// weight is the steps that it takes to go through a value, without what its items hold.
func weight(v any) int {
	switch v := v.(type) {
	case string:
		return len(v) / bytesPerStep
	case *big.Rat:
		return bits(v) / 16
	}
	return 0
}

func asText(v any) (string, error) {
	v, err := imported(v)
	switch v := v.(type) {
	case nil:
		return "", err
	case string:
		return v, nil
	case bool:
		return strconv.FormatBool(v), nil
	case *big.Rat:
		if v == nil {
			return "", err
		}
		return spell(v), nil
	case moment:
		return v.String(), nil
	}
	return "", fmt.Errorf("%s is no text: take one item of it, or use join", describe(v))
}

func asBool(v any) (bool, error) {
	switch v := v.(type) {
	case bool:
		return v, nil
	case string:
		if yes, ok := literal.YesNo(v); ok {
			return yes, nil
		}
	}
	return false, fmt.Errorf("%s is neither true nor false: compare it with something", describe(v))
}

// describe names a value in a message.
func describe(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	case string:
		return fmt.Sprintf("%.60q", v)
	}
	text, _ := asText(v)
	return fmt.Sprintf("%.60s", text)
}
