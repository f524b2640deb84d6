import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { type Activity, CopyStopped } from '../../../conversation/starting-data';
import { isServer } from '../../../core/ports/database-source';
import { saveAgentFile } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { Agents } from '../agents/agents';

/** Each copy that the chat does not show gets a notification, which can cancel it. */
export function showCopies(agents: Agents): vscode.Disposable {
  const shown = new Map<AbortController, (activity: Activity | undefined) => void>();
  return agents.onDidChange(({ change }) => {
    if (change?.kind !== 'copy') return;
    const { abort, activity } = change;
    if (activity && !shown.has(abort)) shown.set(abort, notify(activity.text, abort));
    shown.get(abort)?.(activity);
    if (!activity) shown.delete(abort);
  });
}

/** Returns the function that moves it on, or with no activity closes it. */
function notify(title: string, abort: AbortController): (activity: Activity | undefined) => void {
  let close = (): void => undefined;
  const closed = new Promise<void>((resolve) => (close = resolve));
  let [progress, percent]: [vscode.Progress<{ increment: number; message: string }>?, number?] = [];
  void vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (given, token) => {
      progress = given;
      token.onCancellationRequested(() => abort.abort());
      return closed;
    },
  );
  return (activity) => {
    if (!activity) return close();
    if (activity.done === undefined) return;
    const reached = Math.round(activity.done * 100);
    progress?.report({ increment: reached - (percent ?? 0), message: `${reached}%` });
    percent = reached;
  };
}

/** The next conversation starts on the new copy, and those that exist keep theirs. */
export async function takeNewCopy(handle: AgentHandle): Promise<void> {
  await saveAgentFile(handle);
  const agent = await handle.controller.agent();
  if (!isServer(agent.database))
    throw new UserError(
      t`Only a PostgreSQL database has a copy that ages. A new conversation reads a file as it is now.`,
    );
  const inform = vscode.window.showInformationMessage;
  try {
    const taken = await handle.controller.takeSnapshot(agent, { need: 'fresh' });
    if (taken?.isLive) return void inform(t`This agent only reads, so it sees the database live and needs no copy.`);
  } catch (error) {
    if (!(error instanceof CopyStopped)) throw error;
    return void inform(error.message);
  }
  void inform(
    t`The database was copied. New conversations start on this copy, and older ones keep theirs.`,
    t`New Conversation`,
  ).then((chosen) => chosen && vscode.commands.executeCommand('spotter.newConversation', handle.uri));
}
