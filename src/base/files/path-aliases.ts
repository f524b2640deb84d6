import { readFileSync, statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import { isObject, type Json } from '../json';

/** With absolute folders. `pathsFolder` is that of the file that gave `paths`. */
interface Aliases {
  baseUrl?: string;
  paths?: Record<string, string[]>;
  pathsFolder?: string;
}

const endings = ['', '.ts', '.js', '/index.ts', '/index.js'];

/** Follows the `paths` and `baseUrl` of the tsconfig.json or jsconfig.json that is nearest to each importing file. */
export class PathAliases {
  private readonly byFolder = new Map<string, Aliases>();

  /** `onRead` is told of each configuration file, so that an edit to it can be noticed. */
  constructor(private readonly onRead?: (path: string, bytes: Uint8Array) => void) {}

  /** The user's file that an import means, if it is an alias. */
  resolve(specifier: string, importer: string): string | undefined {
    if (/^(\.\.?(\/|$)|(file|data|node):)/.test(specifier) || isAbsolute(specifier) || isBuiltin(specifier))
      return undefined;
    // Following `extends` goes through `require`, which a loader can have made ask here again.
    if (importer.endsWith('.json')) return undefined;
    const { baseUrl, paths = {}, pathsFolder = '' } = this.aliasesIn(dirname(importer));
    const mapped = targetsOf(specifier, paths).map((target) => resolve(baseUrl ?? pathsFolder, target));
    return [...mapped, ...(baseUrl ? [join(baseUrl, specifier)] : [])]
      .flatMap((path) => [...endings.map((ending) => resolve(path + ending)), path.replace(/\.([cm]?)js$/, '.$1ts')])
      .find((path) => !/\.d\.[cm]?ts$|[\\/]node_modules[\\/]/.test(path) && isFile(path));
  }

  private aliasesIn(folder: string): Aliases {
    const known = this.byFolder.get(folder);
    if (known) return known;
    const file = ['tsconfig.json', 'jsconfig.json'].map((name) => join(folder, name)).find(isFile);
    const aliases = file
      ? this.read(file, folder, [])
      : dirname(folder) === folder
        ? {}
        : this.aliasesIn(dirname(folder));
    this.byFolder.set(folder, aliases);
    return aliases;
  }

  /** What cannot be read is passed over, since a module that uses no alias must load all the same. */
  private read(file: string, project: string, extending: string[]): Aliases {
    if (extending.includes(file)) return {};
    const bytes = readFileSync(file);
    this.onRead?.(file, bytes);
    const config = Object(parse(new TextDecoder().decode(bytes)));
    const inherited = textsIn(config.extends)
      .flatMap((name) => extendedFile(name, file) ?? [])
      .map((base) => this.read(base, project, [...extending, file]));
    const expand = (path: string): string => path.replace(/^\$\{configDir\}/, () => project);
    const { baseUrl, paths } = Object(config.compilerOptions);
    const own: Aliases = {
      ...(typeof baseUrl === 'string' && { baseUrl: resolve(dirname(file), expand(baseUrl)) }),
      ...(isObject(paths) && {
        paths: Object.fromEntries(Object.entries(paths).map(([key, targets]) => [key, textsIn(targets).map(expand)])),
        pathsFolder: dirname(file),
      }),
    };
    return Object.assign({}, ...inherited, own);
  }
}

/** As in TypeScript, an exact pattern wins, and then the one with the longest prefix. */
function targetsOf(specifier: string, paths: Record<string, string[]>): string[] {
  if (Object.hasOwn(paths, specifier)) return paths[specifier] ?? [];
  const matches = Object.entries(paths).flatMap(([pattern, targets]) => {
    const [prefix = '', suffix] = pattern.split('*');
    if (suffix === undefined || !specifier.startsWith(prefix) || !specifier.slice(prefix.length).endsWith(suffix))
      return [];
    const starred = specifier.slice(prefix.length, specifier.length - suffix.length);
    return { prefix, targets: targets.map((target) => target.replace('*', () => starred)) };
  });
  return matches.sort((one, other) => other.prefix.length - one.prefix.length)[0]?.targets ?? [];
}

function extendedFile(name: string, from: string): string | undefined {
  for (const candidate of [name, `${name}.json`, `${name}/tsconfig.json`]) {
    try {
      const file = createRequire(from).resolve(candidate);
      if (file.endsWith('.json')) return file;
    } catch {
      // The next form may exist.
    }
  }
  return undefined;
}

function textsIn(value: Json | undefined): string[] {
  return [value].flat().filter((each) => typeof each === 'string');
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
