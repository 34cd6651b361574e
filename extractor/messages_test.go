package extractor

import (
	"go/ast"
	goparser "go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestMessagesArePutInWords(t *testing.T) {
	for text, want := range map[string]string{
		":many": "4 or more", "many": "many", ":no_such_code\t1": ":no_such_code\t1", "100%": "100%",
		message(":label_in", "Brand", message(":later_cell", "tr > td", ":")):   "Brand in tr > td after another:",
		message(":in_record", "2", message(":in_field", "price", ":not_found")): "in record 2, price: its locators find nothing",
		feature{labelFeature, ""}.message():                                     "it has a new label (none)",
		feature{typeFeature, ":code"}.message():                                 "it is a new kind of text (a number or code)",
	} {
		if got := inWords(text); got != want {
			t.Errorf("inWords(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEveryCodeHasASentenceThatTakesItsArguments(t *testing.T) {
	isCode := regexp.MustCompile(`^:[a-z_]*[a-z]$`).MatchString
	code := func(n ast.Node) (text string) {
		if lit, ok := n.(*ast.BasicLit); ok {
			text, _ = strconv.Unquote(lit.Value)
		}
		return text
	}
	files, _ := filepath.Glob("*.go")
	for _, name := range except(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := goparser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			if isCode(code(n)) && sentences[code(n)] == "" {
				t.Errorf("%s: %s has no sentence", name, code(n))
			}
			if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 && isCode(code(call.Args[0])) {
				sentence := sentences[code(call.Args[0])]
				if fn, ok := call.Fun.(*ast.Ident); ok && fn.Name == "message" && strings.Count(sentence, "%") != len(call.Args)-1 {
					t.Errorf("%s: %q is given %d arguments", name, sentence, len(call.Args)-1)
				}
			}
		}
	}
}
