import { join } from 'node:path';
import { expect, test } from 'vitest';
import { outcomes } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import { askR002, askR999, copyGym, replaceIn, saysMissing } from '../support/gym';
import { usersModels } from '../support/users-models';

test('the default model answers from the gym, and each later command reads only its new tokens', {
  timeout: 1_200_000,
}, async () => {
  const cwd = scratchFolder();
  const file = copyGym(cwd);
  replaceIn(file, 'temperature: 0.3', 'temperature: 0');
  const spotter = async (command: string, ...parameters: string[]) => {
    const line = [join(dist, 'cli.js'), command, file, ...parameters, '--model', 'local', '--json'];
    const { json } = await start(process.execPath, line, { cwd, env: { SPOTTER_MODELS: usersModels } }).result;
    expect(json).toMatchObject({ status: 'answered', answer: expect.not.stringMatching(/[<>{}|]/) });
    expect(JSON.stringify(json.messages)).not.toContain('reasoningContent');
    return json;
  };

  const first = await spotter('run', askR002);
  expect([outcomes(first), first.answer]).toEqual([['ok'], expect.stringMatching(/8 semanas/)]);

  const second = await spotter('run', '¿Y la R003?', '--continue', first.branch);
  expect(second.usage.inputTokens - first.usage.inputTokens).toBeLessThan(100);

  const missing = await spotter('run', askR999);
  expect([outcomes(missing), missing.answer]).toEqual([['empty'], expect.stringMatching(saysMissing)]);

  const again = await spotter('rerun', first.steps[1].id);
  expect(again.answer).toMatch(/8 semanas/);
  expect(again.usage.inputTokens - first.usage.inputTokens).toBeLessThan(100);
});
