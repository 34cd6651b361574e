-- +goose Up

-- What has been learned about one instruction and schema on one site.
CREATE TABLE rote.recipes (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A hash of all that decides how the site's pages are read, less the site.
    digest      bytea NOT NULL,
    site        text NOT NULL,
    -- The name and the instruction of the task that first needed it, for people.
    task        text NOT NULL,
    instruction text NOT NULL,
    -- The current row of recipe_versions, or 0 while nothing has been learned.
    version     integer NOT NULL DEFAULT 0,
    -- Counts every change that workers must load: versions and corrections.
    revision    integer NOT NULL DEFAULT 0,
    -- The one job that may learn holds a random token, until its lease ends.
    learner       bigint,
    learner_until timestamptz NOT NULL DEFAULT '-infinity',
    -- Workers count replays ahead in blocks, so this can be a little high.
    replays     bigint NOT NULL DEFAULT 0,
    -- The counts at which the schedule of audits last began, and is next due.
    audits_from bigint NOT NULL DEFAULT 0,
    next_audit  bigint NOT NULL DEFAULT 25,
    -- Replays since then are suspect if the next audit fails.
    vouched_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now(),
    UNIQUE (digest, site)
);

CREATE TABLE rote.recipe_versions (
    recipe_id  bigint NOT NULL REFERENCES rote.recipes ON DELETE CASCADE,
    version    integer NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- What made the version necessary.
    reason     text NOT NULL,
    recipe     json NOT NULL,
    PRIMARY KEY (recipe_id, version)
);

-- The pages that a recipe is worked out from, as they were. They are never
-- served as answers.
CREATE TABLE rote.samples (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    recipe_id  bigint NOT NULL REFERENCES rote.recipes ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT now(),
    origin     text NOT NULL CHECK (origin IN ('model', 'example', 'replay')),
    url        text NOT NULL,
    retired    boolean NOT NULL DEFAULT false,
    -- For an example: its address, and a hash of that and its values.
    example_url    text,
    example_digest text,
    -- Gzipped JSON.
    body       bytea NOT NULL
);
CREATE INDEX samples_recipe ON rote.samples (recipe_id, id);

-- The right values for a page, from a person. Workers take it as an example.
CREATE TABLE rote.corrections (
    recipe_id bigint NOT NULL REFERENCES rote.recipes ON DELETE CASCADE,
    url       text NOT NULL,
    data      json NOT NULL,
    -- The values that had been read wrongly, and the elements that they came from.
    mistakes  jsonb NOT NULL DEFAULT '[]'
);
CREATE UNIQUE INDEX corrections_page ON rote.corrections (recipe_id, md5(url));

CREATE TABLE rote.audits (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    recipe_id   bigint NOT NULL REFERENCES rote.recipes ON DELETE CASCADE,
    version     integer NOT NULL,
    job_id      bigint NOT NULL,
    at          timestamptz NOT NULL DEFAULT now(),
    -- An exception is a page that was misread while others were read rightly.
    result      text NOT NULL CHECK (result IN ('passed', 'exception', 'retired')),
    differences text NOT NULL DEFAULT '',
    -- How many jobs were flagged as suspect.
    flagged     bigint NOT NULL DEFAULT 0
);
CREATE INDEX audits_recipe ON rote.audits (recipe_id, id);
