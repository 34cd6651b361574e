package pg

import "github.com/jackc/pgx/v5"

// Unattended begins a transaction that Postgres ends if its process freezes
// in it, so that the rows it has locked pass to another worker.
var Unattended = pgx.TxOptions{BeginQuery: `BEGIN; SET LOCAL idle_in_transaction_session_timeout = '20s'`}

// A Tx is a transaction that code outside the store hands from one table's owner to another.
type Tx = pgx.Tx
