import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildRequest } from '../../src/core/loop/request';
import { wireRequest } from '../../src/providers/bedrock/wire';
import { expectSameRows, runPlainly } from '../database/plain-database';
import { jobs, schemas } from '../database/random-writes';
import { bytesOf } from '../database/support';
import { haiku, open, writeAgent } from '../support/agent';
import { bedrockRefusal } from '../support/bedrock-rules';
import { scratchFolder } from '../support/files';

const script = { spotter: 1, turns: [{ replies: [{ calls: [{ tool: 'a' }, { tool: 'b' }] }, { text: 'Done' }] }] };
const weighted = (weights: Record<string, number>) =>
  fc.oneof(...Object.entries(weights).map(([value, weight]) => ({ arbitrary: fc.constant(value), weight })));
const decision = weighted({ approve: 24, deny: 5, stop: 2, leave: 2, reload: 1 });
const actions = fc.record({
  kind: weighted({ ask: 3, rerun: 2 }),
  pick: fc.oneof(fc.constant(0), fc.nat(50)),
  /** The agent file is rewritten for each action, as a user who edits tools would. */
  tools: fc.record({ a: jobs, b: jobs }),
  decisions: fc.tuple(decision, decision),
});

test('after any writes, denials, stops, reruns and reloads, each branch has the rows of its own steps', async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(
    schemas,
    fc.array(actions, { maxLength: 14, size: 'max' }),
    async (schema, list) => {
      const folder = scratchFolder();
      const original = bytesOf(schema);
      writeFileSync(join(folder, 'data.db'), original);
      writeFileSync(join(folder, 'test.script.yaml'), JSON.stringify(script));
      let agent = open(writeAgent(folder, {}));
      const reload = async () => {
        await agent.dispose();
        agent = open(agent.file);
      };
      /** Plain databases: at the end of each branch, and before each step. */
      const atEnd = new Map<string, Uint8Array>();
      const before = new Map<string, Uint8Array>();
      const choose = (from: Map<string, Uint8Array>, pick: number) =>
        [...from].at(-1 - (pick % from.size)) ?? [undefined, original];

      for (const { kind, pick, tools, decisions } of list) {
        const entries = Object.entries(tools).map(([name, sql]) => ({ name, sql, approval: 'ask' }));
        writeAgent(folder, { model: { provider: 'script' }, database: 'data.db', tools: entries });
        const isRerun = kind === 'rerun' && before.size > 0;
        let [target, bytes] = choose(isRerun ? before : atEnd, pick);
        let report = await agent.run(
          isRerun ? { kind: 'rerun', step: target } : { kind: 'ask', branch: target, text: 'Go' },
        );
        const { branch } = report;
        if (!isRerun) before.set(report.questions.at(-1).id, bytes);
        seen.add(isRerun ? 'rerun' : 'ask');

        for (const choice of decisions) {
          const name = (await agent.stop(branch))?.stop.call.name;
          if (!name || choice === 'leave') break;
          seen.add(choice);
          if (choice === 'reload') await reload();
          if (choice === 'stop') await agent.controller.stop(branch);
          else await agent.answer(branch, { action: choice === 'deny' ? 'deny' : 'approve' });
          report = await agent.report(branch);
          const step = report.steps.findLast((each) => each.kind === 'tool');
          before.set(step.id, bytes);
          if (choice === 'stop' || choice === 'deny') continue;
          const after = runPlainly(bytes, tools[name]);
          expect(step.outcome).toMatch(after ? /^(ok|empty)$/ : /^failed$/);
          bytes = after ?? bytes;
        }
        if (report.status === 'answered') before.set(report.steps.at(-1).id, bytes);
        atEnd.set(branch, bytes);
      }

      await reload();
      for (const [branch, bytes] of atEnd) {
        await agent.controller.stop(branch);
        const state = await agent.state(branch);
        await expectSameRows(agent.controller.data, state.data, bytes);
        if (state.data.writes.some(({ changes }) => changes.schema)) seen.add('schema change');
        state.entries.push({ message: { role: 'user', content: [{ text: 'Next' }] } });
        expect(
          bedrockRefusal(wireRequest(buildRequest(state, { ...state.setup, model: haiku })), { streaming: true }),
        ).toBeUndefined();
      }
      expect(readFileSync(join(folder, 'data.db')).equals(original)).toBe(true);
      await agent.dispose();
    },
  );
  const { SPOTTER_PROPERTY_SEED: seed = 7, SPOTTER_PROPERTY_RUNS: runs = 20 } = process.env;
  await fc.assert(property, { seed: Number(seed), numRuns: Number(runs) });
  expect([...seen].sort()).toEqual(['approve', 'ask', 'deny', 'reload', 'rerun', 'schema change', 'stop']);
});
