-- +goose Up

-- What an instruction came to on one layout of a site. The newest that fits a page is replayed.
CREATE TABLE rote.plans (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A hash of the task's name, the site, the instruction and its place among equal ones.
    lesson      bytea NOT NULL,
    task        text NOT NULL,
    site        text NOT NULL,
    instruction text NOT NULL,
    place       integer NOT NULL,
    plan        json NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX plans_lesson ON rote.plans (lesson, id);

-- Who may learn an instruction, renew a login or use an exclusive one.
CREATE TABLE rote.leases (
    name       text PRIMARY KEY,
    holder     bigint NOT NULL,
    held_until timestamptz NOT NULL
);

-- What a job's last attempt downloaded, and the screenshot of where it stopped.
CREATE TABLE rote.files (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch_id bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    job_id   bigint NOT NULL,
    kind     text NOT NULL CHECK (kind IN ('download', 'screenshot')),
    name     text NOT NULL,
    data     bytea NOT NULL
);
CREATE INDEX files_job ON rote.files (batch_id, job_id, id);

-- Sealed columns are encrypted under a key that is not in the database.
CREATE TABLE rote.secrets (
    -- As a task names it: secret.NAME or totp.NAME.
    variable   text PRIMARY KEY,
    -- Sealed in with the value, so a change here makes it unreadable.
    hosts      text[] NOT NULL,
    sealed     bytea NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE rote.logins (
    name         text PRIMARY KEY,
    -- Counts sign-ins, so that of all the jobs that find one expired, one renews it.
    version      bigint NOT NULL DEFAULT 0,
    sealed       bytea,
    signed_in_at timestamptz,
    -- Why the last sign-in failed. Until it is cleared, none is tried.
    failure      text,
    -- The secrets that the failed sign-in used. Setting one clears the failure.
    used         text[] NOT NULL DEFAULT '{}',
    -- Set while a sign-in waits for a code.
    code_until   timestamptz,
    sealed_code  bytea
);
