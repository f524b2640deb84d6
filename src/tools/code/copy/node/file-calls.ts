/** Has a program's file functions act on a database's copy. spotter_file_calls.py does so for Python. */
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { databaseName } from '../../../../base/files/database-files';
import { askForCopy, isKnownDatabase } from './host-link';

/** `move` is a change that can take a whole folder. */
type Use = 'look' | 'change' | 'move' | 'byFlags';
type Uses = (Use | undefined)[];

const { statSync } = fs;
const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants;
const sideEnding = /-(wal|shm|journal)$/;
/** What each function does with its first arguments. Streams are built on `open`. */
const usesByName: Record<string, Use[]> = {
  exists: ['look'],
  stat: ['look'],
  lstat: ['look'],
  access: ['look'],
  chmod: ['look'],
  utimes: ['look'],
  readFile: ['look'],
  open: ['byFlags'],
  unlink: ['change'],
  truncate: ['change'],
  writeFile: ['change'],
  appendFile: ['change'],
  copyFile: ['look', 'change'],
  cp: ['look', 'move'],
  rename: ['move', 'move'],
  rm: ['move'],
  rmdir: ['move'],
};

export function redirectFileCalls(): void {
  for (const [name, uses] of Object.entries(usesByName)) {
    redirect(fs, `${name}Sync`, uses);
    redirect(fs, name, uses);
    redirect(fs.promises, name, uses, async (call) => call());
  }
  syncBuiltinESMExports();
}

/** A driver's backup writes over the file that this argument names. */
export function redirectBackup(holder: object, at: 0 | 1): void {
  redirect(holder, 'backup', at === 0 ? ['change'] : [undefined, 'change']);
}

function redirect(holder: object, name: string, uses: Uses, run = (call: () => unknown): unknown => call()): void {
  const real = Reflect.get(holder, name);
  if (typeof real !== 'function') return;
  const apply = (_: unknown, self: unknown, args: unknown[]): unknown =>
    run(() => Reflect.apply(real, self, withCopies(args, uses)));
  Reflect.set(holder, name, new Proxy(real, { apply }));
}

function withCopies(args: unknown[], uses: Uses): unknown[] {
  let copy: string | undefined;
  return args.map((arg, at) => {
    const use = uses[at] === 'byFlags' ? (writes(args[1]) ? 'change' : 'look') : uses[at];
    const path = use && pathIn(arg);
    if (!path) return arg;
    // A database is still one under its new name.
    copy = copyFor(path, use, Boolean(copy) && uses[0] === 'move');
    return copy ?? arg;
  });
}

function copyFor(given: string, use: Use, isDatabase: boolean): string | undefined {
  const name = given.replace(sideEnding, '');
  const path = resolve(name);
  if (!(isDatabase || databaseName.test(path) || isKnownDatabase(path) || mayHoldDatabase(path, use))) return undefined;
  const copy = askForCopy(path, use === 'look' ? 'look' : 'change');
  return copy && copy + given.slice(name.length);
}

/** Only the host reads the file, since closing it here would drop this process's locks on it. */
function mayHoldDatabase(path: string, use: Use): boolean {
  try {
    const file = use === 'look' ? undefined : statSync(path, { throwIfNoEntry: false });
    if (!file?.isFile()) return use === 'move' && Boolean(file?.isDirectory());
    // A database is a whole number of pages.
    return file.size > 0 && file.size % 512 === 0;
  } catch {
    return false;
  }
}

function pathIn(arg: unknown): string | undefined {
  if (arg instanceof URL) return arg.protocol === 'file:' ? fileURLToPath(arg) : undefined;
  const path = typeof arg === 'string' || Buffer.isBuffer(arg) ? String(arg) : undefined;
  return path?.includes('\0') ? undefined : path;
}

function writes(flags: unknown): boolean {
  if (typeof flags === 'number') return (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) !== 0;
  return typeof flags === 'string' && /[wa+]/.test(flags);
}
