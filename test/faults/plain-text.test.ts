import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseStringPromise } from 'xml2js';
import { escapeControls, withoutLinks } from '../../src/base/plain-text';
import { writeCases } from '../cases/support';
import { open } from '../support/agent';
import { start } from '../support/cli';
import { soup } from './inputs';
import { cli, noteTools, scripted, seeded, writeNote } from './support';

const escapes = '\x1b[2J\x1b]8;;x\x07\x9b1m\r\b\u202e';
const markup = '<b>&amp;]]>[a](command:b)';
const odd = `${escapes}${markup}`;
const obeyed = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/u;

test('each command shows the escapes of a model or a row, and the JUnit file holds them as text', async () => {
  const replies = [
    { text: odd, calls: [...writeNote(odd).calls, { tool: 'read' }, { tool: odd, input: { [odd]: odd } }] },
    { text: `${odd} {result}` },
  ];
  const file = scripted(replies, { tools: noteTools });
  const cwd = dirname(file);
  const { ask } = open(file);
  const { branch, steps } = await ask(odd, undefined, { approvals: 'grant' });
  const other = await ask('Next');
  const cases = writeCases(
    cwd,
    [{ name: odd, ask: odd, approve: true, expect: { answer: { contains: ['absent'] } } }],
    'test.agent.yaml',
  );
  const history = [
    { role: 'user', content: [{ text: odd }] },
    { role: 'user', content: [{ toolResult: { toolUseId: odd, content: [] } }] },
  ];
  writeFileSync(join(cwd, 'broken.json'), JSON.stringify(history));

  const commands = [
    ['run', file, 'Go', '--approve'],
    ['show', file, branch],
    ['diff', file, branch, other.branch],
    ['resample', file, steps[0].id, '--times', '2'],
    ['test', cases, '--live', '--junit', 'report.xml'],
    ['import', file, 'broken.json'],
    ['apply', file, branch, '--dry-run'],
  ];
  await Promise.all(
    commands.map(async (command) => {
      const { stdout, stderr } = await start(process.execPath, [cli, ...command], { cwd }).result;
      expect(stdout + stderr, command[0]).toContain('\\u001b[2J');
      expect(stdout + stderr, command[0]).not.toMatch(obeyed);
    }),
  );

  const xml = readFileSync(join(cwd, 'report.xml'), 'utf8');
  const [{ $, failure }] = (await parseStringPromise(xml)).testsuites.testsuite[0].testcase;
  expect([$.name, failure[0]._]).toEqual([expect.stringContaining(markup), expect.stringContaining(markup)]);
  expect(xml).not.toContain('\x1b');
});

test('no text keeps a control character for the terminal, and JSON keeps its value', () => {
  fc.assert(
    fc.property(fc.oneof(soup([...odd, '\r\n', '\\']), fc.string({ unit: 'binary' })), (text) => {
      expect(escapeControls(text)).not.toMatch(obeyed);
      expect(JSON.parse(escapeControls(JSON.stringify(text)))).toBe(text);
    }),
    seeded(300),
  );
});

test('no text keeps a link for a notification, and it reads the same', () => {
  fc.assert(
    fc.property(soup([...'[]()a\\', '](', '[a](command:b)']), (text) => {
      expect(withoutLinks(text)).not.toContain('](');
      expect(withoutLinks(text).replaceAll('\u200b', '')).toBe(text);
    }),
    seeded(200),
  );
});
