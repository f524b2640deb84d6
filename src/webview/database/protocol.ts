import type { PageChoice, TablesView } from '../../conversation/views/data';

export type DatabaseUpdate =
  { view: TablesView; pageSize: number; canWalk: boolean; unapplied?: string } | { message: string };

export type DatabaseRequest = ({ type: 'page' } & PageChoice) | { type: 'apply' } | { type: 'walk'; by: 1 | -1 };
