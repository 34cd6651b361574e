package expression

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

func (r *run) unary(n *ast.UnaryNode) (any, error) {
	if n.Operator == "not" || n.Operator == "!" {
		v, err := r.condition(n.Node)
		if v == nil || err != nil {
			return nil, err
		}
		return v == false, nil
	}
	v, err := r.eval(n.Node)
	if v == nil || err != nil {
		return nil, err
	}
	return r.arithmetic(n.Operator, new(big.Rat), v)
}

func (r *run) binary(n *ast.BinaryNode) (any, error) {
	switch n.Operator {
	case "and", "&&":
		return r.logic(n, false)
	case "or", "||":
		return r.logic(n, true)
	case "??":
		if v, err := r.eval(n.Left); v != nil || err != nil {
			return v, err
		}
		return r.eval(n.Right)
	}
	both, err := r.evalAll(n.Left, n.Right)
	if err != nil {
		return nil, err
	}
	a, b := both[0], both[1]
	switch n.Operator {
	case "==", "!=":
		same, err := r.equal(a, b)
		return same == (n.Operator == "=="), err
	case "in":
		return r.has(b, a)
	case "contains":
		return r.has(a, b)
	case "startsWith", "endsWith", "matches":
		return r.match(n.Operator, a, b)
	}
	if a == nil || b == nil {
		return nil, nil
	}
	switch n.Operator {
	case "<", "<=", ">", ">=":
		order, err := r.compare(a, b)
		return order < 0 && n.Operator[0] == '<' || order > 0 && n.Operator[0] == '>' || order == 0 && len(n.Operator) == 2, err
	case "..":
		return r.span(a, b)
	case "+":
		return r.add(a, b, isQuoted(n))
	}
	return r.arithmetic(n.Operator, a, b)
}

// logic is "and" or "or", as in SQL: null stands for a side that is not known.
func (r *run) logic(n *ast.BinaryNode, decisive bool) (any, error) {
	a, err := r.condition(n.Left)
	if err != nil || a == decisive {
		return a, err
	}
	b, err := r.condition(n.Right)
	if err != nil || b == decisive || a != nil {
		return b, err
	}
	return nil, nil
}

// isQuoted reports a text in quotes, or a sum with one in it. Only joining can be meant there.
func isQuoted(node ast.Node) bool {
	if sum, ok := node.(*ast.BinaryNode); ok && sum.Operator == "+" {
		return isQuoted(sum.Right) || isQuoted(sum.Left)
	}
	_, ok := node.(*ast.StringNode)
	return ok
}

func (r *run) add(a, b any, joins bool) (any, error) {
	x, aIsText := a.(string)
	y, bIsText := b.(string)
	if !joins && aIsText && bIsText && isNumeral(x) && isNumeral(y) {
		return nil, fmt.Errorf("%s + %s may add or join: write number(a) + number(b), or concat(a, b)", describe(a), describe(b))
	}
	if joins || aIsText && bIsText {
		return concat(r, []any{a, b})
	}
	return r.arithmetic("+", a, b)
}

func (r *run) arithmetic(operator string, a, b any) (any, error) {
	x, errA := asNumber(a)
	y, errB := asNumber(b)
	if err := firstOf(errA, errB, r.spend(numberSteps)); err != nil {
		return nil, err
	}
	if y.Sign() == 0 && (operator == "/" || operator == "%") {
		return nil, errors.New("division by zero")
	}
	z := new(big.Rat)
	switch operator {
	case "+":
		z.Add(x, y)
	case "-":
		z.Sub(x, y)
	case "*":
		z.Mul(x, y)
	case "/":
		z.Quo(x, y)
	case "%":
		z.Sub(x, z.Mul(y, truncated(z.Quo(x, y))))
	default:
		return power(x, y)
	}
	return bounded(z)
}

func power(base, exponent *big.Rat) (any, error) {
	n, err := asInt(exponent)
	switch {
	case err != nil:
		return nil, err
	case bits(base)*max(n, -n) > 2*maxBits:
		return nil, errTooLarge
	case n < 0 && base.Sign() == 0:
		return nil, errors.New("division by zero")
	case n < 0:
		base, n = new(big.Rat).Inv(base), -n
	}
	raised := func(i *big.Int) *big.Int { return new(big.Int).Exp(i, big.NewInt(int64(n)), nil) }
	return bounded(new(big.Rat).SetFrac(raised(base.Num()), raised(base.Denom())))
}

func (r *run) span(a, b any) (any, error) {
	from, errA := asInt(a)
	to, errB := asInt(b)
	if err := firstOf(errA, errB, r.spend(max(to-from+1, 0))); err != nil {
		return nil, err
	}
	list := make([]any, max(to-from+1, 0))
	for i := range list {
		list[i] = from + i
	}
	return list, nil
}

// has reports whether a list has an item, an object a key, or a text a part. Null has nothing.
func (r *run) has(whole, sought any) (any, error) {
	switch whole := whole.(type) {
	case []any:
		for _, item := range whole {
			if same, err := r.equal(item, sought); same || err != nil {
				return same, err
			}
		}
		return false, nil
	case map[string]any:
		key, err := asText(sought)
		_, ok := whole[key]
		return ok, err
	}
	return r.match("contains", whole, sought)
}

func (r *run) match(operator string, a, b any) (any, error) {
	text, errA := asText(a)
	sought, errB := asText(b)
	if err := firstOf(errA, errB); err != nil || a == nil || b == nil {
		return false, err
	}
	switch operator {
	case "contains":
		return strings.Contains(text, sought), nil
	case "startsWith":
		return strings.HasPrefix(text, sought), nil
	case "endsWith":
		return strings.HasSuffix(text, sought), nil
	}
	pattern, err := r.pattern(sought, text)
	return err == nil && pattern.MatchString(text), err
}

func firstOf(errs ...error) error {
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}
