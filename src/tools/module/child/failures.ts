import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { codeOf, messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';

/** What was thrown, without the frames of Node or of this runner. */
export function stackTraceOf(error: unknown): string {
  return inspect(error)
    .replace(/file:\/\/\/[^\s)]+/g, (url) => fileURLToPath(url))
    .split('\n')
    .filter((line) => !/^\s+at .*(\bnode:|module-runner\.js)/.test(line))
    .join('\n');
}

export function reasonOf(error: unknown): string {
  const reason =
    error instanceof Error ? error.message || error.name : typeof error === 'string' ? error : inspect(error);
  return reason.slice(0, 4000);
}

/** As FILE:LINE: message, where the place is known. */
export function explainLoadFailure(error: unknown, file: string, loadedFiles: string[]): string {
  if (error instanceof UserError) return messageOf(error);
  if (loadedFiles.some((path) => messageOf(error).startsWith(`${path}:`))) {
    return t`${messageOf(error).replace(/\.$/, '')}. Correct the syntax.`;
  }
  const reason = reasonOf(error).split('\n')[0]?.replace(/\.$/, '');
  const advice = codeOf(error)?.endsWith('MODULE_NOT_FOUND')
    ? t`Correct the import, or install the package with npm.`
    : t`Correct it, so that the module can be imported.`;
  return `${placeIn(stackTraceOf(error), loadedFiles) ?? file}: ${reason}. ${advice}`;
}

function placeIn(trace: string, paths: string[]): string | undefined {
  for (const frame of trace.split('\n')) {
    for (const path of paths) {
      const line = /^\d+/.exec(frame.split(`${path}:`)[1] ?? '')?.[0];
      if (line) return `${path}:${line}`;
    }
  }
  return undefined;
}
