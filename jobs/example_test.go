package jobs_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/jobs"
	"github.com/rote/rote/migrations"
	"github.com/rote/rote/task"
)

func connect(ctx context.Context) *pgxpool.Pool {
	db, err := pgxpool.New(ctx, os.Getenv("ROTE_DATABASE_URL"))
	if err == nil {
		err = migrations.Apply(ctx, db)
	}
	if err != nil {
		log.Fatal(err)
	}
	return db
}

// Enqueue rows, and read each result as soon as a worker has stored it.
func Example() {
	ctx := context.Background()
	client := jobs.New(connect(ctx))

	products, err := task.Parse("products.yaml", []byte(`
name: products
url: https://shop.example/p/{{sku}}
extract: The product that this page sells
schema:
  type: object
  properties:
    name: {type: string}
    price: {type: number}
`))
	if err != nil {
		log.Fatal(err)
	}
	type row struct {
		SKU string `json:"sku"`
	}
	receipt, err := client.Enqueue(ctx, products, jobs.Rows(row{"K1"}), jobs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for result, err := range client.Results(ctx, receipt.Batch, jobs.Query{Wait: true}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.URL, result.Status, string(result.Data))
	}
	// Output: https://shop.example/p/K1 succeeded {"name":"Cedar Kettle","price":24.5}
}

// The supplier's row and the job that enters it elsewhere are stored together, or not at all.
func ExampleClient_EnqueueTx() {
	ctx := context.Background()
	db := connect(ctx)
	addSupplier, err := task.Parse("add-supplier.yaml", []byte(`
name: add-supplier
url: https://erp.example/suppliers/new
key: name
steps:
  - act: Type {{name}} into the company name field
  - act: Save the supplier
    commit: true
`))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := db.Exec(ctx, `CREATE TABLE IF NOT EXISTS suppliers (name text, batch bigint)`); err != nil {
		log.Fatal(err)
	}

	var receipt jobs.Receipt
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
		rows := jobs.Rows(map[string]string{"name": "Norvik"})
		if receipt, err = jobs.New(db).EnqueueTx(ctx, tx, addSupplier, rows, jobs.Options{Queue: "erp"}); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO suppliers VALUES ($1, $2)`, "Norvik", receipt.Batch)
		return err
	})
	fmt.Println(receipt.Jobs, err)
	// Output: 1 <nil>
}
