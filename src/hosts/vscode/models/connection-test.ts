import * as vscode from 'vscode';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import { formatDuration } from '../../../base/text';
import type { Controller } from '../../../conversation/controller';
import type { ModelAnswer } from '../../../core/loop/ask-model';
import { modelLabel } from '../../../core/model-names';
import type { ModelRequest, ModelSettings } from '../../../core/ports/model';

const maxTokens = 16;
/** Some models answer a plain request, and refuse one with a tool. */
const tool = { name: 'ping', description: 'Checks the connection.', input: { type: 'object', properties: {} } };

/** One tiny request: it holds nothing of the agent's, and no conversation records it. */
export async function testConnection(controller: Controller, model: ModelSettings): Promise<void> {
  const label = modelLabel(model);
  const request: ModelRequest = {
    // A budget for thinking would not fit in so short a reply.
    model: { ...model, maxTokens, reasoningTokens: undefined },
    messages: [{ role: 'user', content: [{ text: 'Reply with OK.' }] }],
    tools: [tool],
    toolChoice: 'auto',
  };
  const began = performance.now();
  const outcome = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title: withoutLinks(t`Testing ${label}`), cancellable: true },
    (progress, token): Promise<ModelAnswer> => {
      const abort = new AbortController();
      token.onCancellationRequested(() => abort.abort());
      return controller.askModel(request, {
        retries: 0,
        signal: abort.signal,
        onDelta: (delta) => delta.kind === 'activity' && progress.report({ message: withoutLinks(delta.text) }),
      });
    },
  );
  const took = formatDuration(performance.now() - began);
  if ('reply' in outcome) void vscode.window.showInformationMessage(withoutLinks(t`${label} answered in ${took}.`));
  if ('failure' in outcome) {
    void vscode.window.showErrorMessage(withoutLinks(t`The test of ${label} failed. ${outcome.failure.message}`));
  }
}
