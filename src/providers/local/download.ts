import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm, statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { whenFree } from '../../base/files/busy-files';
import { t } from '../../base/l10n';
import { formatBytes } from '../../base/text';
import { requestFrom } from './hub';
import { claimPart, releasePart, sizeOf } from './partial-file';

export interface RemoteFile {
  label: string;
  url: string;
  bytes: number;
  sha256?: string;
}

export interface DownloadOptions {
  signal?: AbortSignal;
  /** Called for each piece, so that a download which stalls still shows how far it got. */
  onProgress?(receivedBytes: number, totalBytes: number): void;
  /** How long the server may stay silent. */
  idleSeconds?: number;
}

/** The hub answered, and did not send the file. */
export class DownloadRefused extends UserError {}

/** The connection failed, so that another attempt can go on from the same byte. */
class Disconnected extends UserError {}

const defaultIdleSeconds = 60;
const pollMs = 250;
const elsewhere = t`or set SPOTTER_MODELS to another folder`;

/** `destination` appears whole and verified, or not at all. */
export async function downloadFile(file: RemoteFile, destination: string, options: DownloadOptions): Promise<void> {
  const folder = dirname(destination);
  try {
    await mkdir(folder, { recursive: true });
    while ((await sizeOf(destination)) !== file.bytes) {
      options.signal?.throwIfAborted();
      const claim = await claimPart(destination);
      if ('path' in claim) {
        await complete(file, claim.path, destination, options).finally(() => releasePart(claim.path, destination));
      } else {
        options.onProgress?.(claim.receivedElsewhere, file.bytes);
        await sleep(pollMs, undefined, { signal: options.signal });
      }
    }
    options.onProgress?.(file.bytes, file.bytes);
  } catch (error) {
    options.signal?.throwIfAborted();
    if (error instanceof UserError) throw error;
    if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') throw diskFull(file, folder);
    throw new UserError(t`${file.label} cannot be saved in ${folder} (${messageOf(error)}). Fix that, ${elsewhere}.`);
  }
}

async function complete(file: RemoteFile, part: string, destination: string, options: DownloadOptions): Promise<void> {
  // Another download may have finished just before the claim.
  if ((await sizeOf(destination)) === file.bytes) return;
  let received = (await sizeOf(part)) ?? 0;
  const space = await statfs(dirname(part)).catch(() => undefined);
  if (space?.blocks && space.bavail * space.bsize < file.bytes - received) throw diskFull(file, dirname(part));

  const expected = { sha256: file.sha256 };
  // With no hash of our own, even a whole part needs the hub's: asking for the last byte again brings it.
  if (received === file.bytes && !file.sha256) received--;
  while (received < file.bytes) {
    const before = received;
    const failure = await receive(file, part, received, expected, options).catch((error: unknown) => {
      if (error instanceof Disconnected) return error;
      throw error;
    });
    received = (await sizeOf(part)) ?? 0;
    if (received <= before && failure) throw failure;
    if (received <= before) break;
  }

  if (received !== file.bytes || (expected.sha256 && expected.sha256 !== (await hashOf(part, options.signal)))) {
    await rm(part, { force: true });
    throw wrongContent(file, received === file.bytes ? 'SHA-256' : 'size');
  }
  await whenFree(() => rename(part, destination));
}

/** One request, for everything from `offset` on. Fills in the expected hash when only the hub knows it. */
async function receive(
  file: RemoteFile,
  part: string,
  offset: number,
  expected: { sha256: string | undefined },
  { signal, onProgress, idleSeconds = defaultIdleSeconds }: DownloadOptions,
): Promise<void> {
  signal?.throwIfAborted();
  const request = new AbortController();
  const stop = (): void => request.abort();
  const idleTimer = setTimeout(() => request.abort(new Error(t`no data for ${idleSeconds} s`)), idleSeconds * 1000);
  const disconnected = (error: unknown): Disconnected => {
    const cause = messageOf((error as Error).cause ?? error) || codeOf((error as Error).cause);
    return new Disconnected(
      t`${file.label} could not be downloaded from ${hostOf(file)} (${String(cause)}). Check the network and try again: the download goes on from where it stopped.`,
    );
  };
  signal?.addEventListener('abort', stop);
  try {
    const { response, sha256 } = await requestFrom(file.url, offset, request.signal).catch((error: unknown) => {
      throw disconnected(error);
    });
    if (!response.ok || !response.body) throw refused(file, response.status);
    expected.sha256 ??= sha256;
    // A server that ignores the range sends the file from its start.
    const start = response.status === 206 ? offset : 0;
    const length = response.headers.get('content-length');
    if (length !== null && start + Number(length) !== file.bytes) throw wrongContent(file, 'size');

    let failure: Disconnected | undefined;
    const chunks = async function* (body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
      let received = start;
      try {
        for await (const chunk of body) {
          idleTimer.refresh();
          yield chunk;
          received += chunk.length;
          if (received > file.bytes) return;
          onProgress?.(received, file.bytes);
        }
      } catch (error) {
        // Ending normally lets what has arrived reach the disk.
        failure = disconnected(error);
      }
    };
    const body = response.body as unknown as AsyncIterable<Uint8Array>;
    await pipeline(chunks(body), createWriteStream(part, { flags: 'r+', start, flush: true }));
    if (failure) throw failure;
  } finally {
    clearTimeout(idleTimer);
    signal?.removeEventListener('abort', stop);
    stop();
  }
}

async function hashOf(path: string, signal: AbortSignal | undefined): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest('hex');
}

function hostOf(file: RemoteFile): string {
  return URL.canParse(file.url) ? new URL(file.url).host : file.url;
}

function refused(file: RemoteFile, status: number): UserError {
  const nextStep =
    status === 429 || status >= 500
      ? t`Try again later.`
      : t`Set HF_ENDPOINT to a mirror that has it, or give the path of a .gguf file as model.id.`;
  return new DownloadRefused(t`${hostOf(file)} refused to send ${file.label} (HTTP ${status}). ${nextStep}`);
}

function wrongContent(file: RemoteFile, difference: 'size' | 'SHA-256'): UserError {
  return new UserError(
    t`What ${hostOf(file)} sent is not ${file.label}: its ${difference === 'size' ? t`size` : difference} is wrong, so it was discarded. Try again; if it happens again, a proxy or mirror is changing the file.`,
  );
}

function diskFull(file: RemoteFile, folder: string): UserError {
  return new UserError(
    t`The disk is too full for ${file.label}, which needs ${formatBytes(file.bytes)} in ${folder}. Free some space, ${elsewhere}.`,
  );
}
