-- +goose Up

-- A job that is queued again keeps what it had read until it has read something else. Both columns mean something only
-- while the job is unfinished, and are set anew each time that it is queued again.
ALTER TABLE rote.jobs
    -- What it holds: a result that was 'suspect', one that was 'taken_back' by a span, one that is 'closing' its batch
    -- with an audit, or the 'partial' of a failure.
    ADD COLUMN earlier text,
    -- When that result was read. It is NULL for a partial, which is no result.
    ADD COLUMN earlier_at timestamptz;
CREATE INDEX jobs_rereading ON rote.jobs (batch_id, earlier) WHERE earlier_at IS NOT NULL AND finished_at IS NULL;

-- The jobs whose last attempt found the site down or unwilling, so that the overview can name the site.
CREATE INDEX jobs_site_trouble ON rote.jobs (started_at)
    WHERE error_code IN ('unreachable', 'page_timeout', 'robots_unreachable', 'bad_status', 'blocked')
       OR error_code = 'rate_limited' AND finished_at IS NOT NULL;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION rote.read_again(ids bigint[], to_close boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE rote.jobs SET state = 'queued', run_at = now(), finished_at = NULL, finish_order = NULL, retries = 0, closes = to_close,
        suspect = false, error_code = NULL, error_message = NULL,
        earlier = CASE WHEN data IS NULL THEN NULL WHEN suspect THEN 'suspect' WHEN to_close THEN 'closing' ELSE 'taken_back' END,
        earlier_at = CASE WHEN data IS NOT NULL THEN finished_at END,
        evidence = CASE WHEN data IS NOT NULL THEN evidence END, source = CASE WHEN data IS NOT NULL THEN source END,
        kept = CASE WHEN data IS NOT NULL THEN kept END
    WHERE id = ANY (ids);
END $$;
-- +goose StatementEnd

CREATE OR REPLACE VIEW rote.results AS
SELECT j.id, j.batch_id AS batch, b.name AS task, j.input, j.url, CASE WHEN j.suspect THEN 'suspect' ELSE j.state::text END AS status, j.data,
       j.error_code, j.error_message, j.source, j.engine, j.model_calls, j.prompt_tokens, j.completion_tokens,
       j.incomplete, j.suspect, j.finished_at,
       CASE WHEN j.state = 'failed' THEN j.evidence->'partial' END AS partial,
       j.kept
FROM rote.jobs j JOIN rote.batches b ON b.id = j.batch_id
WHERE j.finish_order IS NOT NULL AND NOT j.hidden
UNION ALL
SELECT j.id, j.batch_id, b.name, j.input, j.url, CASE WHEN j.earlier = 'closing' THEN 'succeeded' ELSE 'suspect' END, j.data,
       NULL, NULL, j.source, j.engine, j.model_calls, j.prompt_tokens, j.completion_tokens,
       j.incomplete, j.earlier <> 'closing', j.earlier_at, NULL, j.kept
FROM rote.jobs j JOIN rote.batches b ON b.id = j.batch_id
WHERE j.earlier_at IS NOT NULL AND j.finished_at IS NULL;
