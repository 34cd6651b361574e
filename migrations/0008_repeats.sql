-- repeats.go runs this file, and then marks the rows of the jobs that are already stored.

ALTER TABLE rote.batches
    -- As digest, but without date variables, so that a command is known again on the next day.
    ADD COLUMN request bytea,
    -- Its rows are sent even if earlier jobs sent the same.
    ADD COLUMN resend boolean NOT NULL DEFAULT false,
    -- The restore, as rote.restore_id gives it, for which the batch has been paused.
    ADD COLUMN paused_for_restore text;
UPDATE rote.batches SET resend = true WHERE id IN (SELECT batch_id FROM rote.reports WHERE schedule IS NOT NULL);

-- Each name under which a task has acted, with each set of steps that it had.
CREATE TABLE rote.task_names (
    id      integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name    text NOT NULL,
    steps   bytea NOT NULL,
    -- The task gave its name itself, and did not take its file's.
    chosen  boolean NOT NULL,
    -- The task's first name. Tasks of one lineage know each other's rows.
    lineage text NOT NULL,
    UNIQUE (name, steps)
);
CREATE INDEX task_names_steps ON rote.task_names (steps);

-- A hash of where a task goes and what it does there, less its waits and checks.
CREATE FUNCTION rote.steps_digest(stored json) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
    SELECT sha256(convert_to(jsonb_build_array(t->'url', t->'goal', (
        SELECT jsonb_agg(step - '{accept,commit,expect,reject,repeatable,timeout,verify}'::text[] ORDER BY n)
        FROM jsonb_array_elements(t->'steps') WITH ORDINALITY AS s(step, n)
        WHERE step->'wait' IS NULL AND step - 'expect' <> '{}'))::text, 'UTF8'))
    FROM CAST(replace(stored::text, '\u0000', '\u0020') AS jsonb) t
$$;

-- The hashes by which a job's row is known again. A mark outlives its pruned job only if that sent the row.
CREATE TABLE rote.row_marks (
    job_id   bigint NOT NULL,
    digest   uuid NOT NULL,
    -- Counts equal rows within a batch, since a file may mean each of them.
    copy     integer NOT NULL DEFAULT 1,
    task_id  integer NOT NULL,
    -- The last attempt that was let send the row.
    attempt  integer,
    -- Set if the mark is of the task's key: a hash of the whole row.
    contents bytea,
    PRIMARY KEY (job_id, digest)
);
CREATE INDEX row_marks_digest ON rote.row_marks (digest, copy, job_id);

-- Of a pruned job's key only the hash of its exact spelling is left.
INSERT INTO rote.task_names (name, steps, chosen, lineage) SELECT DISTINCT task, ''::bytea, true, task FROM rote.row_keys;
INSERT INTO rote.row_marks (job_id, digest, task_id, attempt, contents)
SELECT k.job_id, encode(substr(k.key, 1, 16), 'hex')::uuid, n.id, 1, k.input_digest
FROM rote.row_keys k JOIN rote.task_names n ON n.name = k.task
WHERE NOT EXISTS (SELECT FROM rote.jobs WHERE id = k.job_id);
DROP TABLE rote.row_keys;

-- One row, which names the transaction that wrote it and its own table.
-- Loading a dump writes it anew, and the two no longer agree.
CREATE TABLE rote.origin (id text NOT NULL);
INSERT INTO rote.origin VALUES (txid_current() % 4294967296 || '/' || 'rote.origin'::regclass::oid);

-- NULL, unless the database was loaded from a dump and nobody has vouched for it since.
CREATE FUNCTION rote.restore_id() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT nullif(xmin::text || '/' || tableoid::text, id) FROM rote.origin
$$;

-- Until when the last one-time code of a seed is the present one.
ALTER TABLE rote.secrets ADD COLUMN code_used_until timestamptz;
