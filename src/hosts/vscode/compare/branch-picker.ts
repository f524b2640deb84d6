import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutIcons } from '../../../base/plain-text';
import { localTime, summarize } from '../../../base/text';
import { textOf } from '../../../core/log/messages';
import { type Candidate, candidatesFor } from '../../../features/compare/candidates';
import type { AgentHandle } from '../agents/agent-handle';
import { showQuickPick } from '../ui/prompts';

/** Asks which branch to set beside this one. */
export async function pickBranch({ controller }: AgentHandle, branch: string): Promise<Candidate | undefined> {
  const { tree } = await controller.open(branch);
  const trees = (await controller.list()).flatMap(({ log }) => log?.tree ?? []);
  const candidates = candidatesFor(tree, branch, trees);
  if (candidates.length === 0) {
    throw new UserError(t`There is no other branch to compare with. Rerun a step, or start another conversation.`);
  }
  const groups = {
    conversation: t`This conversation`,
    sameQuestion: t`The same first question`,
    other: t`Other conversations`,
  };
  const items = candidates.flatMap((candidate, at): (vscode.QuickPickItem & { candidate?: Candidate })[] => [
    ...(candidate.group === candidates[at - 1]?.group
      ? []
      : [{ label: groups[candidate.group], kind: vscode.QuickPickItemKind.Separator }]),
    { ...itemOf(candidate), candidate },
  ]);
  const title = t`Compare branch ${tree.branches.indexOf(branch) + 1} of “${summarize(tree.title, 50)}” with`;
  return (await showQuickPick(items, { title, matchOnDescription: true, matchOnDetail: true }))?.candidate;
}

function itemOf({ tree, branch, group }: Candidate): vscode.QuickPickItem {
  const path = tree.path(branch);
  const number = tree.branches.indexOf(branch) + 1;
  const when = localTime(path.at(-1)?.at);
  const plain = (text: string): string => withoutIcons(summarize(text, 100));
  const title = tree.branches.length > 1 ? t`${plain(tree.title)}, branch ${number}` : plain(tree.title);
  return {
    label: group === 'conversation' ? t`Branch ${number}` : title,
    description: `${when} · ${branch}`,
    detail: plain(textOf(path.findLast((event) => event.type === 'reply')?.content ?? [])) || t`No answer.`,
  };
}
