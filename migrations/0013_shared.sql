-- +goose Up

-- If set, the span holds only results that rest on one of these locators of a shared recipe. Each is a part of the
-- "fields" of such a result's evidence.
ALTER TABLE rote.bad_spans ADD COLUMN locators jsonb[];

CREATE OR REPLACE FUNCTION rote.in_span(j rote.jobs, s rote.bad_spans) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT j.recipe_id = s.recipe_id AND coalesce(j.recipe_version, 0) <= s.version AND j.finished_at >= s.since AND j.id >= s.from_job
       AND NOT j.hidden AND (j.state = 'succeeded' AND s.by_person OR j.state IN ('succeeded', 'failed') AND j.source = 'replay')
       AND (s.locators IS NULL OR (j.evidence->'fields')::jsonb @> ANY (s.locators))
$$;
