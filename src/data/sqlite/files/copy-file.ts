/**
 * Reads a copy while a program has it open. It takes no lock, so it neither waits for the program nor holds it up, and
 * it needs no native SQLite. See "The Rollback Journal" and "The Write-Ahead Log" in SQLite's file format.
 */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, UserError } from '../../../base/errors';
import { dataEndings } from '../../../base/files/database-files';
import { t } from '../../../base/l10n';
import { checkSize, fingerprintOf, readFileState } from './file-state';
import { checkHeader, DamagedFile } from './user-file';

const journalSignature = 'd9d505f920a163d7';
export const journalHeaderBytes = 28;
const [logHeaderBytes, frameHeaderBytes] = [32, 24];
const readAttempts = 50;

interface Overlay {
  pageSize: number;
  pageCount: number;
  pages: Map<number, Buffer>;
}

/** The committed data, as of one moment. `ifNone` stands in for a missing or empty file. */
export async function readCopyFile(path: string, ifNone?: () => Buffer): Promise<Buffer> {
  const fingerprint = (): string => fingerprintOf(dataEndings.map((ending) => path + ending));
  for (let attempt = 1; attempt <= readAttempts; attempt++) {
    const before = fingerprint();
    const state = readFileState(path);
    if (!state && ifNone) return ifNone();
    if (!state) throw new DamagedFile(path, () => t`was deleted`);
    checkSize(path, state.bytes);
    const file = readIfThere(path);
    const overlay = pagesBeforeWrite(readIfThere(`${path}-journal`)) ?? committedPages(readIfThere(`${path}-wal`));
    if (fingerprint() === before) {
      const bytes = overlay ? withPages(file, overlay) : file;
      if (bytes.length === 0 && ifNone) return ifNone();
      checkHeader(path, bytes);
      // These two bytes mark WAL mode, and the result has no log.
      return bytes.fill(1, 18, 20);
    }
    await sleep(attempt);
  }
  throw new UserError(
    () => t`The database ${path} keeps changing while it is read. Pause the program that writes to it.`,
  );
}

/** The pages that an unfinished write has replaced. A header gets its signature before the file is touched. */
function pagesBeforeWrite(journal: Buffer): Overlay | undefined {
  const isHeader = (at: number): boolean =>
    at + journalHeaderBytes <= journal.length && journal.toString('hex', at, at + 8) === journalSignature;
  if (!isHeader(0)) return undefined;
  const [sector, pageSize] = [journal.readUInt32BE(20), journal.readUInt32BE(24)];
  const pages = new Map<number, Buffer>();
  const overlay = { pageSize, pageCount: journal.readUInt32BE(16), pages };
  for (let at = 0; sector > 0 && isHeader(at); at = Math.ceil(at / sector) * sector) {
    let records = journal.readUInt32BE(at + 8);
    const nonce = journal.readUInt32BE(at + 12);
    for (at += sector; records > 0 && at + pageSize + 8 <= journal.length; records--, at += pageSize + 8) {
      const page = journal.subarray(at + 4, at + 4 + pageSize);
      // A reused journal goes on with the pages of an earlier write.
      if (journalChecksum(page, nonce) !== journal.readUInt32BE(at + 4 + pageSize)) return overlay;
      pages.set(journal.readUInt32BE(at), page);
    }
  }
  return overlay;
}

function journalChecksum(page: Buffer, nonce: number): number {
  let sum = nonce;
  for (let at = page.length - 200; at > 0; at -= 200) sum += page.readUInt8(at);
  return sum >>> 0;
}

/** The log's pages up to its last commit. Frames left from earlier writes fail the salt or the running checksum. */
function committedPages(log: Buffer): Overlay | undefined {
  if (log.length < logHeaderBytes) return undefined;
  const view = new DataView(log.buffer, log.byteOffset, log.length);
  const isLittleEndian = log.readUInt32BE(0) % 2 === 0;
  const pageSize = log.readUInt32BE(8);
  let [first, second] = [log.readUInt32BE(24), log.readUInt32BE(28)];
  const addToChecksum = (start: number, length: number): void => {
    for (let at = start; at < start + length; at += 8) {
      first = (first + view.getUint32(at, isLittleEndian) + second) >>> 0;
      second = (second + view.getUint32(at + 4, isLittleEndian) + first) >>> 0;
    }
  };
  const frames: [number, Buffer][] = [];
  let commit: { frames: number; pageCount: number } | undefined;
  for (let at = logHeaderBytes; at + frameHeaderBytes + pageSize <= log.length; at += frameHeaderBytes + pageSize) {
    if (log.compare(log, 16, 24, at + 8, at + 16) !== 0) break;
    const page = at + frameHeaderBytes;
    addToChecksum(at, 8);
    addToChecksum(page, pageSize);
    if (first !== log.readUInt32BE(at + 16) || second !== log.readUInt32BE(at + 20)) break;
    frames.push([log.readUInt32BE(at), log.subarray(page, page + pageSize)]);
    const pageCount = log.readUInt32BE(at + 4);
    if (pageCount > 0) commit = { frames: frames.length, pageCount };
  }
  return commit && { pageSize, pageCount: commit.pageCount, pages: new Map(frames.slice(0, commit.frames)) };
}

function withPages(file: Buffer, { pageSize, pageCount, pages }: Overlay): Buffer {
  const bytes = Buffer.alloc(pageSize * pageCount);
  file.copy(bytes);
  for (const [number, page] of pages) if (number > 0 && number <= pageCount) page.copy(bytes, (number - 1) * pageSize);
  return bytes;
}

function readIfThere(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return Buffer.alloc(0);
    throw error;
  }
}
