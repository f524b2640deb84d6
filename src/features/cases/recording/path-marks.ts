import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { escapeRegExp } from '../../../base/text';

/** A mark stands for a path. Text that only looks like a mark is stored with one more backslash before the name. */
const markPattern = /\{\{(\\*)(folder|home)\}\}/g;

/** Replaces this computer's folders with marks, so that a recording replays on another. */
export function replacePathsWithMarks(text: string, agentFile: string): string {
  let marked = text.replace(markPattern, '{{\\$1$2}}');
  for (const [mark, path] of pathsByMark(agentFile)) {
    marked = marked.replace(new RegExp(`(?<![\\w.])${escapeRegExp(path)}(?![\\w-])`, 'g'), mark);
  }
  return marked;
}

export function replaceMarksWithPaths(text: string, agentFile: string): string {
  return text.replace(markPattern, (mark, backslashes) =>
    backslashes ? mark.replace('\\', '') : (pathsByMark(agentFile).get(mark) ?? mark),
  );
}

function pathsByMark(agentFile: string): Map<string, string> {
  const paths: [string, string][] = [
    ['{{folder}}', dirname(agentFile)],
    ['{{home}}', homedir()],
  ];
  return new Map(paths.filter(([, path]) => dirname(path) !== path));
}
