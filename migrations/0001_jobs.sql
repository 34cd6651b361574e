-- +goose Up

-- A batch is one task with its rows. Its counters are kept by the triggers
-- below, so its status costs one row however many jobs it has.
CREATE TABLE rote.batches (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name            text NOT NULL,
    task            json NOT NULL,
    queue           text NOT NULL DEFAULT 'default',
    priority        text NOT NULL DEFAULT 'normal' CHECK (priority IN ('high', 'normal', 'low')),
    -- Every job needs a browser, so workers take few at a time.
    browser         boolean NOT NULL DEFAULT false,
    -- The host of every job, or NULL if there are several.
    host            text,
    idempotency_key text UNIQUE,
    -- A hash of the task and rows, to tell a repeated request from another one.
    digest          bytea,
    -- Why no job may start, or NULL.
    paused          text,
    created_at      timestamptz NOT NULL DEFAULT now(),
    -- Set while every job is in a final state.
    finished_at     timestamptz,

    total             bigint NOT NULL DEFAULT 0,
    succeeded         bigint NOT NULL DEFAULT 0,
    failed            bigint NOT NULL DEFAULT 0,
    in_doubt          bigint NOT NULL DEFAULT 0,
    canceled          bigint NOT NULL DEFAULT 0,
    replayed          bigint NOT NULL DEFAULT 0,
    suspect           bigint NOT NULL DEFAULT 0,
    hidden            bigint NOT NULL DEFAULT 0,
    model_calls       bigint NOT NULL DEFAULT 0,
    prompt_tokens     bigint NOT NULL DEFAULT 0,
    completion_tokens bigint NOT NULL DEFAULT 0,
    -- Calls reserved against the task's cap since the batch was last resumed.
    reserved_calls    bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 70);
CREATE INDEX batches_open ON rote.batches (queue) WHERE finished_at IS NULL;
CREATE INDEX batches_name ON rote.batches (name, id);

-- A worker holds all its running jobs under one lease, so renewing costs one row.
CREATE TABLE rote.workers (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name        text NOT NULL,
    queues      text[] NOT NULL,
    -- The only batch that this worker takes, if it is a `rote run`.
    batch_id    bigint,
    started_at  timestamptz NOT NULL DEFAULT now(),
    seen_at     timestamptz NOT NULL DEFAULT now(),
    lease_until timestamptz NOT NULL,
    running     integer NOT NULL DEFAULT 0,
    -- What the worker says of itself, for people.
    report      json
);

-- The last four states are final: only a person's command changes them.
CREATE TYPE rote.job_state AS ENUM
    ('queued', 'running', 'waiting', 'paused', 'succeeded', 'failed', 'in_doubt', 'canceled');

-- Numbers are drawn while the batch's row is locked, so within a batch their
-- order is the order of commits and a reader can follow it without gaps.
CREATE SEQUENCE rote.finish_order;

