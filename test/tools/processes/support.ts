import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, vi } from 'vitest';
import type { DataState } from '../../../src/core/log/data-state';
import { defaultLimits } from '../../../src/core/log/setup';
import type { CodeOutcome, CodeScope } from '../../../src/core/ports/tool-host';
import { adopt } from '../../database/support';

export const notes = "CREATE TABLE notes (id INTEGER PRIMARY KEY, body); INSERT INTO notes VALUES (1, 'first');";

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export function scopeOf({ seconds = 30, ...rest }: Partial<CodeScope> & { seconds?: number } = {}): CodeScope {
  return {
    data: { snapshot: null, writes: [] },
    foreignKeys: true,
    context: {},
    limits: { ...defaultLimits, toolSeconds: seconds },
    signal: new AbortController().signal,
    ...rest,
  };
}

export function done(outcome: CodeOutcome) {
  if (outcome.kind !== 'done') expect.fail(JSON.stringify(outcome));
  return outcome;
}

export function after(state: DataState, outcome: CodeOutcome): DataState {
  return adopt(state, { kind: 'done', changed: 0, changes: done(outcome).changes });
}

export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may ever collect a dead orphan.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export function expectGone(pids: number[]) {
  expect(pids.every((pid) => pid > 0)).toBe(true);
  return vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), { timeout: 20_000 });
}

/** Waits for a program to write process ids to a file, as JSON. */
export function pidsIn(file: string): Promise<number[]> {
  return vi.waitFor(() => JSON.parse(existsSync(file) ? readFileSync(file, 'utf8') : ''), { timeout: 30_000 });
}
