SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA rote;
CREATE TYPE rote.job_state AS ENUM (
    'queued',
    'running',
    'waiting',
    'paused',
    'succeeded',
    'failed',
    'in_doubt',
    'canceled'
);
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE rote.batches (
    id bigint NOT NULL,
    name text NOT NULL,
    task json NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    priority text DEFAULT 'normal'::text NOT NULL,
    browser boolean DEFAULT false NOT NULL,
    host text,
    idempotency_key text,
    digest bytea,
    paused text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    total bigint DEFAULT 0 NOT NULL,
    succeeded bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    in_doubt bigint DEFAULT 0 NOT NULL,
    canceled bigint DEFAULT 0 NOT NULL,
    replayed bigint DEFAULT 0 NOT NULL,
    suspect bigint DEFAULT 0 NOT NULL,
    hidden bigint DEFAULT 0 NOT NULL,
    model_calls bigint DEFAULT 0 NOT NULL,
    prompt_tokens bigint DEFAULT 0 NOT NULL,
    completion_tokens bigint DEFAULT 0 NOT NULL,
    reserved_calls bigint DEFAULT 0 NOT NULL,
    request bytea,
    resend boolean DEFAULT false NOT NULL,
    paused_for_restore text,
    repeats boolean DEFAULT false NOT NULL,
    chain bigint[],
    source_batch bigint,
    handover text,
    max_rows bigint,
    attended boolean DEFAULT false NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    CONSTRAINT batches_handover_check CHECK ((handover = ANY (ARRAY['pending'::text, 'done'::text, 'canceled'::text]))),
    CONSTRAINT batches_priority_check CHECK ((priority = ANY (ARRAY['high'::text, 'normal'::text, 'low'::text])))
)
WITH (fillfactor='70');
CREATE FUNCTION rote.add_to_totals(b rote.batches, n integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION rote.backdate_changed_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION rote.copy_grants(source regclass, target regclass) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE g record;
BEGIN
    FOR g IN SELECT grantee, privilege_type FROM pg_class, aclexplode(relacl) WHERE oid = source LOOP
        EXECUTE format('GRANT %s ON %s TO %s', g.privilege_type, target,
            CASE WHEN g.grantee = 0 THEN 'PUBLIC' ELSE g.grantee::regrole::text END);
    END LOOP;
END $$;
CREATE FUNCTION rote.count_added_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE rote.batches b
    SET total = b.total + d.total, failed = b.failed + d.failed,
        finished_at = CASE WHEN b.total + d.total = b.succeeded + b.failed + b.in_doubt + b.canceled + d.failed THEN now() END
    FROM (SELECT batch_id, count(*) AS total, count(*) FILTER (WHERE state = 'failed') AS failed
          FROM added GROUP BY batch_id) d
    WHERE b.id = d.batch_id;
    RETURN NULL;
END $$;
CREATE FUNCTION rote.count_changed_jobs() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION rote.count_jobs(batch bigint, succeeded bigint, failed bigint, in_doubt bigint, canceled bigint, replayed bigint, skipped bigint, suspect bigint, hidden bigint, calls bigint, prompt bigint, completion bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE TABLE rote.bad_spans (
    id bigint NOT NULL,
    recipe_id bigint NOT NULL,
    version integer NOT NULL,
    since timestamp with time zone NOT NULL,
    from_job bigint NOT NULL,
    ask_before bigint,
    by_person boolean NOT NULL,
    finder bigint,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    applied boolean DEFAULT false NOT NULL,
    locators jsonb[]
);
CREATE FUNCTION rote.distrust(s rote.bad_spans, first bigint, last bigint, ids bigint[], again boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE queued bigint[]; flagged bigint[];
BEGIN
    SELECT array_agg(id) FILTER (WHERE again AND intent_at IS NULL),
           array_agg(id) FILTER (WHERE NOT (again AND intent_at IS NULL) AND state = 'succeeded' AND NOT suspect)
    INTO queued, flagged FROM rote.jobs j WHERE id BETWEEN first AND last AND (ids IS NULL OR id = ANY (ids)) AND rote.in_span(j, s);
    IF queued IS NOT NULL THEN
        PERFORM rote.read_again(queued, false);
    END IF;
    IF flagged IS NOT NULL THEN
        UPDATE rote.jobs SET suspect = true WHERE id = ANY (flagged);
        UPDATE rote.reports SET doubted = true WHERE batch_id = first / 1000000000;
    END IF;
    RETURN coalesce(cardinality(queued), 0) + coalesce(cardinality(flagged), 0);
END $$;
CREATE FUNCTION rote.drop_partition(first bigint) RETURNS boolean
    LANGUAGE plpgsql
    SET lock_timeout TO '3s'
    AS $_$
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
END $_$;
CREATE FUNCTION rote.expect_batches(n integer) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    SELECT rote.make_room((SELECT last_value + n FROM rote.batches_id_seq))
$$;
CREATE FUNCTION rote.expect_handover() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE rote.batches SET handover = 'pending', finished_at = NULL
    WHERE id = ANY (NEW.chain) AND source_batch = NEW.id AND handover = 'done';
    RETURN NULL;
END $$;
CREATE FUNCTION rote.expect_report() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        UPDATE rote.reports SET pending = true WHERE batch_id = NEW.id;
    -- As text, because json's operators refuse a \u0000 anywhere in the task.
    ELSIF replace(NEW.task::text, '\u0000', '\u0020')::jsonb ?| ARRAY['watch', 'notify'] THEN
        INSERT INTO rote.reports (batch_id) VALUES (NEW.id);
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION rote.has_room(batch bigint) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    SELECT EXISTS (SELECT FROM rote.partitions WHERE first_batch <= batch AND batch < end_batch)
$$;
CREATE TABLE rote.jobs (
    id bigint NOT NULL,
    batch_id bigint NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    state rote.job_state DEFAULT 'queued'::rote.job_state NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    retries smallint DEFAULT 0 NOT NULL,
    crashes smallint DEFAULT 0 NOT NULL,
    approved boolean DEFAULT false NOT NULL,
    suspect boolean DEFAULT false NOT NULL,
    hidden boolean DEFAULT false NOT NULL,
    model_calls integer DEFAULT 0 NOT NULL,
    prompt_tokens integer DEFAULT 0 NOT NULL,
    completion_tokens integer DEFAULT 0 NOT NULL,
    recipe_version integer,
    recipe_id bigint,
    worker_id bigint,
    started_at timestamp with time zone,
    intent_at timestamp with time zone,
    finished_at timestamp with time zone,
    finish_order bigint,
    url text NOT NULL,
    input json NOT NULL,
    meta json,
    source text,
    engine text,
    data json,
    evidence json,
    incomplete text,
    error_code text,
    error_message text,
    closes boolean DEFAULT false NOT NULL,
    canceled_attempt integer,
    same_as integer,
    rerun boolean DEFAULT false NOT NULL,
    kept text,
    page_key bytea,
    memo json,
    reading json,
    earlier text,
    earlier_at timestamp with time zone,
    CONSTRAINT job_state_rules CHECK ((((state = 'running'::rote.job_state) = (worker_id IS NOT NULL)) AND ((state >= 'succeeded'::rote.job_state) = (finished_at IS NOT NULL)) AND ((state >= 'succeeded'::rote.job_state) = (finish_order IS NOT NULL)) AND ((state <= 'succeeded'::rote.job_state) OR (error_code IS NOT NULL)) AND ((state = 'succeeded'::rote.job_state) OR (NOT (suspect OR hidden))) AND ((intent_at IS NULL) OR (state = ANY (ARRAY['running'::rote.job_state, 'succeeded'::rote.job_state, 'in_doubt'::rote.job_state])))))
)
PARTITION BY RANGE (id);
CREATE FUNCTION rote.in_span(j rote.jobs, s rote.bad_spans) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT j.recipe_id = s.recipe_id AND coalesce(j.recipe_version, 0) <= s.version AND j.finished_at >= s.since AND j.id >= s.from_job
       AND NOT j.hidden AND (j.state = 'succeeded' AND s.by_person OR j.state IN ('succeeded', 'failed') AND j.source = 'replay')
       AND (s.locators IS NULL OR (j.evidence->'fields')::jsonb @> ANY (s.locators))
$$;
CREATE FUNCTION rote.keep_open() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.finished_at := NULL;
    RETURN NEW;
END $$;
CREATE FUNCTION rote.lock_batches(ids bigint[]) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM FROM rote.batches WHERE id = ANY (ids) ORDER BY id FOR NO KEY UPDATE;
    RETURN FOUND;
END $$;
CREATE FUNCTION rote.loosen_objects() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO rote.loose_objects (folder_id, object) SELECT folder_id, object FROM gone WHERE object IS NOT NULL;
    RETURN NULL;
END $$;
CREATE FUNCTION rote.make_room(batch bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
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
END $_$;
CREATE FUNCTION rote.partition_bytes() RETURNS bigint
    LANGUAGE sql
    AS $$SELECT 512::bigint << 20$$;
CREATE FUNCTION rote.place_batch() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM rote.make_room(NEW.id);
    -- Its partition may have been dropped since its number was drawn.
    WHILE NOT rote.has_room(NEW.id) LOOP
        NEW.id := nextval('rote.batches_id_seq');
        PERFORM rote.make_room(NEW.id);
    END LOOP;
    RETURN NEW;
END $$;
CREATE FUNCTION rote.read_again(ids bigint[], to_close boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE rote.jobs SET state = 'queued', run_at = now(), finished_at = NULL, finish_order = NULL, retries = 0, closes = to_close,
        suspect = false, error_code = NULL, error_message = NULL,
        earlier = CASE WHEN data IS NULL THEN NULL WHEN suspect THEN 'suspect' WHEN to_close THEN 'closing' ELSE 'taken_back' END,
        earlier_at = CASE WHEN data IS NOT NULL THEN finished_at END,
        evidence = CASE WHEN data IS NOT NULL THEN evidence END, source = CASE WHEN data IS NOT NULL THEN source END,
        kept = CASE WHEN data IS NOT NULL THEN kept END
    WHERE id = ANY (ids);
END $$;
CREATE FUNCTION rote.restore_id() RETURNS text
    LANGUAGE sql STABLE
    AS $$
    SELECT nullif(xmin::text || '/' || tableoid::text, id) FROM rote.origin
$$;
CREATE FUNCTION rote.review(batch_ids bigint[], job_ids bigint[], recipes bigint[], versions integer[], enough integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE s rote.bad_spans; batch bigint; base bigint;
BEGIN
    FOR s IN SELECT b.* FROM unnest(recipes, versions) AS used(recipe, version), rote.bad_spans b
             WHERE b.recipe_id = used.recipe AND b.version >= used.version AND b.finder IS NULL LOOP
        PERFORM rote.distrust(s, min(id), max(id), array_agg(id), true) FROM unnest(job_ids) id GROUP BY id / 1000000000;
    END LOOP;
    FOR batch IN SELECT id FROM rote.batches WHERE id = ANY (batch_ids) AND finished_at = now() LOOP
        base := batch * 1000000000;
        PERFORM rote.distrust(b, base, base + 999999999, NULL, true) FROM rote.bad_spans b WHERE NOT applied;
        CONTINUE WHEN NOT EXISTS (SELECT FROM rote.batches WHERE id = batch AND finished_at IS NOT NULL AND replayed >= enough);
        PERFORM rote.read_again(array_agg(job), true) FROM (
            -- The batch is read once, and what was claimed and stored together is one row from then on.
            WITH stored AS MATERIALIZED (
                SELECT recipe_id, started_at, finished_at, closes, count(*) AS replays, max(id) AS job FROM rote.jobs
                WHERE id BETWEEN base AND base + 999999999
                  AND (closes OR state = 'succeeded' AND source = 'replay' AND recipe_id IS NOT NULL AND NOT hidden AND intent_at IS NULL)
                GROUP BY 1, 2, 3, 4
            ), checks AS MATERIALIZED (
                SELECT recipe_id, at, false AS closing FROM rote.audits WHERE job_id BETWEEN base AND base + 999999999
                UNION ALL
                SELECT recipe_id, started_at, true FROM stored WHERE closes
            ), checked AS MATERIALIZED (
                -- A closing job that failed before it knew its recipe stands for all of them.
                SELECT coalesce(jsonb_object_agg(coalesce(recipe_id, 0), at), '{}') AS until FROM (SELECT recipe_id, max(at) AS at FROM checks GROUP BY 1) latest
            ), unchecked AS (
                SELECT sum(replays) AS replays, (max(ARRAY[(extract(epoch FROM started_at) * 1000000)::bigint, job]))[2] AS job
                FROM stored, checked
                WHERE NOT closes AND finished_at >= greatest((until->>recipe_id::text)::timestamptz, (until->>'0')::timestamptz, '-infinity')
                GROUP BY recipe_id
            )
            SELECT job FROM unchecked WHERE replays >= enough
            UNION
            -- Replays that are spread over many sites close with one audit of the busiest.
            (SELECT job FROM unchecked WHERE (SELECT sum(replays) FROM unchecked) >= enough AND NOT EXISTS (SELECT FROM checks WHERE closing)
             ORDER BY replays DESC LIMIT 1)
        ) closing HAVING count(*) > 0;
    END LOOP;
END $$;
CREATE FUNCTION rote.steps_digest(stored json) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT sha256(convert_to(jsonb_build_array(t->'url', t->'goal', (
        SELECT jsonb_agg(step - '{accept,commit,expect,reject,repeatable,timeout,verify}'::text[] ORDER BY n)
        FROM jsonb_array_elements(t->'steps') WITH ORDINALITY AS s(step, n)
        WHERE step->'wait' IS NULL AND step - 'expect' <> '{}'))::text, 'UTF8'))
    FROM CAST(replace(stored::text, '\u0000', '\u0020') AS jsonb) t
$$;
CREATE FUNCTION rote.throughput_step(at timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$
    SELECT to_timestamp(floor(extract(epoch FROM at) / 10) * 10)
$$;
CREATE FUNCTION rote.total_batch() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    IF OLD.finished_at IS NOT NULL THEN
        PERFORM rote.add_to_totals(OLD, -1);
    END IF;
    IF NEW.finished_at IS NOT NULL THEN
        PERFORM rote.add_to_totals(NEW, 1);
    END IF;
    RETURN NULL;
END $$;
CREATE TABLE rote.approvals (
    id bigint NOT NULL,
    batch_id bigint NOT NULL,
    job_id bigint NOT NULL,
    shown text NOT NULL,
    request json NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    verdict text,
    decided_by text,
    decided_at timestamp with time zone,
    CONSTRAINT approvals_verdict_check CHECK ((verdict = ANY (ARRAY['approved'::text, 'refused'::text])))
);
ALTER TABLE rote.approvals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.approvals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.attempts (
    job_id bigint NOT NULL,
    attempt integer NOT NULL,
    worker text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone DEFAULT now() NOT NULL,
    state rote.job_state NOT NULL,
    source text,
    engine text,
    model_calls integer DEFAULT 0 NOT NULL,
    error_code text,
    error_message text,
    trace json
)
PARTITION BY RANGE (job_id);
CREATE TABLE rote.attempts_0 (
    job_id bigint NOT NULL,
    attempt integer NOT NULL,
    worker text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone DEFAULT now() NOT NULL,
    state rote.job_state NOT NULL,
    source text,
    engine text,
    model_calls integer DEFAULT 0 NOT NULL,
    error_code text,
    error_message text,
    trace json
);
CREATE TABLE rote.audits (
    id bigint NOT NULL,
    recipe_id bigint NOT NULL,
    version integer NOT NULL,
    job_id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    result text NOT NULL,
    differences text DEFAULT ''::text NOT NULL,
    flagged bigint DEFAULT 0 NOT NULL,
    CONSTRAINT audits_result_check CHECK ((result = ANY (ARRAY['passed'::text, 'exception'::text, 'retired'::text])))
);
ALTER TABLE rote.audits ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.audits_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE rote.bad_spans ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.bad_spans_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE rote.batches ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.changes (
    batch_id bigint NOT NULL,
    n bigint NOT NULL,
    change json NOT NULL
);
ALTER TABLE rote.changes ALTER COLUMN n ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.changes_n_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.corrections (
    recipe_id bigint NOT NULL,
    url text NOT NULL,
    data json NOT NULL,
    mistakes jsonb DEFAULT '[]'::jsonb NOT NULL
);
CREATE TABLE rote.crawled (
    batch_id bigint NOT NULL,
    page uuid NOT NULL,
    job_id bigint
);
CREATE TABLE rote.crawls (
    batch_id bigint NOT NULL,
    added bigint DEFAULT 0 NOT NULL,
    is_full boolean DEFAULT false NOT NULL
);
CREATE TABLE rote.exams (
    model text NOT NULL,
    subject text NOT NULL,
    edition integer NOT NULL,
    prompts text NOT NULL,
    mistake text NOT NULL,
    taken_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE rote.file_folders (
    id integer NOT NULL,
    name text NOT NULL,
    place text NOT NULL,
    origin text NOT NULL,
    after_file bigint NOT NULL
);
ALTER TABLE rote.file_folders ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.file_folders_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.files (
    id bigint NOT NULL,
    batch_id bigint NOT NULL,
    job_id bigint NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    data bytea,
    staged integer,
    folder_id integer,
    object text,
    size bigint,
    sha256 bytea,
    moving_until timestamp with time zone,
    CONSTRAINT files_in_one_place CHECK ((num_nulls(folder_id, object, size, sha256) =
CASE
    WHEN (data IS NULL) THEN 0
    ELSE 4
END)),
    CONSTRAINT files_kind_check CHECK ((kind = ANY (ARRAY['download'::text, 'screenshot'::text])))
);
ALTER TABLE rote.files ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.files_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE SEQUENCE rote.finish_order
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE rote.finished_totals (
    id bigint NOT NULL,
    queue text NOT NULL,
    batches bigint NOT NULL,
    total bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    in_doubt bigint NOT NULL,
    canceled bigint NOT NULL,
    replayed bigint NOT NULL,
    suspect bigint NOT NULL,
    skipped bigint NOT NULL,
    model_calls bigint NOT NULL,
    tokens bigint NOT NULL
);
ALTER TABLE rote.finished_totals ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.finished_totals_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.handovers (
    source_job bigint NOT NULL,
    batch_id bigint NOT NULL,
    finish_order bigint NOT NULL,
    suspect boolean NOT NULL,
    jobs bigint[] NOT NULL
);
CREATE TABLE rote.intents (
    job_id bigint NOT NULL,
    batch_id bigint NOT NULL,
    attempt integer NOT NULL,
    steps json NOT NULL,
    requests json NOT NULL,
    screenshot bytea,
    sent_before boolean DEFAULT false NOT NULL,
    more_to_send boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY rote.intents ALTER COLUMN screenshot SET STORAGE EXTERNAL;
CREATE TABLE rote.jobs_0 (
    id bigint NOT NULL,
    batch_id bigint NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    state rote.job_state DEFAULT 'queued'::rote.job_state NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    retries smallint DEFAULT 0 NOT NULL,
    crashes smallint DEFAULT 0 NOT NULL,
    approved boolean DEFAULT false NOT NULL,
    suspect boolean DEFAULT false NOT NULL,
    hidden boolean DEFAULT false NOT NULL,
    model_calls integer DEFAULT 0 NOT NULL,
    prompt_tokens integer DEFAULT 0 NOT NULL,
    completion_tokens integer DEFAULT 0 NOT NULL,
    recipe_version integer,
    recipe_id bigint,
    worker_id bigint,
    started_at timestamp with time zone,
    intent_at timestamp with time zone,
    finished_at timestamp with time zone,
    finish_order bigint,
    url text NOT NULL,
    input json NOT NULL,
    meta json,
    source text,
    engine text,
    data json,
    evidence json,
    incomplete text,
    error_code text,
    error_message text,
    closes boolean DEFAULT false NOT NULL,
    canceled_attempt integer,
    same_as integer,
    rerun boolean DEFAULT false NOT NULL,
    kept text,
    page_key bytea,
    memo json,
    reading json,
    earlier text,
    earlier_at timestamp with time zone,
    CONSTRAINT job_state_rules CHECK ((((state = 'running'::rote.job_state) = (worker_id IS NOT NULL)) AND ((state >= 'succeeded'::rote.job_state) = (finished_at IS NOT NULL)) AND ((state >= 'succeeded'::rote.job_state) = (finish_order IS NOT NULL)) AND ((state <= 'succeeded'::rote.job_state) OR (error_code IS NOT NULL)) AND ((state = 'succeeded'::rote.job_state) OR (NOT (suspect OR hidden))) AND ((intent_at IS NULL) OR (state = ANY (ARRAY['running'::rote.job_state, 'succeeded'::rote.job_state, 'in_doubt'::rote.job_state])))))
)
WITH (autovacuum_vacuum_scale_factor='0.05');
CREATE TABLE rote.leases (
    name text NOT NULL,
    holder bigint NOT NULL,
    held_until timestamp with time zone NOT NULL
);
CREATE TABLE rote.logins (
    name text NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    sealed bytea,
    signed_in_at timestamp with time zone,
    failure text,
    used text[] DEFAULT '{}'::text[] NOT NULL,
    code_until timestamp with time zone,
    sealed_code bytea,
    failures integer DEFAULT 0 NOT NULL
);
CREATE TABLE rote.loose_objects (
    id bigint NOT NULL,
    folder_id integer NOT NULL,
    object text NOT NULL,
    due timestamp with time zone DEFAULT now() NOT NULL,
    doomed boolean DEFAULT true NOT NULL
);
ALTER TABLE rote.loose_objects ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.loose_objects_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.migration_lock (
    lock_id bigint NOT NULL,
    locked boolean DEFAULT false NOT NULL,
    locked_at timestamp with time zone,
    locked_by text,
    lease_expires_at timestamp with time zone,
    updated_at timestamp with time zone
);
CREATE TABLE rote.migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE rote.migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME rote.migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.missed_pages (
    series_id bigint NOT NULL,
    page uuid NOT NULL,
    kind text NOT NULL,
    unread boolean NOT NULL
);
CREATE TABLE rote.origin (
    id text NOT NULL
);
CREATE TABLE rote.outbox (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    batch_id bigint NOT NULL,
    occurrence text NOT NULL,
    target text NOT NULL,
    type text NOT NULL,
    payload json NOT NULL,
    text text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    next_at timestamp with time zone DEFAULT now(),
    sent_at timestamp with time zone,
    error text
);
CREATE TABLE rote.outcomes (
    id bigint NOT NULL,
    task text NOT NULL,
    site text NOT NULL,
    step text NOT NULL,
    answer json NOT NULL,
    meaning text NOT NULL,
    quote text DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT outcomes_meaning_check CHECK ((meaning = ANY (ARRAY['saved'::text, 'refused'::text])))
);
ALTER TABLE rote.outcomes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.outcomes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.partitions (
    first_batch bigint NOT NULL,
    end_batch bigint NOT NULL,
    newest boolean DEFAULT true NOT NULL
);
CREATE TABLE rote.plans (
    id bigint NOT NULL,
    lesson bytea NOT NULL,
    task text NOT NULL,
    site text NOT NULL,
    instruction text NOT NULL,
    place integer NOT NULL,
    plan json NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE rote.plans ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.plans_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.pruned (
    batch_id bigint NOT NULL,
    jobs bigint NOT NULL
);
CREATE TABLE rote.recipe_versions (
    recipe_id bigint NOT NULL,
    version integer NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    reason text NOT NULL,
    recipe json NOT NULL
);
CREATE TABLE rote.recipes (
    id bigint NOT NULL,
    digest bytea NOT NULL,
    site text NOT NULL,
    task text NOT NULL,
    instruction text NOT NULL,
    version integer DEFAULT 0 NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    learner bigint,
    learner_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    replays bigint DEFAULT 0 NOT NULL,
    audits_from bigint DEFAULT 0 NOT NULL,
    next_audit bigint DEFAULT 25 NOT NULL,
    vouched_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    examples_batch bigint DEFAULT 0 NOT NULL,
    false_validators boolean DEFAULT false NOT NULL
);
ALTER TABLE rote.recipes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.recipes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.reports (
    batch_id bigint NOT NULL,
    schedule text,
    exports text[] DEFAULT '{}'::text[] NOT NULL,
    format text DEFAULT ''::text NOT NULL,
    pending boolean DEFAULT true NOT NULL,
    summary json,
    doubted boolean DEFAULT false NOT NULL
);
CREATE TABLE rote.resolutions (
    batch_id bigint NOT NULL,
    job_id bigint NOT NULL,
    took_effect boolean NOT NULL,
    decided_by text NOT NULL,
    decided_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE VIEW rote.results AS
 SELECT j.id,
    j.batch_id AS batch,
    b.name AS task,
    j.input,
    j.url,
        CASE
            WHEN j.suspect THEN 'suspect'::text
            WHEN ((j.state = 'succeeded'::rote.job_state) AND (j.source = 'skipped'::text)) THEN 'skipped'::text
            ELSE (j.state)::text
        END AS status,
    j.data,
    j.error_code,
    j.error_message,
    j.source,
    j.engine,
    j.model_calls,
    j.prompt_tokens,
    j.completion_tokens,
    j.incomplete,
    j.suspect,
    j.finished_at,
        CASE
            WHEN (j.state = 'failed'::rote.job_state) THEN (j.evidence -> 'partial'::text)
            ELSE NULL::json
        END AS partial,
    j.kept
   FROM (rote.jobs j
     JOIN rote.batches b ON ((b.id = j.batch_id)))
  WHERE ((j.finish_order IS NOT NULL) AND (NOT j.hidden))
UNION ALL
 SELECT j.id,
    j.batch_id AS batch,
    b.name AS task,
    j.input,
    j.url,
        CASE
            WHEN (j.earlier = 'closing'::text) THEN 'succeeded'::text
            ELSE 'suspect'::text
        END AS status,
    j.data,
    NULL::text AS error_code,
    NULL::text AS error_message,
    j.source,
    j.engine,
    j.model_calls,
    j.prompt_tokens,
    j.completion_tokens,
    j.incomplete,
    (j.earlier <> 'closing'::text) AS suspect,
    j.earlier_at AS finished_at,
    NULL::json AS partial,
    j.kept
   FROM (rote.jobs j
     JOIN rote.batches b ON ((b.id = j.batch_id)))
  WHERE ((j.earlier_at IS NOT NULL) AND (j.finished_at IS NULL));
CREATE TABLE rote.row_marks (
    job_id bigint NOT NULL,
    digest uuid NOT NULL,
    copy integer DEFAULT 1 NOT NULL,
    task_id integer NOT NULL,
    attempt integer,
    contents bytea
);
CREATE TABLE rote.samples (
    id bigint NOT NULL,
    recipe_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    origin text NOT NULL,
    url text NOT NULL,
    retired boolean DEFAULT false NOT NULL,
    example_url text,
    example_digest text,
    body bytea NOT NULL,
    family integer DEFAULT 0 NOT NULL,
    task text,
    CONSTRAINT samples_origin_check CHECK ((origin = ANY (ARRAY['model'::text, 'example'::text, 'replay'::text, 'values'::text])))
);
ALTER TABLE rote.samples ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.samples_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.schedule_rows (
    schedule text NOT NULL,
    n bigint NOT NULL,
    input json NOT NULL
);
CREATE TABLE rote.schedules (
    name text NOT NULL,
    task json NOT NULL,
    plan json NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    next_at timestamp with time zone NOT NULL,
    revision uuid DEFAULT gen_random_uuid() NOT NULL
);
CREATE TABLE rote.secrets (
    variable text NOT NULL,
    hosts text[] NOT NULL,
    sealed bytea NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    code_used_until timestamp with time zone
);
CREATE TABLE rote.seen_records (
    series_id bigint NOT NULL,
    key uuid NOT NULL,
    page uuid NOT NULL,
    origin uuid NOT NULL,
    digest uuid NOT NULL,
    removed boolean DEFAULT false NOT NULL,
    url text NOT NULL,
    input json NOT NULL,
    data json NOT NULL
);
CREATE TABLE rote.series (
    id bigint NOT NULL,
    name text NOT NULL,
    last_batch bigint DEFAULT 0 NOT NULL,
    layout uuid,
    health json DEFAULT '{}'::json NOT NULL
);
ALTER TABLE rote.series ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.series_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.task_names (
    id integer NOT NULL,
    name text NOT NULL,
    steps bytea NOT NULL,
    chosen boolean NOT NULL,
    lineage text NOT NULL
);
ALTER TABLE rote.task_names ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.task_names_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE rote.throughput (
    batch_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    canceled bigint NOT NULL,
    replayed bigint NOT NULL,
    model_calls bigint NOT NULL,
    tokens bigint NOT NULL,
    unsound bigint DEFAULT 0 NOT NULL
);
CREATE TABLE rote.ticks (
    schedule text NOT NULL,
    at timestamp with time zone NOT NULL,
    batch_id bigint,
    note text
);
CREATE TABLE rote.tokens (
    name text NOT NULL,
    hash bytea NOT NULL,
    read_only boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE rote.too_deep (
    batch_id bigint NOT NULL,
    page uuid NOT NULL,
    kept_out_by text DEFAULT 'max_depth'::text NOT NULL
);
CREATE TABLE rote.unknown_outcomes (
    job_id bigint NOT NULL,
    attempt integer NOT NULL,
    batch_id bigint NOT NULL,
    task text NOT NULL,
    site text NOT NULL,
    step text NOT NULL,
    answer json NOT NULL
);
CREATE TABLE rote.webhook_keys (
    key bytea NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE rote.workers (
    id bigint NOT NULL,
    name text NOT NULL,
    queues text[] NOT NULL,
    batch_id bigint,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    lease_until timestamp with time zone NOT NULL,
    running integer DEFAULT 0 NOT NULL,
    report json
);
ALTER TABLE rote.workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rote.workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY rote.attempts ATTACH PARTITION rote.attempts_0 FOR VALUES FROM ('0') TO ('8000000000');
ALTER TABLE ONLY rote.jobs ATTACH PARTITION rote.jobs_0 FOR VALUES FROM ('0') TO ('8000000000');
INSERT INTO rote.attempts_0 VALUES (2000000001, 1, 'vm:10165', '2026-12-31 23:39:17.78014+00', '2026-12-31 23:39:18.695239+00', 'succeeded', 'model', 'browser', 1, NULL, NULL, '[{"step":"step 1 (Type {{name}} into the name field)","source":"model","candidates":3,"chosen":["fill textbox \"Name\" with \"{{name}}\""],"log":["fill textbox \"Name\""],"ms":100},{"step":"step 2 (fill \"Password\")","log":["fill \"Password\""],"ms":112},{"step":"step 3 (click \"Save\")","log":["click \"Save\""],"ms":211}]');
INSERT INTO rote.batches OVERRIDING SYSTEM VALUE VALUES (1, 'kettles', '{"name":"kettles","url":"http://127.0.0.1:8711/p/{{n}}","extract":"The kettle","schema":{"type":"object","required":["name","price"],"properties":{"name":{"type":"string"},"price":{"type":"number"}}},"render":"never","watch":{},"rate":"unlimited","robots":false,"proxy":"http://proxy.invalid"}', 'default', 'normal', false, '127.0.0.1:8711', NULL, '\xa6964b11769bc0587164670c4ef541cea453cd776a80a6b3096e1e40df01937d', NULL, '2026-12-31 23:39:17.602262+00', '2026-12-31 23:39:17.663209+00', 6, 6, 0, 0, 0, 3, 0, 0, 3, 618, 45, 0, '\xa6964b11769bc0587164670c4ef541cea453cd776a80a6b3096e1e40df01937d', false, NULL, false, NULL, NULL, NULL, NULL, false, 0);
INSERT INTO rote.batches OVERRIDING SYSTEM VALUE VALUES (2, 'form', '{"name":"form","url":"http://127.0.0.1:8711/form","robots":false,"proxy":"http://proxy.invalid","key":"name","steps":[{"act":"Type {{name}} into the name field"},{"fill":{"label":"Password"},"value":"{{secret.password}}"},{"click":{"text":"Save"},"expect":{"text":"Saved"},"commit":true}],"login":{"name":"office"}}', 'default', 'normal', true, '127.0.0.1:8711', NULL, '\xee0e89f1406008c2cdc093a552ef55d03d29badaf12f7d16aeb8597dd8eda6dd', NULL, '2026-12-31 23:39:17.758643+00', '2026-12-31 23:39:18.695239+00', 1, 1, 0, 0, 0, 0, 0, 0, 1, 710, 18, 0, '\xee0e89f1406008c2cdc093a552ef55d03d29badaf12f7d16aeb8597dd8eda6dd', false, NULL, false, NULL, NULL, NULL, NULL, false, 0);
INSERT INTO rote.batches OVERRIDING SYSTEM VALUE VALUES (3, 'kettles', '{"name":"kettles","url":"http://127.0.0.1:8711/p/{{n}}","extract":"The kettle","schema":{"type":"object","required":["name","price"],"properties":{"name":{"type":"string"},"price":{"type":"number"}}},"render":"never","watch":{},"rate":"unlimited","robots":false,"proxy":"http://proxy.invalid"}', 'default', 'normal', false, '127.0.0.1:8711', NULL, '\xa6964b11769bc0587164670c4ef541cea453cd776a80a6b3096e1e40df01937d', NULL, '2026-12-31 23:39:18.819744+00', NULL, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '\xa6964b11769bc0587164670c4ef541cea453cd776a80a6b3096e1e40df01937d', false, NULL, false, NULL, NULL, NULL, NULL, false, 0);
INSERT INTO rote.finished_totals OVERRIDING SYSTEM VALUE VALUES (1, 'default', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO rote.finished_totals OVERRIDING SYSTEM VALUE VALUES (2, 'default', -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO rote.finished_totals OVERRIDING SYSTEM VALUE VALUES (3, 'default', 1, 6, 6, 0, 0, 0, 3, 0, 0, 3, 663);
INSERT INTO rote.finished_totals OVERRIDING SYSTEM VALUE VALUES (4, 'default', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO rote.finished_totals OVERRIDING SYSTEM VALUE VALUES (5, 'default', -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO rote.finished_totals OVERRIDING SYSTEM VALUE VALUES (6, 'default', 1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 728);
INSERT INTO rote.finished_totals OVERRIDING SYSTEM VALUE VALUES (7, 'default', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO rote.finished_totals OVERRIDING SYSTEM VALUE VALUES (8, 'default', -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
INSERT INTO rote.jobs_0 VALUES (1000000006, 1, '2026-12-31 23:39:17.602262+00', 'succeeded', 1, 0, 0, false, false, false, 1, 206, 15, 1, 1, NULL, '2026-12-31 23:39:17.626238+00', NULL, '2026-12-31 23:39:17.663209+00', 1, 'http://127.0.0.1:8711/p/6', '{"n":"6"}', NULL, 'model', 'http', '{"name":"Kettle no. 6","price":26.5}', '{"asked":"the recipe has yet to be confirmed on enough pages","fields":[{"field":"name","element":"h1"},{"field":"price","element":"b.price","text":"$26.50"}]}', NULL, NULL, NULL, false, NULL, NULL, true, NULL, '\xd7d98f6302730a0b124bd0ddee926f898b8e4f88', '{"view":"_NByOWR97mzpzuoW","basis":"R_lcKEmBP-v8nRZ7"}', NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (1000000001, 1, '2026-12-31 23:39:17.602262+00', 'succeeded', 1, 0, 0, false, false, false, 1, 206, 15, 2, 1, NULL, '2026-12-31 23:39:17.626238+00', NULL, '2026-12-31 23:39:17.663209+00', 2, 'http://127.0.0.1:8711/p/1', '{"n":"1"}', NULL, 'model', 'http', '{"name":"Kettle no. 1","price":21.5}', '{"asked":"the recipe has yet to be confirmed on enough pages","fields":[{"field":"name","element":"h1"},{"field":"price","element":"b.price","text":"$21.50"}]}', NULL, NULL, NULL, false, NULL, NULL, true, NULL, '\xd7d98f6302730a0be67f3f5d964eff893bb3f372', '{"view":"4a_8HoUYPa8oraMn","basis":"R_lcKEmBP-v8nRZ7"}', NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (1000000002, 1, '2026-12-31 23:39:17.602262+00', 'succeeded', 1, 0, 0, false, false, false, 1, 206, 15, 3, 1, NULL, '2026-12-31 23:39:17.626238+00', NULL, '2026-12-31 23:39:17.663209+00', 3, 'http://127.0.0.1:8711/p/2', '{"n":"2"}', NULL, 'model', 'http', '{"name":"Kettle no. 2","price":22.5}', '{"asked":"the recipe has yet to be confirmed on enough pages","fields":[{"field":"name","element":"h1"},{"field":"price","element":"b.price","text":"$22.50"}]}', NULL, NULL, NULL, false, NULL, NULL, true, NULL, '\xd7d98f6302730a0bc7ca43fff2f7ba5a9ddbc6dd', '{"view":"61DiBNq7ge24LpI_","basis":"R_lcKEmBP-v8nRZ7"}', NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (1000000003, 1, '2026-12-31 23:39:17.602262+00', 'succeeded', 1, 0, 0, false, false, false, 0, 0, 0, 3, 1, NULL, '2026-12-31 23:39:17.626238+00', NULL, '2026-12-31 23:39:17.663209+00', 4, 'http://127.0.0.1:8711/p/3', '{"n":"3"}', NULL, 'replay', 'http', '{"name":"Kettle no. 3","price":23.5}', '{"fields":[{"field":"name","element":"h1","agreed":1},{"field":"price","element":"b.price","text":"$23.50","agreed":7}]}', NULL, NULL, NULL, false, NULL, NULL, true, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (1000000005, 1, '2026-12-31 23:39:17.602262+00', 'succeeded', 1, 0, 0, false, false, false, 0, 0, 0, 3, 1, NULL, '2026-12-31 23:39:17.626238+00', NULL, '2026-12-31 23:39:17.663209+00', 5, 'http://127.0.0.1:8711/p/5', '{"n":"5"}', NULL, 'replay', 'http', '{"name":"Kettle no. 5","price":25.5}', '{"fields":[{"field":"name","element":"h1","agreed":1},{"field":"price","element":"b.price","text":"$25.50","agreed":7}]}', NULL, NULL, NULL, false, NULL, NULL, true, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (1000000004, 1, '2026-12-31 23:39:17.602262+00', 'succeeded', 1, 0, 0, false, false, false, 0, 0, 0, 3, 1, NULL, '2026-12-31 23:39:17.626238+00', NULL, '2026-12-31 23:39:17.663209+00', 6, 'http://127.0.0.1:8711/p/4', '{"n":"4"}', NULL, 'replay', 'http', '{"name":"Kettle no. 4","price":24.5}', '{"fields":[{"field":"name","element":"h1","agreed":1},{"field":"price","element":"b.price","text":"$24.50","agreed":7}]}', NULL, NULL, NULL, false, NULL, NULL, true, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (2000000001, 2, '2026-12-31 23:39:17.758643+00', 'succeeded', 1, 0, 0, false, false, false, 1, 710, 18, NULL, NULL, NULL, '2026-12-31 23:39:17.78014+00', '2026-12-31 23:39:18.601914+00', '2026-12-31 23:39:18.695239+00', 7, 'http://127.0.0.1:8711/form', '{"name":"Alder"}', NULL, 'model', 'browser', '{}', NULL, NULL, NULL, NULL, false, NULL, NULL, true, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (3000000001, 3, '2026-12-31 23:39:18.819744+00', 'queued', 0, 0, 0, false, false, false, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'http://127.0.0.1:8711/p/1', '{"n":"1"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (3000000002, 3, '2026-12-31 23:39:18.819744+00', 'queued', 0, 0, 0, false, false, false, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'http://127.0.0.1:8711/p/2', '{"n":"2"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (3000000003, 3, '2026-12-31 23:39:18.819744+00', 'queued', 0, 0, 0, false, false, false, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'http://127.0.0.1:8711/p/3', '{"n":"3"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (3000000004, 3, '2026-12-31 23:39:18.819744+00', 'queued', 0, 0, 0, false, false, false, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'http://127.0.0.1:8711/p/4', '{"n":"4"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (3000000005, 3, '2026-12-31 23:39:18.819744+00', 'queued', 0, 0, 0, false, false, false, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'http://127.0.0.1:8711/p/5', '{"n":"5"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.jobs_0 VALUES (3000000006, 3, '2026-12-31 23:39:18.819744+00', 'queued', 0, 0, 0, false, false, false, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'http://127.0.0.1:8711/p/6', '{"n":"6"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO rote.logins VALUES ('office', 1, '\x5f8148a8ad271f231769a8b69fcfe88731b74e2e2441d1cf583014833652dbba61ff115cad311ef0ac64b9e8bc894d281a1ed92521c215ad16c0a1336d6f266a484323173755dba60651c7e555c8dfae10ec0dec24a03e1816b4addbaa57cd8280ba44e030c8894aca6db319877450470c2d5876ed8de2f1e0d5998925402393c8d4d71ee3a64cc5c12a20a6fa555d6c42cd8a96265b0ffb8e7e10f48d8ff10b6cbb1d534eb703dc22006b552f4c57a6509e2613ef05397493a3c51acb90cd67761a', '2026-12-31 23:39:17.525575+00', NULL, '{}', NULL, NULL, 0);
INSERT INTO rote.migration_lock VALUES (4097083626, false, NULL, NULL, NULL, '2026-12-31 23:39:17.292259+00');
INSERT INTO rote.migrations VALUES (1, 0, true, '2026-12-31 23:39:17.090848');
INSERT INTO rote.migrations VALUES (2, 1, true, '2026-12-31 23:39:17.095202');
INSERT INTO rote.migrations VALUES (3, 2, true, '2026-12-31 23:39:17.117524');
INSERT INTO rote.migrations VALUES (4, 3, true, '2026-12-31 23:39:17.128247');
INSERT INTO rote.migrations VALUES (5, 4, true, '2026-12-31 23:39:17.136621');
INSERT INTO rote.migrations VALUES (6, 5, true, '2026-12-31 23:39:17.159478');
INSERT INTO rote.migrations VALUES (7, 6, true, '2026-12-31 23:39:17.163234');
INSERT INTO rote.migrations VALUES (8, 7, true, '2026-12-31 23:39:17.172929');
INSERT INTO rote.migrations VALUES (9, 8, true, '2026-12-31 23:39:17.213855');
INSERT INTO rote.migrations VALUES (10, 9, true, '2026-12-31 23:39:17.214606');
INSERT INTO rote.migrations VALUES (11, 10, true, '2026-12-31 23:39:17.215424');
INSERT INTO rote.migrations VALUES (12, 11, true, '2026-12-31 23:39:17.217454');
INSERT INTO rote.migrations VALUES (13, 12, true, '2026-12-31 23:39:17.222131');
INSERT INTO rote.migrations VALUES (14, 13, true, '2026-12-31 23:39:17.223575');
INSERT INTO rote.migrations VALUES (15, 14, true, '2026-12-31 23:39:17.225185');
INSERT INTO rote.migrations VALUES (16, 15, true, '2026-12-31 23:39:17.229763');
INSERT INTO rote.migrations VALUES (17, 16, true, '2026-12-31 23:39:17.237094');
INSERT INTO rote.migrations VALUES (18, 17, true, '2026-12-31 23:39:17.245912');
INSERT INTO rote.migrations VALUES (19, 18, true, '2026-12-31 23:39:17.247378');
INSERT INTO rote.migrations VALUES (20, 19, true, '2026-12-31 23:39:17.275447');
INSERT INTO rote.migrations VALUES (21, 20, true, '2026-12-31 23:39:17.283699');
INSERT INTO rote.origin VALUES ('736/16909');
INSERT INTO rote.partitions VALUES (0, 8, true);
INSERT INTO rote.plans OVERRIDING SYSTEM VALUE VALUES (1, '\x8cb3ad9368e33723a4929fd6e546fe68c489ce449af4ce45902f5ce4e5c37c9b', 'form', 'http://127.0.0.1:8711', 'Type {{name}} into the name field', 0, '{"actions":[{"method":"fill","element":{"role":"textbox","name":"Name","field":"name"},"value":"{{name}}"}],"bases":[{}]}', '2026-12-31 23:39:18.358231+00');
INSERT INTO rote.recipe_versions VALUES (1, 1, '2026-12-31 23:39:17.640308+00', 'the recipe has yet to be confirmed on enough pages', '{"format":2,"families":[{"raw":{"fields":{"name":{"layouts":[{"places":[{"finders":[{"path":[{"tag":"body","deep":true},{"tag":"h1"}]}],"readers":[{}],"traits":{"beside":["p"],"class":["h1"],"label":[""],"nesting":[""],"type":[":words"],"wording":["A a. 9"]}}],"hits":1}]},"price":{"layouts":[{"places":[{"finders":[{"path":[{"tag":"b"}],"label":"Price"},{"path":[{"tag":"b","class":"price"}]},{"path":[{"tag":"body"},{"tag":"p"},{"tag":"b","class":"price"}]}],"readers":[{"as":"number","style":"."}],"traits":{"after":[""],"class":[".price"],"discount":["b.price"],"format":["$#"],"label":["Price"],"lookalikes":["0"],"nesting":[""],"numbers":["1"],"unit":["$"]}}],"hits":1}]}},"filled":["name","price"],"kinds":{"name":[[3516398079],[489394144]],"price":[[3827465760],[2218771011]]},"around":{}}}]}');
INSERT INTO rote.recipe_versions VALUES (1, 2, '2026-12-31 23:39:17.649505+00', 'the recipe has yet to be confirmed on enough pages', '{"format":2,"families":[{"raw":{"fields":{"name":{"layouts":[{"places":[{"finders":[{"path":[{"tag":"body","deep":true},{"tag":"h1"}]}],"readers":[{}],"traits":{"beside":["p"],"class":["h1"],"label":[""],"nesting":[""],"type":[":words"],"wording":["A a. 9"]}}],"hits":2}]},"price":{"layouts":[{"places":[{"finders":[{"path":[{"tag":"b"}],"label":"Price"},{"path":[{"tag":"b","class":"price"}]},{"path":[{"tag":"body"},{"tag":"p"},{"tag":"b","class":"price"}]}],"readers":[{"as":"number","style":"."}],"traits":{"after":[""],"class":[".price"],"discount":["b.price"],"format":["$#"],"label":["Price"],"lookalikes":["0"],"nesting":[""],"numbers":["1"],"unit":["$"]}}],"hits":2}]}},"lively":["name","price"],"filled":["name","price"],"kinds":{"name":[[3466065222,3516398079],[489394144]],"price":[[1414960297,3827465760],[2218771011]]},"around":{}}}]}');
INSERT INTO rote.recipe_versions VALUES (1, 3, '2026-12-31 23:39:17.657232+00', 'the recipe has yet to be confirmed on enough pages', '{"format":2,"families":[{"raw":{"fields":{"name":{"layouts":[{"places":[{"finders":[{"path":[{"tag":"body","deep":true},{"tag":"h1"}]}],"readers":[{}],"traits":{"beside":["p"],"class":["h1"],"label":[""],"nesting":[""],"type":[":words"],"wording":["A a. 9"]}}],"hits":3,"trusted":true}]},"price":{"layouts":[{"places":[{"finders":[{"path":[{"tag":"b"}],"label":"Price"},{"path":[{"tag":"b","class":"price"}]},{"path":[{"tag":"body"},{"tag":"p"},{"tag":"b","class":"price"}]}],"readers":[{"as":"number","style":"."}],"traits":{"after":[""],"class":[".price"],"discount":["b.price"],"format":["$#"],"label":["Price"],"lookalikes":["0"],"nesting":[""],"numbers":["1"],"unit":["$"]}}],"hits":3,"trusted":true}]}},"lively":["name","price"],"filled":["name","price"],"kinds":{"name":[[3449287603,3466065222,3516398079],[489394144]],"price":[[1414960297,2536673516,3827465760],[2218771011]]},"around":{}}}]}');
INSERT INTO rote.recipes OVERRIDING SYSTEM VALUE VALUES (1, '\x6e89488346277ec05b8e333651294e93de8c7b0b297cf7199d3d37118e3f0ca2', 'http://127.0.0.1:8711', 'kettles', 'The kettle', 3, 3, NULL, '-infinity', 3, 0, 25, '2026-12-31 23:39:17.629071+00', '2026-12-31 23:39:17.657232+00', 0, false);
INSERT INTO rote.reports VALUES (1, NULL, '{}', '', false, '{"added":0,"removed":0,"changed":0,"gone":0,"baseline":true}', false);
INSERT INTO rote.reports VALUES (3, NULL, '{}', '', true, NULL, false);
INSERT INTO rote.row_marks VALUES (2000000001, '0666b9f6-5e1f-81d2-d992-b17dcd8b258f', 1, 1, 1, NULL);
INSERT INTO rote.row_marks VALUES (2000000001, 'bf2d13c0-9ca7-976e-4d70-bdf0bd16d6a2', 1, 1, 1, '\x2284f5c4bae453bcd23af6be7533afe8bcd4327d55306b9f5b15499745c17be2');
INSERT INTO rote.samples OVERRIDING SYSTEM VALUE VALUES (1, 1, '2026-12-31 23:39:17.640308+00', 'model', 'http://127.0.0.1:8711/p/6', false, NULL, NULL, '\x1f8b08000000000000ff5c90c16a03211884ef7d8a30f428baa6d484ff157ae93de460e2df66c155712da12cbe7bb136db909bccf78d232e8879fc1c03085374ec2190ed15b4e02b7b102ea524524a6f77729083d4b4df69ad92321008d1f10c3a2ce05f736aed00da57f117b17510f86847dcc25374dfdd331d9d5674d11de87b504078e3523c6f42941bb3daa9cb2f8ff27b1ecf4cff7b10b0a003cedece330452e338de2f5dd7f2f3d6c8d701f558059c2db6fd44b0133f3ee2760d35bfd6a79f000000ffffe7cde40c48010000', 0, NULL);
INSERT INTO rote.samples OVERRIDING SYSTEM VALUE VALUES (2, 1, '2026-12-31 23:39:17.649505+00', 'model', 'http://127.0.0.1:8711/p/1', false, NULL, NULL, '\x1f8b08000000000000ff5c90c16a03211445f7fd8a70e9529c79296dc2fb856eba0f5998f8da0c382a8e2594c17f2fd666126627f79ceb156784347c0d1e8c3158715048e60a9ef19d1c18979c23771d6d77bad7bd26deef88bad811147cb032810f33e4cf1c6bdb83f745fd47622c143eeb11b7f014ec4ff3de1a3a2de8420dd023c860bc4bce4e363ee80d2d766cf2cb5afe48c359f8be0705033ee0eccc344121568ee3e3d275293f6f49bff628c7a2604d36f527bc1965fd88db355cfd529e7e030000fffff8d0324d48010000', 0, NULL);
INSERT INTO rote.samples OVERRIDING SYSTEM VALUE VALUES (3, 1, '2026-12-31 23:39:17.657232+00', 'model', 'http://127.0.0.1:8711/p/2', false, NULL, NULL, '\x1f8b08000000000000ff5c90c16a03211884ef7d8a30f428ba5ada84ff157ae93de460e2df66c155712da12cbe7bb1369b909bccf78d232e8879fc1a03085374ec2190ed05b4e03b7b10cea524524a9bad1ce42035edb65aaba40c0442743c83f60bf8cf9c5a3b807655fc476c1d043edb11d7f018dd4ff7de3a3aaee8ac3bd0f7a080f0cea578de84283766b553975f1ee58f3c9e986e7b10b0a03d4edece330452e338dc2f5dd6f2b331f275403d5401678b6d3f11ecc48f8fb85e43cdaff5e9370000ffff43dc4c6048010000', 0, NULL);
INSERT INTO rote.schedule_rows VALUES ('kettles', 1, '{"n":"1"}');
INSERT INTO rote.schedule_rows VALUES ('kettles', 2, '{"n":"2"}');
INSERT INTO rote.schedule_rows VALUES ('kettles', 3, '{"n":"3"}');
INSERT INTO rote.schedule_rows VALUES ('kettles', 4, '{"n":"4"}');
INSERT INTO rote.schedule_rows VALUES ('kettles', 5, '{"n":"5"}');
INSERT INTO rote.schedule_rows VALUES ('kettles', 6, '{"n":"6"}');
INSERT INTO rote.schedules VALUES ('kettles', '{"name":"kettles","url":"http://127.0.0.1:8711/p/{{n}}","extract":"The kettle","schema":{"type":"object","required":["name","price"],"properties":{"name":{"type":"string"},"price":{"type":"number"}}},"render":"never","watch":{},"rate":"unlimited","robots":false,"proxy":"http://proxy.invalid"}', '{"cron":"0 7 * * *","time_zone":"Europe/Oslo","queue":"default","priority":"normal"}', false, '2027-01-01 06:00:00+00', '624a46b7-3a54-4ef2-9203-ab6c6121ef75');
INSERT INTO rote.secrets VALUES ('secret.password', '{127.0.0.1}', '\x5fea3531b77023d5bf4f1ad51da6ac2a23efc70cfe29b0319f43ff73267d720e7981ba7504ad20', '2026-12-31 23:39:17.463521+00', NULL);
INSERT INTO rote.seen_records VALUES (1, '0f4fec3b-8054-b0ad-aacc-ded17f901248', '0f4fec3b-8054-b0ad-aacc-ded17f901248', '0f4fec3b-8054-b0ad-aacc-ded17f901248', 'b35dea1d-c1f6-4c6d-e827-1ac5abecb9f1', false, 'http://127.0.0.1:8711/p/4', '{"n":"4"}', '{"name":"Kettle no. 4","price":24.5}');
INSERT INTO rote.seen_records VALUES (1, '124bd0dd-ee92-6f89-8b8e-4f88d125bd04', '124bd0dd-ee92-6f89-8b8e-4f88d125bd04', '124bd0dd-ee92-6f89-8b8e-4f88d125bd04', 'fb743046-4bb6-a3ed-a9f5-a55ad0de4a12', false, 'http://127.0.0.1:8711/p/6', '{"n":"6"}', '{"name":"Kettle no. 6","price":26.5}');
INSERT INTO rote.seen_records VALUES (1, '48f1dd40-e245-6177-6b40-61a5513bcc31', '48f1dd40-e245-6177-6b40-61a5513bcc31', '48f1dd40-e245-6177-6b40-61a5513bcc31', '0abb5b32-2f7a-3f8d-3ee0-27b575197511', false, 'http://127.0.0.1:8711/p/5', '{"n":"5"}', '{"name":"Kettle no. 5","price":25.5}');
INSERT INTO rote.seen_records VALUES (1, 'c7ca43ff-f2f7-ba5a-9ddb-c6dd195adfe6', 'c7ca43ff-f2f7-ba5a-9ddb-c6dd195adfe6', 'c7ca43ff-f2f7-ba5a-9ddb-c6dd195adfe6', '2a63b0b7-aae6-5eba-283a-cb5cafa54dcc', false, 'http://127.0.0.1:8711/p/2', '{"n":"2"}', '{"name":"Kettle no. 2","price":22.5}');
INSERT INTO rote.seen_records VALUES (1, 'e67f3f5d-964e-ff89-3bb3-f372e0f09f87', 'e67f3f5d-964e-ff89-3bb3-f372e0f09f87', 'e67f3f5d-964e-ff89-3bb3-f372e0f09f87', '5267ac85-5d90-61a2-e348-707c5266cea9', false, 'http://127.0.0.1:8711/p/1', '{"n":"1"}', '{"name":"Kettle no. 1","price":21.5}');
INSERT INTO rote.seen_records VALUES (1, 'f53b126f-4133-ba6d-fead-4f936b1f4dbb', 'f53b126f-4133-ba6d-fead-4f936b1f4dbb', 'f53b126f-4133-ba6d-fead-4f936b1f4dbb', '5f74dd94-0877-ab28-85f0-8659e889fca7', false, 'http://127.0.0.1:8711/p/3', '{"n":"3"}', '{"name":"Kettle no. 3","price":23.5}');
INSERT INTO rote.series OVERRIDING SYSTEM VALUE VALUES (1, 'task kettles', 1, '5de426c5-68ea-4539-4b40-c635a697b5fd', '{"filled":["name","price"]}');
INSERT INTO rote.task_names OVERRIDING SYSTEM VALUE VALUES (1, 'form', '\x933394e66320a7ddda858e8868f3f349578d492bc4382f8ea6dda0ae0bc9f4ce', false, 'form');
INSERT INTO rote.throughput VALUES (1, '2026-12-31 23:39:10+00', 6, 0, 0, 3, 3, 663, 0);
INSERT INTO rote.throughput VALUES (2, '2026-12-31 23:39:10+00', 1, 0, 0, 0, 1, 728, 0);
INSERT INTO rote.webhook_keys VALUES ('\xc879a1e7471a8e3a5758cf36588b34b63683a6e5920b9255943a5300d994e4c8', NULL);
SELECT pg_catalog.setval('rote.approvals_id_seq', 1, false);
SELECT pg_catalog.setval('rote.audits_id_seq', 1, false);
SELECT pg_catalog.setval('rote.bad_spans_id_seq', 1, false);
SELECT pg_catalog.setval('rote.batches_id_seq', 3, true);
SELECT pg_catalog.setval('rote.changes_n_seq', 1, false);
SELECT pg_catalog.setval('rote.file_folders_id_seq', 1, false);
SELECT pg_catalog.setval('rote.files_id_seq', 1, false);
SELECT pg_catalog.setval('rote.finish_order', 7, true);
SELECT pg_catalog.setval('rote.finished_totals_id_seq', 8, true);
SELECT pg_catalog.setval('rote.loose_objects_id_seq', 1, false);
SELECT pg_catalog.setval('rote.migrations_id_seq', 21, true);
SELECT pg_catalog.setval('rote.outcomes_id_seq', 1, false);
SELECT pg_catalog.setval('rote.plans_id_seq', 1, true);
SELECT pg_catalog.setval('rote.recipes_id_seq', 1, true);
SELECT pg_catalog.setval('rote.samples_id_seq', 3, true);
SELECT pg_catalog.setval('rote.series_id_seq', 1, true);
SELECT pg_catalog.setval('rote.task_names_id_seq', 1, true);
SELECT pg_catalog.setval('rote.workers_id_seq', 2, true);
ALTER TABLE ONLY rote.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (job_id, attempt);
ALTER TABLE ONLY rote.attempts_0
    ADD CONSTRAINT attempts_0_pkey PRIMARY KEY (job_id, attempt);
ALTER TABLE ONLY rote.audits
    ADD CONSTRAINT audits_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.bad_spans
    ADD CONSTRAINT bad_spans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.batches
    ADD CONSTRAINT batches_idempotency_key_key UNIQUE (idempotency_key);
ALTER TABLE ONLY rote.batches
    ADD CONSTRAINT batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (batch_id, n);
ALTER TABLE ONLY rote.crawled
    ADD CONSTRAINT crawled_pkey PRIMARY KEY (batch_id, page);
ALTER TABLE ONLY rote.crawls
    ADD CONSTRAINT crawls_pkey PRIMARY KEY (batch_id);
ALTER TABLE ONLY rote.exams
    ADD CONSTRAINT exams_pkey PRIMARY KEY (model, subject);
ALTER TABLE ONLY rote.file_folders
    ADD CONSTRAINT file_folders_name_key UNIQUE (name);
ALTER TABLE ONLY rote.file_folders
    ADD CONSTRAINT file_folders_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.finished_totals
    ADD CONSTRAINT finished_totals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.handovers
    ADD CONSTRAINT handovers_pkey PRIMARY KEY (source_job);
ALTER TABLE ONLY rote.intents
    ADD CONSTRAINT intents_pkey PRIMARY KEY (job_id);
ALTER TABLE ONLY rote.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.jobs_0
    ADD CONSTRAINT jobs_0_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rote.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rote.loose_objects
    ADD CONSTRAINT loose_objects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.migration_lock
    ADD CONSTRAINT migration_lock_pkey PRIMARY KEY (lock_id);
ALTER TABLE ONLY rote.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.missed_pages
    ADD CONSTRAINT missed_pages_pkey PRIMARY KEY (series_id, page);
ALTER TABLE ONLY rote.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.partitions
    ADD CONSTRAINT partitions_pkey PRIMARY KEY (first_batch);
ALTER TABLE ONLY rote.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.pruned
    ADD CONSTRAINT pruned_pkey PRIMARY KEY (batch_id);
ALTER TABLE ONLY rote.recipe_versions
    ADD CONSTRAINT recipe_versions_pkey PRIMARY KEY (recipe_id, version);
ALTER TABLE ONLY rote.recipes
    ADD CONSTRAINT recipes_digest_site_key UNIQUE (digest, site);
ALTER TABLE ONLY rote.recipes
    ADD CONSTRAINT recipes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.reports
    ADD CONSTRAINT reports_pkey PRIMARY KEY (batch_id);
ALTER TABLE ONLY rote.row_marks
    ADD CONSTRAINT row_marks_pkey PRIMARY KEY (job_id, digest);
ALTER TABLE ONLY rote.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.schedule_rows
    ADD CONSTRAINT schedule_rows_pkey PRIMARY KEY (schedule, n);
ALTER TABLE ONLY rote.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rote.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (variable);
ALTER TABLE ONLY rote.seen_records
    ADD CONSTRAINT seen_records_pkey PRIMARY KEY (series_id, key);
ALTER TABLE ONLY rote.series
    ADD CONSTRAINT series_name_key UNIQUE (name);
ALTER TABLE ONLY rote.series
    ADD CONSTRAINT series_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.task_names
    ADD CONSTRAINT task_names_name_steps_key UNIQUE (name, steps);
ALTER TABLE ONLY rote.task_names
    ADD CONSTRAINT task_names_pkey PRIMARY KEY (id);
ALTER TABLE ONLY rote.throughput
    ADD CONSTRAINT throughput_pkey PRIMARY KEY (batch_id, at);
ALTER TABLE ONLY rote.ticks
    ADD CONSTRAINT ticks_pkey PRIMARY KEY (schedule, at);
ALTER TABLE ONLY rote.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY rote.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY rote.too_deep
    ADD CONSTRAINT too_deep_pkey PRIMARY KEY (batch_id, page);
ALTER TABLE ONLY rote.unknown_outcomes
    ADD CONSTRAINT unknown_outcomes_pkey PRIMARY KEY (job_id);
ALTER TABLE ONLY rote.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
CREATE INDEX approvals_job ON rote.approvals USING btree (batch_id, job_id, id);
CREATE INDEX approvals_latest ON rote.approvals USING btree (decided_at) WHERE (decided_at IS NOT NULL);
CREATE INDEX audits_failed ON rote.audits USING btree (at) WHERE (result <> 'passed'::text);
CREATE INDEX audits_job ON rote.audits USING btree (job_id);
CREATE INDEX audits_not_passed ON rote.audits USING btree (recipe_id, version) WHERE (result <> 'passed'::text);
CREATE INDEX audits_recipe ON rote.audits USING btree (recipe_id, id);
CREATE INDEX bad_spans_pending ON rote.bad_spans USING btree (id) WHERE (NOT applied);
CREATE INDEX bad_spans_recipe ON rote.bad_spans USING btree (recipe_id, version);
CREATE INDEX batches_in_doubt ON rote.batches USING btree (id) WHERE (in_doubt > 0);
CREATE INDEX batches_name ON rote.batches USING btree (name, id);
CREATE INDEX batches_open ON rote.batches USING btree (queue) WHERE (finished_at IS NULL);
CREATE INDEX batches_pending ON rote.batches USING btree (id) WHERE (handover = 'pending'::text);
CREATE INDEX batches_suspect ON rote.batches USING btree (id) WHERE (suspect > 0);
CREATE UNIQUE INDEX corrections_page ON rote.corrections USING btree (recipe_id, md5(url));
CREATE INDEX files_folder ON rote.files USING btree (folder_id) WHERE (folder_id IS NOT NULL);
CREATE INDEX files_inside ON rote.files USING btree (id) WHERE ((object IS NULL) AND (staged IS NULL));
CREATE INDEX files_job ON rote.files USING btree (batch_id, job_id, id);
CREATE INDEX handovers_batch ON rote.handovers USING btree (batch_id);
CREATE INDEX intents_batch ON rote.intents USING btree (batch_id);
CREATE INDEX jobs_attention ON ONLY rote.jobs USING btree (batch_id, state, error_code) WHERE (state = ANY (ARRAY['waiting'::rote.job_state, 'paused'::rote.job_state, 'failed'::rote.job_state, 'in_doubt'::rote.job_state, 'canceled'::rote.job_state]));
CREATE INDEX jobs_0_attention ON rote.jobs_0 USING btree (batch_id, state, error_code) WHERE (state = ANY (ARRAY['waiting'::rote.job_state, 'paused'::rote.job_state, 'failed'::rote.job_state, 'in_doubt'::rote.job_state, 'canceled'::rote.job_state]));
CREATE INDEX jobs_attention_order ON ONLY rote.jobs USING btree (id) WHERE (state = ANY (ARRAY['waiting'::rote.job_state, 'paused'::rote.job_state, 'failed'::rote.job_state, 'in_doubt'::rote.job_state, 'canceled'::rote.job_state]));
CREATE INDEX jobs_0_attention_order ON rote.jobs_0 USING btree (id) WHERE (state = ANY (ARRAY['waiting'::rote.job_state, 'paused'::rote.job_state, 'failed'::rote.job_state, 'in_doubt'::rote.job_state, 'canceled'::rote.job_state]));
CREATE INDEX jobs_finished ON ONLY rote.jobs USING btree (batch_id, finish_order) WHERE (finish_order IS NOT NULL);
CREATE INDEX jobs_0_finished ON rote.jobs_0 USING btree (batch_id, finish_order) WHERE (finish_order IS NOT NULL);
CREATE INDEX jobs_inbox ON ONLY rote.jobs USING btree (state, id) WHERE (state = ANY (ARRAY['waiting'::rote.job_state, 'in_doubt'::rote.job_state]));
CREATE INDEX jobs_0_inbox ON rote.jobs_0 USING btree (state, id) WHERE (state = ANY (ARRAY['waiting'::rote.job_state, 'in_doubt'::rote.job_state]));
CREATE INDEX jobs_pages ON ONLY rote.jobs USING btree (page_key, id) WHERE (page_key IS NOT NULL);
CREATE INDEX jobs_0_pages ON rote.jobs_0 USING btree (page_key, id) WHERE (page_key IS NOT NULL);
CREATE INDEX jobs_queued ON ONLY rote.jobs USING btree (batch_id, run_at, id) WHERE (state = 'queued'::rote.job_state);
CREATE INDEX jobs_0_queued ON rote.jobs_0 USING btree (batch_id, run_at, id) WHERE (state = 'queued'::rote.job_state);
CREATE INDEX jobs_rereading ON ONLY rote.jobs USING btree (batch_id, earlier) WHERE ((earlier_at IS NOT NULL) AND (finished_at IS NULL));
CREATE INDEX jobs_0_rereading ON rote.jobs_0 USING btree (batch_id, earlier) WHERE ((earlier_at IS NOT NULL) AND (finished_at IS NULL));
CREATE INDEX jobs_running ON ONLY rote.jobs USING btree (worker_id) WHERE (state = 'running'::rote.job_state);
CREATE INDEX jobs_0_running ON rote.jobs_0 USING btree (worker_id) WHERE (state = 'running'::rote.job_state);
CREATE INDEX jobs_site_trouble ON ONLY rote.jobs USING btree (started_at) WHERE ((error_code = ANY (ARRAY['unreachable'::text, 'page_timeout'::text, 'robots_unreachable'::text, 'bad_status'::text, 'blocked'::text])) OR ((error_code = 'rate_limited'::text) AND (finished_at IS NOT NULL)));
CREATE INDEX jobs_0_site_trouble ON rote.jobs_0 USING btree (started_at) WHERE ((error_code = ANY (ARRAY['unreachable'::text, 'page_timeout'::text, 'robots_unreachable'::text, 'bad_status'::text, 'blocked'::text])) OR ((error_code = 'rate_limited'::text) AND (finished_at IS NOT NULL)));
CREATE INDEX jobs_suspect ON ONLY rote.jobs USING btree (id) WHERE suspect;
CREATE INDEX jobs_0_suspect ON rote.jobs_0 USING btree (id) WHERE suspect;
CREATE INDEX loose_objects_folder ON rote.loose_objects USING btree (folder_id, id);
CREATE INDEX outbox_due ON rote.outbox USING btree (next_at) WHERE (next_at IS NOT NULL);
CREATE UNIQUE INDEX outbox_once ON rote.outbox USING btree (batch_id, occurrence, md5(target));
CREATE INDEX outcomes_task ON rote.outcomes USING btree (task, site, step, id);
CREATE INDEX plans_lesson ON rote.plans USING btree (lesson, id);
CREATE INDEX reports_doubted ON rote.reports USING btree (batch_id) WHERE doubted;
CREATE INDEX reports_pending ON rote.reports USING btree (batch_id) WHERE pending;
CREATE INDEX resolutions_job ON rote.resolutions USING btree (batch_id, job_id);
CREATE INDEX resolutions_latest ON rote.resolutions USING btree (decided_at);
CREATE INDEX row_marks_digest ON rote.row_marks USING btree (digest, copy, job_id);
CREATE INDEX samples_recipe ON rote.samples USING btree (recipe_id, id);
CREATE INDEX task_names_steps ON rote.task_names USING btree (steps);
CREATE INDEX throughput_at ON rote.throughput USING btree (at);
CREATE INDEX ticks_batch ON rote.ticks USING btree (batch_id);
CREATE INDEX unknown_outcomes_batch ON rote.unknown_outcomes USING btree (batch_id);
CREATE UNIQUE INDEX webhook_keys_current ON rote.webhook_keys USING btree ((true)) WHERE (expires_at IS NULL);
ALTER INDEX rote.attempts_pkey ATTACH PARTITION rote.attempts_0_pkey;
ALTER INDEX rote.jobs_attention ATTACH PARTITION rote.jobs_0_attention;
ALTER INDEX rote.jobs_attention_order ATTACH PARTITION rote.jobs_0_attention_order;
ALTER INDEX rote.jobs_finished ATTACH PARTITION rote.jobs_0_finished;
ALTER INDEX rote.jobs_inbox ATTACH PARTITION rote.jobs_0_inbox;
ALTER INDEX rote.jobs_pages ATTACH PARTITION rote.jobs_0_pages;
ALTER INDEX rote.jobs_pkey ATTACH PARTITION rote.jobs_0_pkey;
ALTER INDEX rote.jobs_queued ATTACH PARTITION rote.jobs_0_queued;
ALTER INDEX rote.jobs_rereading ATTACH PARTITION rote.jobs_0_rereading;
ALTER INDEX rote.jobs_running ATTACH PARTITION rote.jobs_0_running;
ALTER INDEX rote.jobs_site_trouble ATTACH PARTITION rote.jobs_0_site_trouble;
ALTER INDEX rote.jobs_suspect ATTACH PARTITION rote.jobs_0_suspect;
CREATE TRIGGER await_source BEFORE UPDATE ON rote.batches FOR EACH ROW WHEN (((new.handover = 'pending'::text) AND (new.finished_at IS NOT NULL))) EXECUTE FUNCTION rote.keep_open();
CREATE TRIGGER count_added AFTER INSERT ON rote.jobs REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION rote.count_added_jobs();
CREATE TRIGGER count_changed AFTER UPDATE ON rote.jobs REFERENCING OLD TABLE AS old_jobs NEW TABLE AS new_jobs FOR EACH STATEMENT EXECUTE FUNCTION rote.count_changed_jobs();
CREATE TRIGGER count_earlier AFTER UPDATE ON rote.jobs REFERENCING OLD TABLE AS old_jobs NEW TABLE AS new_jobs FOR EACH STATEMENT EXECUTE FUNCTION rote.backdate_changed_jobs();
CREATE TRIGGER hand_over_again AFTER UPDATE OF finished_at ON rote.batches FOR EACH ROW WHEN (((new.chain IS NOT NULL) AND (old.finished_at IS NOT NULL) AND ((new.finished_at IS NULL) OR ((new.succeeded <> old.succeeded) OR (new.suspect <> old.suspect) OR (new.in_doubt <> old.in_doubt))))) EXECUTE FUNCTION rote.expect_handover();
CREATE TRIGGER loosen_objects AFTER DELETE ON rote.files REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION rote.loosen_objects();
CREATE TRIGGER place BEFORE INSERT ON rote.batches FOR EACH ROW EXECUTE FUNCTION rote.place_batch();
CREATE TRIGGER report_again AFTER UPDATE OF finished_at ON rote.batches FOR EACH ROW WHEN (((old.finished_at IS NOT NULL) AND (new.finished_at IS NULL))) EXECUTE FUNCTION rote.expect_report();
CREATE TRIGGER report_new AFTER INSERT ON rote.batches FOR EACH ROW EXECUTE FUNCTION rote.expect_report();
CREATE TRIGGER total_changed AFTER UPDATE ON rote.batches FOR EACH ROW WHEN (((old.finished_at IS NOT NULL) OR (new.finished_at IS NOT NULL))) EXECUTE FUNCTION rote.total_batch();
CREATE TRIGGER total_new AFTER INSERT ON rote.batches FOR EACH ROW WHEN ((new.finished_at IS NOT NULL)) EXECUTE FUNCTION rote.total_batch();
CREATE TRIGGER total_removed AFTER DELETE ON rote.batches FOR EACH ROW WHEN ((old.finished_at IS NOT NULL)) EXECUTE FUNCTION rote.total_batch();
ALTER TABLE ONLY rote.approvals
    ADD CONSTRAINT approvals_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.audits
    ADD CONSTRAINT audits_recipe_id_fkey FOREIGN KEY (recipe_id) REFERENCES rote.recipes(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.changes
    ADD CONSTRAINT changes_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.corrections
    ADD CONSTRAINT corrections_recipe_id_fkey FOREIGN KEY (recipe_id) REFERENCES rote.recipes(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.crawled
    ADD CONSTRAINT crawled_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.crawls
    ADD CONSTRAINT crawls_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.files
    ADD CONSTRAINT files_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.files
    ADD CONSTRAINT files_folder_id_fkey FOREIGN KEY (folder_id) REFERENCES rote.file_folders(id);
ALTER TABLE ONLY rote.handovers
    ADD CONSTRAINT handovers_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.intents
    ADD CONSTRAINT intents_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.loose_objects
    ADD CONSTRAINT loose_objects_folder_id_fkey FOREIGN KEY (folder_id) REFERENCES rote.file_folders(id);
ALTER TABLE ONLY rote.missed_pages
    ADD CONSTRAINT missed_pages_series_id_fkey FOREIGN KEY (series_id) REFERENCES rote.series(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.outbox
    ADD CONSTRAINT outbox_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.recipe_versions
    ADD CONSTRAINT recipe_versions_recipe_id_fkey FOREIGN KEY (recipe_id) REFERENCES rote.recipes(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.reports
    ADD CONSTRAINT reports_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.resolutions
    ADD CONSTRAINT resolutions_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.samples
    ADD CONSTRAINT samples_recipe_id_fkey FOREIGN KEY (recipe_id) REFERENCES rote.recipes(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.schedule_rows
    ADD CONSTRAINT schedule_rows_schedule_fkey FOREIGN KEY (schedule) REFERENCES rote.schedules(name) ON DELETE CASCADE;
ALTER TABLE ONLY rote.seen_records
    ADD CONSTRAINT seen_records_series_id_fkey FOREIGN KEY (series_id) REFERENCES rote.series(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.throughput
    ADD CONSTRAINT throughput_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.ticks
    ADD CONSTRAINT ticks_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.ticks
    ADD CONSTRAINT ticks_schedule_fkey FOREIGN KEY (schedule) REFERENCES rote.schedules(name) ON DELETE CASCADE;
ALTER TABLE ONLY rote.too_deep
    ADD CONSTRAINT too_deep_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY rote.unknown_outcomes
    ADD CONSTRAINT unknown_outcomes_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES rote.batches(id) ON DELETE CASCADE;
