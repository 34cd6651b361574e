-- +goose Up

-- The attempt that stored the file, until that attempt's outcome is stored and makes it the job's.
ALTER TABLE rote.files ADD COLUMN staged integer;
