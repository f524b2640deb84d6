import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { codeOf, messageOf, UserError } from '../errors';
import { t } from '../l10n';
import { BadFile, fileProblem } from '../problems';

/** UTF-16 is known by its byte order mark. */
function encodingOf(bytes: Uint8Array): string {
  return getBOMEncoding(bytes) ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252');
}

/** Never throws: bytes that are not text give U+FFFD or NUL. `readTextFile` refuses those. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

function translateKind(kind: string): string {
  const names: Record<string, string> = {
    'agent file': t`agent file`,
    'cases file': t`cases file`,
    'prompt file': t`prompt file`,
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
  const what = translateKind(kind);
  return decodeValidText(await readBytes(path, what, maxBytes), path, what).replace(/\r\n?/g, '\n');
}

/** Refuses bytes that are not text. `path` and `what` name their source in the error. */
export function decodeValidText(bytes: Uint8Array, path: string, what: string): string {
  let text: string;
  try {
    // Fatal, since an edit would write replacement characters over the bytes that could not be read.
    text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    const message = t`The ${what} has bytes that are not valid ${encodingOf(bytes).toUpperCase()}. Correct them in an editor, and save it as UTF-8.`;
    throw new BadFile([fileProblem(path, message)]);
  }
  if (!text.includes('\0')) return text;
  const lines = text.slice(0, text.indexOf('\0')).split(/\r\n?|\n/);
  const message = t`The ${what} has a NUL character: it is binary, or UTF-16 with no byte order mark. Check the path, or save it as UTF-8.`;
  throw new BadFile([{ ...fileProblem(path, message), line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 }]);
}

async function readBytes(path: string, what: string, maxBytes: number): Promise<Buffer> {
  try {
    const file = await stat(path);
    if (!file.isFile()) throw new UserError(t`${path} is not a file. Give the path of the ${what} itself.`);
    if (file.size > maxBytes) {
      throw new UserError(
        t`The ${what} ${path} is larger than the limit of ${maxBytes / 2 ** 20} MB. Make it smaller.`,
      );
    }
    return await readFile(path);
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (codeOf(error) === 'ENOENT') throw new UserError(t`The ${what} ${path} does not exist. Check the path.`);
    throw new UserError(t`The ${what} ${path} cannot be read (${messageOf(error)}). Check its permissions.`);
  }
}
