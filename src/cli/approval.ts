import { argumentSummary, unrunNotice } from '../conversation/views/wording';
import { type CallRecord, succeeded } from '../core/calls';
import type { Answer } from '../core/gate';
import { askLine, report } from './terminal';
import { indent, printChanges } from './transcript';

/** Shows what a call would do and asks. Undefined means that the user pressed Ctrl+C. */
export async function askApproval(preview: CallRecord): Promise<Answer | undefined> {
  report(`  ${preview.name}(${argumentSummary(preview)}) needs your approval:`, 'held');
  if (preview.unrun) report(indent(unrunNotice));
  else if (succeeded(preview.outcome)) printChanges(report, preview.changes);
  else report(indent(preview.text), 'error');
  const line = (await askLine('  Approve? [y]es, [a]lways in this conversation, [N]o, or a reason to deny: '))?.trim();
  if (line === undefined) return undefined;
  if (/^(y|yes|s|s[ií])$/i.test(line)) return { action: 'approve' };
  if (/^(a|always)$/i.test(line)) return { action: 'approve', forConversation: true };
  return /^(n|no|)$/i.test(line) ? { action: 'deny' } : { action: 'deny', reason: line };
}
