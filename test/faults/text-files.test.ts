import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readTextFile } from '../../src/base/files/text-file';
import { BadFile } from '../../src/base/problems';
import { scratchFolder } from '../support/files';
import { seeded } from './support';

function read(bytes: Uint8Array, folder = scratchFolder()) {
  const path = join(folder, 'a.cases.yaml');
  writeFileSync(path, bytes);
  return readTextFile(path, 'cases file', 1000);
}

const wide = (text: string) => Buffer.from(text, 'utf16le');

test.for<[string, Buffer, RegExp]>([
  ['UTF-16LE with no mark', wide('spotter: año'), /UTF-16 with no byte order mark/],
  ['UTF-16BE with no mark', wide('spotter: 1').swap16(), /UTF-16 with no byte order mark/],
  ['a database', Buffer.from('SQLite format 3\0'), /binary/],
  ['marked UTF-8 with a Windows-1252 letter', Buffer.from('\xef\xbb\xbfa\xf1o', 'latin1'), /not valid UTF-8/],
  ['UTF-16 that is cut short', wide('\ufeffaño').subarray(0, -1), /not valid UTF-16LE/],
  ['UTF-16 with half a pair', wide('\ufeff\ud83d!'), /not valid UTF-16LE/],
])('%s is refused, with the cause and the next step', async ([, bytes, cause]) => {
  const message = await read(bytes).catch((error) => error instanceof BadFile && error.message);
  expect(message).toMatch(cause);
  expect(message).toMatch(/a\.cases\.yaml:1:\d+: The cases file .*save it as UTF-8\.$/);
});

test('Windows-1252 is not read as Latin-1, and a replacement character that was written stays', async () => {
  expect(await read(Buffer.from('\x93a\xf1o\x94 \x80', 'latin1'))).toBe('“año” €');
  expect(await read(wide('\ufeff\ufffd'))).toBe('\ufffd');
});

test('a file that is read has lost no byte to a replacement character', async () => {
  const folder = scratchFolder();
  const mark = fc.constantFrom([], [0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff]);
  await fc.assert(
    fc.asyncProperty(mark, fc.array(fc.constantFrom(0x61, 0x81, 0xb1, 0xc3, 0xd8, 0xdc, 0xf1)), async (start, rest) => {
      expect(await read(Buffer.from([...start, ...rest]), folder).catch(() => '')).not.toContain('\ufffd');
    }),
    seeded(200),
  );
});
