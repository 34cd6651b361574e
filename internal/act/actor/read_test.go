package actor_test

import (
	"bytes"
	"image/png"
	"regexp"
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/jobs"
)

func TestStepsReadMoreThanText(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/orders/17": `<h1>Order SO-4411 of May</h1><a href="../files/a.pdf">Invoice</a>
		<input type=hidden name=id value=x9><label>Paid <input type=checkbox checked></label>
		<label>Land <select><option value=de>Germany<option value=fr selected>France</select></label>
		<table><tr><th>Item<th>Qty<th>Total<tr><td>Nut<td><input value=3><td>6.00<tr><td>Bolt<td><input value=4><td>9.00</table>
		<p oncontextmenu="event.preventDefault(); this.textContent = 'Menu'" onclick="this.remove()" style="height: 3000px">Note</p>`})
	got := r.succeed(t, s.task(t, `
		url: SITE/orders/17
		steps:
		- {read: {role: heading}, pattern: 'SO-(\d+)', as: number}
		- {read: {role: heading}, pattern: 'PO-\d+', as: none, optional: true}
		- {read: Invoice, attribute: href, as: link}
		- {read: {css: "[name=id]"}, attribute: value, as: id}
		- {read: {label: Paid}, as: paid}
		- {select: Land, value: "{{land}}"}
		- {read: {label: Land}, attribute: value, as: code}
		- {read_url: true, pattern: '\d+$', as: order}
		- {read: {cell: Total, in: "{{item}}"}, as: total}
		- {fill: {cell: Qty, in: Nut}, value: "7"}
		- {read: {cell: 2, nth: 1}, as: qty}
		- {right_click: Note, expect: Menu}
		- screenshot: order {{order}}
		- pdf: order.pdf`), `{"item":"Bolt","land":" "}`)[0]
	wantJSON(t, got.Data, `{"number":"4411","link":"`+s.URL+`/files/a.pdf","id":"x9","paid":"true","code":"fr","order":"17","total":"9.00","qty":"7"}`)
	list, err := files.List(t.Context(), r.db, got.Batch, got.ID)
	if check(t, err); len(list) != 2 || list[0].Name != "order 17.png" || list[1].Name != "order.pdf" {
		t.Fatalf("got the files %+v", list)
	}
	picture, err := files.New(r.db, nil).Read(t.Context(), list[0].ID)
	check(t, err)
	if size, err := png.DecodeConfig(bytes.NewReader(picture.Data)); err != nil || size.Height < 3000 {
		t.Errorf("got a picture of %+v, %v", size, err)
	}
	if printed, err := files.New(r.db, nil).Read(t.Context(), list[1].ID); err != nil || !bytes.HasPrefix(printed.Data, []byte("%PDF")) {
		t.Errorf("got %.20q, %v", printed.Data, err)
	}
}

func TestAPageThatShowsAPasswordIsNotPrinted(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<label>Password <input type=password oninput="echo.textContent = value"></label><p id=echo>`})
	r.fail(t, s.task(t, `steps: [{fill: Password, value: "{{p}}", repeatable: true}, {pdf: page}]`), `{"p":"correct-horse"}`,
		jobs.Failed, fault.SecretRefused, "a PDF would keep")
}

func TestAPageThatShowsAHeadersSecretIsNotPrinted(t *testing.T) {
	r := newRig(t, nil)
	check(t, r.vault.Set(t.Context(), "secret.key", "correct-horse", []string{"127.0.0.1"}))
	s := newSite(t, map[string]any{"/": `<p style="position: fixed; inset: 0; margin: 0">Your key is correct-horse`})
	got := r.fail(t, s.task(t, "headers: {X-Key: '{{secret.key}}'}\nsteps: [{pdf: page}]"), "{}",
		jobs.Failed, fault.SecretRefused, "a PDF would keep")
	list, err := files.List(t.Context(), r.db, got.Batch, got.ID)
	check(t, err)
	for _, listed := range list {
		file, err := files.New(r.db, nil).Read(t.Context(), listed.ID)
		if check(t, err); listed.Name != "screenshot.png" {
			if bytes.Contains(file.Data, []byte("data:image/jpeg")) {
				t.Error("a step's picture was not searched for the secret")
			}
			continue
		}
		picture, err := png.Decode(bytes.NewReader(file.Data))
		check(t, err)
		if red, _, _, _ := picture.At(200, 200).RGBA(); red != 0 {
			t.Error("the screenshot has no bar over the secret")
		}
	}
}

func TestAKeyMayBePressedManyTimes(t *testing.T) {
	r := newRig(t, answers{"Go down": func(prompt) any {
		down := page.Chosen{Method: page.Press, Value: "ArrowDown"}
		return page.Choice{Actions: []page.Chosen{down, down, down, down, down}, Done: true}
	}})
	s := newSite(t, map[string]any{"/": `<body onkeydown="dataset.n = +dataset.n + 1" data-n=0><p>Map`})
	got := r.succeed(t, s.task(t, `steps: [{act: Go down five times}, {read: {css: body}, attribute: data-n, as: n}]`))
	wantJSON(t, got[0].Data, `{"n":"5"}`)
}

func TestAFailedJobKeepsThePageOfEveryStep(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{
		"/":     `<label>Password <input type=password oninput="echo.textContent = value"></label><p id=echo></p><a href=/next>On</a>`,
		"/next": strings.Repeat("<button>Help</button><a href=/>Home</a>", 9) + `<a href=/>&lt;i&gt;Send order</a>`,
	})
	what := s.task(t, `steps: [{fill: Password, value: "{{p}}"}, {click: "On"}, {click: {role: button, name: Send orders}, timeout: 200ms}]`)
	got := r.fail(t, what, `{"p":"correct-horse"}`, jobs.Failed, fault.NoTarget, `the nearest are link "<i>Send order", button "Help"`)
	list, err := files.List(t.Context(), r.db, got.Batch, got.ID)
	if check(t, err); len(list) != 2 || list[1].Name != "steps.html" {
		t.Fatalf("got the files %+v", list)
	}
	file, err := files.New(r.db, nil).Read(t.Context(), list[1].ID)
	check(t, err)
	text := string(file.Data)
	if strings.Count(text, "data:image/png") < 3 || !strings.Contains(text, "step 2") || !strings.Contains(text, "[secret]") ||
		strings.Contains(text, "correct-horse") || strings.Contains(text, "<i>") {
		t.Errorf("got %s", regexp.MustCompile(`base64,[^"]*`).ReplaceAllString(text, ""))
	}
}
