-- +goose Up

ALTER TABLE rote.samples
    -- Samples are learned from in groups, so that a lesson costs the same however many layouts a site has.
    ADD COLUMN family integer NOT NULL DEFAULT 0,
    -- For a task's example: the task's name. It is withdrawn when that task comes without it.
    ADD COLUMN task text,
    DROP CONSTRAINT samples_origin_check,
    ADD CHECK (origin IN ('model', 'example', 'replay', 'values'));
UPDATE rote.samples s SET task = r.task FROM rote.recipes r
WHERE r.id = s.recipe_id AND s.origin = 'example'
  AND NOT EXISTS (SELECT FROM rote.corrections c WHERE c.recipe_id = s.recipe_id AND c.url = s.example_url);

-- The last batch whose task changed or withdrew an example. Earlier batches teach none.
ALTER TABLE rote.recipes ADD COLUMN examples_batch bigint NOT NULL DEFAULT 0;

-- The job is read again to close its batch with an audit.
ALTER TABLE rote.jobs ADD COLUMN closes boolean NOT NULL DEFAULT false;
CREATE INDEX audits_job ON rote.audits (job_id);

-- Results became suspect after the batch had finished, and nobody has been told yet.
ALTER TABLE rote.reports ADD COLUMN doubted boolean NOT NULL DEFAULT false;
CREATE INDEX reports_doubted ON rote.reports (batch_id) WHERE doubted;

-- A span of a recipe's results that cannot be trusted: those that it read up to
-- a version, from a time and a job on. It outlives a recipe that is forgotten.
CREATE TABLE rote.bad_spans (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    recipe_id bigint NOT NULL,
    version   integer NOT NULL,
    since     timestamptz NOT NULL,
    from_job  bigint NOT NULL,
    -- Where the pages differ by their rows: the first job that the later versions fit. Earlier ones of its batch are not replayed.
    ask_before bigint,
    -- A person has overruled the model, so its own answers are among them. Finished batches are left for that person to read again.
    by_person boolean NOT NULL,
    -- The job that is finding out where the span begins, and then applies it. Until then results are
    -- stored, since they may turn out right, but no batch finishes with them.
    finder    bigint,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- Set once the results that were stored before it have been dealt with.
    applied   boolean NOT NULL DEFAULT false
);
CREATE INDEX bad_spans_recipe ON rote.bad_spans (recipe_id, version);
CREATE INDEX bad_spans_pending ON rote.bad_spans (id) WHERE NOT applied;

CREATE FUNCTION rote.in_span(j rote.jobs, s rote.bad_spans) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT j.recipe_id = s.recipe_id AND coalesce(j.recipe_version, 0) <= s.version AND j.finished_at >= s.since AND j.id >= s.from_job
       AND NOT j.hidden AND (j.state = 'succeeded' AND s.by_person OR j.state IN ('succeeded', 'failed') AND j.source = 'replay')
$$;

-- The callers of the next three functions hold the locks of the jobs' batches.
-- +goose StatementBegin
CREATE FUNCTION rote.read_again(ids bigint[], to_close boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE rote.jobs SET state = 'queued', run_at = now(), finished_at = NULL, finish_order = NULL, retries = 0, closes = to_close,
        suspect = false, data = NULL, evidence = NULL, incomplete = NULL, source = NULL, engine = NULL, recipe_id = NULL, recipe_version = NULL,
        error_code = NULL, error_message = NULL
    WHERE id = ANY (ids);
END $$;
-- +goose StatementEnd

-- Of the jobs from first to last, or only of those among ids, it takes those in a span. With
-- again it queues the ones that may run again, and it flags the others. It returns how many in all.
-- +goose StatementBegin
CREATE FUNCTION rote.distrust(s rote.bad_spans, first bigint, last bigint, ids bigint[], again boolean) RETURNS bigint LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- It runs in the transaction that stores results, after them, and sees every span that was
-- committed before it got their batches' locks. It takes back the results that are in one.
-- A batch that would finish with enough replays since their last audit gets the last of them
-- back, to be audited, so nobody sees it finished before that.
-- +goose StatementBegin
CREATE FUNCTION rote.review(batch_ids bigint[], job_ids bigint[], recipes bigint[], versions integer[], enough integer) RETURNS void LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

CREATE OR REPLACE VIEW rote.results AS
SELECT j.id, j.batch_id AS batch, b.name AS task, j.input, j.url, CASE WHEN j.suspect THEN 'suspect' ELSE j.state::text END AS status, j.data,
       j.error_code, j.error_message, j.source, j.engine, j.model_calls, j.prompt_tokens, j.completion_tokens,
       j.incomplete, j.suspect, j.finished_at,
       CASE WHEN j.state = 'failed' THEN j.evidence->'partial' END AS partial
FROM rote.jobs j JOIN rote.batches b ON b.id = j.batch_id
WHERE j.finish_order IS NOT NULL AND NOT j.hidden;
