import { t } from '../base/l10n';
import { summarize } from '../base/text';
import type { EventTree } from '../core/log/event-tree';
import { turnsOf } from '../core/log/fold';
import { callerOf } from './program-run';

/** What sets a branch apart from the others of its conversation. */
export function branchOriginText(tree: EventTree, branch: string): string {
  const own = tree.path(branch).filter((event) => event.branch === branch);
  const rerun = own.find(({ type }) => type === 'rerun');
  if (rerun && own[0] !== rerun && own[0]?.type !== 'launch') return t`redo on newer data`;
  const step = rerun?.type === 'rerun' ? tree.event(rerun.step) : undefined;
  if (step?.type === 'result') return t`rerun of ${summarize(step.call.name, 64)}`;
  if (step?.type === 'question') return t`rerun of “${summarize(step.text, 40)}”`;
  if (step) return step.type === 'reply' ? t`rerun of a model call` : t`retry`;
  const question = branch !== tree.id && turnsOf(tree, branch)[0]?.event.text;
  const caller = question && callerOf(tree, branch);
  if (caller) return t`sub-agent in ${summarize(caller.name, 64)}: “${summarize(question, 40)}”`;
  return question ? t`the program's conversation “${summarize(question, 40)}”` : t`original`;
}
