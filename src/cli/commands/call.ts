import type { OpenAgent } from '../../compose';
import { typedCall } from '../../conversation/typed-call';
import { awaitsApproval, succeeded } from '../../core/calls';
import { denied } from '../../core/dispatch';
import { askApproval } from '../approval';
import { type Flags, runOptionsOf } from '../options';
import { print, printJson, report, stoppable } from '../terminal';
import { printChanges } from '../transcript';

export async function call({ controller }: OpenAgent, name: string, json: string, flags: Flags): Promise<number> {
  const abort = new AbortController();
  const proposed = typedCall(name, json);
  let record = await stoppable(
    () => abort.abort(),
    () => controller.tryCall(proposed, runOptionsOf(flags), abort.signal),
  );
  if (awaitsApproval(record)) {
    const answer = await askApproval(record);
    if (answer?.action !== 'approve')
      record = denied(proposed, record.checks, answer?.action === 'deny' ? answer.reason : undefined);
  } else if (record.changes) printChanges(report, record.changes);
  if (record.changes) report('The call ran on a copy. The database file is unchanged.', 'plain');
  if (record.cut) report(record.cut, 'warning');
  if (flags.json) printJson({ outcome: record.outcome, text: record.text });
  else {
    print(record.text);
    if (record.outcome !== 'ok') report(`Outcome: ${record.outcome}`, 'plain');
  }
  return succeeded(record.outcome) ? 0 : 1;
}
