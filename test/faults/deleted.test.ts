import { existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { open, openWith, outcomes, resultTexts } from '../support/agent';
import { filesIn, noteTools, scripted } from './support';

const grant = { approvals: 'grant' } as const;
const write = { calls: [{ name: 'write', input: { body: 'a' } }] };
const read = { calls: [{ name: 'read', input: {} }] };

/** A turn that writes, and loses a file while the model is asking to read. */
async function losing(name: string) {
  const agent = await openWith({ tools: noteTools });
  const { server, ask, folder } = agent;
  const text = readFileSync(agent.file, 'utf8');
  server.reply(write, { ...read, fault: 'stall' });
  const running = ask('Go', undefined, grant);
  await server.stalled();
  rmSync(join(folder, name), { recursive: true });
  server.reply({ text: 'Done.' });
  server.release();
  return { ...agent, running, text };
}

describe('deleted in mid-turn', () => {
  test('the database: the turn ends on its copy, which can be saved and is not applied', async () => {
    const { running, controller, folder } = await losing('test.db');
    const report = await running;
    expect([report.answer, resultTexts(report)[1]]).toEqual(['Done.', '[{"id":1,"body":"a"}]']);
    await expect(controller.apply(report.branch)).rejects.toThrow('no longer exists');
    expect(existsSync(join(folder, 'test.db'))).toBe(false);
    await controller.saveAs(report.branch, join(folder, 'saved.db'));
    expect(readFileSync(join(folder, 'saved.db'), 'latin1')).toMatch(/^SQLite format 3/);
  });

  test('the agent file: the turn ends, and the next waits for the file to come back', async () => {
    const { running, ask, file, text, server, report } = await losing('test.agent.yaml');
    const { branch, answer } = await running;
    expect(answer).toBe('Done.');
    await expect(ask('More', branch)).rejects.toThrow(/agent file .* does not exist/);
    expect((await report(branch)).questions).toHaveLength(1);
    writeFileSync(file, text);
    server.reply({ text: 'Back.' });
    expect((await ask('More', branch)).answer).toBe('Back.');
  });

  test('the snapshot: a later call says so, until a new conversation on the same data brings it back', async () => {
    const { running, file, server } = await losing(join('.spotter', 'images'));
    const { branch, answer } = await running;
    expect(answer).toBe('Done.');
    const restarted = open(file);
    server.reply(read, { text: 'Sorry.' });
    const report = await restarted.ask('More', branch);
    expect(report.error?.message ?? resultTexts(report).at(-1)).toMatch(/copy of the database.*is missing/);
    expect(outcomes(report).slice(0, 2)).toEqual(['ok', 'ok']);
    await restarted.controller.takeSnapshot(await restarted.controller.agent());
    expect(await restarted.rows(branch, 'notes')).toEqual(['1|a']);
  });

  test('the whole store: the turn is refused, and a new conversation works', async () => {
    const { running, ask, folder } = await losing('.spotter');
    await expect(running).rejects.toThrow('It has been deleted');
    expect(existsSync(join(folder, '.spotter'))).toBe(false);
    expect((await ask('Again')).answer).toBe('Done.');
  });

  test('the conversation, by its own window: the turn stops and nothing is left', async () => {
    const { server, ask, controller, folder } = await openWith({ tools: noteTools });
    server.reply(write, { text: 'Done.', fault: 'stall' });
    const running = ask('Go', undefined, grant).catch(() => undefined);
    await server.stalled();
    await controller.delete((await controller.ids())[0]);
    await running;
    expect(Object.keys(filesIn(join(folder, '.spotter')))).toEqual(['.gitignore']);
  });
});

test('deleting a conversation frees the snapshots of its steps and a crash’s drafts, and no other agent’s', async () => {
  const grow = { name: 'grow', sql: 'CREATE TABLE more (a)' };
  const file = scripted([{ calls: [{ tool: 'grow' }] }, { text: 'Done.' }], { tools: [grow] });
  const snapshots = join(dirname(file), '.spotter', 'images');
  const neighbour = join(dirname(file), 'other.agent.yaml');
  writeFileSync(neighbour, readFileSync(file, 'utf8').replace('provider: script', '$&\n  id: test.script.yaml'));
  const [first, second] = [open(file), open(neighbour)];
  const kept = await second.ask('Next');
  const shared = readdirSync(snapshots);
  const { branch } = await first.ask('Go', undefined, grant);
  expect(readdirSync(snapshots)).toHaveLength(2);
  const draft = join(snapshots, `${'0'.repeat(64)}.sqlite.1234.tmp`);
  writeFileSync(draft, 'half a snapshot');
  utimesSync(draft, 0, 0);

  await first.controller.delete(branch);
  expect(readdirSync(snapshots)).toEqual(shared);
  await second.controller.delete(kept.branch);
  expect(readdirSync(snapshots)).toEqual([]);
});
