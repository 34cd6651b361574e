// Package inspect answers what people and programs ask about the queue, in the
// forms that the dashboard, the HTTP API and MCP show. It changes nothing, and
// no answer takes time that grows with the jobs that went well.
package inspect

import (
	"strconv"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/jobs"
)

// An Inspector is safe for concurrent use.
type Inspector struct {
	db        *pgxpool.Pool
	redis     redis.UniversalClient
	jobs      *jobs.Client
	shelf     cache.Shelf
	schedules *schedule.Store
}

// New returns the inspector of a migrated database and the workers' Redis.
func New(db *pgxpool.Pool, rdb redis.UniversalClient) *Inspector {
	return &Inspector{db, rdb, jobs.New(db), cache.NewShelf(db), schedule.New(db)}
}

// A Page is a part of a list.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next_cursor,omitempty" doc:"Pass it as cursor for the next page. It is absent on the last."`
}

// A Cursor chooses a page. From is 0 for the first, and otherwise the number in [Page.Next].
type Cursor struct {
	From  int64
	Limit int
}

// paged makes a page of items, which were read with a limit of one more than c's.
func paged[T any](items []T, c Cursor, id func(T) int64) Page[T] {
	if len(items) <= c.Limit {
		return Page[T]{Items: append([]T{}, items...)}
	}
	return Page[T]{items[:c.Limit], strconv.FormatInt(id(items[c.Limit-1]), 10)}
}

func meaning(code string) fault.Meaning {
	for _, m := range fault.Meanings() {
		if string(m.Code) == code {
			return m
		}
	}
	return fault.Meaning{}
}
