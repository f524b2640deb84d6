import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Registers an empty language pack: the workbench's own words stay English, and it reports the language. */
export function addLanguagePack(userData: string, language: string) {
  const folder = join(userData, 'language-pack');
  const words = join(folder, 'main.i18n.json');
  mkdirSync(folder);
  writeFileSync(words, JSON.stringify({ version: '1.0.0', contents: {} }));
  const extensions = [{ extensionIdentifier: { id: 'test.language-pack' }, version: '1.0.0' }];
  const pack = { hash: 'empty', label: language, extensions, translations: { vscode: words } };
  writeFileSync(join(userData, 'languagepacks.json'), JSON.stringify({ [language]: pack }));
}
