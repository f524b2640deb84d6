import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * The licence of each package that one of these files belongs to.
 * @param {string} root
 * @param {string[]} files Relative to the root, with forward slashes.
 * @returns {Promise<string>}
 */
export async function noticesFor(root, files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  /** @type {Map<string, string[]>} */
  const byText = new Map();
  for (const folder of [...folders].sort()) {
    const { name, version, license } = JSON.parse(await readFile(join(root, folder, 'package.json'), 'utf8'));
    const file = (await readdir(join(root, folder))).find((each) => /^licen[sc]e/i.test(each));
    const text = file ? (await readFile(join(root, folder, file), 'utf8')).trim() : `Licensed under ${license}.`;
    byText.set(text, [...(byText.get(text) ?? []), `${name} ${version} (${license})`]);
  }
  const sections = [...byText].map(([text, names]) => `${names.join('\n')}\n\n${text}\n`);
  return ['Spotter includes these packages.\n', ...sections].join(`\n${'-'.repeat(80)}\n\n`);
}
