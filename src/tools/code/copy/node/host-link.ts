/** How the hooks in a Node process reach the host. They must block, so they use files. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { type ServerRoute, serverVariable } from '../../../../core/ports/redirection';
import { type Answer, answerFileIn, type FileUse, type Report, reportFileIn } from '../hook-messages';
import { clockFileOf } from '../side-files';

/** Taken before the hooks replace them. */
const { existsSync, openSync, readFileSync } = fs;
const { SPOTTER_COPY: toolCopy, SPOTTER_PROGRAM, SPOTTER_NOW, SPOTTER_HOLDS_CLOCK } = process.env;

/** The private folder of a program's run. Empty in a tool. */
export const programFolder = toolCopy ? '' : (SPOTTER_PROGRAM ?? '');
export const holdsClock = Boolean(programFolder ? SPOTTER_NOW : SPOTTER_HOLDS_CLOCK);

/** Present when the user's database is on a server. */
export const route: ServerRoute | undefined = JSON.parse(process.env[serverVariable] || 'null') ?? undefined;

const answers = new Map<string, Answer>();
const databases = new Set<string>();

export function caseTime(): string {
  return toolCopy ? readFileSync(clockFileOf(toolCopy), 'utf8') : (SPOTTER_NOW ?? '');
}

export function waitForFile(path: string): void {
  while (!existsSync(path)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
}

/** By descriptor: given a path, `appendFileSync` calls the hooked `writeFileSync`, which could report in its turn. */
export function report(message: Report): void {
  const file = openSync(reportFileIn(programFolder), 'a');
  try {
    fs.writeSync(file, `${JSON.stringify(message)}\n`);
  } finally {
    fs.closeSync(file);
  }
}

export function isKnownDatabase(path: string): boolean {
  return databases.has(path);
}

/** The copy that a program uses in place of this file, if any. */
export function askForCopy(path: string, kind: FileUse = 'open'): string | undefined {
  let answer = answers.get(`${kind} ${path}`);
  if (!answer) {
    const id = randomUUID();
    report({ kind, id, path, pid: process.pid });
    const file = answerFileIn(programFolder, id);
    waitForFile(file);
    answer = JSON.parse(readFileSync(file, 'utf8')) as Answer;
    if (!answer.mayChange) answers.set(`${kind} ${path}`, answer);
    if (answer.copy) databases.add(path);
  }
  if (answer.error !== undefined) throw new Error(answer.error);
  return answer.copy;
}
