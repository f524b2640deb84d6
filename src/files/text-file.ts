import { readFile, stat } from 'node:fs/promises';
import { codeOf, messageOf, UserError } from '../core/errors';
import { t } from '../core/l10n';

/** Reads text as editors and shells save it: UTF-8 or UTF-16, with or without a mark, or Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  const [first, second] = bytes;
  // Without a mark, the zero byte beside the first ASCII character gives UTF-16 away.
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return new TextDecoder('utf-16le').decode(bytes);
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return new TextDecoder('utf-16be').decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    // Some Node releases decode Windows-1252 as Latin-1, except when streaming.
    return new TextDecoder('windows-1252').decode(bytes, { stream: true });
  }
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
