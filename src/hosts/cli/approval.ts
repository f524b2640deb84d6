import { argumentSummary, type CallRecord, succeeded } from '../../core/log/calls';
import type { Answer } from '../../core/loop/gate';
import { changesView, wholeChangesView } from '../../data/display/row-changes';
import { notYetRunNotice } from '../../views/labels';
import { askLine, isYes, report } from './terminal';
import { indent, printChanges, printSet } from './transcript';

/** Shows what a call would do and asks. Undefined means that the user pressed Ctrl+C. */
export async function askApproval(preview: CallRecord): Promise<Answer | undefined> {
  const view = changesView(preview.changes);
  const input = JSON.stringify(preview.input);
  const isCut = argumentSummary(preview).endsWith('…');
  report(`  ${preview.name}(${argumentSummary(preview)}) needs your approval:`, 'held');
  // With no rows to show, the arguments are all that the user has to go by.
  if (preview.unrun) report(indent(isCut ? `${input}\n${notYetRunNotice}` : notYetRunNotice));
  else if (succeeded(preview.outcome)) printChanges(report, view);
  else report(indent(preview.text, '    | '), 'error');
  printSet(report, preview);
  const more = view.isPartial || isCut ? ', [v]iew all' : '';
  const ask = async (): Promise<string | undefined> =>
    (await askLine(`  Approve? [y]es, [a]lways in this conversation, [N]o${more}, or a reason to deny: `))?.trim();
  let line = await ask();
  for (; /^(v|view)$/i.test(line ?? ''); line = await ask()) {
    report(indent(input));
    if (!preview.unrun) printChanges(report, wholeChangesView(preview.changes));
  }
  if (line === undefined) return undefined;
  if (isYes(line)) return { action: 'approve' };
  if (/^(a|always)$/i.test(line)) return { action: 'approve', forConversation: true };
  return /^(n|no|)$/i.test(line) ? { action: 'deny' } : { action: 'deny', reason: line };
}
