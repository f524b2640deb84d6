import { readFile, stat } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { UserError } from '../../../base/errors';
import { decodeText } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import type { Language } from './files/source-text';

export interface OwnCode {
  /** By their paths in the project. */
  files: Map<string, Uint8Array>;
  pathOf(file: string): string;
  /** The npm packages that the files import. */
  packages: string[];
}

const maxFiles = 500;
const maxBytes = 20 * 2 ** 20;
const scriptEndings = ['', '.ts', '.mts', '.cts', '.js', '.mjs', '.cjs', '.json', '/index.ts', '/index.js'];

/** The files of a user's tools, with the local files that their import statements name. Nothing is run. */
export async function readOwnCode(entries: string[], language: Language): Promise<OwnCode> {
  const found = new Map<string, Uint8Array>();
  const packages = new Set<string>();
  let bytes = 0;
  const visit = async (file: string, root: string): Promise<void> => {
    const facts = found.has(file) ? undefined : await stat(file).catch(() => undefined);
    if (!facts?.isFile()) return;
    bytes += facts.size;
    if (found.size >= maxFiles || bytes > maxBytes) {
      throw new UserError(
        t`The tools import more than ${maxFiles} local files or 20 MB, which is too much to copy. Make that code a package.`,
      );
    }
    const content = await readFile(file);
    found.set(file, content);
    const text = decodeText(content);
    const imported = language === 'python' ? pythonImports(text, file, root) : scriptImports(text, file, packages);
    for (const next of imported) await visit(next, root);
  };
  for (const file of entries) await visit(file, dirname(file));
  const base = [...found.keys()].reduce(commonFolder, dirname(entries[0] ?? ''));
  const folder = language === 'python' ? 'own_tools' : 'own-tools';
  // On Windows a file on another drive has no relative path, so its drive becomes a folder.
  const pathOf = (file: string): string =>
    [
      folder,
      ...relative(base, file)
        .replace(/^([a-z]):/i, '$1')
        .split(sep),
    ].join('/');
  const files = new Map([...found].map(([file, content]) => [pathOf(file), content]));
  return { files, pathOf, packages: [...packages].sort() };
}

function commonFolder(folder: string, file: string): string {
  const isAbove = relative(folder, file).split(sep)[0] === '..';
  return isAbove ? commonFolder(dirname(folder), file) : folder;
}

/** Every file that the import statements could name, with the `__init__.py` of each package above it. */
function pythonImports(text: string, file: string, root: string): string[] {
  const namesIn = (list: string): string[] =>
    list
      .replace(/#.*|[()\\]/g, '')
      .split(',')
      .map((part) => part.trim().split(/\s/)[0] ?? '');
  const statements = /(?:^|[;:])[ \t]*(?:from[ \t]+(\.*)(\S*)[ \t]+)?import[ \t]+(\([^)]*\)|(?:\\\r?\n|[^;\r\n])*)/gm;
  return [...text.matchAll(statements)].flatMap(([, dots, from, list = '']) => {
    const start = dots ? resolve(file, ...Array.from(dots, () => '..')) : root;
    return namesIn(list).flatMap((name) => {
      const parts = `${from ?? ''}.${name}`.split('.').filter((part) => /^[\p{L}\p{N}_]+$/u.test(part));
      const paths = parts.map((_, at) => join(start, ...parts.slice(0, at + 1)));
      return paths.flatMap((path) => [`${path}.py`, join(path, '__init__.py')]);
    });
  });
}

function scriptImports(text: string, file: string, packages: Set<string>): string[] {
  return [...text.matchAll(/\b(?:from\s*|import\s*\(?\s*|require\(\s*)(['"])([^'"\n]+)\1/g)].flatMap(
    ([, , name = '']) => {
      if (/^\.\.?(\/|$)/.test(name)) {
        const path = resolve(dirname(file), name);
        return [...scriptEndings.map((ending) => resolve(path + ending)), path.replace(/\.([cm]?)js$/, '.$1ts')];
      }
      const packageName = /^(@[\w.-]+\/)?[\w.-]+(?=\/|$)/.exec(name)?.[0];
      if (packageName && packageName !== 'spotter' && !isBuiltin(name)) packages.add(packageName);
      return [];
    },
  );
}
