-- Each table's name, and the texts before and after its columns.
SELECT name, printf('%s "%w"', iif(list.type = 'view', 'VIEW', 'TABLE'), name),
  iif(list.type = 'virtual' AND sql LIKE '%USING%fts5%' AND sql NOT LIKE '%fts5vocab%',
    printf(' -- FTS5 index: search it with WHERE "%w" MATCH ''words'' ORDER BY rank', name), '')
FROM pragma_table_list AS list JOIN sqlite_schema USING (name)
WHERE schema = 'main' AND list.type <> 'shadow' AND sqlite_schema.type <> 'trigger' AND name NOT LIKE 'sqlite!_%' ESCAPE '!'
ORDER BY name COLLATE NOCASE
