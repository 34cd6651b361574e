package small

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

func TestInstructionsSplitIntoOneClauseForEachAction(t *testing.T) {
	for instruction, want := range map[string]string{
		"Click Save and close":                                 "click:",
		`Type "rock and press on" into Notes`:                  "type:",
		"Enter {{a}} as name, {{b}} as town, then press Enter": "enter:a enter:b press:",
		"Fill in {{first}} {{last}} and click Next":            "fill:first fill:last click:",
		"Open the order {{id}} of {{name}}":                    "open:id",
		"Click Confirm and submit":                             "click:",
		"Type {{a}} and submit":                                "type:a submit:",
		"Enter {{qty}} as Quantity for {{sku}}":                "enter:qty",
		`Type "{{first}} {{last}}" into Name`:                  "type:",
		"Den Lieferanten speichern":                            ":",
	} {
		var got []string
		for _, c := range clausesOf(instruction) {
			got = append(got, c.verb+":"+c.variable)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", instruction, got, want)
		}
	}
}

const form = `[1] heading "New reader"
[2] textbox "Name"
[3] combobox "Branch" options: "North", "South"
[4] checkbox "Newsletter"
[5] button "Archive" disabled
[6] button "Save"
[7] row "{{id}}"
 [8] link "Edit"
[9] row "K2"
 [10] link "Edit"
[11] textbox "Company address"
`

func TestTheModelPicksAControlAndRoteDoesTheRest(t *testing.T) {
	twice := func(label string) []string { return []string{label, label} }
	for _, c := range []struct {
		instruction string
		goal        bool
		done        int
		picks       []string
		want        string
	}{
		{"Type {{name}} into the name field", false, 0, []string{"Name (textbox)"}, "fill 2 {{name}}; done"},
		{"Type {{name}} as the name", false, 0, []string{"Branch (combobox)", "Name (textbox)"}, "fill 2 {{name}}; done"},
		{"Type {{name}} as the reader", false, 0, twice("Name (textbox)"), "fill 2 {{name}}; done"},
		{"Choose South as the branch", false, 0, []string{"Branch (combobox)", "South"}, "select 3 South; done"},
		{"Untick the newsletter", false, 0, []string{"Newsletter (checkbox)"}, "uncheck 4 ; done"},
		{"Opt out of the mail", false, 0, twice("Newsletter (checkbox)"), ""},
		{"Click Edit for {{id}}, then press Enter", false, 0, twice("Edit (link in {{id}})"), "click 8 ; "},
		{"Click Edit for {{id}}, then press Enter", false, 1, nil, "press 0 Enter; done"},
		{`Type "urgent" into Name of {{id}}`, false, 0, []string{"Name (textbox)"}, "fill 2 urgent; done"},
		{`Type "{{a}} {{b}}" into Name`, false, 0, []string{"Name (textbox)"}, "fill 2 {{a}} {{b}}; done"},
		{"Type {{a}} {{b}} into Name", false, 0, twice("Name (textbox)"), ""},
		{"Enter {{user}}@example.com as the name", false, 0, []string{"Name (textbox)"}, "fill 2 {{user}}@example.com; done"},
		{"Enter {{user}}@{{host}} as the name", false, 0, []string{"Name (textbox)"}, "fill 2 {{user}}@{{host}}; done"},
		{"Enter the name ({{a}}), please", false, 0, []string{"Name (textbox)"}, "fill 2 {{a}}; done"},
		{"在名称中输入{{a}}。", false, 0, twice("Name (textbox)"), "fill 2 {{a}}; done"},
		{`Set Name to "INV {{n}}"`, false, 0, []string{"Name (textbox)"}, "fill 2 INV {{n}}; done"},
		{`Set Name to 'INV {{n}}'`, false, 0, []string{"Name (textbox)"}, "fill 2 INV {{n}}; done"},
		{`Type "Dr {{a}} {{b}}" into "Name"`, false, 0, []string{"Name (textbox)"}, "fill 2 Dr {{a}} {{b}}; done"},
		{`Type "no name yet" into Name`, false, 0, []string{"Name (textbox)"}, "fill 2 no name yet; done"},
		{`Choose "{{town}} East" as the branch`, false, 0, []string{"Branch (combobox)"}, "select 3 {{town}} East; done"},
		{"Set Name to {{a}} {{b}}", false, 0, []string{"Name (textbox)", "{{a}} {{b}}"}, "fill 2 {{a}} {{b}}; done"},
		{"Set Name={{a}}", false, 0, []string{"Name (textbox)", "{{a}}"}, "fill 2 {{a}}; done"},
		{`Type "Acme" into "Name"`, false, 0, []string{"Name (textbox)", "Acme"}, "fill 2 Acme; done"},
		{`Set "Company" to Elm Row`, false, 0, append(twice("Company address (textbox)"), "Elm Row"), "fill 11 Elm Row; done"},
		{`Enter Acme Ltd in the "Firm" field`, false, 0, append(twice("Name (textbox)"), "Acme Ltd"), "fill 2 Acme Ltd; done"},
		{"Add the reader {{name}}-2", true, 0, append([]string{"Name (textbox)"}, twice("{{name}}-2")...), "fill 2 {{name}}-2; "},
		{"Set Newsletter to off", false, 0, []string{"Newsletter (checkbox)"}, ""},
		{"Press the Enter order button", false, 0, []string{"none"}, ""},
		{"Store it", false, 0, []string{"Save (button)", "Edit (link in K2)"}, ""},
		{"Print it", false, 0, []string{"none"}, ""},
		{"Archive it", false, 0, []string{"Archive (button)"}, ""},
		{"Type {{name}} and so on", false, 0, []string{"Save (button)"}, ""},
		{"Add the reader {{name}}", true, 0, []string{"Name (textbox)"}, "fill 2 {{name}}; "},
		{"Add a reader", true, 1, append([]string{"none"}, twice("Save (button)")...), "click 6 ; "},
		{"Go to the form", true, 1, twice("New reader"), "done"},
	} {
		t.Run(c.instruction, func(t *testing.T) {
			var replies []string
			for _, pick := range c.picks {
				replies = append(replies, fmt.Sprintf(`{"choice":%q}`, pick))
			}
			ask, _ := scripted(t, replies...)
			choice, err := Act(t.Context(), ask, page.Question{
				Instruction: c.instruction, Goal: c.goal, Variables: task.Variables(c.instruction), Done: c.done, Outline: form,
			})
			got := ""
			for _, x := range choice.Actions {
				got += fmt.Sprintf("%s %d %s; ", x.Method, x.Ref, x.Value)
			}
			if choice.Done {
				got += "done"
			}
			if err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestAModelThatAlwaysPicksOnePlaceIsNeverBelieved(t *testing.T) {
	for n := 2; n < 8; n++ {
		options := strings.Split("abcdefg"[:n], "")
		for i, option := range rotated(options) {
			if option == options[i] {
				t.Errorf("of %d options, %s keeps its place", n, option)
			}
		}
	}
}
