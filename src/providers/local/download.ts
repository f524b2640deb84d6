import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { mkdir, rename, rm, stat, statfs } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import type { ModelDownloaderOptions } from 'node-llama-cpp';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { retryWhileBusy } from '../../base/files/busy-files';
import { t } from '../../base/l10n';
import { formatBytes } from '../../base/text';
import { Watchdog } from '../../base/workers/watchdog';
import { withDownloadLock } from './download-lock';

export interface RemoteFile {
  label: string;
  url: string;
  bytes: number;
  sha256: string;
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

const defaultIdleSeconds = 60;
const elsewhere = t`or set SPOTTER_MODELS to another folder`;

/**
 * The library runs in a worker, because importing it installs signal handlers, and because only terminating it stops
 * its retries and closes all its connections. It is text so that it needs no bundle, which the scripts do not have.
 */
const downloadWorker = `
  const { parentPort, workerData: { library, options } } = require('node:worker_threads');
  const onProgress = ({ downloadedSize }) => parentPort.postMessage(downloadedSize);
  import(library)
    .then(({ createModelDownloader }) => createModelDownloader({ ...options, onProgress }))
    .then((downloader) => downloader.download())
    .then(() => process.exit());`;

export function hubUrl(repository: string, revision: string, file: string): string {
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/+$/, '');
  return `${endpoint}/${repository}/resolve/${revision}/${file}`;
}

export async function sizeOf(path: string): Promise<number | undefined> {
  return (await stat(path).catch(() => undefined))?.size;
}

/** `destination` appears whole and verified, or not at all. */
export async function downloadFile(file: RemoteFile, destination: string, options: DownloadOptions): Promise<void> {
  const { signal } = options;
  const showProgress = (received: number): void => options.onProgress?.(received, file.bytes);
  const [folder, unverified] = [dirname(destination), `${destination}.part`];
  try {
    await mkdir(folder, { recursive: true });
    await withDownloadLock(`${destination}.lock`, signal, showProgress, async (onProgress) => {
      if ((await sizeOf(destination)) === file.bytes) return;
      await checkSpace(file, unverified);
      await checkServer(file, options);
      await transfer(file, unverified, { ...options, onProgress });
      await verify(file, unverified, signal);
      await retryWhileBusy(() => rename(unverified, destination));
    });
    showProgress(file.bytes);
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof UserError) throw error;
    if (isDiskFull(error)) throw diskFull(file, folder);
    throw new UserError(t`${file.label} cannot be saved in ${folder} (${messageOf(error)}). Fix that, ${elsewhere}.`);
  }
}

async function checkSpace(file: RemoteFile, path: string): Promise<void> {
  // The library's unfinished file is sparse, so its blocks and not its size say how much it holds.
  const unfinished = await stat(`${path}.ipull`).catch(() => stat(path).catch(() => undefined));
  const needed = file.bytes - (unfinished?.blocks ?? 0) * 512;
  const space = await statfs(dirname(path)).catch(() => undefined);
  if (space?.blocks && space.bavail * space.bsize < needed) throw diskFull(file, dirname(path));
}

/** The library would retry an unreachable or failing server for over ten minutes, and report nothing meanwhile. */
async function checkServer(file: RemoteFile, options: DownloadOptions): Promise<void> {
  const { ok, status, headers } = await watchNetwork(file, options, async ({ signal }) => {
    const response = await fetch(file.url, { headers: { 'accept-encoding': 'identity' }, signal });
    await response.body?.cancel();
    return response;
  });
  if (!ok) throw refused(file, status);
  if (Number(headers.get('content-length') ?? file.bytes) !== file.bytes) throw wrongContent(file, 'size');
}

/** Goes on from whatever an earlier attempt received. */
async function transfer(file: RemoteFile, path: string, options: DownloadOptions): Promise<void> {
  const library = pathToFileURL(createRequire(__filename).resolve('node-llama-cpp')).href;
  const downloaderOptions: ModelDownloaderOptions = {
    modelUri: file.url,
    dirPath: dirname(path),
    fileName: basename(path),
    // Otherwise it reads the user's Hugging Face token, and sends it after a refusal.
    tokens: { huggingFace: '' },
  };
  const worker = new Worker(downloadWorker, {
    eval: true,
    execArgv: [],
    workerData: { library, options: downloaderOptions },
  });
  await watchNetwork(file, options, (watchdog) => {
    worker.on('message', (received: number) => {
      if (watchdog.signal.aborted) return;
      if (received > file.bytes) return void worker.terminate();
      watchdog.progress();
      options.onProgress?.(received, file.bytes);
    });
    return once(worker, 'exit');
  }).finally(() => worker.terminate());
}

/** Ends the work when it is cancelled or falls silent, and words its failure for the user. */
async function watchNetwork<T>(
  file: RemoteFile,
  { signal, idleSeconds = defaultIdleSeconds }: DownloadOptions,
  work: (watchdog: Watchdog) => Promise<T>,
): Promise<T> {
  const watchdog = new Watchdog(idleSeconds, signal ? [signal] : []);
  try {
    return await watchdog.run(() => work(watchdog));
  } catch (error) {
    if (isDiskFull(error)) throw error;
    const cause = (error as Error).cause ?? error;
    const reason = watchdog.timedOut ? t`no data for ${idleSeconds} s` : messageOf(cause) || String(codeOf(cause));
    throw new UserError(
      t`${file.label} could not be downloaded from ${hostOf(file)} (${reason}). Check the network and try again: the download goes on from where it stopped.`,
    );
  }
}

async function verify(file: RemoteFile, path: string, signal: AbortSignal | undefined): Promise<void> {
  const isWhole = (await sizeOf(path)) === file.bytes;
  if (isWhole && (await hashOf(path, signal)) === file.sha256) return;
  await Promise.all([path, `${path}.ipull`].map((each) => rm(each, { force: true })));
  throw wrongContent(file, isWhole ? 'SHA-256' : 'size');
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

function isDiskFull(error: unknown): boolean {
  return codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT';
}
