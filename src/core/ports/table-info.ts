export interface TableInfo {
  name: string;
  kind: 'table' | 'view' | 'virtual';
  columns: { name: string; type: string; primaryKey: boolean; notNull: boolean }[];
  foreignKeys: { columns: string[]; table: string; references: string[] }[];
  /** Why the engine cannot read this table, or cannot write to it. `english` is the reason as a model is told it. */
  unusable?: { cannot: 'read' | 'write'; reason: string; english?: string };
}
