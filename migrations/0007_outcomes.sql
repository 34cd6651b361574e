-- +goose Up

-- What a site has answered to a task's commits, and what each answer means.
CREATE TABLE rote.outcomes (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task       text NOT NULL,
    site       text NOT NULL,
    step       text NOT NULL,
    answer     json NOT NULL,
    meaning    text NOT NULL CHECK (meaning IN ('saved', 'refused')),
    -- The words that the model went by, or '' if a person judged.
    quote      text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX outcomes_task ON rote.outcomes (task, site, step, id);

-- An answer that left an attempt in doubt. Resolving the job makes it an outcome.
CREATE TABLE rote.unknown_outcomes (
    job_id   bigint PRIMARY KEY,
    attempt  integer NOT NULL,
    batch_id bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    task     text NOT NULL,
    site     text NOT NULL,
    step     text NOT NULL,
    answer   json NOT NULL
);
CREATE INDEX unknown_outcomes_batch ON rote.unknown_outcomes (batch_id);

-- Each request that a job has shown for approval, and what became of it.
CREATE TABLE rote.approvals (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch_id   bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    job_id     bigint NOT NULL,
    -- What the person reads, and what the real request is held against. Neither holds a secret.
    shown      text NOT NULL,
    request    json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    verdict    text CHECK (verdict IN ('approved', 'refused')),
    decided_by text,
    decided_at timestamptz
);
CREATE INDEX approvals_job ON rote.approvals (batch_id, job_id, id);

-- The attempt that was running when the job was canceled. If it sends nothing, the job is not tried again.
ALTER TABLE rote.jobs ADD COLUMN canceled_attempt integer;
