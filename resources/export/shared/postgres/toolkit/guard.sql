-- Finds the tables, views and functions that the model's SQL ($1) could name, and gives those that matter: `refused`
-- if the rules ($2) do not let it through, `masked` if it has a stand-in, and `unmasked` if it is named in a way that
-- would reach past one. It goes by the text alone, strings and comments included, so it may find too much.
WITH given AS (SELECT lower($1::text COLLATE "C") AS sql, $2::jsonb AS rules),
named AS (
  SELECT nspname::text AS schema, relname::text AS name, pg_table_is_visible(c.oid) AS is_bare, false AS is_function
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
  UNION ALL
  -- Of the server's own functions, only those that can do more than compute a value.
  SELECT '', proname::text, true, true FROM pg_catalog.pg_proc
  WHERE prorettype <> 'trigger'::regtype
    AND (oid >= 16384 OR provolatile = 'v' OR proname ~ '^(pg_|current_setting$)|_to_xml')),
patterns AS MATERIALIZED (
  SELECT named.*, regexp_replace(lower(replace(schema, '"', '""') COLLATE "C"), '[ -/:-@[-^`{-~]', '\\\&', 'g') AS schema_pattern,
    -- The server cuts a longer name to 63 bytes.
    regexp_replace(spelt, '[ -/:-@[-^`{-~]', '\\\&', 'g') || CASE WHEN octet_length(name) < 60 THEN '(?![a-z0-9_])' ELSE '' END AS pattern
  FROM given, named, lower(replace(name, '"', '""') COLLATE "C") spelt WHERE strpos(sql, spelt) > 0),
found AS (
  SELECT patterns.*,
    sql ~ (schema_pattern || '"?\s*(--|/\*|\.\s*(--|/\*|"?' || pattern || '))') AS is_qualified,
    sql ~ ('only[\s("]*' || pattern) AS is_only,
    CASE WHEN is_function THEN rules -> 'functions' ? name ELSE coalesce(rules -> 'tables' -> schema ? name, false) END AS is_open,
    NOT is_function AND is_bare AND rules -> 'masks' ? name AS has_mask,
    coalesce(rules -> 'masked' -> schema ? name, false) AS needs_mask
  FROM given, patterns WHERE sql ~ ('(?<![a-z_])' || pattern))
SELECT name, CASE WHEN NOT needs_mask THEN 'refused'
  WHEN has_mask AND NOT is_qualified AND NOT is_only THEN 'masked' ELSE 'unmasked' END
FROM found WHERE (is_bare OR is_qualified) AND NOT is_open
  -- held.sql sees to the tables of a tool that is held to some.
  AND (is_function OR NOT $2::jsonb ? 'held')
UNION ALL
-- An operator or a cast can call a function without naming it, and U& can spell any name.
SELECT word, 'refused' FROM given, jsonb_array_elements_text(rules -> 'words' || '["u&\""]') word
WHERE strpos(sql, lower(word COLLATE "C")) > 0