-- A job's id is its batch's id times a billion plus its row number, so the
-- primary key also lists a batch in input order. batch_id has no foreign key,
-- whose check would double the cost of an enqueue.
CREATE TABLE rote.jobs (
    id           bigint PRIMARY KEY,
    batch_id     bigint NOT NULL,
    run_at       timestamptz NOT NULL DEFAULT now(),
    state        rote.job_state NOT NULL DEFAULT 'queued',
    -- Counts claims. With worker_id it fences every write of a running job.
    attempt      integer NOT NULL DEFAULT 0,
    retries      smallint NOT NULL DEFAULT 0,
    crashes      smallint NOT NULL DEFAULT 0,
    approved     boolean NOT NULL DEFAULT false,
    suspect      boolean NOT NULL DEFAULT false,
    -- The job succeeded, but only led to others and has no result of its own.
    hidden       boolean NOT NULL DEFAULT false,
    model_calls       integer NOT NULL DEFAULT 0,
    prompt_tokens     integer NOT NULL DEFAULT 0,
    completion_tokens integer NOT NULL DEFAULT 0,
    recipe_version    integer,
    recipe_id    bigint,
    worker_id    bigint,
    started_at   timestamptz,
    -- Set before a step that cannot be undone.
    intent_at    timestamptz,
    finished_at  timestamptz,
    finish_order bigint,
    url          text NOT NULL,
    -- json, unlike jsonb, keeps the order of keys.
    input        json NOT NULL,
    -- What the job that added this one, or an earlier attempt, passed on to it.
    meta         json,
    source       text,
    engine       text,
    data         json,
    evidence     json,
    incomplete   text,
    -- Of the last attempt, in a job that will run again.
    error_code    text,
    error_message text,

    -- One constraint, because Postgres prepares each anew for every statement.
    CONSTRAINT job_state_rules CHECK (
        (state = 'running') = (worker_id IS NOT NULL)
        AND (state >= 'succeeded') = (finished_at IS NOT NULL)
        AND (state >= 'succeeded') = (finish_order IS NOT NULL)
        AND (state <= 'succeeded' OR error_code IS NOT NULL)
        AND (state = 'succeeded' OR NOT (suspect OR hidden))
        -- A job that may have acted can neither wait to run again nor pass for one that has not.
        AND (intent_at IS NULL OR state IN ('running', 'succeeded', 'in_doubt'))
    )
) WITH (autovacuum_vacuum_scale_factor = 0.05);
-- A job is in the primary key and in one of these, or two if it went wrong.
CREATE INDEX jobs_queued ON rote.jobs (batch_id, run_at, id) WHERE state = 'queued';
CREATE INDEX jobs_running ON rote.jobs (worker_id) WHERE state = 'running';
CREATE INDEX jobs_finished ON rote.jobs (batch_id, finish_order) WHERE finish_order IS NOT NULL;
CREATE INDEX jobs_attention ON rote.jobs (batch_id, state, error_code)
    WHERE state IN ('waiting', 'paused', 'failed', 'in_doubt', 'canceled');
CREATE INDEX jobs_suspect ON rote.jobs (id) WHERE suspect;

-- An attempt has a row if it went wrong, left a trace or followed one that
-- went wrong. For any other, the job's own row says all there is.
CREATE TABLE rote.attempts (
    job_id        bigint NOT NULL,
    attempt       integer NOT NULL,
    worker        text NOT NULL,
    started_at    timestamptz NOT NULL,
    finished_at   timestamptz NOT NULL DEFAULT now(),
    -- The state in which the attempt left the job.
    state         rote.job_state NOT NULL,
    source        text,
    engine        text,
    model_calls   integer NOT NULL DEFAULT 0,
    error_code    text,
    error_message text,
    trace         json,
    PRIMARY KEY (job_id, attempt)
);

-- Which job may send the row with a given key. A key outlives its pruned job
-- only if that job succeeded.
CREATE TABLE rote.row_keys (
    task         text NOT NULL,
    key          bytea NOT NULL,
    job_id       bigint NOT NULL,
    input_digest bytea NOT NULL,
    PRIMARY KEY (task, key)
);
CREATE INDEX row_keys_job ON rote.row_keys (job_id);

-- What each batch finished and spent in each ten seconds.
CREATE TABLE rote.throughput (
    batch_id    bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    at          timestamptz NOT NULL,
    succeeded   bigint NOT NULL,
    failed      bigint NOT NULL, -- or in doubt
    canceled    bigint NOT NULL,
    replayed    bigint NOT NULL,
    model_calls bigint NOT NULL,
    tokens      bigint NOT NULL,
    PRIMARY KEY (batch_id, at)
);
CREATE INDEX throughput_at ON rote.throughput (at);

-- +goose StatementBegin
CREATE FUNCTION rote.count_added_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE rote.batches b
    SET total = b.total + d.total, failed = b.failed + d.failed,
        finished_at = CASE WHEN b.total + d.total = b.succeeded + b.failed + b.in_doubt + b.canceled + d.failed THEN now() END
    FROM (SELECT batch_id, count(*) AS total, count(*) FILTER (WHERE state = 'failed') AS failed
          FROM added GROUP BY batch_id) d
    WHERE b.id = d.batch_id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER count_added AFTER INSERT ON rote.jobs REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION rote.count_added_jobs();

