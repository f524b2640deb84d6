/** Node runs these on a thread of its own, for every `import`. */

import { readFile } from 'node:fs/promises';
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import { PathAliases } from '../../../base/files/path-aliases';
import { digestOf } from '../../code/source-files';
import { alternativesTo, compile, isCommonJs, isLocal, isTypeScript } from './compile';

let loadedFiles: MessagePort | undefined;
const aliases = new PathAliases((path, bytes) => loadedFiles?.postMessage([path, digestOf(bytes)]));

const borrowedScheme = 'spotter-import:';

/** A specifier that is resolved as though `importer` had written it. */
export function asImportedBy(specifier: string, importer: string): string {
  return `${borrowedScheme}${new URLSearchParams({ specifier, parentURL: pathToFileURL(importer).href })}`;
}

export const initialize: InitializeHook<MessagePort> = (port) => {
  loadedFiles = port;
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (specifier.startsWith(borrowedScheme)) {
    const given = new URLSearchParams(specifier.slice(borrowedScheme.length));
    return next(given.get('specifier') ?? '', { ...context, parentURL: given.get('parentURL') ?? undefined });
  }
  const importer = context.parentURL?.startsWith('file:') && fileURLToPath(context.parentURL);
  const aliased = importer && isLocal(importer) && aliases.resolve(specifier, importer);
  if (aliased) return next(pathToFileURL(aliased).href, context);
  try {
    return await next(specifier, context);
  } catch (error) {
    for (const alternative of alternativesTo(specifier)) {
      const found = await Promise.resolve(next(alternative, context)).catch(() => undefined);
      if (found) return found;
    }
    throw error;
  }
};

export const load: LoadHook = async (url, context, next) => {
  const path = url.startsWith('file:') ? fileURLToPath(url) : '';
  if (!isTypeScript(path) && !(isLocal(path) && /\.([cm]?js|json)$/.test(path))) return next(url, context);
  const bytes = await readFile(path);
  if (isLocal(path)) loadedFiles?.postMessage([path, digestOf(bytes)]);
  const source = asEsModule(path, new TextDecoder().decode(bytes));
  return source === undefined
    ? { format: 'commonjs', shortCircuit: true }
    : { format: 'module', source, shortCircuit: true };
};

/** Undefined for CommonJS that Node can import by itself. */
function asEsModule(path: string, source: string): string | undefined {
  if (path.endsWith('.json')) return `export default ${requireCall(path)};`;
  if (!isTypeScript(path)) return isCommonJs(path, source) ? undefined : source;
  const code = compile(path, source, ['typescript']);
  return isCommonJs(path, code) ? esWrapperFor(path, source) : withCommonJsNames(path, code);
}

function requireFor(path: string): string {
  return `(await import('node:module')).createRequire(${JSON.stringify(path)})`;
}

function requireCall(path: string): string {
  return `${requireFor(path)}(${JSON.stringify(path)})`;
}

/** Node cannot find the exports of CommonJS that still has its types. */
function esWrapperFor(path: string, source: string): string {
  const assigned = compile(path, source, ['typescript', 'imports']).matchAll(/\bexports\.([\p{ID_Continue}$]+) *=/gu);
  const names = [...new Set(Array.from(assigned, ([, name]) => name))].filter((name) => name !== 'default');
  return [
    `const all = ${requireCall(path)}; export default all?.__esModule ? all.default : all;`,
    ...names.map((name, at) => `const value${at} = all.${name}; export { value${at} as ${name} };`),
  ].join(' ');
}

/** TypeScript that is written with `import` and meant for CommonJS can use these names. */
function withCommonJsNames(path: string, code: string): string {
  const values = {
    __filename: JSON.stringify(path),
    __dirname: JSON.stringify(dirname(path)),
    require: requireFor(path),
  };
  const declarations = Object.entries(values)
    .filter(([name]) => new RegExp(`\\b${name}\\b`).test(code))
    .filter(([name]) => !new RegExp(`\\b(const|let|var|function|import)\\s+(\\{[^}]*)?\\b${name}\\b`).test(code))
    .map(([name, value]) => `const ${name} = ${value};`);
  return declarations.join('') + code.replace(/^#!.*/, '');
}
