import { formatBytes } from '../../base/text';
import { offersAmong } from '../../conversation/models/model-options';
import type { AssembledAgent } from '../../conversation/open-agent';
import { choiceText, modelLabel } from '../../core/model-names';
import type { ModelSettings } from '../../core/ports/model';
import { DownloadCancelled, type LocalModels } from '../../providers/local/models';
import { askLine, canAsk, report, stoppable } from './terminal';

/** Says which model is in use, and downloads it if it is missing and the user agrees. */
export async function prepareModel(agent: AssembledAgent, model: ModelSettings, isAgreed: boolean): Promise<void> {
  report(`Model: ${modelLabel(model)}`, 'plain');
  // A broken script is a bad file, not a failed turn.
  if (model.provider === 'script') await agent.script(model.id);
  if (model.provider !== 'local') return;
  const download = (await agent.controller.obstacleTo(model))?.download;
  if (!download) return;
  const question = `${download.name} is not on this computer yet. Download ${formatBytes(download.bytes)}? [y/N] `;
  if (isAgreed || (canAsk() && /^y/i.test((await askLine(question)) ?? ''))) {
    await downloadModel(agent.localModels, download);
  }
}

export async function downloadModel(
  models: LocalModels,
  { name, bytes }: { name: string; bytes: number },
): Promise<void> {
  report(`Downloading ${name} (${formatBytes(bytes)}) into ${models.folder}. Ctrl+C cancels.`);
  const abort = new AbortController();
  let shown = 0;
  const onProgress = (received: number, total: number): void => {
    const percent = Math.floor((received / total) * 100);
    if (percent < shown + (process.stderr.isTTY ? 1 : 10)) return;
    shown = percent;
    process.stderr.write(`  ${percent}%${process.stderr.isTTY && percent < 100 ? '\r' : '\n'}`);
  };
  try {
    await stoppable(
      () => abort.abort(),
      () => models.download(name, { signal: abort.signal, onProgress }),
    );
  } catch (error) {
    throw abort.signal.aborted ? new DownloadCancelled() : error;
  }
}

/** After a model has failed, lists the models that would work. It does not switch to one. */
export async function offerModels(agent: AssembledAgent, failed: ModelSettings): Promise<void> {
  const options = await agent.modelOptions(failed);
  const usable = offersAmong(options).filter(({ label }) => label !== modelLabel(failed));
  if (usable.length > 0) report('Models that can be used now:', 'plain');
  for (const { choice, obstacle, isRunning } of usable) {
    const note = [
      isRunning && `running here: set OPENAI_BASE_URL=${choice.baseUrl}`,
      obstacle?.download && `a download of ${formatBytes(obstacle.download.bytes)}`,
      choice.provider === 'script' && 'scripted replies, no model',
    ].find(Boolean);
    report(`  --model ${choiceText(choice)}${note ? `  (${note})` : ''}`, 'plain');
  }
  if (usable.some(({ obstacle }) => obstacle?.download))
    report('To agree to a download without being asked, add --download.', 'plain');
}
