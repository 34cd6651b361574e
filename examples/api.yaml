# A JSON API: its list page by page, and then each product by its id. Serve the shop with `rote demo --serve`, then:
#   ROTE_ALLOW_HOSTS=127.0.0.1 rote run examples/api.yaml --out products.csv
name: api
url: http://127.0.0.1:8710/api/products?after={{cursor}}
crawl:
  paging: {cursor: meta.next}
  each:
    id: results[*].id
    url: http://127.0.0.1:8710/api/products/{{id}}
rate: unlimited # the shop is our own
extract: The product
schema:
  type: object
  required: [sku, name, price]
  properties:
    sku: {type: string}
    name: {type: string}
    price: {type: number}
    brand: {type: [string, null]}
examples:
  - url: http://127.0.0.1:8710/api/products/K1000
    data: {sku: K1000, name: Cedar Harbor Kettle, price: 24.50, brand: Norvik}
