package cli

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/internal/testenv/golden"
)

// Each folder of testdata/stored holds what one version of rote wrote, and every later version must
// carry on from all of them. `make generate` writes only this version's. Once that is released,
// put the next version here, and never touch its folder again.
const unreleased = "0.2.0"

// Recipes and baselines are filed under a site's address, so the site has the same one in every run.
// It is never dialled: the tasks name a proxy, which is the site.
const (
	storedSite  = "http://127.0.0.1:8711"
	storedProxy = "http://proxy.invalid"
)

// storedRig serves the site, whose markup the stored recipes depend on. Its first kettle has the given price.
func storedRig(t *testing.T, price int) (r *rig, proxy string, forms *transcript) {
	t.Helper()
	r, forms = newRig(t), new(transcript)
	r.env = append(r.env, "ROTE_SECRET_KEY=a key for the stored test data, and nothing else")
	proxy = r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		var n int
		if _, err := fmt.Sscanf(req.URL.Path, "/p/%d", &n); err == nil {
			fmt.Fprintf(w, `<!doctype html><h1>Kettle no. %d</h1><p>Price: <b class="price">$%d.50</b></p>`, n, map[bool]int{true: price, false: 20 + n}[n == 1])
		} else if req.Method == http.MethodPost {
			fmt.Fprintln(forms, req.FormValue("name"), req.FormValue("password"), req.Header.Get("Cookie"))
			fmt.Fprint(w, `<!doctype html><p>Saved</p>`)
		} else {
			fmt.Fprint(w, `<!doctype html><form method="post"><label>Name <input name="name"></label>
				<label>Password <input name="password" type="password"></label><button>Save</button></form>`)
		}
	}))
	site := "proxy: " + proxy + "\nrobots: false\nurl: " + storedSite
	r.write("kettles.yaml", site+"/p/{{n}}\nextract: The kettle\nwatch:"+shopSchema)
	r.write("kettles.csv", "n\n1\n2\n3\n4\n5\n6\n")
	r.write("form.yaml", site+`/form
key: name
login: office
steps:
  - act: Type {{name}} into the name field
  - {fill: {label: Password}, value: "{{secret.password}}"}
  - {click: Save, commit: true, expect: Saved}`)
	return r, proxy, forms
}

func TestGeneratedStoredData(t *testing.T) {
	if golden.Writing() {
		writeStored(t, filepath.Join("testdata", "stored", unreleased))
	}
	folders, _ := filepath.Glob("testdata/stored/*")
	if len(folders) == 0 {
		t.Fatal("there is no stored data; run `make generate`")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			carryOnFrom(t, folder)
		})
	}
}

func writeStored(t *testing.T, folder string) {
	t.Helper()
	r, proxy, _ := storedRig(t, 21)
	model := llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		if field := regexp.MustCompile(`\[(\d+)\] textbox "Name"`).FindStringSubmatch(q.User); field != nil {
			return llmtest.Reply{Content: `{"actions":[{"ref":` + field[1] + `,"method":"fill","value":"{{name}}"}],"done":true}`}
		}
		n := gjson.Parse(filepath.Base(q.Line("Page URL"))).Num
		return llmtest.JSON(map[string]any{"found": true, "data": map[string]any{"name": fmt.Sprint("Kettle no. ", n), "price": 20.5 + n}})
	})
	r.env = append(r.env, "OPENAI_BASE_URL="+model.URL)
	r.setSecret("password", "open-sesame")
	r.rote("login", "office", "--import", r.write("state.json", `[{"name":"session","value":"s3ss10n-0f-the-office","domain":"127.0.0.1","path":"/"}]`))
	results := r.rote("run", "kettles.yaml", "-i", "kettles.csv", "--input-order")
	r.rote("run", "form.yaml", "--set", "name=Alder")
	r.rote("enqueue", "kettles.yaml", "-i", "kettles.csv")
	r.rote("schedule", "add", "kettles.yaml", "-i", "kettles.csv", "--cron", "0 7 * * *", "--time-zone", "Europe/Oslo")
	golden.Write(t, folder+"/results.jsonl", results+"\n")
	golden.Write(t, folder+"/recipe.json", r.rote("recipes", "export", "1")+"\n")
	golden.Write(t, folder+"/webhook-key.txt", strings.TrimPrefix(r.rote("notifications", "secret"), "whsec_"))

	dump, err := exec.CommandContext(t.Context(), "pg_dump", "--schema=rote", "--inserts", "--no-owner", "--no-privileges",
		strings.Replace(r.db.Config().ConnString(), "&pool_max_conns=12", "", 1)).Output()
	r.check(err)
	// Comments, psql's own commands and a setting that older servers lack.
	dump = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict.*|SET transaction_timeout.*|)\n`).ReplaceAll(dump, nil)
	golden.Write(t, folder+"/database.sql", strings.ReplaceAll(string(dump), proxy, storedProxy))
}

// carryOnFrom has no model, so whatever succeeds does so by what was stored.
func carryOnFrom(t *testing.T, folder string) {
	t.Helper()
	r, proxy, forms := storedRig(t, 12)
	stored := func(name string) string {
		text, err := os.ReadFile(filepath.Join(folder, name))
		r.check(err)
		return string(text)
	}
	const replayed = `"data":{"name":"Kettle no. 9","price":29.5},"source":"replay"`
	r.rote("recipes", "import", r.write("recipe.json", stored("recipe.json")))
	r.wantText(r.rote("run", "kettles.yaml", "--set", "n=9"), replayed)

	_, databaseURL := testenv.EmptyDatabase(t)
	conn, err := pgx.Connect(t.Context(), databaseURL)
	r.check(err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), strings.ReplaceAll(stored("database.sql"), storedProxy, proxy))
	r.check(err)
	_, redisURL := testenv.Redis(t)
	r.env = append(r.env, "ROTE_DATABASE_URL="+databaseURL, "ROTE_REDIS_URL="+redisURL)

	now := strings.Split(r.rote("results", "1", "--input-order"), "\n")
	for i, line := range strings.Split(strings.TrimSpace(stored("results.jsonl")), "\n") {
		for name, value := range gjson.Parse(line).ForEach {
			r.wantText(now[i], name.Raw+":"+value.Raw)
		}
	}
	r.rote("run", "--resume", "3")
	r.wantText(r.rote("diff", "3"), "price: 21.5 → 12.5")
	r.wantText(r.rote("run", "kettles.yaml", "--set", "n=9"), replayed)
	r.wantText(r.rote("run", "--resume", r.rote("schedule", "run", "kettles")), "Kettle no. 6")
	r.wantText(r.rote("notifications", "secret"), stored("webhook-key.txt"))
	r.rote("resume", "--after-restore")
	r.check(os.Rename(filepath.Join(r.dir, "form.yaml"), filepath.Join(r.dir, "renamed.yaml")))
	r.wantText(&r.command("run", "renamed.yaml", "--set", "name=aLdEr").exits(1).stdout, `"code":"duplicate"`)
	r.check(os.Rename(filepath.Join(r.dir, "renamed.yaml"), filepath.Join(r.dir, "form.yaml")))
	r.rote("run", "form.yaml", "-i", r.write("names.csv", "name\nAlder\nBirch\n"))
	if got := forms.String(); got != "Birch open-sesame session=s3ss10n-0f-the-office\n" {
		t.Errorf("Alder was sent before, and Birch needs the stored plan, secret and login; the site got %q", got)
	}
}
