-- +goose Up

-- A correction that leaves out a field now says nothing about it. One that was stored before, and left out a field
-- that it called mistaken, meant that the page has no such value.
UPDATE rote.corrections c SET data = (replace(c.data::text, '\u0000', '\u0020')::jsonb || absent.nulls)::json
FROM (SELECT recipe_id, url, jsonb_object_agg(m->>'field', NULL::text) AS nulls
      FROM rote.corrections, jsonb_array_elements(mistakes) m
      WHERE json_typeof(data) = 'object' AND m->>'field' ~ '^[^.[]+$' AND NOT replace(data::text, '\u0000', '\u0020')::jsonb ? (m->>'field')
      GROUP BY recipe_id, url) absent
WHERE c.recipe_id = absent.recipe_id AND c.url = absent.url;
