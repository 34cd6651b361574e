# Selectors in place of a model or examples. Serve the shop with `rote demo --serve`, then:
#   ROTE_ALLOW_HOSTS=127.0.0.1 rote run examples/pins.yaml --inputs examples/skus.csv --format csv
name: pins
url: http://127.0.0.1:8710/p/{{sku}}
schema:
  type: object
  required: [name, price, in_stock]
  properties:
    name: {type: string}
    price: {type: number}
    was: {type: [number, "null"]}
    brand: {type: [string, "null"]}
    in_stock: {type: boolean}
pins:
  name: main h1
  price: .price strong
  was: .price s
  brand: //th[.='Brand']/following-sibling::td
  in_stock:
    regex: Availability (.+)
    values: {In stock: true, Only a few left: true, Out of stock: false}
compute:
  percent_off: round((1 - price / was) * 100)
filter: in_stock
check: price > 0
