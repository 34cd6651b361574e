package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// Type is what an expression gives, unless it gives null.
type Type int

// The types that a typed column can tell apart. Other stands for texts too.
const (
	Other Type = iota
	Number
	Boolean
)

var resultTypes = map[Type][]string{
	Number: {"-", "*", "/", "%", "**", "^", "number", "round", "floor", "ceil", "int", "abs", "len", "mean", "sum", "count",
		"daysBetween"},
	Boolean: {"==", "!=", "<", "<=", ">", ">=", "and", "&&", "or", "||", "not", "!", "in", "contains", "startsWith", "endsWith",
		"matches", "blank", "all", "any", "none", "one"},
}

// Type returns the type of e's value, given that of each variable or key, as in ["offer", "price"].
// It is Other wherever the source leaves that open.
func (e *Expression) Type(of func(path []string) Type) Type {
	return typer{e, of, map[string]Type{}}.typeOf(e.root)
}

type typer struct {
	*Expression
	of   func(path []string) Type
	lets map[string]Type
}

func (t typer) typeOf(node ast.Node) Type {
	var operation string
	switch n := node.(type) {
	case *ast.ConstantNode:
		return Number
	case *ast.BoolNode:
		return Boolean
	case *ast.ConditionalNode:
		return t.common(n.Exp1, n.Exp2)
	case *ast.VariableDeclaratorNode:
		t.lets[n.Name] = t.typeOf(n.Value)
		return t.typeOf(n.Expr)
	case *ast.UnaryNode:
		operation = n.Operator
	case *ast.BuiltinNode:
		if operation = n.Name; n.Name == "min" || n.Name == "max" {
			return t.common(n.Arguments...)
		}
	case *ast.BinaryNode:
		if operation = n.Operator; operation == "??" {
			return t.common(n.Left, n.Right)
		} else if operation == "+" && !isQuoted(n) && (t.typeOf(n.Left) == Number || t.typeOf(n.Right) == Number) {
			return Number
		}
	default:
		return t.typeOfName(node, nil)
	}
	for kind, operations := range resultTypes {
		if slices.Contains(operations, operation) {
			return kind
		}
	}
	return Other
}

func (t typer) typeOfName(node ast.Node, keys []string) Type {
	switch n := node.(type) {
	case *ast.ChainNode:
		return t.typeOfName(n.Node, keys)
	case *ast.MemberNode:
		if key, ok := n.Property.(*ast.StringNode); ok {
			return t.typeOfName(n.Node, append([]string{key.Value}, keys...))
		}
	case *ast.IdentifierNode:
		if name, ok := t.aliases[n.Value]; ok {
			return t.of(append([]string{name}, keys...))
		} else if keys == nil {
			return t.lets[n.Value]
		}
	}
	return Other
}

// common returns the type that all of the nodes have, but for those that are null.
func (t typer) common(nodes ...ast.Node) Type {
	var types []Type
	for _, node := range nodes {
		_, isNil := node.(*ast.NilNode)
		if name, ok := node.(*ast.IdentifierNode); !isNil && (!ok || name.Value != "null") {
			types = append(types, t.typeOf(node))
		}
	}
	if types = slices.Compact(types); len(types) == 1 {
		return types[0]
	}
	return Other
}
