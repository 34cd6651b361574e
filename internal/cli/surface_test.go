package cli

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/testenv/golden"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A surface lists the names that users' programs, scripts and files depend on, one to a line.
type surface struct {
	*rig

	lines []string
}

func (s *surface) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...)+"\n")
}

// goClient matches the Go names that docs/go-client.md shows, and the types that those take and give.
var goClient = regexp.MustCompile(`^go (jobs (const|var|func|type|method \(\*Client\))|migrations func Apply|` +
	`task (func (Load|Parse)\(|type (Task|Row) ))`)

func TestGeneratedSurface(t *testing.T) {
	const path = "testdata/surface.txt"
	s := &surface{rig: newRig(t)}
	s.addSources()
	s.addAPI()
	for cmd := range commands(new(program).root()) {
		s.add("command %s", cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if s.add("flag %s --%s %s", cmd.CommandPath(), f.Name, f.Value.Type()); f.Shorthand != "" {
				s.add("flag %s -%s is --%s", cmd.CommandPath(), f.Shorthand, f.Name)
			}
		})
	}
	for _, setting := range settings.All() {
		s.add("setting %s", setting.Name)
	}
	for _, m := range fault.Meanings() {
		s.add("error %s", m.Code)
	}
	schema := gjson.ParseBytes(task.FileSchema())
	s.addProperties("key Task", schema)
	for name, definition := range schema.Get("definitions").ForEach {
		s.addProperties("key "+name.Str, definition)
		s.addProperties("key "+name.Str, definition.Get("anyOf.0"))
	}
	s.addFields("field result", reflect.TypeFor[jobs.Result]())
	s.addFields("field status", reflect.TypeFor[jobs.Status]())
	s.addFields("field change", reflect.TypeFor[series.Change]())

	slices.Sort(s.lines)
	hidden := func(line string) bool { return strings.HasPrefix(line, "go ") && !goClient.MatchString(line) }
	text := strings.Join(slices.DeleteFunc(slices.Compact(s.lines), hidden), "")
	promised, _ := os.ReadFile(path)
	if broken := golden.Without(string(promised), text); len(broken) > 0 && !golden.Writing() {
		t.Fatalf("These are gone or changed. If a release had them, put them back; if not, run `make generate`.\n%s", strings.Join(broken, ""))
	}
	golden.Hold(t, path, text)
}

func (s *surface) addProperties(prefix string, schema gjson.Result) {
	for name := range schema.Get("properties").ForEach {
		s.add("%s.%s", prefix, name.Str)
	}
}

func (s *surface) addFields(prefix string, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		s.addFields(prefix, t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				s.add("%s.%s", prefix, name)
				s.addFields(prefix+"."+name, field.Type)
			}
		}
	default:
	}
}

// addAPI takes the routes, their parameters and their fields from the dashboard's own description.
func (s *surface) addAPI() {
	p := s.start("dashboard", "--listen", "127.0.0.1:0")
	s.await("the dashboard's link", func() bool { return strings.HasSuffix(p.stdout.String(), "\n") })
	origin, secret, _ := strings.Cut(strings.TrimSpace(p.stdout.String()), "/?token=")
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, origin+"/api/v1/openapi.json", nil)
	s.check(err)
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	s.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if api := gjson.ParseBytes(body); err != nil || !api.Get("paths").IsObject() {
		s.Fatalf("the API's description: %v, %.300s", err, body)
	}
	for path, methods := range gjson.GetBytes(body, "paths").ForEach {
		for method, operation := range methods.ForEach {
			s.add("api %s %s", strings.ToUpper(method.Str), path.Str)
			for _, name := range operation.Get(`parameters.#(in!="path")#.name`).Array() {
				s.add("api %s %s takes %s", strings.ToUpper(method.Str), path.Str, name.Str)
			}
		}
	}
	for name, schema := range gjson.GetBytes(body, "components.schemas").ForEach {
		s.addProperties("api field "+name.Str, schema)
	}
}

// literals are the names that code spells out, by the folder in which it does.
var literals = []struct {
	kind, folder string
	pattern      *regexp.Regexp
}{
	{"route", "internal/server/ui", regexp.MustCompile(`^"((?:GET|POST) /.*)"$`)},
	{"route", "internal/server/health", regexp.MustCompile(`^"(GET /.*)"$`)},
	{"metric", "internal/server/health", regexp.MustCompile(`^"(rote_\w+)"$`)},
	{"event", "internal/notify/events", regexp.MustCompile(`^"((?:batch|records|task|job)\.\w+)"$`)},
}

func (s *surface) addSources() {
	s.check(fs.WalkDir(os.DirFS(repository), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), repository+path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		folder := filepath.Dir(path)
		if !strings.Contains(folder, "internal") && file.Name.Name != "main" {
			s.addDeclarations("go "+folder, file)
		}
		for _, l := range literals {
			for n := range ast.Preorder(file) {
				if literal, ok := n.(*ast.BasicLit); ok && l.folder == folder && l.pattern.MatchString(literal.Value) {
					s.add("%s %s", l.kind, l.pattern.FindStringSubmatch(literal.Value)[1])
				}
			}
		}
		return nil
	}))
}

func (s *surface) addDeclarations(prefix string, file *ast.File) {
	ast.FileExports(file)
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if receiver := typesOf(d.Recv); d.Recv == nil {
				s.add("%s func %s%s", prefix, d.Name, signature(d.Type))
			} else if ast.IsExported(strings.TrimLeft(receiver, "*")) {
				s.add("%s method (%s) %s%s", prefix, receiver, d.Name, signature(d.Type))
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if named, ok := spec.(*ast.TypeSpec); ok {
					s.addType(prefix+" type "+named.Name.Name, named.Type)
				} else if value, ok := spec.(*ast.ValueSpec); ok {
					for _, name := range value.Names {
						s.add("%s %s %s", prefix, d.Tok, name)
					}
				}
			}
		}
	}
}

func (s *surface) addType(prefix string, t ast.Expr) {
	structure, ok := t.(*ast.StructType)
	if !ok {
		s.add("%s %s", prefix, types.ExprString(t))
		return
	}
	s.add("%s struct", prefix)
	for _, field := range structure.Fields.List {
		if len(field.Names) == 0 {
			s.add("%s embeds %s", prefix, types.ExprString(field.Type))
		}
		for _, name := range field.Names {
			s.add("%s.%s %s", prefix, name, types.ExprString(field.Type))
		}
	}
}

// signature leaves out the parameters' names, which callers do not depend on.
func signature(f *ast.FuncType) string {
	return strings.TrimSpace("(" + typesOf(f.Params) + ") " + typesOf(f.Results))
}

func typesOf(fields *ast.FieldList) string {
	var all []string
	for _, field := range cmp.Or(fields, new(ast.FieldList)).List {
		all = append(all, slices.Repeat([]string{types.ExprString(field.Type)}, max(1, len(field.Names)))...)
	}
	return strings.Join(all, ", ")
}