-- A statement that changes a counter must have called rote.lock_batches first,
-- or it can deadlock with one that has.
-- +goose StatementBegin
CREATE FUNCTION rote.count_changed_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE d record;
BEGIN
    FOR d IN
        SELECT batch_id,
               coalesce(sum(n) FILTER (WHERE state = 'succeeded'), 0) AS succeeded,
               coalesce(sum(n) FILTER (WHERE state = 'failed'), 0) AS failed,
               coalesce(sum(n) FILTER (WHERE state = 'in_doubt'), 0) AS in_doubt,
               coalesce(sum(n) FILTER (WHERE state = 'canceled'), 0) AS canceled,
               coalesce(sum(n) FILTER (WHERE state = 'succeeded' AND source = 'replay'), 0) AS replayed,
               coalesce(sum(n) FILTER (WHERE suspect), 0) AS suspect,
               coalesce(sum(n) FILTER (WHERE hidden), 0) AS hidden,
               sum(n * model_calls) AS calls, sum(n * prompt_tokens) AS prompt, sum(n * completion_tokens) AS completion
        FROM (SELECT 1 AS n, batch_id, state, source, suspect, hidden, model_calls, prompt_tokens, completion_tokens
              FROM new_jobs WHERE state >= 'succeeded' OR model_calls > 0
              UNION ALL
              SELECT -1, batch_id, state, source, suspect, hidden, model_calls, prompt_tokens, completion_tokens
              FROM old_jobs WHERE state >= 'succeeded' OR model_calls > 0) j
        GROUP BY batch_id
    LOOP
        CONTINUE WHEN (d.succeeded, d.failed, d.in_doubt, d.canceled, d.suspect, d.calls) = (0, 0, 0, 0, 0, 0);
        UPDATE rote.batches b
        SET succeeded = b.succeeded + d.succeeded, failed = b.failed + d.failed,
            in_doubt = b.in_doubt + d.in_doubt, canceled = b.canceled + d.canceled,
            replayed = b.replayed + d.replayed, suspect = b.suspect + d.suspect, hidden = b.hidden + d.hidden,
            model_calls = b.model_calls + d.calls, prompt_tokens = b.prompt_tokens + d.prompt,
            completion_tokens = b.completion_tokens + d.completion,
            finished_at = CASE WHEN b.total = b.succeeded + b.failed + b.in_doubt + b.canceled
                                            + d.succeeded + d.failed + d.in_doubt + d.canceled
                               THEN coalesce(b.finished_at, now()) END
        WHERE b.id = d.batch_id;
        INSERT INTO rote.throughput AS t
        VALUES (d.batch_id, to_timestamp(floor(extract(epoch FROM now()) / 10) * 10),
                greatest(d.succeeded, 0), greatest(d.failed + d.in_doubt, 0), greatest(d.canceled, 0),
                greatest(d.replayed, 0), d.calls, d.prompt + d.completion)
        ON CONFLICT (batch_id, at) DO UPDATE
        SET succeeded = t.succeeded + excluded.succeeded, failed = t.failed + excluded.failed,
            canceled = t.canceled + excluded.canceled, replayed = t.replayed + excluded.replayed,
            model_calls = t.model_calls + excluded.model_calls, tokens = t.tokens + excluded.tokens;
    END LOOP;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER count_changed AFTER UPDATE ON rote.jobs REFERENCING OLD TABLE AS old_jobs NEW TABLE AS new_jobs
    FOR EACH STATEMENT EXECUTE FUNCTION rote.count_changed_jobs();

-- Locks batches until the transaction ends, in one order for every caller.
-- As `WHERE (SELECT rote.lock_batches(...))` it runs before any row is touched.
-- +goose StatementBegin
CREATE FUNCTION rote.lock_batches(ids bigint[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM rote.batches WHERE id = ANY (ids) ORDER BY id FOR NO KEY UPDATE;
    RETURN true;
END $$;
-- +goose StatementEnd

-- The one relation that other programs may rely on. Columns are only ever added.
CREATE VIEW rote.results AS
SELECT j.id, j.batch_id AS batch, b.name AS task, j.input, j.url, j.state::text AS status, j.data,
       j.error_code, j.error_message, j.source, j.engine, j.model_calls, j.prompt_tokens, j.completion_tokens,
       j.incomplete, j.suspect, j.finished_at
FROM rote.jobs j JOIN rote.batches b ON b.id = j.batch_id
WHERE j.finish_order IS NOT NULL AND NOT j.hidden;
