-- The parts of one table's description: its columns, its primary key and its foreign keys.
SELECT printf('"%w"', name) || rtrim(' ' || type) || iif("notnull", ' NOT NULL', '')
FROM pragma_table_xinfo(:table) WHERE hidden <> 1
UNION ALL
SELECT 'PRIMARY KEY (' || group_concat(printf('"%w"', name), ', ') || ')'
FROM pragma_table_xinfo(:table) WHERE pk GROUP BY pk > 0
UNION ALL
SELECT * FROM (
  SELECT printf('FOREIGN KEY (%s) REFERENCES "%w" (%s)',
    group_concat(printf('"%w"', "from"), ', '),
    ifnull(parent.name, "table"),
    group_concat('"' || replace(ifnull("to", (SELECT name FROM pragma_table_info("table") WHERE pk = seq + 1)), '"', '""') || '"', ', '))
  FROM pragma_foreign_key_list(:table)
  LEFT JOIN sqlite_schema AS parent ON parent.type = 'table' AND parent.name = "table" COLLATE NOCASE
  WHERE :listed IS NULL OR parent.name IN (SELECT value FROM json_each(:listed))
  GROUP BY id ORDER BY id DESC
)
