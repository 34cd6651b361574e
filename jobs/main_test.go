package jobs_test

import (
	"context"
	"log"
	"os"
	"testing"
	"time"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/testenv"
)

// TestMain gives the examples a database, and a worker that knows one product.
func TestMain(m *testing.M) {
	db, url, err := testenv.NewDatabase()
	if err == nil {
		err = os.Setenv("ROTE_DATABASE_URL", url)
	}
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		ctx, q := context.Background(), queue.New(db)
		for range time.Tick(50 * time.Millisecond) {
			if newest, _ := q.Batches(ctx, 0, 1); len(newest) > 0 && newest[0].Queue == "default" && newest[0].Queued > 0 {
				_ = q.WorkBatch(ctx, newest[0].Batch, func(context.Context, *queue.Job) queue.Outcome {
					return queue.Outcome{Data: []byte(`{"name":"Cedar Kettle","price":24.5}`)}
				}, queue.Options{})
			}
		}
	}()
	m.Run()
}
