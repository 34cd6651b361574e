# Hear when a price moves by 5% or more. Serve the shop with `rote demo --serve`, then:
#   export ROTE_ALLOW_HOSTS=127.0.0.1
#   rote schedule add examples/prices.yaml --inputs examples/skus.csv --every 1m
#   rote worker
# Start a sale at http://127.0.0.1:8710/admin, and after the next run: rote diff prices
name: prices
url: http://127.0.0.1:8710/p/{{sku}}
extract: The price of the product that this page sells
schema:
  type: object
  required: [price]
  properties:
    price: {type: number, description: What a visitor pays now}
watch:
  thresholds:
    price: {by_percent: 5}
# notify:
#   - webhook: https://hooks.example.com/prices
examples:
  - {url: "http://127.0.0.1:8710/p/K1000", data: {price: 24.50}}
  - {url: "http://127.0.0.1:8710/p/K1001", data: {price: 103.69}}
  - {url: "http://127.0.0.1:8710/p/K1002", data: {price: 182.88}}
