-- Writes the model's query from its tokens ($1), with a stand-in for each table that it could name, unless the table is
-- listed ($2) without one. The stand-in for a table that is not listed fails if it is read from.
WITH tokens AS (
  SELECT at, written, text, CASE WHEN text LIKE '"%' THEN replace(substr(text, 2, length(text) - 2), '""', '"')
    ELSE lower(text COLLATE "C") END::name AS name
  FROM jsonb_array_elements_text($1::jsonb) WITH ORDINALITY given(written, at), ltrim(written) text),
placed AS (
  SELECT *, CASE WHEN lag(text) OVER w = '.' THEN lag(name, 2) OVER w END AS qualifier,
    coalesce(lead(text) OVER w, ')') AS next, lag(name, 3) OVER w AS before
  FROM tokens WINDOW w AS (ORDER BY at)),
found AS (
  SELECT placed.*, coalesce(stand_in, '"spotter unlisted"') AS stand_in, relhassubclass
  FROM placed JOIN pg_catalog.pg_class c ON relname = placed.name JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  LEFT JOIN jsonb_to_recordset($2::jsonb) listed(schema name, name name, stand_in text)
    ON (listed.schema, listed.name) = (nspname, relname)
  WHERE relkind NOT IN ('i', 'I', 'c') AND (listed.name IS NULL OR stand_in IS NOT NULL)
    AND CASE WHEN qualifier IS NULL THEN pg_table_is_visible(c.oid) ELSE nspname = qualifier AND next <> '(' END),
edited AS (
  SELECT tokens.at, CASE
    WHEN EXISTS (SELECT FROM found f WHERE f.qualifier IS NOT NULL AND f.at - tokens.at IN (1, 2)) THEN ' '
    WHEN qualifier IS NULL OR next = '.' THEN tokens.written
    -- A WITH query has no schema. It goes by the table's name, unless an alias follows.
    WHEN before = 'table' OR lower(next) = 'as' OR (next ~ '^([a-zA-Z_"]|[^ -~])' AND NOT EXISTS (
      SELECT FROM pg_get_keywords() WHERE word = lower(next) AND catcode IN ('R', 'T'))) THEN ' ' || stand_in || ' '
    ELSE format(' %s %I ', stand_in, tokens.name) END AS written
  FROM tokens LEFT JOIN found USING (at))
SELECT concat(
    (SELECT 'WITH ' || string_agg(DISTINCT format('%I AS NOT MATERIALIZED (TABLE %s)', name, stand_in), ', ')
      FROM found WHERE qualifier IS NULL),
    ' SELECT * FROM (', string_agg(written, '' ORDER BY at), ') covered'),
  -- A stand-in would ignore ONLY, and give the rows of the table's children too.
  EXISTS (SELECT FROM found f JOIN tokens t ON f.at - t.at BETWEEN 1 AND 4 WHERE lower(t.text) = 'only' AND relhassubclass)
FROM edited
