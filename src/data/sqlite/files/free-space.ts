/* See "Database File Format" at sqlite.org. What a deleted row leaves is in free pages, and in the gaps of used ones. */

const [indexInterior, tableInterior] = [2, 5];

/** Zeroes every byte that holds no data. `rootPages` are those of all the tables and indexes. */
export function zeroFreeSpace(bytes: Uint8Array, rootPages: number[]): Uint8Array {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const pageSize = file.readUInt16BE(16) === 1 ? 65_536 : file.readUInt16BE(16);
  const pageAt: PageAt = (number) => file.subarray((number - 1) * pageSize, number * pageSize - file.readUInt8(20));
  for (let trunk = file.readUInt32BE(32); trunk > 0; trunk = pageAt(trunk).readUInt32BE(0)) {
    const page = pageAt(trunk);
    const end = 8 + 4 * page.readUInt32BE(4);
    for (let at = 8; at < end; at += 4) pageAt(page.readUInt32BE(at)).fill(0);
    page.fill(0, end);
  }
  const pages = new Set([1, ...rootPages]);
  for (const number of pages) for (const child of zeroGaps(number, pageAt)) pages.add(child);
  return bytes;
}

type PageAt = (number: number) => Buffer;

/** For one page of a b-tree. Returns its children. */
function zeroGaps(number: number, pageAt: PageAt): number[] {
  const [page, header] = [pageAt(number), number === 1 ? 100 : 0];
  const kind = page.readUInt8(header);
  const isInterior = kind === indexInterior || kind === tableInterior;
  const pointers = header + (isInterior ? 12 : 8);
  const cells = Array.from({ length: page.readUInt16BE(header + 3) }, (_, at) => page.readUInt16BE(pointers + 2 * at));
  page.fill(0, pointers + 2 * cells.length, Math.min(page.readUInt16BE(header + 5) || 65_536, page.length));
  for (let block = page.readUInt16BE(header + 1); block > 0; block = page.readUInt16BE(block))
    page.fill(0, block + 4, block + page.readUInt16BE(block + 2));
  return isInterior ? [...cells, header + 8].map((at) => page.readUInt32BE(at)) : [];
}
