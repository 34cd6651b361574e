package server

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/fault"
)

// namesAFlag matches a flag within a sentence, and so neither a program's argument nor a variable of CSS.
var namesAFlag = regexp.MustCompile("[ `>“]--[a-z][a-z-]+([^a-z:-]|$)")

// forTerminals holds the code whose words no page shows. Those of package fault are checked as pages get them.
var forTerminals = []string{"cmd/", "internal/cli/", "internal/app/doctor/", "internal/notify/", "internal/settings/",
	"internal/fault/", "internal/testenv/", "internal/store/embedded/", "internal/llm/local/", "internal/act/record/",
	"internal/app/record.go"}

// Any error may be stored with a job or a batch, and end up on a page. So only the commands name flags, and the log.
func TestNoMessageThatAPageCouldShowNamesAFlag(t *testing.T) {
	t.Parallel()
	for _, m := range fault.Meanings() {
		if text := m.What + " " + app.Remedy(string(m.Code)); namesAFlag.MatchString(text) {
			t.Errorf("the code %s needs a remedy for pages in package app: %s", m.Code, text)
		}
	}
	repository, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		isPage := strings.HasPrefix(name, "internal/server/ui/") && slices.Contains([]string{".html", ".js"}, path.Ext(name))
		isCode := path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") &&
			!slices.ContainsFunc(forTerminals, func(dir string) bool { return strings.HasPrefix(name, dir) })
		if err != nil || !isPage && !isCode {
			return err
		}
		source, err := fs.ReadFile(repository, name)
		texts := strings.Split(string(source), "\n")
		if checked++; isCode {
			texts = messagesOf(t, source)
		}
		for _, text := range texts {
			if namesAFlag.MatchString(text) {
				t.Errorf("%s: say what is wrong, and let internal/cli name the flag: %s", name, text)
			}
		}
		return err
	})
	if err != nil || checked < 100 {
		t.Fatalf("%d files were checked: %v", checked, err)
	}
}

// messagesOf returns the strings of a Go file, less those that go to the log.
func messagesOf(t *testing.T, source []byte) (texts []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			method, ok := n.Fun.(*ast.SelectorExpr)
			return !ok || !strings.HasPrefix(method.Sel.Name, "Msg")
		case *ast.BasicLit:
			texts = append(texts, n.Value)
		}
		return true
	})
	return texts
}
