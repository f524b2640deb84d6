import { readFile, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

const script = /\.([cm]?[jt]s|py|rb|php|sh|ps1)$/i;
const maxFileBytes = 1_000_000;
const maxFiles = 500;
const scriptEndings = ['', '.ts', '.mts', '.cts', '.js', '.mjs', '.cjs', '.json', '/index.ts', '/index.js'];

/** The text of the scripts that a command line names, and of the user's files that those import. */
export async function readScriptsWithImports(words: string[], folder: string): Promise<string[]> {
  const texts: string[] = [];
  const named = words.flatMap((word, at) => {
    if (words[at - 1] === '-m') return moduleFiles(folder, `${word}.__main__`);
    return script.test(word) ? resolve(folder, word) : [];
  });
  const files = new Set(named);

  for (const file of files) {
    // Most candidates do not exist: each import is tried with several endings.
    const found = await stat(file).catch(() => undefined);
    if (!found?.isFile()) continue;
    const text =
      found.size > maxFileBytes ? `${found.size} ${found.mtimeMs}` : await readFile(file, 'utf8').catch(String);
    if (texts.push(text) < maxFiles) for (const each of importsOf(file, text, [dirname(file), folder])) files.add(each);
  }
  return texts;
}

/** Every local file that the import statements could name. `roots` are where Python looks for a module. */
export function importsOf(file: string, text: string, roots: string[]): string[] {
  if (file.endsWith('.py')) return pythonImports(file, text, roots);
  const statements = /\.(rb|php)$/.test(file)
    ? /\b(?:require|include)\w*\s*\(?\s*['"](\.\.?\/[^'"\n]*)['"]/g
    : /\b(?:from|import|require)\s*\(?\s*['"](\.\.?(?:\/[^'"\n]*)?)['"]/g;
  const endings = file.endsWith('.rb') ? ['', '.rb'] : scriptEndings;
  return [...text.matchAll(statements)].flatMap(([, name = '']) => {
    const path = resolve(dirname(file), name);
    return [path.replace(/\.([cm]?)js$/, '.$1ts'), ...endings.map((ending) => resolve(path + ending))];
  });
}

function pythonImports(file: string, text: string, roots: string[]): string[] {
  const namesIn = (list: string): string[] =>
    list
      .replace(/#.*|[()\\]/g, '')
      .split(',')
      .map((part) => part.trim().split(/\s/)[0] ?? '');
  const statements = /(?:^|[;:])[ \t]*(?:from[ \t]+(\.*)(\S*)[ \t]+)?import[ \t]+(\([^)]*\)|(?:\\\r?\n|[^;\r\n])*)/gm;
  return [...text.matchAll(statements)].flatMap(([, dots, from, list = '']) => {
    const starts = dots ? [resolve(file, ...Array.from(dots, () => '..'))] : roots;
    // In `from . import name`, the name may be one that the package itself defines.
    const names = dots && !from ? ['__init__', ...namesIn(list)] : namesIn(list);
    return names.flatMap((name) => starts.flatMap((start) => moduleFiles(start, `${from ?? ''}.${name}`)));
  });
}

/** The files that a dotted name could be, with the `__init__.py` of each package above it. */
function moduleFiles(folder: string, name: string): string[] {
  const parts = name.split('.').filter((part) => /^[\p{L}\p{N}_-]+$/u.test(part));
  const paths = parts.map((_, at) => resolve(folder, ...parts.slice(0, at + 1)));
  return paths.flatMap((path) => [`${path}.py`, join(path, '__init__.py')]);
}
