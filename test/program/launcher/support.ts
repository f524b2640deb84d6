import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PassThrough } from 'node:stream';
import { onTestFinished, vi } from 'vitest';
import { type DataState, dataOn } from '../../../src/core/log/data-state';
import type { ProgramStart } from '../../../src/core/ports/program';
import { SqliteEngine } from '../../../src/data/sqlite/engine';
import { Launcher } from '../../../src/program/launcher';
import { dist, productRoot, scratchFolder } from '../../support/files';

/** The interpreter itself, since a version manager's shim is slow to start. Empty where there is none. */
export const python =
  spawnSync('python3', ['-c', 'import sys, sqlite3; print(sys.executable)'], { encoding: 'utf8' }).stdout?.trim() ?? '';
export const needsPython = 'It needs python3 with sqlite3.';

export const inPython = (code: string) => [python, '-c', `import os, pathlib, sqlite3, subprocess, sys\n${code}`];
export const inNode = (code: string) => [process.execPath, '--no-warnings', '-e', code];
export const libsql = `new (require(${JSON.stringify(join(process.cwd(), 'node_modules/libsql'))}))`;

export const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 120_000, interval: 10 });

/** Runs SQL on a file from outside any program, and gives the first column of the last statement. */
export function query(path: string, ...statements: string[]) {
  const code = `import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
print(json.dumps([[row[0] for row in db.execute(sql)] for sql in sys.argv[2:]][-1]))
db.close()`;
  return JSON.parse(execFileSync(python, ['-I', '-c', code, path, ...statements], { encoding: 'utf8' }));
}

export function folderWith(files: Record<string, string> = {}) {
  const folder = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
  return folder;
}

/** A folder whose shop.db has the one note "first". */
export function shopWith(files: Record<string, string> = {}, mode = 'DELETE') {
  const folder = folderWith(files);
  const file = join(folder, 'shop.db');
  query(
    file,
    `PRAGMA journal_mode = ${mode}`,
    'CREATE TABLE note (id INTEGER PRIMARY KEY, text)',
    "INSERT INTO note (text) VALUES ('first')",
  );
  const bytes = readFileSync(file);
  return { folder, file, isUnchanged: () => readFileSync(file).equals(bytes) };
}

type Options = Partial<ProgramStart> & { env?: Record<string, string>; python?(): string | undefined };

/** Starts a program on a piped terminal, and keeps its data's state as a driver does. */
export async function launch(folder: string, command: string[], { env, python: chosen, ...start }: Options = {}) {
  const engine = new SqliteEngine({ dist, snapshotFolder: scratchFolder() });
  onTestFinished(() => engine.dispose());
  const input = new PassThrough();
  const seen = { output: '', asked: [] as string[], state: dataOn(null) };
  let steps = 0;
  const program = await new Launcher({ root: productRoot, database: engine, python: chosen }).start({
    program: { command, folder, env, effects: 'outside' },
    terminal: { kind: 'piped', input, write: (text) => (seen.output += text) },
    passesOn: false,
    async dataFor(path) {
      seen.asked.push(path);
      const exists = await engine.fingerprint({ path });
      seen.state = dataOn(exists ? await engine.takeSnapshot({ path, foreignKeys: true }) : null);
      return seen.state;
    },
    onCall: (call) => call.keepWaiting(),
    ...start,
  });
  onTestFinished(() => program.dispose());
  const takeChanges = async () => {
    const changes = await program.changes(seen.state);
    if (changes) seen.state = { ...seen.state, writes: [...seen.state.writes, { step: `s${++steps}`, changes }] };
    return changes;
  };
  return {
    program,
    seen,
    input,
    takeChanges,
    /** The texts of the notes that were written since the last time. */
    newNotes: async () => (await takeChanges())?.tables.flatMap(({ rows }) => rows.map(({ after }) => after?.[1])),
    /** Types a line, and gives the line that comes back. */
    async say(line: string) {
      const from = seen.output.length;
      input.write(`${line}\n`);
      await eventually(() => {
        if (!seen.output.includes('\n', from)) throw new Error(`No answer to ${line}`);
      });
      return seen.output.slice(from).trim();
    },
    async restore(state: DataState) {
      await program.restore(state);
      seen.state = state;
    },
    async finish() {
      const exit = await program.ended;
      return { ...exit, output: seen.output.trim(), notices: await program.takeNotices() };
    },
  };
}

export async function run(...args: Parameters<typeof launch>) {
  return (await launch(...args)).finish();
}

export function isRunning(pid: number) {
  const state = spawnSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
  return state !== '' && !state.startsWith('Z');
}
