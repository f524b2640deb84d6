import { readFile, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';

const script = /\.([cm]?[jt]s|py|rb|php|sh|ps1)$/i;
const maxFileBytes = 1_000_000;
const maxFiles = 500;

/** The text of the scripts that a command line names, and of the user's files that those import. */
export async function readScriptsWithImports(words: string[], folder: string): Promise<string[]> {
  const texts: string[] = [];
  const named = words.flatMap((word, at) =>
    words[at - 1] === '-m' ? pythonFiles(word) : script.test(word) ? word : [],
  );
  const files = new Set(named.map((name) => resolve(folder, name)));

  for (const file of files) {
    // Most candidates do not exist: each import is tried with several endings.
    const found = await stat(file).catch(() => undefined);
    if (!found?.isFile()) continue;
    const text =
      found.size > maxFileBytes ? `${found.size} ${found.mtimeMs}` : await readFile(file, 'utf8').catch(String);
    if (texts.push(text) < maxFiles) for (const each of importsOf(file, text, folder)) files.add(each);
  }
  return texts;
}

function importsOf(file: string, text: string, folder: string): string[] {
  if (file.endsWith('.py')) {
    const names = [...text.matchAll(/^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*|.*)/gm)].flatMap(
      ([, from, list = '']) => {
        const imported = list.match(/[\w.]+/g) ?? [];
        return from ? [from, ...imported.map((name) => `${from.replace(/(?<!\.)$/, '.')}${name}`)] : imported;
      },
    );
    return names.flatMap(pythonFiles).flatMap((name) => [resolve(dirname(file), name), resolve(folder, name)]);
  }
  return [...text.matchAll(/\b(?:from|import|require\w*|include\w*)\s*\(?\s*['"](\.\.?\/[^'"\n]*)['"]/g)]
    .flatMap(([, name = '']) => [
      name.replace(/js$/, 'ts'),
      ...['', '.js', '.ts', '.rb', '/index.js', '/index.ts'].map((ending) => name + ending),
    ])
    .map((name) => resolve(dirname(file), name));
}

function pythonFiles(module: string): string[] {
  const name = module.replace(/^\.+/, '');
  const path = `./${'../'.repeat(Math.max(module.length - name.length - 1, 0))}${name.replaceAll('.', '/')}`;
  return [`${path}.py`, `${path}/__init__.py`, `${path}/__main__.py`];
}
