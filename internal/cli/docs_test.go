package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/task"
)

// sources returns the texts of the repository's files that fit the patterns, by path.
func sources(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(repository + pattern)
		if len(paths) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[strings.TrimPrefix(path, repository)] = string(text)
		}
	}
	return texts
}

func manual(t *testing.T) map[string]string {
	t.Helper()
	return sources(t, "*.md", "docs/*.md", "docs/*/*.md", "examples/*.md", "examples/*/*.md")
}

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// blocks returns the manual's code blocks of one language, by file and line.
func blocks(t *testing.T, language string) map[string]string {
	t.Helper()
	found := map[string]string{}
	for path, text := range manual(t) {
		for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
			if text[at[2]:at[3]] == language {
				found[fmt.Sprint(path, ":", 1+strings.Count(text[:at[0]], "\n"))] = text[at[4]:at[5]]
			}
		}
	}
	return found
}

func TestTheManualsCommandsExist(t *testing.T) {
	checked := 0
	for place, text := range blocks(t, "sh") {
		script, err := syntax.NewParser().Parse(strings.NewReader(text), place)
		if err != nil {
			t.Error(err)
			continue
		}
		for node := range syntax.Preorder(script) {
			call, ok := node.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "rote" {
				continue
			}
			var args []string
			for _, word := range call.Args[1:] {
				args = append(args, strings.Trim(text[word.Pos().Offset():word.End().Offset()], `"'`))
			}
			if checked++; accepts(args) != nil {
				t.Errorf("%s: rote %s: %v", place, strings.Join(args, " "), accepts(args))
			}
		}
	}
	if checked < 30 || accepts([]string{"run", "--input", "x"}) == nil {
		t.Errorf("%d commands were checked, or a wrong one passes", checked)
	}
}

// accepts takes a command line as far as its work, and does none.
func accepts(args []string) error {
	root := (&program{stdout: new(bytes.Buffer), stderr: new(bytes.Buffer)}).root()
	root.PersistentPreRunE = nil
	for cmd := range commands(root) {
		cmd.RunE = func(*cobra.Command, []string) error { return nil }
	}
	root.SetArgs(args)
	return root.Execute()
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\pL\d _-]`)
	for path, text := range pages {
		for _, m := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			target := filepath.Join(filepath.Dir(path), m[1])
			if m[1] == "" {
				target = path
			}
			_, err := os.Stat(repository + target)
			if err != nil || m[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[target], -1), func(h []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}) {
				t.Errorf("%s: the link %s leads nowhere", path, m[0][1:])
			}
		}
	}
}

// A block that shows only some keys gets the others from one of these.
const (
	readingTask = "url: https://shop.example/p/{{sku}}\nschema: {type: object, properties: {name: {type: string}, price: {type: number}, brand: {type: [string, 'null']}}}"
	actingTask  = "url: https://erp.example/suppliers/new\nsteps: [{fill: {label: Name}, value: '{{name}}'}, {click: Save, commit: true, expect: was added}]"
)

// manualTasks returns the manual's YAML blocks as whole tasks, less those that configure other programs.
func manualTasks(t *testing.T) map[string]string {
	t.Helper()
	tasks := map[string]string{}
	for place, text := range blocks(t, "yaml") {
		var keys, whole map[string]any
		if err := yaml.Unmarshal([]byte(text), &keys); err != nil {
			t.Errorf("%s: %v", place, err)
		}
		has := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return keys[name] != nil })
		}
		switch {
		case has("scrape_configs", "services", "apiVersion"):
			continue
		case has("url") && has("schema", "steps", "goal", "markdown"):
			tasks[place] = text
			continue
		case has("steps", "key", "confirm", "login", "approve"):
			_ = yaml.Unmarshal([]byte(actingTask), &whole)
		default:
			_ = yaml.Unmarshal([]byte(readingTask), &whole)
			if has("crawl") {
				whole["url"] = "https://shop.example/kettles"
			}
		}
		maps.Copy(whole, keys)
		merged, _ := json.Marshal(whole)
		tasks[place] = string(merged)
	}
	return tasks
}

func TestEveryTaskFitsTheFileSchema(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(task.FileSchema()))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("task.json", document) != nil {
		t.Fatal(err)
	}
	schema, tasks := compiler.MustCompile("task.json"), manualTasks(t)
	maps.Copy(tasks, sources(t, "examples/*.yaml", "examples/*/*.yaml"))
	for place, text := range tasks {
		var value any
		_, err := task.Parse("task.yaml", []byte(text))
		if err == nil && yaml.Unmarshal([]byte(text), &value) == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			t.Errorf("%s: %v", place, err)
		}
	}
}

// Each task of the manual runs through a worker, against stand-ins for its sites and for the model.
func TestTheManualsTasksRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.env = append(r.env, "OPENAI_BASE_URL="+llmtest.New(t, manualModel).URL, "ROTE_CHANNEL_OPS=generic+"+r.serve(manualSites(new(transcript))))
	r.setSecret("erp-password", "open-sesame")
	r.setSecret("shop", "a-token")
	r.setSecret("proxy", "a-password")
	r.setSecret("totp.erp", "JBSWY3DPEHPK3PXP")
	r.start("worker")
	rows := r.write("row.jsonl", `{"sku":"K3","cost":"10","page":"sql-vacuum.html","name":"Norvik","vat":"NO123","country":"Norway",`+
		`"invoice":"A-1","invoice_number":"A-1","item":"Kettle","channel":"letter"}`)
	host := regexp.MustCompile(`https://(shop\.example|erp\.example|hooks\.example\.com)|http://127\.0\.0\.1:\d+`)
	tasks, batches, forms := manualTasks(t), map[string]string{}, map[string]*transcript{}
	maps.Copy(tasks, sources(t, "examples/sql-commands.yaml"))
	for place, text := range tasks {
		forms[place] = new(transcript)
		site := r.serve(manualSites(forms[place]))
		text = strings.ReplaceAll(host.ReplaceAllString(text, site), "proxy.example:3128", strings.TrimPrefix(site, "http://"))
		if elsewhere := regexp.MustCompile(`https?://([^/@\s]*@)?[a-z][a-z-]*\.[a-z]\S*`).FindString(text); elsewhere != "" {
			t.Fatalf("%s: there is no stand-in for %s", place, elsewhere)
		}
		// Tasks of one name would share their keys.
		name := r.write(fmt.Sprint("task", len(batches), ".yaml"), regexp.MustCompile(`(?m)^name: .*`).ReplaceAllString(text, ""))
		batches[place] = r.rote("enqueue", name, "--inputs", rows)
	}
	for place, batch := range batches {
		p := r.command("results", batch, "--wait")
		acts := regexp.MustCompile(`(steps|goal)"?:`).MatchString(tasks[place]) && !strings.Contains(tasks[place], "\nrepeatable: true")
		if sent := forms[place].String; p.Run() != nil || p.stdout.String() == "" || acts && strings.Count(sent(), "\n") != 1 {
			t.Errorf("%s sent %q, and gave:\n%s", place, sent(), &p.stdout)
		}
	}
}
