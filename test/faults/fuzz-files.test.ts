import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, parseDocument, stringify } from 'yaml';
import { adviceOn } from '../../src/agent-file/editing/advice';
import { complete } from '../../src/agent-file/editing/completion';
import { cursorAt } from '../../src/agent-file/editing/cursor';
import { hover } from '../../src/agent-file/editing/hover';
import { YamlSource } from '../../src/agent-file/yaml/yaml-source';
import { BadFile } from '../../src/base/problems';
import { checkCases, loadCases } from '../../src/features/cases/file/cases-file';
import { Recordings } from '../../src/features/cases/recording/recording-files';
import { useCaseEnvironment } from '../cases/support';
import { open } from '../support/agent';
import { scratchFolder } from '../support/files';
import { askR002, copyGym } from '../support/gym';
import { mutations, soup, typos } from './inputs';
import { effort, seeded } from './support';

const slow = { timeout: 300_000 * effort };
const example = (name: string) => readFileSync(join('resources', 'examples', 'gym', name), 'utf8');
const spoilt = (text: string) =>
  fc.oneof(
    typos(text),
    mutations(parse(text)).map((value) => stringify(value)),
  );

function expectPlaced(problems, text: string) {
  const lines = text.split('\n');
  for (const { line, column, message } of problems) {
    expect([message, column >= 1 && column <= lines[line - 1].length + 1]).toEqual([expect.any(String), true]);
    expect(message).not.toMatch(/\[object Object\]|is not a function|Cannot read prop|Cannot convert/);
  }
}

test('YAML has the errors and the values that the library alone finds', () => {
  const pieces = [
    'a: 1\n',
    'b:\n',
    '  a: x\n',
    '  - ',
    '{a: 1, a: 2}',
    '[a: 1, a: 2]',
    '"a": 2\n',
    '---\n',
    '<<: {}\n',
    '[',
  ];
  fc.assert(
    fc.property(soup(pieces, 5), (text) => {
      const [ours, theirs] = [new YamlSource('file', text).document, parseDocument(text, { merge: true })];
      expect(ours.errors.length > 0).toBe(theirs.errors.length > 0);
      if (theirs.errors.length === 0) expect(JSON.stringify(ours.contents)).toBe(JSON.stringify(theirs.contents));
      if (theirs.errors.length === 1) expect(ours.errors[0].code).toBe(theirs.errors[0].code);
    }),
    seeded(150),
  );
});

test('a spoilt agent file is an agent, or has an error at a place in it', slow, async () => {
  const { check, file } = open(copyGym(scratchFolder()));
  await fc.assert(
    fc.asyncProperty(spoilt(example('gimnasio.agent.yaml')), async (text) => {
      const { agent, problems } = await check(text);
      expect(problems.some(({ severity, code }) => severity === 'error' && code !== 'leftOut')).toBe(!agent);
      expectPlaced([...problems, ...(agent ? adviceOn(new YamlSource(file, text), agent) : [])], text);
    }),
    seeded(30),
  );
});

test('completion and hover answer at any place of a half-typed file', slow, async () => {
  const { check, file, controller } = open(copyGym(scratchFolder()));
  const whole = example('gimnasio.agent.yaml');
  const { tables } = await check(whole);
  const database = controller.data;
  await fc.assert(
    fc.asyncProperty(spoilt(whole), fc.noBias(fc.nat()), async (text, place) => {
      const offset = place % (text.length + 1);
      const source = new YamlSource(file, text);
      const [from, to] = cursorAt(source, offset)?.scalar.range ?? [offset, offset];
      expect([from <= offset, offset <= to]).toEqual([true, true]);
      expect(hover(source, offset, tables) ?? '').not.toContain('[object Object]');
      const { start } = await complete(file, text, offset, { tables, inspect: database.inspect.bind(database) });
      // Only the word before the cursor is replaced.
      expect([start <= offset, text.slice(start, offset)]).toEqual([true, expect.stringMatching(/^[\p{L}\p{N}_]*$/u)]);
    }),
    seeded(30),
  );
});

test('a spoilt script plays, or ends the turn with a place in the file', slow, async () => {
  const folder = scratchFolder();
  const { ask } = open(copyGym(folder));
  await fc.assert(
    fc.asyncProperty(spoilt(example('gimnasio.script.yaml')), async (text) => {
      writeFileSync(join(folder, 'gimnasio.script.yaml'), text);
      const { error } = await ask(askR002, undefined, { model: { provider: 'script' } });
      if (error) expect(error.message).toMatch(/script\.yaml:\d+:\d+: |The script|no answer/);
    }),
    seeded(15),
  );
});

test('a spoilt cases file has cases or problems, and a spoilt recording is read or is a BadFile', slow, async () => {
  const folder = scratchFolder();
  copyGym(folder);
  const { schemas } = useCaseEnvironment().environment;
  const file = join(folder, 'gimnasio.cases.yaml');
  await fc.assert(
    fc.asyncProperty(spoilt(example('gimnasio.cases.yaml')), async (text) => {
      const { cases, problems } = await checkCases(file, text, schemas);
      expect(problems.length === 0 || cases.length === 0).toBe(true);
      expectPlaced([...problems, ...cases.map(({ locate }) => locate(['ask'], 'Here.'))], text);
    }),
    seeded(30),
  );

  const [first] = (await loadCases(file, schemas)).cases;
  const name = readdirSync(join(folder, 'gimnasio.cases')).find((each) => each.startsWith('duracion'));
  await fc.assert(
    fc.asyncProperty(spoilt(example(join('gimnasio.cases', name))), async (text) => {
      writeFileSync(join(folder, 'gimnasio.cases', name), text);
      const read = await new Recordings(schemas).load(first).catch((error) => error);
      if (read instanceof BadFile) expectPlaced(read.problems, text);
      else if (read) expect(read).toHaveProperty('turns');
    }),
    seeded(30),
  );
});
