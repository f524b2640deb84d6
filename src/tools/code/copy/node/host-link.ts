/** How the hooks in a Node process reach the host. They must block, so they use files. */
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { type Answer, answerFileIn, clockFileOf, type Report, reportFileIn } from '../side-files';

const { SPOTTER_COPY: toolCopy, SPOTTER_PROGRAM, SPOTTER_NOW, SPOTTER_HOLDS_CLOCK } = process.env;

/** The private folder of a program's run. Empty in a tool. */
export const programFolder = toolCopy ? '' : (SPOTTER_PROGRAM ?? '');
export const holdsClock = Boolean(programFolder ? SPOTTER_NOW : SPOTTER_HOLDS_CLOCK);

const answers = new Map<string, Answer>();

export function caseTime(): string {
  return toolCopy ? readFileSync(clockFileOf(toolCopy), 'utf8') : (SPOTTER_NOW ?? '');
}

export function waitForFile(path: string): void {
  while (!existsSync(path)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
}

export function report(message: Report): void {
  appendFileSync(reportFileIn(programFolder), `${JSON.stringify(message)}\n`);
}

/** The copy that a program opens in place of this file, if any. */
export function askForCopy(path: string): string | undefined {
  let answer = answers.get(path);
  if (!answer) {
    const id = randomUUID();
    report({ kind: 'open', id, path, pid: process.pid });
    const file = answerFileIn(programFolder, id);
    waitForFile(file);
    answer = JSON.parse(readFileSync(file, 'utf8')) as Answer;
    answers.set(path, answer);
  }
  if (answer.error !== undefined) throw new Error(answer.error);
  return answer.copy;
}
