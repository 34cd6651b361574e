-- +goose Up

LOCK TABLE rote.batches;

-- It tells a schedule from one that had its name before.
ALTER TABLE rote.schedules ADD COLUMN revision uuid NOT NULL DEFAULT gen_random_uuid();

-- rote.count_jobs books every change at the present. This moves that of a job which finished earlier to that time.
-- +goose StatementBegin
CREATE FUNCTION rote.backdate_changed_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO rote.throughput AS t
    SELECT * FROM (
        SELECT batch_id, move.at,
            sum(n * way * (state = 'succeeded')::int) AS succeeded, sum(n * way * (state IN ('failed', 'in_doubt'))::int) AS failed,
            sum(n * way * (state = 'canceled')::int) AS canceled,
            sum(n * way * (state = 'succeeded' AND source IS NOT DISTINCT FROM 'replay')::int) AS replayed, 0 AS calls, 0 AS tokens,
            sum(n * way * (suspect OR state = 'succeeded' AND source IS NOT DISTINCT FROM 'skipped')::int) AS unsound
        FROM (SELECT sum(n) AS n, batch_id, rote.throughput_step(finished_at) AS at, state, source, suspect
              FROM (SELECT 1 AS n, batch_id, finished_at, state, source, suspect FROM new_jobs WHERE finished_at <> now()
                    UNION ALL
                    SELECT -1, batch_id, finished_at, state, source, suspect FROM old_jobs WHERE finished_at <> now()) j
              GROUP BY 2, 3, 4, 5, 6) changed,
            LATERAL (VALUES (changed.at, 1), (rote.throughput_step(now()), -1)) move (at, way)
        GROUP BY 1, 2) d
    WHERE (succeeded, failed, canceled, replayed, unsound) <> (0, 0, 0, 0, 0) AND EXISTS (SELECT FROM rote.batches WHERE id = batch_id)
    ON CONFLICT (batch_id, at) DO UPDATE
    SET succeeded = t.succeeded + excluded.succeeded, failed = t.failed + excluded.failed,
        canceled = t.canceled + excluded.canceled, replayed = t.replayed + excluded.replayed, unsound = t.unsound + excluded.unsound;
    RETURN NULL;
END $$;
-- +goose StatementEnd
-- Triggers fire in the order of their names, so count_changed has locked the batch by then.
CREATE TRIGGER count_earlier AFTER UPDATE ON rote.jobs REFERENCING OLD TABLE AS old_jobs NEW TABLE AS new_jobs
    FOR EACH STATEMENT EXECUTE FUNCTION rote.backdate_changed_jobs();

-- The rows of a queue add up to the counters of its finished batches. A change adds a row and updates none, so that
-- batches never wait for one another here.
CREATE TABLE rote.finished_totals (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue       text NOT NULL,
    batches     bigint NOT NULL,
    total       bigint NOT NULL,
    succeeded   bigint NOT NULL,
    failed      bigint NOT NULL,
    in_doubt    bigint NOT NULL,
    canceled    bigint NOT NULL,
    replayed    bigint NOT NULL,
    suspect     bigint NOT NULL,
    skipped     bigint NOT NULL,
    model_calls bigint NOT NULL,
    tokens      bigint NOT NULL
);
SELECT rote.copy_grants('rote.batches', 'rote.finished_totals');

INSERT INTO rote.finished_totals
    (queue, batches, total, succeeded, failed, in_doubt, canceled, replayed, suspect, skipped, model_calls, tokens)
SELECT queue, count(*), sum(total), sum(succeeded), sum(failed), sum(in_doubt), sum(canceled), sum(replayed), sum(suspect),
    sum(skipped), sum(model_calls), sum(prompt_tokens + completion_tokens)
FROM rote.batches WHERE finished_at IS NOT NULL GROUP BY queue;

-- It adds a finished batch to the totals, or with n = -1 takes it out. Every 64th call folds the rows into one for each queue.
-- +goose StatementBegin
CREATE FUNCTION rote.add_to_totals(b rote.batches, n integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE added bigint;
BEGIN
    INSERT INTO rote.finished_totals
        (queue, batches, total, succeeded, failed, in_doubt, canceled, replayed, suspect, skipped, model_calls, tokens)
    VALUES (b.queue, n, n * b.total, n * b.succeeded, n * b.failed, n * b.in_doubt, n * b.canceled, n * b.replayed, n * b.suspect,
        n * b.skipped, n * b.model_calls, n * (b.prompt_tokens + b.completion_tokens))
    RETURNING id INTO added;
    -- At a stricter level, a row that another has folded meanwhile would fail the caller's transaction.
    IF added % 64 <> 0 OR current_setting('transaction_isolation') <> 'read committed' THEN
        RETURN;
    END IF;
    WITH folded AS (
        DELETE FROM rote.finished_totals WHERE id = ANY (ARRAY(SELECT id FROM rote.finished_totals FOR UPDATE SKIP LOCKED)) RETURNING *)
    INSERT INTO rote.finished_totals
        (queue, batches, total, succeeded, failed, in_doubt, canceled, replayed, suspect, skipped, model_calls, tokens)
    SELECT queue, sum(batches), sum(total), sum(succeeded), sum(failed), sum(in_doubt), sum(canceled), sum(replayed), sum(suspect),
        sum(skipped), sum(model_calls), sum(tokens)
    FROM folded GROUP BY queue;
END $$;
-- +goose StatementEnd

-- It runs as its owner, so that a role which may enqueue needs no further right.
-- +goose StatementBegin
CREATE FUNCTION rote.total_batch() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF OLD.finished_at IS NOT NULL THEN
        PERFORM rote.add_to_totals(OLD, -1);
    END IF;
    IF NEW.finished_at IS NOT NULL THEN
        PERFORM rote.add_to_totals(NEW, 1);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER total_new AFTER INSERT ON rote.batches FOR EACH ROW
    WHEN (NEW.finished_at IS NOT NULL) EXECUTE FUNCTION rote.total_batch();
CREATE TRIGGER total_changed AFTER UPDATE ON rote.batches FOR EACH ROW
    WHEN (OLD.finished_at IS NOT NULL OR NEW.finished_at IS NOT NULL) EXECUTE FUNCTION rote.total_batch();
CREATE TRIGGER total_removed AFTER DELETE ON rote.batches FOR EACH ROW
    WHEN (OLD.finished_at IS NOT NULL) EXECUTE FUNCTION rote.total_batch();
