import { downloadModel } from '../../src/hosts/cli/model-setup';
import { report } from '../../src/hosts/cli/terminal';
import { DownloadRefused } from '../../src/providers/local/download';
import type { LocalModels } from '../../src/providers/local/models';
import { makeGguf, smolLm3 } from './checkpoints';

export const defaultModel = 'smollm3-3b';

/** Puts the default model in its folder: the ready-made file or, where a mirror lacks that, the makers' weights converted. */
export async function obtainDefaultModel(models: LocalModels): Promise<void> {
  const model = models.find(defaultModel);
  if (!model || (await models.isDownloaded(defaultModel))) return;
  await downloadModel(models, model).catch((error: unknown) => {
    if (!(error instanceof DownloadRefused)) throw error;
    report('The ready-made file was refused, so the same weights are converted instead.', 'plain');
    return makeGguf(smolLm3, models.pathOf(defaultModel));
  });
}
