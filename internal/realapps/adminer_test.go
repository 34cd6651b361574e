//go:build apps

package realapps

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rote/rote/internal/testenv/screen"
)

// Adminer is drawn by its server, has fields without labels, and keeps its notices in the session that all rows share.
func TestAdminer(t *testing.T) {
	s := newSheet(rowCount(t), supplier)
	upsert(t, startAdminer(t, s.before), s)
}

func supplier(number, variant int) record {
	return record{fmt.Sprint("SUP-", number), company(number, variant), amount(number, variant), remark(number, variant)}
}

func startAdminer(t *testing.T, records []record) application {
	const home, install = "/usr/share/adminer", "on Debian, `apt install adminer php-cli php-sqlite3`"
	need(t, "php", install)
	if _, err := os.Stat(home); err != nil {
		t.Fatalf("this test needs Adminer: %s", install)
	}
	dir, address := t.TempDir(), freeAddress(t)
	// No constraint keeps a supplier from being entered twice.
	file, sql := filepath.Join(dir, "shop.db"), `PRAGMA journal_mode = WAL;
		CREATE TABLE supplier (id integer PRIMARY KEY AUTOINCREMENT, code varchar(20), name varchar(80), credit real, note text);`
	for _, r := range records {
		quoted := strings.ReplaceAll(strings.ReplaceAll(strings.Join(r, "\t"), "'", "''"), "\t", "', '")
		sql += "INSERT INTO supplier (code, name, credit, note) VALUES ('" + quoted + "');"
	}
	sqlite(t, file, sql)

	php := exec.CommandContext(t.Context(), "php", "-d", "session.save_path="+dir, "-q", "-S", address, "-t", "testdata/adminer")
	php.Env = append(os.Environ(), "ADMINER_HOME="+home, "ADMINER_PASSWORD="+password)
	background(t, php)
	awaitServer(t, address)

	f := newFront(t, address, func(r *http.Request) string { return r.PostFormValue("fields[code]") })
	return application{
		front: f, start: f.URL + "/?sqlite=&username=&db=" + url.QueryEscape(file) + "&select=supplier",
		columns: []string{"code", "name", "credit", "note"}, enter: enterSupplier,
		stored: func() []record { return selectRecords(t, file, "supplier", "code", "name", "credit || ''", "note") },
	}
}

func enterSupplier(s *screen.Screen, row record, exists bool) {
	if exists { // the second recording begins signed in
		s.Fill("[name='auth[password]']", password)
		s.Click("[type=submit][value=Login]")
	}
	s.Click("legend >> text=Search")
	s.Fill("[name='where[0][val]']", row.key())
	s.Click("[type=submit][value=Select]")
	s.Find("[name='where[1][val]']")
	if exists {
		s.Click("row=" + row.key() + " >> text=edit")
	} else {
		s.Click("text=New item")
		s.Fill("[name='fields[code]']", row.key())
	}
	s.Fill("[name='fields[name]']", row[1])
	s.Fill("[name='fields[credit]']", row[2])
	s.Fill("[name='fields[note]']", row[3])
	s.Click("text=Save")
	s.Find(".message")
}
