-- +goose Up

-- How each model did in each subject of rote's exam.
CREATE TABLE rote.exams (
	model    text NOT NULL,
	subject  text NOT NULL,
	edition  integer NOT NULL,
	-- The kind of prompt with which it passed, or empty if it failed.
	prompts  text NOT NULL,
	mistake  text NOT NULL,
	taken_at timestamptz NOT NULL DEFAULT now(),
	PRIMARY KEY (model, subject)
);
