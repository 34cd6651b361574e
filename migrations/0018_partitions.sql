-- +goose Up

-- Jobs and attempts are partitioned by ranges of batches, so that old ones are dropped with their files, and vacuum
-- has only the young to look at. The tables so far become the first partitions, and no row is copied.
CREATE TABLE rote.partitions (
    -- Its tables are jobs_N and attempts_N, where N is first_batch. The next partition begins at end_batch.
    first_batch bigint PRIMARY KEY,
    end_batch   bigint NOT NULL,
    -- It is the last. Whoever clears this adds the next.
    newest      boolean NOT NULL DEFAULT true
);

-- Batches that are gone, and of which the first so many jobs have yet to be removed.
CREATE TABLE rote.pruned (
    batch_id bigint PRIMARY KEY,
    jobs     bigint NOT NULL
);

-- In the order of an enqueue, and so that no batch is added meanwhile.
LOCK TABLE rote.batches, rote.jobs, rote.attempts;

ALTER TABLE rote.jobs RENAME TO jobs_0;
ALTER TABLE rote.attempts RENAME TO attempts_0;
DROP TRIGGER count_added ON rote.jobs_0;
DROP TRIGGER count_changed ON rote.jobs_0;
DROP FUNCTION rote.in_span(rote.jobs_0, rote.bad_spans);
CREATE TABLE rote.jobs (LIKE rote.jobs_0 INCLUDING DEFAULTS INCLUDING CONSTRAINTS) PARTITION BY RANGE (id);
CREATE TABLE rote.attempts (LIKE rote.attempts_0 INCLUDING DEFAULTS) PARTITION BY RANGE (job_id);

