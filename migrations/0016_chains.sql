-- +goose Up

ALTER TABLE rote.batches
    -- The batches of this one's chain in order, itself among them, and the one before it.
    ADD COLUMN chain bigint[],
    ADD COLUMN source_batch bigint,
    -- While it is pending, the source has results that this batch has yet to get, or may come to have them.
    ADD COLUMN handover text CHECK (handover IN ('pending', 'done', 'canceled')),
    -- The most rows that a sample takes from its source.
    ADD COLUMN max_rows bigint,
    -- Only a worker that a person watches may take its jobs.
    ADD COLUMN attended boolean NOT NULL DEFAULT false,
    -- Of the jobs that succeeded, those that a step skipped.
    ADD COLUMN skipped bigint NOT NULL DEFAULT 0;
CREATE INDEX batches_pending ON rote.batches (id) WHERE handover = 'pending';

-- What became of each result in the next batch. The key is what makes a hand-over happen once.
CREATE TABLE rote.handovers (
    -- For a next task with group_by, the whole batch is one source, whose row number is 0.
    source_job   bigint PRIMARY KEY,
    batch_id     bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    -- The source as it was then. Each new outcome of a job has a new finish_order.
    finish_order bigint NOT NULL,
    suspect      boolean NOT NULL,
    jobs         bigint[] NOT NULL
);
CREATE INDEX handovers_batch ON rote.handovers (batch_id);

-- +goose StatementBegin
CREATE FUNCTION rote.keep_open() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.finished_at := NULL;
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER await_source BEFORE UPDATE ON rote.batches FOR EACH ROW
    WHEN (NEW.handover = 'pending' AND NEW.finished_at IS NOT NULL) EXECUTE FUNCTION rote.keep_open();

-- A finished batch whose results change stops the next in the same transaction, whatever has changed them.
-- +goose StatementBegin
CREATE FUNCTION rote.expect_handover() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE rote.batches SET handover = 'pending', finished_at = NULL
    WHERE id = ANY (NEW.chain) AND source_batch = NEW.id AND handover = 'done';
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER hand_over_again AFTER UPDATE OF finished_at ON rote.batches FOR EACH ROW
    WHEN (NEW.chain IS NOT NULL AND OLD.finished_at IS NOT NULL AND (NEW.finished_at IS NULL
        OR (NEW.succeeded, NEW.suspect, NEW.in_doubt) <> (OLD.succeeded, OLD.suspect, OLD.in_doubt)))
    EXECUTE FUNCTION rote.expect_handover();

CREATE OR REPLACE VIEW rote.results AS
SELECT j.id, j.batch_id AS batch, b.name AS task, j.input, j.url,
       CASE WHEN j.suspect THEN 'suspect' WHEN j.state = 'succeeded' AND j.source = 'skipped' THEN 'skipped'
            ELSE j.state::text END AS status, j.data,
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
