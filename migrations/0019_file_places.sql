-- +goose Up

-- The folders that this database has made in the place that ROTE_FILES names. The newest of its own takes new files.
CREATE TABLE rote.file_folders (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    -- Where a worker last found it. It is only for messages, so the folder can be copied to another place.
    place      text NOT NULL,
    -- Names the transaction that wrote the row, its table and its database. In a copy they no longer agree.
    origin     text NOT NULL,
    -- Files up to this id were there before, and stay in Postgres until a person moves them.
    after_file bigint NOT NULL
);

-- A file has either its data, or an object and what that must hold.
ALTER TABLE rote.files
    ALTER COLUMN data DROP NOT NULL,
    ADD COLUMN folder_id integer REFERENCES rote.file_folders,
    ADD COLUMN object text,
    ADD COLUMN size bigint,
    ADD COLUMN sha256 bytea,
    -- A worker has begun to move it out, and the others leave it alone until then.
    ADD COLUMN moving_until timestamptz,
    ADD CONSTRAINT files_in_one_place
        CHECK (num_nulls(folder_id, object, size, sha256) = CASE WHEN data IS NULL THEN 0 ELSE 4 END);
CREATE INDEX files_inside ON rote.files (id) WHERE object IS NULL AND staged IS NULL;
CREATE INDEX files_folder ON rote.files (folder_id) WHERE folder_id IS NOT NULL;

-- Objects that may exist and that no file names: those being written, and those whose file has gone.
CREATE TABLE rote.loose_objects (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    folder_id integer NOT NULL REFERENCES rote.file_folders,
    object    text NOT NULL,
    -- When a sweep may take it. From then on it is doomed, and can no longer become a file's.
    due       timestamptz NOT NULL DEFAULT now(),
    doomed    boolean NOT NULL DEFAULT true
);
CREATE INDEX loose_objects_folder ON rote.loose_objects (folder_id, id);

-- +goose StatementBegin
CREATE FUNCTION rote.loosen_objects() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO rote.loose_objects (folder_id, object) SELECT folder_id, object FROM gone WHERE object IS NOT NULL;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER loosen_objects AFTER DELETE ON rote.files
    REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION rote.loosen_objects();
