export interface TableInfo {
  name: string;
  kind: 'table' | 'view' | 'virtual';
  columns: { name: string; type: string; primaryKey: boolean; notNull: boolean }[];
  foreignKeys: { columns: string[]; table: string; references: string[] }[];
  /** Why sql.js cannot read this table, or cannot write to it. */
  unusable?: { cannot: 'read' | 'write'; reason: string };
}
