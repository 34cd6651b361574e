package login

import (
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

func TestWhatLooksSignedOut(t *testing.T) {
	const address, form = "https://erp.example/orders/?b=2&a=1", `<input type="PASSWORD">`
	plain, checked := &task.Login{}, &task.Login{Check: &task.Condition{Text: "Sign out"}}
	for what, c := range map[string]struct {
		login *task.Login
		page  *dom.Page
		err   error
		want  bool
	}{
		"a redirect to a form":       {plain, dom.Parse("https://erp.example/login", form), nil, true},
		"a redirect to no form":      {plain, dom.Parse("https://erp.example/home", "<p>Hello"), nil, false},
		"a form at the same address": {plain, dom.Parse("https://erp.example/orders?a=1&b=2", form), nil, false},
		"a check that holds":         {checked, dom.Parse("https://erp.example/login", form+"<p>Sign out"), nil, false},
		"a check that fails":         {checked, dom.Parse(address, "<p>Welcome"), nil, true},
		"401":                        {plain, nil, fault.New(fault.LoginWall, "401"), true},
		"403":                        {plain, nil, fault.New(fault.Blocked, "403"), false},
		"403 with a check":           {checked, nil, fault.New(fault.Blocked, "403"), true},
		"404":                        {checked, nil, fault.New(fault.NotFound, "404"), false},
	} {
		if got := signedOut(c.login, address, c.page, c.err); got != c.want {
			t.Errorf("%s: signed out is %t", what, got)
		}
	}
}
