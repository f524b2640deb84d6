import { cpSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { useLanguage } from '../../src/base/l10n';
import { turnsOf } from '../../src/core/log/fold';
import { callsIn } from '../../src/core/log/turns';
import { approvalsOf, contextOf } from '../../src/features/cases/save/from-conversation';
import { open } from '../support/agent';
import { productRoot, scratchFolder } from '../support/files';

// These files stand for what users have stored. When a test here fails, mend the code: never make them again.
const fixture = join('test', 'fixtures', 'format-1-refusals');
const reports = JSON.parse(readFileSync(join(fixture, 'reports.json'), 'utf8'));

afterEach(() => useLanguage('en', {}));

function openStored() {
  const folder = scratchFolder();
  cpSync(fixture, folder, { recursive: true });
  renameSync(join(folder, 'store'), join(folder, '.spotter'));
  const agent = open(join(folder, 'notes.agent.yaml'));
  const turns = async (branch: string) => turnsOf((await agent.controller.open(branch)).tree, branch);
  return { ...agent, turns };
}

/** The fixture's conversations, held again today. */
const today = {
  async asked({ ask, answer }) {
    const { branch } = await ask('Add five.');
    await answer(branch, { action: 'deny', reason: 'Not "tea", please.' });
    await answer(branch, { action: 'deny' });
    await answer(branch, { action: 'approve' });
    return answer(branch, { action: 'approve', forConversation: true });
  },
  unasked: ({ ask }) => ask('Try them all.', undefined, { approvals: 'refuse' }),
  garbled: ({ ask }) => ask('Garble it.'),
};

test.for(Object.keys(today))(
  'the format-1 conversation "%s" opens whole, with the checks of one held today',
  async (name) => {
    const agent = openStored();
    const checksOf = async ({ branch }) => callsIn(await agent.turns(branch)).map(({ record }) => record.checks);
    const again = await today[name](agent);
    expect(await agent.report(reports[name].branch)).toMatchObject(reports[name]);
    expect((await agent.controller.open(reports[name].branch)).damagedLines).toEqual([]);
    expect([await checksOf(again), again.error]).toEqual([await checksOf(reports[name]), reports[name].error]);
  },
);

test("a case takes a format-1 conversation's denials and missing values from facts", async () => {
  const { turns, controller } = openStored();
  const [asked, unasked] = await Promise.all([turns(reports.asked.branch), turns(reports.unasked.branch)]);
  expect(approvalsOf(asked)).toEqual([{ deny: 'Not "tea", please.' }, false, true, true, true]);
  expect(approvalsOf(unasked)).toBeUndefined();
  expect(contextOf(unasked, { ...(await controller.agent()).setup, context: {} })).toEqual({ owner: '', team: '' });
});

test('what the loop stored in Spanish is read in English', async () => {
  useLanguage('es', JSON.parse(readFileSync(join(productRoot, 'dist', 'l10n', 'bundle.l10n.es.json'), 'utf8')));
  const agent = openStored();
  const [garbled, unasked] = [await today.garbled(agent), await today.unasked(agent)];
  expect(garbled.error.message).toContain('respuestas');
  useLanguage('en', {});
  expect((await agent.report(garbled.branch)).error).toEqual(reports.garbled.error);
  expect(callsIn(await agent.turns(unasked.branch)).at(-1).record.cut).toEqual({ limit: 'rows', at: 1 });
});
