# A whole site from its start page. Serve the shop with `rote demo --serve`, then:
#   ROTE_ALLOW_HOSTS=127.0.0.1 rote run examples/catalogue.yaml --out catalogue.xlsx
name: catalogue
url: http://127.0.0.1:8710/
crawl:
  next: {text: Next}
  match: /p/*
rate: unlimited # the shop is our own
extract: The product that this page sells
schema:
  type: object
  required: [sku, name, price]
  properties:
    sku: {type: string}
    name: {type: string}
    price: {type: number, description: What a visitor pays now}
examples:
  - url: http://127.0.0.1:8710/p/K1000
    data: {sku: K1000, name: Cedar Harbor Kettle, price: 24.50}
  - url: http://127.0.0.1:8710/p/K1001
    data: {sku: K1001, name: Birch Summit Lantern, price: 103.69}
  - url: http://127.0.0.1:8710/p/K1002
    data: {sku: K1002, name: Maple Meadow Compass, price: 182.88}
