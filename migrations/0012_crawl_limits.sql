-- +goose Up

-- The key of the task's crawl that left the link out: max_depth or max_empty.
ALTER TABLE rote.too_deep ADD COLUMN kept_out_by text NOT NULL DEFAULT 'max_depth';
