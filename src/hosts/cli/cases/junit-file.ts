import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { UserError } from '../../../base/errors';
import { decodeText } from '../../../base/files/text-file';

const headBytes = 4096;

/** `--junit` takes the next word, so by mistake it can name the database or the cases file. */
export async function requireJunitTarget(path: string): Promise<void> {
  const found = await stat(path).catch(() => undefined);
  if (!found || (found.isFile() && (found.size === 0 || (await isReport(path))))) return;
  throw new UserError(
    `${path} exists and is not a JUnit report, so it is not replaced. Give --junit another name, such as report.xml.`,
  );
}

async function isReport(path: string): Promise<boolean> {
  const head = await buffer(createReadStream(path, { end: headBytes - 1 })).catch(() => Buffer.alloc(0));
  return /^\s*<testsuites?[\s/>]/.test(decodeText(head).replace(/<\?.*?\?>|<!--.*?-->/gs, ''));
}
