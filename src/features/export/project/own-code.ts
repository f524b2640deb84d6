import { readFile, stat } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname, relative, sep } from 'node:path';
import { UserError } from '../../../base/errors';
import { PathAliases } from '../../../base/files/path-aliases';
import { importsOf } from '../../../base/files/script-imports';
import { decodeText } from '../../../base/files/text-file';
import { t } from '../../../base/l10n';
import type { Language } from './files/source-text';

export interface OwnCode {
  /** By their paths in the project. */
  files: Map<string, Uint8Array>;
  pathOf(file: string): string;
  /** The npm packages that the files import. */
  packages: string[];
  /** The imports that only tsconfig.json resolves. */
  aliases: string[];
}

const maxFiles = 500;
const maxBytes = 20 * 2 ** 20;

/** The files of a user's tools, with the local files that their import statements name. Nothing is run. */
export async function readOwnCode(entries: string[], language: Language): Promise<OwnCode> {
  const found = new Map<string, Uint8Array>();
  const packages = new Set<string>();
  const aliases = new Set<string>();
  const pathAliases = new PathAliases();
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
    for (const specifier of language === 'typescript' ? specifiersIn(text) : []) {
      const name = packageOf(specifier);
      if (pathAliases.resolve(specifier, file)) aliases.add(specifier);
      else if (name) packages.add(name);
    }
    for (const next of importsOf(file, text, [root])) await visit(next, root);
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
  return { files, pathOf, packages: [...packages].sort(), aliases: [...aliases].sort() };
}

function commonFolder(folder: string, file: string): string {
  const isAbove = relative(folder, file).split(sep)[0] === '..';
  return isAbove ? commonFolder(dirname(folder), file) : folder;
}

function specifiersIn(text: string): string[] {
  const code = text.replace(/\bimport\s+type\s[^'"]*(['"]).*?\1/g, '');
  return [...code.matchAll(/\b(?:from\s*|import\s*\(?\s*|require\(\s*)(['"])([^'"\n]+)\1/g)].map(
    ([, , name = '']) => name,
  );
}

function packageOf(specifier: string): string | undefined {
  const name = /^(?!\.\.?(\/|$))(@[\w.-]+\/)?[\w.-]+(?=\/|$)/.exec(specifier)?.[0];
  return name === 'spotter' || isBuiltin(specifier) ? undefined : name;
}
