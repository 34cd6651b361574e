package expression

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// loops are the functions that evaluate their second argument for each item. Each is given the items, and what
// that came to for them.
var loops = map[string]func(r *run, items, results []any) (any, error){
	"map":    func(_ *run, _, results []any) (any, error) { return results, nil },
	"sum":    func(r *run, _, results []any) (any, error) { return r.sum(results) },
	"filter": selecting(func(kept []any) any { return kept }),
	"find":   selecting(func(kept []any) any { return optional(kept, 0) }),
	"count":  selecting(func(kept []any) any { return big.NewRat(int64(len(kept)), 1) }),
	"any":    selecting(func(kept []any) any { return len(kept) > 0 }),
	"none":   selecting(func(kept []any) any { return len(kept) == 0 }),
	"one":    selecting(func(kept []any) any { return len(kept) == 1 }),
	"all":    all,
}

func selecting(f func(kept []any) any) func(*run, []any, []any) (any, error) {
	return func(_ *run, items, results []any) (any, error) {
		kept := []any{}
		for i, result := range results {
			if result == nil {
				continue
			}
			if yes, err := asBool(result); err != nil {
				return nil, err
			} else if yes {
				kept = append(kept, items[i])
			}
		}
		return f(kept), nil
	}
}

// all is "and" over a list: null if none is false but some are not known.
func all(_ *run, _, results []any) (any, error) {
	var verdict any = true
	for _, result := range results {
		if result == nil {
			verdict = nil
		} else if yes, err := asBool(result); !yes {
			return false, err
		}
	}
	return verdict, nil
}

func (r *run) loop(n *ast.BuiltinNode) (any, error) {
	list, err := r.eval(n.Arguments[0])
	if err != nil {
		return nil, err
	}
	items, err := r.items(list)
	if err != nil {
		return nil, err
	}
	results := slices.Clone(items)
	if len(n.Arguments) > 1 {
		defer func(item any, index int) { r.item, r.index = item, index }(r.item, r.index)
		for i, item := range items {
			r.item, r.index = item, i
			if results[i], err = r.eval(n.Arguments[1]); err != nil {
				return nil, err
			}
		}
	}
	return loops[n.Name](r, items, results)
}

// items returns a copy of a list, with each item imported. Null has none.
func (r *run) items(v any) ([]any, error) {
	list, ok := v.([]any)
	if !ok && v != nil {
		return nil, fmt.Errorf("%s is no list", describe(v))
	}
	err := r.spend(numberSteps * len(list))
	if err != nil {
		return nil, err
	}
	items := make([]any, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		if items[i], err = imported(list[i]); err == nil {
			err = r.spend(weight(items[i]))
		}
	}
	return items, err
}

func listed(f func(*run, []any) (any, error)) function {
	return function{usage: "list", least: 1, most: 1, call: func(r *run, args []any) (any, error) {
		items, err := r.items(args[0])
		if err != nil {
			return nil, err
		}
		return f(r, items)
	}}
}

func withoutNulls(list []any) []any {
	return slices.DeleteFunc(list, func(v any) bool { return v == nil })
}

func (r *run) sum(list []any) (total any, err error) {
	total = new(big.Rat)
	for _, v := range withoutNulls(list) {
		if total, err = r.arithmetic("+", total, v); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func mean(r *run, list []any) (any, error) {
	list = withoutNulls(list)
	total, err := r.sum(list)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	return r.arithmetic("/", total, big.NewRat(int64(len(list)), 1))
}

func sorted(r *run, list []any) (any, error) {
	var err error
	list = withoutNulls(list)
	slices.SortStableFunc(list, func(a, b any) (order int) {
		if err == nil {
			err = r.spend(weight(a) + weight(b))
		}
		if err == nil {
			order, err = r.compare(a, b)
		}
		return order
	})
	return list, err
}

// extreme is min or max, of one list or of several values.
func extreme(sign int) function {
	return function{usage: "a, b, …", least: 1, most: many, takesNull: true, call: func(r *run, args []any) (any, error) {
		var list any = args
		if _, ok := args[0].([]any); ok && len(args) == 1 {
			list = args[0]
		}
		items, err := r.items(list)
		if err != nil {
			return nil, err
		}
		var best any
		for _, v := range withoutNulls(items) {
			order := sign
			if best != nil {
				order, err = r.compare(v, best)
			}
			if err != nil {
				return nil, err
			}
			if order == sign {
				best = v
			}
		}
		return best, nil
	}}
}

func uniq(r *run, list []any) (any, error) {
	kept, seen := []any{}, map[string]bool{}
	for _, v := range withoutNulls(list) {
		text, err := asText(v)
		if err := firstOf(err, r.spend(weight(text))); err != nil {
			return nil, err
		}
		if !seen[text] {
			kept, seen[text] = append(kept, v), true
		}
	}
	return kept, nil
}
