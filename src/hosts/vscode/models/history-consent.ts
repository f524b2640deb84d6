import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Command } from '../../../conversation/commands';
import { setupBefore, targetOf } from '../../../conversation/opening';
import { sameService, shownModelLabel, withChoice } from '../../../core/model-names';
import type { ModelChoice } from '../../../core/ports/model';
import type { AgentHandle } from '../agents/agent-handle';

/** The model for a command. Asks first if a choice made elsewhere would send this conversation to a new service. */
export async function confirmModelForHistory(agent: AgentHandle, command: Command): Promise<ModelChoice | undefined> {
  await agent.dropOverruledChoice();
  const { model: choice } = agent.runOptions();
  const target = targetOf(command);
  const log = await agent.controller.find(target);
  const before = log && setupBefore(command, log.tree);
  if (!before || !(before.chosen ?? choice)) return choice;
  if (command.kind === 'redo') return before.chosen;
  const inFile = await agent.fileModel();
  const [wanted, own] = [withChoice(inFile, choice), { provider: inFile.provider }];
  const staysHere = before.model.provider === 'script' || ['script', 'local'].includes(wanted.provider);
  if (staysHere || sameService(before.model, wanted) || agent.wasChosenIn(log.tree.id)) return choice ?? own;
  const [was, now] = [shownModelLabel(before.model), shownModelLabel(wanted)];
  const [keep, send] = [t`Keep ${was}`, t`Send to ${now}`];
  const question = t`This conversation has been with ${was}. Send all of it to ${now}?`;
  const answer = await vscode.window.showWarningMessage(question, { modal: true }, keep, send);
  if (!answer) throw new UserError(t`Nothing was sent.`);
  await agent.choose(answer === keep ? (before.chosen ?? null) : (choice ?? null));
  return (answer === keep ? before.chosen : choice) ?? own;
}
