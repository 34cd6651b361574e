# One record from each page. Serve the shop with `rote demo --serve`, then:
#   ROTE_ALLOW_HOSTS=127.0.0.1 rote run examples/products.yaml --inputs examples/skus.csv
name: products
url: http://127.0.0.1:8710/p/{{sku}}
extract: The product that this page sells
schema:
  type: object
  required: [name, price, brand]
  properties:
    name: {type: string}
    price: {type: number, description: What a visitor pays now}
    brand: {type: [string, "null"]}
# With a model set up, these can go.
examples:
  - url: http://127.0.0.1:8710/p/K1000
    data: {name: Cedar Harbor Kettle, price: 24.50, brand: Norvik}
  - url: http://127.0.0.1:8710/p/K1001 # on sale
    data: {name: Birch Summit Lantern, price: 103.69, brand: Tarnley}
  - url: http://127.0.0.1:8710/p/K1002 # no brand
    data: {name: Maple Meadow Compass, price: 182.88, brand: null}
