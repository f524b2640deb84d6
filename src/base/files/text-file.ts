import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { codeOf, messageOf, UserError } from '../errors';
import { t } from '../l10n';

/** UTF-16 is known by its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, isUtf8(bytes) ? 'utf-8' : 'windows-1252');
}

function nameOfKind(kind: string): string {
  const names: Record<string, string> = {
    'agent file': t`agent file`,
    'cases file': t`cases file`,
    'setup script': t`setup script`,
    'file of rows': t`file of rows`,
    'file of notes': t`file of notes`,
    recording: t`recording`,
    script: t`script`,
  };
  return names[kind] ?? kind;
}

/** The text of a file that a user wrote, with LF line endings. `kind` names it in errors, as in "agent file". */
export async function readTextFile(path: string, kind: string, maxBytes: number): Promise<string> {
  const what = nameOfKind(kind);
  try {
    const file = await stat(path);
    if (!file.isFile()) throw new UserError(t`${path} is not a file. Give the path of the ${what} itself.`);
    if (file.size > maxBytes) {
      throw new UserError(
        t`The ${what} ${path} is larger than the limit of ${maxBytes / 2 ** 20} MB. Make it smaller.`,
      );
    }
    return decodeText(await readFile(path)).replace(/\r\n?/g, '\n');
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (codeOf(error) === 'ENOENT') throw new UserError(t`The ${what} ${path} does not exist. Check the path.`);
    throw new UserError(t`The ${what} ${path} cannot be read (${messageOf(error)}). Check its permissions.`);
  }
}
