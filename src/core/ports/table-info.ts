export interface TableInfo {
  /** On a server, a table that is not on the search path has its schema before it. */
  name: string;
  /** The name as SQL takes it, where that is not just `name` in quotes. */
  sqlName?: string;
  kind: 'table' | 'view' | 'virtual';
  /** `values` are the labels of an enum. */
  columns: { name: string; type: string; values?: string[]; primaryKey: boolean; notNull: boolean }[];
  foreignKeys: { columns: string[]; table: string; references: string[] }[];
  /** An FTS5 index. */
  isSearchIndex?: true;
  /** For a virtual table: the columns of other tables that it is made from. */
  madeFrom?: { table: string; column: string }[];
  /** Why the engine cannot read this table, or cannot write to it. `english` is the reason as a model is told it. */
  unusable?: { cannot: 'read' | 'write'; reason: string; english?: string };
}
