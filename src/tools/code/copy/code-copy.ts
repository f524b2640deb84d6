import { rename, writeFile } from 'node:fs/promises';
import { retryWhileBusy } from '../../../base/files/busy-files';
import type { Json } from '../../../base/json';
import type { Statement } from '../../../core/log/calls';
import type { DataState } from '../../../core/log/data-state';
import type { Changes } from '../../../core/log/rows';
import type { Engine } from '../../../core/ports/engine';
import type { CodeOutcome, CodeScope, FoundTool, ToolHost, ToolSource } from '../../../core/ports/tool-host';
import { clockFileOf } from './side-files';

export interface Host<Source extends ToolSource> extends ToolHost<Source> {
  /** Called after a call of the source's own has changed its copy of a file. */
  afterWriteToCopy?(source: Source): Promise<void>;
}

export interface CopyParts {
  database: Engine;
  /** The folder that holds `dist` and `resources`. */
  root: string;
}

/** Runs one source's code beside a copy of the branch's data, which the code opens by itself. One use at a time. */
export interface CodeCopy {
  /** The source as it is to be started. */
  readonly source: ToolSource;
  /** `startingData` is for code that opens the database while its tools are listed. */
  list(startingData: () => Promise<DataState>): Promise<FoundTool[]>;
  call(name: string, input: Json, scope: CodeScope): Promise<CodeOutcome>;
  release(): Promise<void>;
}

/** Written by a rename, since the code can read the file at any moment. */
export async function setClock(copy: string, now: string): Promise<void> {
  const file = clockFileOf(copy);
  await writeFile(`${file}.tmp`, now);
  await retryWhileBusy(() => rename(`${file}.tmp`, file));
}

const twoConnectionsMessage =
  'It wrote both through db and through a connection of its own, which do not see each other. Have it write through one of them';

/** A finished call, with what it wrote through its own connection. `traced` is that one's SQL, if it is all known. */
export function withOwnWrites(
  outcome: Extract<CodeOutcome, { kind: 'done' }>,
  changes: Changes | undefined,
  traced: Statement[] | undefined,
): CodeOutcome {
  if (changes && outcome.changes) return { kind: 'error', message: twoConnectionsMessage, log: outcome.log };
  // The connection that only read goes first, since it saw none of the other's writes.
  const traces = changes ? [outcome.trace ?? [], traced] : [traced, outcome.trace ?? []];
  const trace = traced && traces.flatMap((each) => each ?? []);
  return { ...outcome, ...(changes && { changes }), trace: trace?.length ? trace : undefined };
}
