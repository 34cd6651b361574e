-- +goose Up

-- The pages that a batch's crawl has queued, by a hash of their address.
CREATE TABLE rote.crawled (
    batch_id bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    page     uuid NOT NULL,
    -- Set if the page was reached by a redirect, and not queued itself.
    job_id   bigint,
    PRIMARY KEY (batch_id, page)
);

CREATE TABLE rote.crawls (
    batch_id bigint PRIMARY KEY REFERENCES rote.batches ON DELETE CASCADE,
    added    bigint NOT NULL DEFAULT 0,
    -- A link was left out because of max_pages.
    is_full  boolean NOT NULL DEFAULT false
);

-- Links that were left out because of max_depth. One counts only if no shorter way led to it.
CREATE TABLE rote.too_deep (
    batch_id bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    page     uuid NOT NULL,
    PRIMARY KEY (batch_id, page)
);

CREATE TABLE rote.schedules (
    name    text PRIMARY KEY,
    task    json NOT NULL,
    -- When it fires, and what becomes of each run.
    plan    json NOT NULL,
    paused  boolean NOT NULL DEFAULT false,
    next_at timestamptz NOT NULL
);

CREATE TABLE rote.schedule_rows (
    schedule text NOT NULL REFERENCES rote.schedules ON DELETE CASCADE,
    n        bigint NOT NULL,
    input    json NOT NULL,
    PRIMARY KEY (schedule, n)
);

-- The primary key is what keeps a tick from making two batches.
CREATE TABLE rote.ticks (
    schedule text NOT NULL REFERENCES rote.schedules ON DELETE CASCADE,
    at       timestamptz NOT NULL,
    batch_id bigint REFERENCES rote.batches ON DELETE CASCADE,
    -- Why there is no batch, or that ticks before this one were missed.
    note     text,
    PRIMARY KEY (schedule, at)
);
CREATE INDEX ticks_batch ON rote.ticks (batch_id);

-- A batch that somebody wants to hear about: its task watches or notifies, or
-- a schedule made it.
CREATE TABLE rote.reports (
    batch_id bigint PRIMARY KEY REFERENCES rote.batches ON DELETE CASCADE,
    schedule text,
    -- Where the results go, as targets of the outbox, and in which format.
    exports  text[] NOT NULL DEFAULT '{}',
    format   text NOT NULL DEFAULT '',
    pending  boolean NOT NULL DEFAULT true,
    -- What the comparison with earlier runs came to.
    summary  json
);
CREATE INDEX reports_pending ON rote.reports (batch_id) WHERE pending;

-- Triggers, so that no way of enqueuing or retrying can forget the report.
-- +goose StatementBegin
CREATE FUNCTION rote.expect_report() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        UPDATE rote.reports SET pending = true WHERE batch_id = NEW.id;
    -- As text, because json's operators refuse a \u0000 anywhere in the task.
    ELSIF replace(NEW.task::text, '\u0000', '\u0020')::jsonb ?| ARRAY['watch', 'notify'] THEN
        INSERT INTO rote.reports (batch_id) VALUES (NEW.id);
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER report_new AFTER INSERT ON rote.batches FOR EACH ROW EXECUTE FUNCTION rote.expect_report();
CREATE TRIGGER report_again AFTER UPDATE OF finished_at ON rote.batches FOR EACH ROW
    WHEN (OLD.finished_at IS NOT NULL AND NEW.finished_at IS NULL) EXECUTE FUNCTION rote.expect_report();

-- A series is the runs of one schedule, or the other runs of one task. What it
-- has seen outlives its pruned batches.
CREATE TABLE rote.series (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    last_batch bigint NOT NULL DEFAULT 0,
    -- A hash of the fields and the key, or NULL while there is no baseline.
    layout     uuid,
    health     json NOT NULL DEFAULT '{}'
);

CREATE TABLE rote.seen_records (
    series_id bigint NOT NULL REFERENCES rote.series ON DELETE CASCADE,
    key       uuid NOT NULL,
    -- Hashes of the page that last held the record, of its input row, and of its watched values.
    page      uuid NOT NULL,
    origin    uuid NOT NULL,
    digest    uuid NOT NULL,
    removed   boolean NOT NULL DEFAULT false,
    url       text NOT NULL,
    input     json NOT NULL,
    data      json NOT NULL,
    PRIMARY KEY (series_id, key)
);

-- The pages that gave nothing in a series' last run.
CREATE TABLE rote.missed_pages (
    series_id bigint NOT NULL REFERENCES rote.series ON DELETE CASCADE,
    page      uuid NOT NULL,
    -- It was the same, blank or gone, in the run before. Empty for any other failure.
    kind      text NOT NULL,
    -- It has failed ever since the baseline, so its first records are not news.
    unread    boolean NOT NULL,
    PRIMARY KEY (series_id, page)
);

CREATE TABLE rote.changes (
    batch_id bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    n        bigint GENERATED ALWAYS AS IDENTITY,
    change   json NOT NULL,
    PRIMARY KEY (batch_id, n)
);

-- Messages are stored in the transaction of what they tell, and sent at least once.
CREATE TABLE rote.outbox (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    batch_id   bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    -- Names the occurrence within the batch, so that it is stored once.
    occurrence text NOT NULL,
    -- webhook:URL, file:PATH, or channel: or pipe: and the variable that holds it.
    target     text NOT NULL,
    type       text NOT NULL,
    payload    json NOT NULL,
    text       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    attempts   integer NOT NULL DEFAULT 0,
    -- NULL once it is sent or given up.
    next_at    timestamptz DEFAULT now(),
    sent_at    timestamptz,
    error      text
);
CREATE UNIQUE INDEX outbox_once ON rote.outbox (batch_id, occurrence, md5(target));
CREATE INDEX outbox_due ON rote.outbox (next_at) WHERE next_at IS NOT NULL;

-- The keys that sign webhooks. A replaced one signs too, until it expires.
CREATE TABLE rote.webhook_keys (
    key        bytea NOT NULL,
    expires_at timestamptz
);
CREATE UNIQUE INDEX webhook_keys_current ON rote.webhook_keys ((true)) WHERE expires_at IS NULL;
