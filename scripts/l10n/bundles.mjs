import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

/**
 * The translations in `l10n/LANGUAGE`, by area.
 * @param {string} root
 * @param {string} language
 * @returns {Map<string, Record<string, string>>}
 */
export function readAreas(root, language) {
  const folder = join(root, 'l10n', language);
  const files = readdirSync(folder).filter((file) => file.endsWith('.json'));
  return new Map(
    files.sort().map((file) => [basename(file, '.json'), JSON.parse(readFileSync(join(folder, file), 'utf8'))]),
  );
}

/**
 * Writes each language as the one file that VS Code reads.
 * @param {string} root
 * @param {string} folder
 */
export function writeBundles(root, folder) {
  mkdirSync(folder, { recursive: true });
  for (const entry of readdirSync(join(root, 'l10n'), { withFileTypes: true })) {
    if (!entry.isDirectory()) continue;
    const bundle = Object.assign({}, ...readAreas(root, entry.name).values());
    writeFileSync(join(folder, `bundle.l10n.${entry.name}.json`), JSON.stringify(bundle));
  }
}
