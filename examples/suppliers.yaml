# A form for each row, with no model. Serve the shop with `rote demo --serve`, then:
#   export ROTE_ALLOW_HOSTS=127.0.0.1
#   rote run examples/suppliers.yaml --inputs examples/suppliers.csv --dry-run
#   rote run examples/suppliers.yaml --inputs examples/suppliers.csv
# What has arrived is at http://127.0.0.1:8710/suppliers
name: suppliers
url: http://127.0.0.1:8710/suppliers/new
key: name # loading the file again sends no row twice
steps:
  - fill: {role: textbox, name: Company name}
    value: "{{name}}"
  - select: {role: combobox, name: Country}
    value: "{{country}}"
  - click: {role: button, name: Save}
    commit: true
    expect: {text: was added}
