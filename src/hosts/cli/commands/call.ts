import type { RunOptions } from '../../../conversation/commands';
import type { OpenAgent } from '../../../conversation/open-agent';
import { typedCall } from '../../../conversation/typed-call';
import { awaitsApproval, type CallRecord, succeeded } from '../../../core/log/calls';
import { imageLine } from '../../../core/log/images';
import { denied } from '../../../core/loop/dispatch';
import { changesView } from '../../../data/display/row-changes';
import { ageOf } from '../../../views/data/branch-age';
import { cutText, lackedSignIn } from '../../../views/labels';
import { askApproval } from '../approval';
import { type Flags, runOptionsOf } from '../options';
import { prepareData, reportAge } from '../starting-data';
import { print, printJson, report, stoppable } from '../terminal';
import { indent, printChanges, printSet } from '../transcript';

export async function call({ controller }: OpenAgent, name: string, json: string, flags: Flags): Promise<number> {
  const abort = new AbortController();
  const proposed = typedCall(name, json);
  const attempt = (options: RunOptions): Promise<CallRecord> =>
    stoppable(
      () => abort.abort(),
      () => controller.tryCall(proposed, options, abort.signal),
    );
  const given = await runOptionsOf(controller, flags);
  const age = ageOf(await prepareData(controller, flags));
  if (age?.kind === 'copy') reportAge(age, true);
  let record = await attempt(given);
  if (awaitsApproval(record)) {
    const answer = await askApproval(record);
    if (answer?.action !== 'approve') record = denied(record, answer?.action === 'deny' ? answer.reason : undefined);
    else if (record.unrun) record = await attempt({ ...given, approvals: 'grant' });
  }
  if (record.log) report(indent(record.log.trimEnd(), '    | '), 'plain');
  if (record.changes && !awaitsApproval(record)) printChanges(report, changesView(record.changes));
  if (record.changes) report('The call ran on a copy. The database is unchanged.', 'plain');
  printSet(report, record);
  const lacked = record.outcome === 'unauthenticated' && lackedSignIn(record, (await controller.agent()).setup);
  if (lacked) {
    const remedy = `To try this tool alone, add --set ${lacked.name}=VALUE.`;
    report(`In a conversation, $${lacked.name} is set by ${lacked.tools}. ${remedy}`, 'warning');
  }
  if (record.cut) report(cutText(record.cut), 'warning');
  if (flags.json) printJson({ outcome: record.outcome, text: record.text, images: record.images });
  else {
    print([record.text, ...(record.images ?? []).map(imageLine)].filter(Boolean).join('\n'));
    if (record.outcome !== 'ok') report(`Outcome: ${record.outcome}`, 'plain');
  }
  return succeeded(record.outcome) ? 0 : 1;
}
