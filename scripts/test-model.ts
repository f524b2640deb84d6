/** Gets the models that test/model runs, unless they are already there. */
import { existsSync } from 'node:fs';
import { messageOf } from '../src/base/errors';
import { LocalModels } from '../src/providers/local/models';
import { makeGguf, smolLm2 } from './models/checkpoints';
import { obtainDefaultModel } from './models/default-model';
import { testModelFile } from './models/test-model';

async function main(): Promise<void> {
  if (!existsSync(testModelFile)) await makeGguf(smolLm2, testModelFile);
  await obtainDefaultModel(new LocalModels());
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
