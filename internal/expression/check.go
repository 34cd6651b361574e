package expression

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/expr-lang/expr/ast"
)

// everything is the name under which any variable can be reached, whatever it is called.
const everything = "$env"

// checker finds the mistakes that need no values: unknown names and functions, and bad patterns and formats.
type checker struct {
	*Expression
	text    []rune
	known   []string
	anyName bool

	nodes []ast.Node
}

// Visit lists the nodes, and leaves one kind of node for all calls and one for all numbers.
func (c *checker) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			c.nodes = slices.DeleteFunc(c.nodes, func(other ast.Node) bool { return other == n.Callee })
			ast.Patch(node, &ast.BuiltinNode{Name: callee.Value, Arguments: n.Arguments})
		}
	case *ast.IntegerNode:
		number, _ := imported(n.Value)
		ast.Patch(node, &ast.ConstantNode{Value: number})
	case *ast.FloatNode: // read again from the source, where it is exact
		at := n.Location()
		if number, err := parseNumber(strings.ReplaceAll(string(c.text[at.From:at.To]), "_", "")); err == nil {
			ast.Patch(node, &ast.ConstantNode{Value: number})
		}
	case *ast.MemberNode:
		of, isName := n.Node.(*ast.IdentifierNode)
		if key, ok := n.Property.(*ast.StringNode); ok && isName && of.Value == everything {
			c.nodes = slices.DeleteFunc(c.nodes, func(other ast.Node) bool { return other == n.Node })
			ast.Patch(node, &ast.IdentifierNode{Value: key.Value})
		}
	}
	c.nodes = append(c.nodes, *node)
}

func (c *checker) check() error {
	ast.Walk(&c.root, c)
	declared := map[string]bool{}
	for _, node := range c.nodes {
		if let, ok := node.(*ast.VariableDeclaratorNode); ok {
			if slices.Contains(c.known, let.Name) {
				return fmt.Errorf("let %s: that name is taken", let.Name)
			}
			declared[let.Name] = true
		}
	}
	for _, node := range c.nodes {
		if name, ok := node.(*ast.IdentifierNode); ok && declared[name.Value] {
			continue
		}
		if err := c.checkNode(node); err != nil {
			return err
		}
	}
	return nil
}

var braced = regexp.MustCompile(`\{\{[^{}]+\}\}`)

func (c *checker) checkNode(node ast.Node) error {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.checkName(n.Value)
	case *ast.BuiltinNode:
		return c.checkCall(n)
	case *ast.CallNode:
		return errors.New("there are no methods: write trim(name), not name.trim()")
	case *ast.StringNode:
		if name := braced.FindString(n.Value); name != "" {
			return fmt.Errorf("%s stands in quotes, where it is not filled in: leave them out", name)
		}
	case *ast.MemberNode:
		_, isTable := n.Node.(*ast.MapNode)
		if key, ok := n.Property.(*ast.StringNode); ok && !isTable && !slices.Contains(c.members, key.Value) {
			c.members = append(c.members, key.Value)
		}
	case *ast.BinaryNode:
		if n.Operator == "matches" {
			return c.checkPattern(n.Right)
		}
	case *ast.PointerNode:
		if n.Name != "" && n.Name != "index" {
			return fmt.Errorf("#%s is unknown: write # for the item, .%[1]s for a key of it, or #index", n.Name)
		}
	case *ast.FloatNode:
		return errTooLarge
	case *ast.BytesNode, *ast.SequenceNode:
		return errors.New("write one expression, of texts, numbers, lists and objects")
	}
	return nil
}

var notInIdentifier = regexp.MustCompile(`[^\pL\pN_]+`)

func identifier(name string) string {
	return strings.Trim(notInIdentifier.ReplaceAllString(name, "_"), "_")
}

func (c *checker) checkName(written string) error {
	name := written
	if !slices.Contains(c.known, written) {
		alike := slices.DeleteFunc(slices.Clone(c.known), func(known string) bool { return identifier(known) != written })
		slices.Sort(alike)
		switch alike = slices.Compact(alike); {
		case written == "null":
			return nil
		case written == everything:
			return errors.New(`$env takes a name in quotes, as in $env["VAT Number"]`)
		case len(alike) == 1:
			name = alike[0]
		case len(alike) > 1:
			return fmt.Errorf("%s may mean %q or %q: write {{%[2]s}}", written, alike[0], alike[1])
		case !c.anyName:
			spelled := make([]string, len(c.known))
			for i, known := range c.known {
				spelled[i] = identifier(known)
			}
			return fmt.Errorf("unknown name %s%s", written, suggestion(written, spelled))
		}
	}
	c.aliases[written] = name
	if !slices.Contains(c.names, name) {
		c.names = append(c.names, name)
	}
	return nil
}

func (c *checker) checkCall(call *ast.BuiltinNode) error {
	if _, ok := loops[call.Name]; ok {
		return nil // the parser has counted its arguments
	}
	f, ok := functions[call.Name]
	if !ok {
		all := slices.AppendSeq(slices.Collect(maps.Keys(functions)), maps.Keys(loops))
		return fmt.Errorf("unknown function %s%s", call.Name, suggestion(call.Name, all))
	}
	if n := len(call.Arguments); n < f.least || n > f.most {
		return fmt.Errorf("write %s(%s)", call.Name, f.usage)
	}
	if call.Name == "extract" || call.Name == "replacePattern" {
		return c.checkPattern(call.Arguments[1])
	}
	if f.sample != nil && len(call.Arguments) == 2 {
		if option, ok := call.Arguments[1].(*ast.StringNode); ok {
			_, err := f.call(&run{}, []any{f.sample, option.Value})
			return err
		}
	}
	return nil
}

func (c *checker) checkPattern(node ast.Node) (err error) {
	if pattern, ok := node.(*ast.StringNode); ok {
		c.patterns[pattern.Value], err = regexp.Compile(pattern.Value)
	}
	return err
}

// suggestion names the nearest of the choices, or lists them.
func suggestion(written string, choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	choices = slices.Compact(slices.Sorted(slices.Values(choices)))
	distance := func(s string) int { return levenshtein.ComputeDistance(strings.ToLower(written), strings.ToLower(s)) }
	best := slices.MinFunc(choices, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(best) <= 2 {
		return "; did you mean " + best + "?"
	}
	return "; there are " + strings.Join(choices[:min(len(choices), 60)], ", ")
}