-- Enqueues and workers name partitions, so a role must be allowed there what it is allowed on rote.jobs.
-- +goose StatementBegin
CREATE FUNCTION rote.copy_grants(source regclass, target regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE g record;
BEGIN
    FOR g IN SELECT grantee, privilege_type FROM pg_class, aclexplode(relacl) WHERE oid = source LOOP
        EXECUTE format('GRANT %s ON %s TO %s', g.privilege_type, target,
            CASE WHEN g.grantee = 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END);
    END LOOP;
END $$;
-- +goose StatementEnd
SELECT rote.copy_grants('rote.jobs_0', 'rote.jobs'), rote.copy_grants('rote.attempts_0', 'rote.attempts');

-- The new tables take over the names of the old ones' indexes, and the queries that read them.
-- +goose StatementBegin
DO $$
DECLARE i record; bound bigint;
BEGIN
    FOR i IN SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'rote' AND tablename IN ('jobs_0', 'attempts_0') LOOP
        EXECUTE format('ALTER INDEX rote.%I RENAME TO %I', i.indexname, regexp_replace(i.indexname, '_|$', '_0_'));
        IF i.indexname NOT IN ('jobs_pkey', 'attempts_pkey') THEN
            EXECUTE regexp_replace(i.indexdef, ' ON rote\.(jobs|attempts)_0 ', ' ON rote.\1 ');
        END IF;
    END LOOP;
    ALTER TABLE rote.jobs ADD PRIMARY KEY (id);
    ALTER TABLE rote.attempts ADD PRIMARY KEY (job_id, attempt);

    -- A database that has been used is taken to be full, and new batches begin the next partition.
    SELECT CASE WHEN is_called THEN last_value + 1 ELSE 8 END INTO bound FROM rote.batches_id_seq;
    INSERT INTO rote.partitions VALUES (0, bound);
    EXECUTE format('ALTER TABLE rote.jobs ATTACH PARTITION rote.jobs_0 FOR VALUES FROM (0) TO (%s)', bound * 1000000000);
    EXECUTE format('ALTER TABLE rote.attempts ATTACH PARTITION rote.attempts_0 FOR VALUES FROM (0) TO (%s)', bound * 1000000000);
    EXECUTE 'CREATE OR REPLACE VIEW rote.results AS ' || replace(pg_get_viewdef('rote.results'), 'jobs_0', 'jobs');
END $$;
-- +goose StatementEnd

CREATE FUNCTION rote.in_span(j rote.jobs, s rote.bad_spans) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT j.recipe_id = s.recipe_id AND coalesce(j.recipe_version, 0) <= s.version AND j.finished_at >= s.since AND j.id >= s.from_job
       AND NOT j.hidden AND (j.state = 'succeeded' AND s.by_person OR j.state IN ('succeeded', 'failed') AND j.source = 'replay')
       AND (s.locators IS NULL OR (j.evidence->'fields')::jsonb @> ANY (s.locators))
$$;

-- The least size that a partition's jobs are meant to reach.
CREATE FUNCTION rote.partition_bytes() RETURNS bigint LANGUAGE sql AS 'SELECT 512::bigint << 20';

-- It adds partitions until one holds the batch. Each is given as many batches as would have filled the one before it:
-- to partition_bytes, or to an eighth of all jobs, so that there are never many. A partition that turns out twice as
-- large gets no more batches, and the rest of its numbers are skipped. Nobody who reads or writes jobs has to wait.
-- +goose StatementBegin
CREATE FUNCTION rote.make_room(batch bigint) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE p rote.partitions; size bigint; aim bigint; used bigint; width bigint; parent text;
BEGIN
    -- It keeps the batch's partition from being dropped for having no batch yet.
    LOCK TABLE ONLY rote.jobs IN ACCESS SHARE MODE;
    LOOP
        SELECT * INTO STRICT p FROM rote.partitions WHERE newest;
        size := pg_table_size(format('rote.jobs_%s', p.first_batch));
        EXIT WHEN batch < p.end_batch AND size < 2 * rote.partition_bytes();
        SELECT greatest(rote.partition_bytes(), sum(pg_table_size(relid)) / 8) INTO aim FROM pg_partition_tree('rote.jobs');
        EXIT WHEN batch < p.end_batch AND size < 2 * aim;
        UPDATE rote.partitions SET newest = false WHERE first_batch = p.first_batch AND newest;
        CONTINUE WHEN NOT FOUND;

        SELECT greatest(least(last_value + 1, p.end_batch) - p.first_batch, 1) INTO used FROM rote.batches_id_seq;
        width := greatest(least(used * aim::numeric / greatest(size, 1), 8 * greatest(used, 8), 1000000), 1);
        -- What came before the first partition says nothing of how fast batches come.
        width := CASE WHEN p.first_batch = 0 THEN least(width, 64) ELSE width END;
        INSERT INTO rote.partitions VALUES (p.end_batch, p.end_batch + width);
        FOREACH parent IN ARRAY '{jobs,attempts}'::text[] LOOP
            EXECUTE format('CREATE TABLE rote.%1$s_%2$s (LIKE rote.%1$s INCLUDING DEFAULTS INCLUDING CONSTRAINTS)
                WITH (autovacuum_vacuum_scale_factor = 0.05)', parent, p.end_batch);
            EXECUTE format('ALTER TABLE rote.%1$s ATTACH PARTITION rote.%1$s_%2$s FOR VALUES FROM (%3$s) TO (%4$s)',
                parent, p.end_batch, p.end_batch * 1000000000, (p.end_batch + width) * 1000000000);
            PERFORM rote.copy_grants(format('rote.%s', parent)::regclass, format('rote.%s_%s', parent, p.end_batch)::regclass);
        END LOOP;
        PERFORM nextval('rote.batches_id_seq') FROM generate_series((SELECT last_value + 1 FROM rote.batches_id_seq), p.end_batch - 1);
    END LOOP;
END $$;
-- +goose StatementEnd

-- An enqueue calls this before its own transaction, which may be long, and would keep others from the new partition.
CREATE FUNCTION rote.expect_batches(n integer) RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT rote.make_room((SELECT last_value + n FROM rote.batches_id_seq))
$$;

CREATE FUNCTION rote.has_room(batch bigint) RETURNS boolean LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT EXISTS (SELECT FROM rote.partitions WHERE first_batch <= batch AND batch < end_batch)
$$;

-- A trigger, so that no way of enqueuing can forget it.
-- +goose StatementBegin
CREATE FUNCTION rote.place_batch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM rote.make_room(NEW.id);
    -- Its partition may have been dropped since its number was drawn.
    WHILE NOT rote.has_room(NEW.id) LOOP
        NEW.id := nextval('rote.batches_id_seq');
        PERFORM rote.make_room(NEW.id);
    END LOOP;
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER place BEFORE INSERT ON rote.batches FOR EACH ROW EXECUTE FUNCTION rote.place_batch();

-- Throughput counts a job where it last finished, and only while it is finished. Calls and tokens stay where they
-- were spent. unsound is the part of succeeded that is suspect or was skipped.
ALTER TABLE rote.throughput ADD COLUMN unsound bigint NOT NULL DEFAULT 0;

CREATE FUNCTION rote.throughput_step(at timestamptz) RETURNS timestamptz LANGUAGE sql STABLE AS $$
    SELECT to_timestamp(floor(extract(epoch FROM at) / 10) * 10)
$$;

-- It adds to a batch's counters. The triggers below fire only for a statement that names rote.jobs, so one that names
-- a partition, as storing outcomes does, calls this itself.
-- +goose StatementBegin
CREATE FUNCTION rote.count_jobs(batch bigint, succeeded bigint, failed bigint, in_doubt bigint, canceled bigint, replayed bigint,
    skipped bigint, suspect bigint, hidden bigint, calls bigint, prompt bigint, completion bigint) RETURNS void LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    IF (succeeded, failed, in_doubt, canceled, suspect, calls) = (0, 0, 0, 0, 0, 0) THEN
        RETURN;
    END IF;
    UPDATE rote.batches b
    SET succeeded = b.succeeded + succeeded, failed = b.failed + failed, in_doubt = b.in_doubt + in_doubt,
        canceled = b.canceled + canceled, replayed = b.replayed + replayed, suspect = b.suspect + suspect,
        hidden = b.hidden + hidden, skipped = b.skipped + skipped, model_calls = b.model_calls + calls,
        prompt_tokens = b.prompt_tokens + prompt, completion_tokens = b.completion_tokens + completion,
        finished_at = CASE WHEN b.total = b.succeeded + b.failed + b.in_doubt + b.canceled + succeeded + failed + in_doubt + canceled
                           THEN coalesce(b.finished_at, now()) END
    WHERE b.id = batch;
    INSERT INTO rote.throughput AS t
    VALUES (batch, rote.throughput_step(now()), succeeded, failed + in_doubt, canceled, replayed, calls, prompt + completion,
            suspect + skipped)
    ON CONFLICT (batch_id, at) DO UPDATE
    SET succeeded = t.succeeded + excluded.succeeded, failed = t.failed + excluded.failed,
        canceled = t.canceled + excluded.canceled, replayed = t.replayed + excluded.replayed,
        model_calls = t.model_calls + excluded.model_calls, tokens = t.tokens + excluded.tokens,
        unsound = t.unsound + excluded.unsound;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION rote.count_changed_jobs() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM rote.count_jobs(batch_id,
        coalesce(sum(n) FILTER (WHERE state = 'succeeded'), 0), coalesce(sum(n) FILTER (WHERE state = 'failed'), 0),
        coalesce(sum(n) FILTER (WHERE state = 'in_doubt'), 0), coalesce(sum(n) FILTER (WHERE state = 'canceled'), 0),
        coalesce(sum(n) FILTER (WHERE state = 'succeeded' AND source = 'replay'), 0),
        coalesce(sum(n) FILTER (WHERE state = 'succeeded' AND source = 'skipped' AND NOT suspect), 0),
        coalesce(sum(n) FILTER (WHERE suspect), 0), coalesce(sum(n) FILTER (WHERE hidden), 0),
        sum(n * model_calls), sum(n * prompt_tokens), sum(n * completion_tokens))
    FROM (SELECT 1 AS n, batch_id, state, source, suspect, hidden, model_calls, prompt_tokens, completion_tokens
          FROM new_jobs WHERE state >= 'succeeded' OR model_calls > 0
          UNION ALL
          SELECT -1, batch_id, state, source, suspect, hidden, model_calls, prompt_tokens, completion_tokens
          FROM old_jobs WHERE state >= 'succeeded' OR model_calls > 0) j
    GROUP BY batch_id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER count_added AFTER INSERT ON rote.jobs REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION rote.count_added_jobs();
CREATE TRIGGER count_changed AFTER UPDATE ON rote.jobs REFERENCING OLD TABLE AS old_jobs NEW TABLE AS new_jobs
    FOR EACH STATEMENT EXECUTE FUNCTION rote.count_changed_jobs();

-- It is false if all the batches have been pruned, since their jobs may still be there and must not be changed.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION rote.lock_batches(ids bigint[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM rote.batches WHERE id = ANY (ids) ORDER BY id FOR NO KEY UPDATE;
    RETURN FOUND;
END $$;
-- +goose StatementEnd

-- So that neither workers nor the overview look through a year of batches for these.
CREATE INDEX batches_in_doubt ON rote.batches (id) WHERE in_doubt > 0;
CREATE INDEX batches_suspect ON rote.batches (id) WHERE suspect > 0;
-- Nor does a second run look through a year of audits for each page.
CREATE INDEX audits_not_passed ON rote.audits (recipe_id, version) WHERE result <> 'passed';

-- It drops a partition that has no batch left, and reports whether it did. Queries on jobs wait while it waits for its
-- locks, so it soon gives up, with lock_not_available. It never truncates, which a dump that is just starting would take
-- for an empty table.
-- +goose StatementBegin
CREATE FUNCTION rote.drop_partition(first bigint) RETURNS boolean LANGUAGE plpgsql SET lock_timeout = '3s' AS $$
DECLARE p rote.partitions; tables text := format('rote.jobs_%1$s, rote.attempts_%1$s', first);
BEGIN
    SELECT * INTO p FROM rote.partitions WHERE first_batch = first AND NOT newest FOR UPDATE SKIP LOCKED;
    -- At a stricter level, it would not see a batch that is committed while it waits.
    IF NOT FOUND OR current_setting('transaction_isolation') <> 'read committed' THEN
        RETURN false;
    END IF;
    -- This stops only autovacuum, which takes a second to give way.
    EXECUTE format('LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE', tables);
    SET LOCAL lock_timeout = '200ms';
    EXECUTE format('LOCK TABLE ONLY rote.jobs, ONLY rote.attempts, %s', tables);
    IF EXISTS (SELECT FROM rote.batches WHERE id >= first AND id < p.end_batch) THEN
        RETURN false;
    END IF;
    DELETE FROM rote.pruned WHERE batch_id >= first AND batch_id < p.end_batch;
    DELETE FROM rote.partitions WHERE first_batch = first;
    EXECUTE format('DROP TABLE %s', tables);
    RETURN true;
END $$;
-- +goose StatementEnd
