// The edits were model-written alongside the checks, so they are no held-out test.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { openGym, openWith, useModelServer } from '../../support/agent';
import { scratchFolder } from '../../support/files';
import { replaceIn } from '../../support/gym';
import { useCaseEnvironment, verdicts } from '../support';
import { type Edit, type Scenario, scenarios } from './scenarios';
import { shopSql, shopTools } from './shop';

// The model is the scripted loopback stand-in.

async function agentFor({ on }: Scenario) {
  if (on === 'gym') {
    const gym = await openGym();
    rmSync(join(gym.folder, 'gimnasio.cases.yaml'));
    return gym;
  }
  const shop = await openWith({ tools: shopTools }, shopSql);
  writeFileSync(shop.file, stringify(parse(readFileSync(shop.file, 'utf8')), { lineWidth: 0 }));
  return shop;
}

test.for(Object.entries(scenarios))('the saved case of %s', async ([, scenario]) => {
  const agent = await agentFor(scenario);
  const { saveAndTry, runFile } = useCaseEnvironment();
  agent.server.reply(...scenario.replies);
  let branch: string | undefined;
  for (const text of scenario.ask) ({ branch } = await agent.ask(text, branch, { approvals: 'grant' }));
  const saved = await saveAndTry(agent, branch);
  expect(saved.result.status).toBe('passed');

  /** Its verdicts as it is, while it is recorded again, and afterwards. */
  const verdictsAfter = async (edit: Edit) => {
    const folder = scratchFolder();
    cpSync(agent.folder, folder, { recursive: true });
    const moved = (file: string) => file.replace(agent.folder, folder);
    const server = await useModelServer();
    const isOfTools = Array.isArray(edit);
    if (isOfTools) replaceIn(moved(agent.file), ...edit);
    server.reply(...(isOfTools ? scenario.replies : edit.replies));
    const found = [];
    for (const mode of isOfTools ? ['replay', 'record', 'replay'] : ['record', 'replay'])
      found.push(...verdicts(await runFile(moved(saved.file), { mode })));
    return [...new Set(found)];
  };
  for (const [name, [stage, edit]] of Object.entries(scenario.harmful))
    expect.soft(await verdictsAfter(edit), name).toEqual([stage]);
  for (const [name, edit] of Object.entries(scenario.harmless))
    expect.soft(await verdictsAfter(edit), name).toEqual(['passed']);
});
