/** What passes between a program's hooks and the host, and the files that carry it. */
import { join } from 'node:path';

/** What a program does with a file: connects to it, reads it or asks about it, or writes, moves or removes it. */
export type FileUse = 'open' | 'look' | 'change';

/** What a program's hooks tell the host, as a line of JSON each. */
export type Report =
  | { kind: 'loaded' }
  /** The hook waits for the answer with this id. */
  | { kind: FileUse; id: string; path: string; pid: number }
  | { kind: 'server'; name: string }
  /** It has read this from its standard input. */
  | { kind: 'line'; text: string };

/** The copy to open, or why nothing may be opened. With neither, the file itself is opened. */
export interface Answer {
  copy?: string;
  error?: string;
  /** The hook must ask again next time. */
  mayChange?: boolean;
}

/** `folder` is the private one of a program's run. */
export function reportFileIn(folder: string): string {
  return join(folder, 'reports');
}

export function answerFileIn(folder: string, id: string): string {
  return join(folder, `${id}.answer`);
}
