package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/task"
)

func TestTheCommandsAddTheFlagsThatMessagesLeaveOut(t *testing.T) {
	for file, want := range map[string]string{
		"url,name\nhttps://a.example/,S\xf8ren\n":                      "as in --encoding windows-1252",
		"Product page,Image\nhttps://a.example/,https://a.example/i\n": `as in --column "url=Product page"`,
	} {
		var said string
		for _, err := range (input.Source{Name: "a.csv", Reader: strings.NewReader(file)}).Rows(new(task.Task), time.Now()) {
			if err != nil {
				said = withFlags(err).Error()
			}
		}
		if !strings.Contains(said, want) {
			t.Errorf("%q gives %q, want %s", file, said, want)
		}
	}
	for reason, want := range map[string]string{
		"the login erp failed: wrong password":                              "`rote login erp --retry`",
		"the login erp is not signed in, and has no steps":                  "`rote login erp --url URL`",
		"a person must say what the site's answer means. It answered job 7": "--not-done",
		"the database was restored from a backup":                           "--after-restore",
	} {
		if got := pauseText(reason); !strings.Contains(got, want) {
			t.Errorf("%q is worded as %q, want %s", reason, got, want)
		}
	}
}
