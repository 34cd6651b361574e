package cli

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/rote/rote/internal/app/demo"
)

// example copies a file of examples/ into the rig, with one text replaced.
func (r *rig) example(path, old, with string) string {
	r.Helper()
	text, err := os.ReadFile(repository + "examples/" + path)
	r.check(err)
	return r.write(strings.ReplaceAll(path, "/", "-"), strings.ReplaceAll(string(text), old, with))
}

func TestShopExamples(t *testing.T) {
	t.Parallel()
	r, shop := newRig(t), new(demo.Shop)
	origin := r.serve(shop)
	example := func(name string) string { return r.example(name, "http://"+demo.Address, origin) }
	rows := example("skus.csv")
	r.wantText(r.rote("run", example("products.yaml"), "-i", rows), `{"name":"Juniper Meadow Kettle","price":737.21,"brand":null}`)
	r.wantText(r.rote("run", example("pins.yaml"), "-i", rows), `"price":499.64,"was":519.64,"brand":"Oakes & Söhne","in_stock":true,"percent_off":4}`)
	if n := len(r.results(r.rote("run", example("catalogue.yaml")))); n != demo.Size {
		t.Errorf("the catalogue has %d products", n)
	}
	r.wantText(&r.command("run", example("prices.yaml"), "-i", rows).exits(0).stderr, "Watch: the baseline")
	shop.StartSale()
	r.wantText(&r.command("run", "prices.yaml", "-i", rows).exits(0).stderr, "Watch: 2 changed")
	r.rote("run", example("suppliers.yaml"), "-i", example("suppliers.csv"))
	if r.rote("run", "suppliers.yaml", "-i", "suppliers.csv"); len(shop.Suppliers()) != 3 {
		t.Errorf("after loading three rows twice, the shop has %q", shop.Suppliers())
	}
}

// The site is set up by the commands of the example's own README.
func TestDjangoExample(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	address := free.Addr().String()
	// An open connection keeps the port from other tests' servers, and still lets Django listen on it.
	caller, err := net.Dial("tcp", address)
	r.check(err)
	defer caller.Close()
	holder, err := free.Accept()
	r.check(err)
	defer holder.Close()
	r.check(free.Close())
	example := func(name string) string { return r.example("django/"+name, "127.0.0.1:8000", address) }
	setUp := fenced.FindStringSubmatch(r.read(example("README.md")))[2]
	site := r.command()
	site.Path, err = exec.LookPath("sh")
	r.check(err)
	site.Args = []string{"sh", "-ec", strings.Replace(setUp, "django-admin runserver", "exec django-admin runserver --noreload", 1)}
	site.Env = append(site.Env, "TMPDIR="+r.dir)
	r.check(site.Start())
	ended := make(chan error, 1)
	go func() { ended <- site.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	r.await("Django", func() bool {
		if len(ended) > 0 {
			t.Fatalf("Django has ended; is it installed?\n%s", &site.stderr)
		}
		response, err := http.Get("http://" + address + "/admin/login/")
		return err == nil && response.Body.Close() == nil
	})

	for name, value := range map[string]string{"django-admin": "throwaway-admin-1", "django-first": "throwaway-first-2"} {
		r.setSecret(name, value)
	}
	// The header, and the users that the other task's examples show.
	rows := regexp.MustCompile(`(?m)^(username|(bjorn|chloe|dmitri)\.(north|south)),.*\n`).FindAllString(r.read(example("users.csv")), -1)
	r.rote("run", example("add-users.yaml"), "--inputs", r.write("users.csv", strings.Join(rows, "")))
	table := r.rote("run", example("list-users.yaml"), "--format", "csv")
	if r.wantText(table, "admin,admin@example.com", "dmitri.south,dmitri@south.example.com"); len(rows) != 7 || strings.Count(table, "\n") != 7 {
		t.Errorf("after %d rows, the site lists:\n%s", len(rows)-1, table)
	}
}
