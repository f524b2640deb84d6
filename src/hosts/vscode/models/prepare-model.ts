import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { formatBytes } from '../../../base/text';
import type { ModelChoice, ModelSettings } from '../../../core/ports/model';
import { DownloadCancelled } from '../../../providers/local/models';
import { normalizeEndpoint } from '../../../providers/shared/accepted-endpoints';
import type { AgentHandle } from '../agents/agent-handle';
import { askToAccept } from './endpoint-consent';
import { ModelServices } from './model-services';

/** By model name or address, so that two runs share one dialog. */
const pending = new Map<string, Promise<void>>();

/** Asks for what the chosen model needs first: a download, or an accepted address. Rejects if the user declines. */
export async function prepareModel(agent: AgentHandle, choice: ModelChoice | undefined): Promise<void> {
  return prepareSettings(agent, (await agent.controller.agent({ model: choice })).setup.model);
}

/** The same for a model that the agent file does not name, such as the one that a program asked. */
export async function prepareSettings(agent: AgentHandle, model: ModelSettings): Promise<void> {
  if (model.provider === 'openai' || model.provider === 'anthropic') return acceptIfAgreed(agent, model);
  if (model.provider !== 'local') return;
  const wanted = (await agent.controller.obstacleTo(model))?.download;
  if (!wanted) return;
  await shareDialog(wanted.name, () => askAndDownload(agent, wanted));
  agent.recheckModel();
}

async function acceptIfAgreed(agent: AgentHandle, model: ModelSettings): Promise<void> {
  const obstacle = await agent.controller.obstacleTo(model);
  const address = normalizeEndpoint(model.baseUrl ?? '');
  if (obstacle?.kind !== 'unaccepted_endpoint' || !address) return;
  await shareDialog(address, () => askToAccept(ModelServices.current.endpoints, address, agent.name));
}

function shareDialog(subject: string, work: () => Promise<void>): Promise<void> {
  const running = pending.get(subject) ?? work().finally(() => pending.delete(subject));
  pending.set(subject, running);
  return running;
}

async function askAndDownload(
  { opened }: AgentHandle,
  { name, bytes }: { name: string; bytes: number },
): Promise<void> {
  const models = opened.localModels;
  const label = models.find(name)?.label ?? name;
  const agree = t`Download ${formatBytes(bytes)}`;
  const detail = t`It is fetched once from huggingface.co into ${models.folder}, and then runs on this computer with no account.`;
  if (
    (await vscode.window.showInformationMessage(
      t`Download the local model ${label}?`,
      { modal: true, detail },
      agree,
    )) !== agree
  ) {
    throw new UserError(t`${label} was not downloaded. Agree to the download, or choose another model.`);
  }
  const options = { location: vscode.ProgressLocation.Notification, title: t`Downloading ${label}`, cancellable: true };
  await vscode.window.withProgress(options, async (progress, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort(new DownloadCancelled()));
    let shown = 0;
    const onProgress = (received: number, total: number): void => {
      const percent = Math.floor((received / total) * 1000) / 10;
      if (percent === shown) return;
      progress.report({ increment: percent - shown, message: t`${formatBytes(received)} of ${formatBytes(total)}` });
      shown = percent;
    };
    await models.download(name, { signal: abort.signal, onProgress });
  });
}
