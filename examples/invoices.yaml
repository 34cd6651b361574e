# A record from each PDF that a page links to. Serve the shop with `rote demo --serve`, then:
#   ROTE_ALLOW_HOSTS=127.0.0.1 rote run examples/invoices.yaml
name: invoices
url: http://127.0.0.1:8710/invoices
render: never
crawl:
  match: "*.pdf"
extract: The invoice
schema:
  type: object
  required: [number, customer, date, total, lines]
  properties:
    number: {type: string}
    customer: {type: string}
    date: {type: string, format: date}
    total: {type: number}
    lines:
      type: array
      items:
        type: object
        required: [sku, quantity, amount]
        properties:
          sku: {type: string}
          quantity: {type: integer}
          amount: {type: number}
# With a model set up, these can go.
examples:
  - url: http://127.0.0.1:8710/invoices/R-7001.pdf
    data:
      number: R-7001
      customer: Andes Cordage
      date: 2027-03-01
      total: 5834.20
      lines:
        - {sku: K1017, quantity: 2, amount: 2741.46}
        - {sku: K1024, quantity: 3, amount: 375.18}
        - {sku: K1031, quantity: 4, amount: 2717.56}
  - url: http://127.0.0.1:8710/invoices/R-7002.pdf
    data:
      number: R-7002
      customer: O'Neill & Söhne
      date: 2027-03-02
      total: 10421.56
      lines:
        - {sku: K1034, quantity: 3, amount: 2750.88}
        - {sku: K1041, quantity: 4, amount: 5885.16}
        - {sku: K1048, quantity: 1, amount: 225.62}
        - {sku: K1055, quantity: 2, amount: 1559.90}
  - url: http://127.0.0.1:8710/invoices/R-7020.pdf
    data:
      number: R-7020
      customer: Fjellby Ull
      date: 2027-03-20
      total: 2755.96
      lines:
        - {sku: K1340, quantity: 1, amount: 1749.10}
        - {sku: K1347, quantity: 2, amount: 1006.86}
