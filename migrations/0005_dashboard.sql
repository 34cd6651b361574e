-- +goose Up

-- Who may use the dashboard, the HTTP API and /metrics. Only a token's SHA-256 is kept.
CREATE TABLE rote.tokens (
    name       text PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    read_only  boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz
);

-- Lists the jobs that went wrong in input order. One that goes well is never in it.
CREATE INDEX jobs_attention_order ON rote.jobs (id)
    WHERE state IN ('waiting', 'paused', 'failed', 'in_doubt', 'canceled');

CREATE INDEX audits_failed ON rote.audits (at) WHERE result <> 'passed';
