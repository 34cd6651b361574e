-- +goose Up

-- Some of the batch's rows name the same page.
ALTER TABLE rote.batches ADD COLUMN repeats boolean NOT NULL DEFAULT false;

-- A result is kept from the row of the job that read it, so it goes when that is pruned or taken back.
ALTER TABLE rote.jobs
    -- The number of an earlier row of the batch that probably names the same page.
    ADD COLUMN same_as integer,
    -- The job has had a final outcome. If it runs again, somebody wants its page read afresh.
    ADD COLUMN rerun boolean NOT NULL DEFAULT false,
    -- Why the result, or its judged fields, came from an earlier job.
    ADD COLUMN kept text,
    -- A hash of the task and then one of the page, and what a later run needs to tell that the page has not changed.
    -- Both are NULL unless the site sent validators or a model was asked.
    ADD COLUMN page_key bytea,
    ADD COLUMN memo json,
    -- What the page held, if another job may want that and data is something else, such as a record with carried fields.
    ADD COLUMN reading json;
CREATE INDEX jobs_pages ON rote.jobs (page_key, id) WHERE page_key IS NOT NULL;

-- The site has changed a page without changing its ETag or Last-Modified, so those are not sent to it again.
ALTER TABLE rote.recipes ADD COLUMN false_validators boolean NOT NULL DEFAULT false;

CREATE OR REPLACE VIEW rote.results AS
SELECT j.id, j.batch_id AS batch, b.name AS task, j.input, j.url, CASE WHEN j.suspect THEN 'suspect' ELSE j.state::text END AS status, j.data,
       j.error_code, j.error_message, j.source, j.engine, j.model_calls, j.prompt_tokens, j.completion_tokens,
       j.incomplete, j.suspect, j.finished_at,
       CASE WHEN j.state = 'failed' THEN j.evidence->'partial' END AS partial,
       j.kept
FROM rote.jobs j JOIN rote.batches b ON b.id = j.batch_id
WHERE j.finish_order IS NOT NULL AND NOT j.hidden;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION rote.read_again(ids bigint[], to_close boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE rote.jobs SET state = 'queued', run_at = now(), finished_at = NULL, finish_order = NULL, retries = 0, closes = to_close,
        suspect = false, data = NULL, evidence = NULL, incomplete = NULL, source = NULL, engine = NULL, recipe_id = NULL, recipe_version = NULL,
        error_code = NULL, error_message = NULL, kept = NULL
    WHERE id = ANY (ids);
END $$;
-- +goose StatementEnd
