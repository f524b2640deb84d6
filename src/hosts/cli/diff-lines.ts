import { type DiffLine, diffLineText } from '../../base/text-diff';
import { print } from './terminal';

const tones = { same: undefined, skipped: 'plain', removed: 'error', added: 'good' } as const;

export function printDiffs(changes: { title: string; lines: DiffLine[] }[]): void {
  for (const { title, lines } of changes) {
    print(`  ${title}`);
    for (const line of lines) print(`    ${diffLineText(line)}`, tones[line.kind]);
  }
}
