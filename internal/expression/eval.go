package expression

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// run is one evaluation. Its values are nil, bool, string, *big.Rat, moment, []any and map[string]any.
// What a list or an object holds is imported when it is taken out.
type run struct {
	*Expression
	variables map[string]any
	lets      []binding
	item      any // of the innermost loop
	index     int
	steps     int
}

type binding struct {
	name  string
	value any
}

// spend is called before the work that it pays for.
func (r *run) spend(steps int) error {
	if r.steps += steps; r.steps > maxSteps {
		return ErrTooCostly
	}
	return nil
}

func (r *run) eval(node ast.Node) (any, error) {
	if err := r.spend(1); err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case *ast.NilNode:
		return nil, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.StringNode:
		return n.Value, nil
	case *ast.ConstantNode:
		return n.Value, nil
	case *ast.IdentifierNode:
		return r.variable(n.Value)
	case *ast.PointerNode:
		if n.Name == "index" {
			return imported(r.index)
		}
		return r.item, nil
	case *ast.ChainNode:
		return r.eval(n.Node)
	case *ast.PredicateNode:
		return r.eval(n.Node)
	case *ast.UnaryNode:
		return r.unary(n)
	case *ast.BinaryNode:
		return r.binary(n)
	case *ast.BuiltinNode:
		return r.call(n)
	case *ast.MemberNode:
		return r.member(n)
	case *ast.SliceNode:
		return r.slice(n)
	case *ast.ArrayNode:
		return r.evalAll(n.Nodes...)
	case *ast.MapNode:
		return r.object(n)
	case *ast.ConditionalNode:
		holds, err := r.condition(n.Cond)
		if err != nil {
			return nil, err
		}
		if holds == true {
			return r.eval(n.Exp1)
		}
		return r.eval(n.Exp2)
	case *ast.VariableDeclaratorNode:
		v, err := r.eval(n.Value)
		if err != nil {
			return nil, err
		}
		r.lets = append(r.lets, binding{n.Name, v})
		defer func() { r.lets = r.lets[:len(r.lets)-1] }()
		return r.eval(n.Expr)
	}
	return nil, fmt.Errorf("%s cannot be evaluated", node)
}

// evalAll evaluates operands, and pays for going through each of them once. One that is left out is null.
func (r *run) evalAll(nodes ...ast.Node) ([]any, error) {
	values := make([]any, len(nodes))
	for i, node := range nodes {
		if node == nil {
			continue
		}
		var err error
		if values[i], err = r.eval(node); err != nil {
			return nil, err
		}
		if err := r.spend(weight(values[i])); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// condition evaluates node to true, false or nil.
func (r *run) condition(node ast.Node) (any, error) {
	v, err := r.eval(node)
	if err != nil || v == nil {
		return nil, err
	}
	return asBool(v)
}

func (r *run) variable(written string) (any, error) {
	for _, let := range slices.Backward(r.lets) {
		if let.name == written {
			return let.value, nil
		}
	}
	name, ok := r.aliases[written]
	if !ok && written != "null" {
		return nil, fmt.Errorf("unknown name %s", written)
	}
	return imported(r.variables[name])
}

func (r *run) object(n *ast.MapNode) (any, error) {
	object := make(map[string]any, len(n.Pairs))
	for _, node := range n.Pairs {
		pair, _ := node.(*ast.PairNode)
		both, err := r.evalAll(pair.Key, pair.Value)
		if err != nil {
			return nil, err
		}
		key, err := asText(both[0])
		if err != nil {
			return nil, err
		}
		object[key] = both[1]
	}
	return object, nil
}

func (r *run) member(n *ast.MemberNode) (any, error) {
	of, err := r.eval(n.Node)
	if err != nil || of == nil {
		return nil, err
	}
	key, err := r.evalAll(n.Property)
	if err != nil || key[0] == nil {
		return nil, err
	}
	switch of := of.(type) {
	case map[string]any:
		name, err := asText(key[0])
		if err != nil {
			return nil, err
		}
		return imported(of[name])
	case []any:
		i, err := asInt(key[0])
		if i < 0 {
			i += len(of)
		}
		if err != nil || i < 0 || i >= len(of) {
			return nil, err
		}
		return imported(of[i])
	}
	return nil, fmt.Errorf("%s is neither a list nor an object", describe(of))
}

func (r *run) slice(n *ast.SliceNode) (any, error) {
	v, err := r.evalAll(n.Node, n.From, n.To)
	if err != nil {
		return nil, err
	}
	switch of := v[0].(type) {
	case nil:
		return nil, nil
	case []any:
		return part(of, v[1], v[2])
	case string:
		letters, err := part([]rune(of), v[1], v[2])
		return string(letters), err
	}
	return nil, fmt.Errorf("%s is neither a list nor a text", describe(v[0]))
}

func part[T any](all []T, from, to any) ([]T, error) {
	ends := [2]int{0, len(all)}
	for i, end := range []any{from, to} {
		if end == nil {
			continue
		}
		at, err := asInt(end)
		if err != nil {
			return nil, err
		}
		if at < 0 {
			at += len(all)
		}
		ends[i] = min(max(at, 0), len(all))
	}
	return all[ends[0]:max(ends[0], ends[1])], nil
}

// pattern returns a regular expression, and pays for one search of text with it.
func (r *run) pattern(source, text string) (*regexp.Regexp, error) {
	const longest, toCompile = 1000, 1000
	pattern := r.patterns[source]
	if pattern == nil {
		if len(source) > longest {
			return nil, errors.New("a pattern that is computed may have 1,000 characters at most")
		}
		err := r.spend(toCompile + len(source)*len(source)/10)
		if err != nil {
			return nil, err
		}
		if pattern, err = regexp.Compile(source); err != nil {
			return nil, err
		}
	}
	return pattern, r.spend(len(text) * (len(source) + bytesPerStep) / (4 * bytesPerStep))
}
