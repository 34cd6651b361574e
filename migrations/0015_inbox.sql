-- +goose Up

-- What a job was about to send, written before it leaves, so that a person can judge the job even if its worker
-- is killed. A row is kept only while its job is in doubt. It holds no secret.
CREATE TABLE rote.intents (
    job_id     bigint PRIMARY KEY,
    batch_id   bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    attempt    integer NOT NULL,
    steps      json NOT NULL,
    -- Each with the site's answer, once that has come.
    requests   json NOT NULL,
    screenshot bytea,
    -- Whether an earlier step than its latest commit had sent something, and whether a later one might.
    sent_before boolean NOT NULL DEFAULT false,
    more_to_send boolean NOT NULL DEFAULT false
);
CREATE INDEX intents_batch ON rote.intents (batch_id);
-- A picture is compressed already.
ALTER TABLE rote.intents ALTER screenshot SET STORAGE EXTERNAL;

-- Who said what became of a job in doubt.
CREATE TABLE rote.resolutions (
    batch_id    bigint NOT NULL REFERENCES rote.batches ON DELETE CASCADE,
    job_id      bigint NOT NULL,
    took_effect boolean NOT NULL,
    decided_by  text NOT NULL,
    decided_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX resolutions_job ON rote.resolutions (batch_id, job_id);
CREATE INDEX resolutions_latest ON rote.resolutions (decided_at);
CREATE INDEX approvals_latest ON rote.approvals (decided_at) WHERE decided_at IS NOT NULL;

CREATE INDEX jobs_inbox ON rote.jobs (state, id) WHERE state IN ('waiting', 'in_doubt');

-- Counts failed sign-ins, so that allowing another try twice does not cost two tries.
ALTER TABLE rote.logins ADD COLUMN failures integer NOT NULL DEFAULT 0;

-- Pages show these reasons, so they no longer name flags.
UPDATE rote.batches SET paused = regexp_replace(paused, '(, or you run|: run|\. Look at the site, then run|\.) `rote (login|resolve|resume) .*', '')
WHERE paused LIKE '%`rote %';
