//go:build widgets

package widget_test

var forms = map[string]form{
	"antd/selects": {page: "antd?show=origin,country,account", steps: `- {select: {label: Origin}, value: India}
		- {select: {label: Country}, value: "Korea, Republic of"}
		- {select: {label: Account}, value: Account 1187}`, sent: `{"origin":"c3","country":"c4","account":"c1187"}`},
	"antd/several in a dialog": {page: "antd?show=colours,ledgers,name&dialog", steps: `- {select: {label: Colours}, value: "Red; Green; Black, matt"}
		- {select: {label: Ledgers}, value: "Account 11\nAccount 1100"}
		- {fill: {label: Name}, value: Acme}`, sent: `{"colours":["c2","c0","c4"],"ledgers":["c11","c1100"],"name":"Acme"}`},
	"antd/autocompletes": {page: "antd?show=city,town,country", steps: `- {select: {label: City}, value: New York}
		- {select: {label: Town}, value: York}
		- {fill: {label: Country}, value: Niger}`, sent: `{"city":"new york","town":"York","country":"c6"}`},
	"antd/cascaders": {page: "antd?show=region,branch,office", steps: `- {select: {label: Region}, value: America > Georgia > Athens}
		- {select: {label: Branch}, value: Europe / Georgia / Athens}
		- {select: {label: Office}, value: Europe > Norway > Bergen}`,
		sent: `{"region":["america","georgia","athens-us"],"branch":["europe","georgia","athens"],"office":"bergen"}`},
	"antd/dates": {page: "antd?show=due,start,born", steps: `- {fill: {label: Due}, value: 03-04-2027}
		- {fill: {label: Start}, value: 2027-03-04}
		- {fill: {label: Born}, value: 2 May 2019}`, sent: `{"due":"2027-04-03","start":"2027-03-04","born":"2019-05-02"}`},
	"antd/a range in a dialog": {page: "antd?show=stay,due&dialog", steps: `- {fill: {label: Stay}, value: 2027-03-04 to 2027-05-06}
		- {fill: {label: Due}, value: 2027-02-01}`, sent: `{"stay":["2027-03-04","2027-05-06"],"due":"2027-02-01"}`},
	"antd/a range in two steps": {page: "antd?show=stay", steps: `- {fill: {label: Start date}, value: 2027-03-04}
		- {fill: {label: End date}, value: 2027-03-09}`, sent: `{"stay":["2027-03-04","2027-03-09"]}`},
	"antd/times": {page: "antd?show=opens,closes,meeting", steps: `- {fill: {label: Opens}, value: "8:22 AM"}
		- {fill: {label: Closes}, value: "5:45 PM"}
		- {fill: {label: Meeting}, value: "2027-03-04 14:30"}`, sent: `{"opens":"08:22","closes":"17:45","meeting":"2027-03-04 14:30"}`},
	"antd/buttons and sliders": {page: "antd?show=size,box,cup,stock,active,share,band", steps: `- {select: {label: Size}, value: Large}
		- {select: Box, value: Extra large}
		- {select: {label: Cup}, value: large}
		- {select: {label: Stock}, value: "Large, Extra large"}
		- {check: {label: Active}, value: "yes"}
		- {fill: {label: Share}, value: "35"}
		- {fill: {label: Band}, value: 30 to 85}`,
		sent: `{"size":"l","box":"xl","cup":"l","stock":["l","xl"],"active":true,"share":35,"band":[30,85]}`},
	"antd/tables": {page: "antd?show=lines,order", steps: `- {fill: {cell: Quantity, in: Nut}, value: "17"}
		- {drag: Plan, to: Test}`, sent: `{"lines":[{"item":"Bolt","qty":"1"},{"item":"Nut","qty":"17"}],"order":["Build","Test","Plan","Ship"]}`},
	"antd/values that a later step clears": {page: "antd?show=country,due,origin", steps: `- {select: {label: Country}, value: Chile}
		- {fill: {label: Due}, value: 2027-01-05}
		- {select: {label: Origin}, value: Norway}`, sent: `{"country":"c1","due":"2027-01-05","origin":"c5"}`},
	"antd/a menu left open": {page: "antd?show=colours,name&dialog", steps: `- click: {label: Colours}
		- click: Blue`, sent: `{"colours":["c1","c2","c3"],"name":null}`},
	"antd/a like option":           {page: "antd?show=country", steps: `- {select: {label: Country}, value: Indian}`, refused: `no option "Indian"`},
	"antd/two for one":             {page: "antd?show=country", steps: `- {select: {label: Country}, value: Chile; India}`, refused: `does not show "Chile"`},
	"antd/half a path":             {page: "antd?show=region", steps: `- {select: {label: Region}, value: Europe > Norway}`, refused: "does not show"},
	"antd/a day that is barred":    {page: "antd?show=workday", steps: `- {fill: {label: Workday}, value: 2027-01-03}`, refused: "does not offer 2027-01-03"},
	"antd/a day or a month":        {page: "antd?show=start", steps: `- {fill: {label: Start}, value: 03/04/2027}`, refused: "may be 3 April or 4 March"},
	"antd/between two steps":       {page: "antd?show=share", steps: `- {fill: {label: Share}, value: "33"}`, refused: "cannot be set"},
	"antd/a number cut on leaving": {page: "antd?show=amount", steps: `- {fill: {label: Amount}, value: "250"}`, refused: `holds "100"`},

	"mui/selects in a dialog": {page: "mui?show=origin,paints,name&dialog", steps: `- {select: {label: Origin}, value: India}
		- {select: {label: Paints}, value: "Red; Green; Black, matt"}
		- {fill: {label: Name}, value: Acme}`, sent: `{"origin":"c3","paints":["c2","c0","c4"],"name":"Acme"}`},
	"mui/autocompletes": {page: "mui?show=country,account,colours", steps: `- {select: {role: combobox, name: Country}, value: India}
		- {select: {label: Account}, value: Account 1187}
		- {select: {label: Colours}, value: '["Red", "Green"]'}`, sent: `{"country":"c3","account":"c1187","colours":["c2","c0"]}`},
	"mui/remote autocompletes": {page: "mui?show=city,town,country", steps: `- {select: {label: City}, value: New York}
		- {fill: {label: Town}, value: Yorkton}
		- {fill: {label: Country}, value: Niger}`, sent: `{"city":"new york","town":"Yorkton","country":"c6"}`},
	"mui/dates": {page: "mui?show=due,start,workday", steps: `- {fill: {label: Due}, value: 03-04-2027}
		- {fill: Start, value: 2027-03-04}
		- {fill: {label: Workday}, value: 31.12.2028}`, sent: `{"due":"2027-04-03","start":"2027-03-04","workday":"2028-12-31"}`},
	"mui/a calendar in a dialog": {page: "mui?show=born,start&dialog", steps: `- {fill: {label: Born}, value: 1985-11-02}
		- {fill: {label: Start}, value: ""}`, sent: `{"born":"1985-11-02","start":null}`},
	"mui/times": {page: "mui?show=opens,closes,meeting", steps: `- {fill: {label: Opens}, value: "8:22 AM"}
		- {fill: {label: Closes}, value: "5:45 PM"}
		- {fill: {label: Meeting}, value: "2027-03-04T12:05"}`, sent: `{"opens":"08:22","closes":"17:45","meeting":"2027-03-04 12:05"}`},
	"mui/buttons and sliders": {page: "mui?show=size,box,active,share,band", steps: `- {select: Size, value: Large}
		- {select: {label: Box}, value: Large}
		- check: {role: switch, name: Active}
		- {fill: {label: Share}, value: "35"}
		- {fill: {label: Band}, value: 30 to 85}`, sent: `{"size":"l","box":"l","active":true,"share":35,"band":[30,85]}`},
	"mui/a grid": {page: "mui?show=lines", steps: `- {fill: {cell: Note, in: Nut}, value: Zinc plated}
		- {fill: {cell: Quantity, in: Bolt}, value: "17"}
		- {select: {cell: Unit, in: Nut}, value: Piece}`,
		sent: `{"lines":[{"id":"Bolt","note":"","qty":17,"unit":"Box"},{"id":"Nut","note":"Zinc plated","qty":2,"unit":"Piece"}]}`},
	"mui/a menu left open": {page: "mui?show=paints&dialog", steps: `- click: {label: Paints}
		- click: {role: option, name: Blue}`, sent: `{"paints":["c1","c2","c3"]}`},
	"mui/an option to add":   {page: "mui?show=brand", steps: `- {select: {label: Brand}, value: Acme}`, refused: `no option "Acme"`},
	"mui/a day or a month":   {page: "mui?show=start", steps: `- {fill: {label: Start}, value: 03/04/2027}`, refused: "may be 3 April or 4 March"},
	"mui/a cell that is cut": {page: "mui?show=lines", steps: `- {fill: {cell: Quantity, in: Bolt}, value: "250"}`, refused: `holds "99"`},

	"react-select/selects": {page: "react-select?show=country,origin,account,city", steps: `- {select: {label: Country}, value: India}
		- {select: {label: Origin}, value: India}
		- {select: {label: Account}, value: Account 1187}
		- {select: {label: City}, value: York}`, sent: `{"country":"c3","origin":"c3","account":"c1187","city":"york"}`},
	"react-select/several in a dialog": {page: "react-select?show=paints,colours&dialog", steps: `- {select: {label: Paints}, value: "Red, Blue"}
		- {select: {label: Colours}, value: Red}`, sent: `{"paints":["c0","c3"],"colours":["c0"]}`},
	"react-select/an option to create": {page: "react-select?show=brand", steps: `- {select: {label: Brand}, value: Indi}`, refused: `no option "Indi"`},

	"editors/quill and tiptap": {page: "editors?show=notes,terms", steps: `- {fill: {label: Notes}, value: "Dear <all>,\n1. Pay & go"}
		- {fill: Terms, value: "# 30 days\nnet"}`, sent: `{"notes":"Dear <all>,\n1. Pay & go","terms":"# 30 days\nnet"}`},

	"sorting/dnd-kit":        {page: "sorting?show=plain", steps: "- {drag: Plan, to: Test}\n- {drag: Ship, to: Build}", sent: `{"plain":["Ship","Build","Test","Plan"]}`},
	"sorting/by a handle":    {page: "sorting?show=handles", steps: `- {drag: Ship, to: Build}`, sent: `{"handles":["Plan","Ship","Build","Test"]}`},
	"sorting/after a delay":  {page: "sorting?show=held", steps: `- {drag: Plan, to: Build}`, sent: `{"held":["Build","Plan","Test","Ship"]}`},
	"sorting/native":         {page: "sorting?show=native", steps: `- {drag: Plan, to: Ship}`, sent: `{"native":["Build","Test","Ship","Plan"]}`},
	"sorting/a drop refused": {page: "sorting?show=locked", steps: `- {drag: Plan, to: Build}`, refused: "did not move"},
}
