import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { LineInput } from '../../src/hosts/vscode/program/line-input';
import { scriptCommand } from '../../src/hosts/vscode/program/script-command';
import { forTerminal } from '../../src/hosts/vscode/program/terminal-text';
import { scratchFolder } from '../support/files';

test.each([
  ['main.py', {}, '', 'python main.py'],
  ['lesson/main.py', {}, 'lesson', 'python main.py'],
  ['src/main.py', { 'pyproject.toml': '' }, '', 'python src/main.py'],
  ['lesson/main.py', { 'pyproject.toml': '', 'lesson/gym.db': '' }, 'lesson', 'python main.py'],
  ['shop/main.py', { 'shop/__init__.py': '', 'shop/main.py': 'from .tools import add' }, '', 'python -m shop.main'],
  ['shop/main.py', { 'shop/__init__.py': '', 'shop/main.py': 'import shop.tools' }, '', 'python -m shop.main'],
  ['shop/main.py', { 'shop/__init__.py': '', 'shop/main.py': 'import tools' }, 'shop', 'python main.py'],
  ['app/src/main.ts', { 'app/package.json': '', 'node_modules/tsx/package.json': '' }, 'app', 'npx tsx src/main.ts'],
  ['main.ts', {}, '', 'node main.ts'],
  ['main.mjs', { 'node_modules/tsx/package.json': '' }, '', 'node main.mjs'],
])('%s, among %j, runs in "%s" as %s', (script, others, folder, command) => {
  const root = scratchFolder();
  for (const [name, text] of Object.entries({ [script]: '', ...others })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  const found = scriptCommand(join(root, script), root);
  expect([relative(root, found.folder), found.command.join(' ')]).toEqual([folder, command]);
});

test("a program's output keeps its colours, and gives the terminal no other order", () => {
  expect(forTerminal('\x1b[31mred\x1b[0m\n50%\r')).toBe('\x1b[31mred\x1b[0m\r\n50%\r');
  expect(forTerminal('\x1b]52;c;AAAA\x07')).toBe('\\u001b]52;c;AAAA\\u0007');
});

test('keys become lines, and arrows are ignored', () => {
  const got = [];
  const input = new LineInput({ echo: () => undefined, line: (text) => got.push(text), end: () => got.push(null) });
  input.take('\x7fwrong\x15añ🙂\x7f\x1b[Ao\r\npasted\rhalf\x04\r\x04');
  expect(got).toEqual(['año', 'pasted', 'half', null]);
});
