import { counted, t } from '../../base/l10n';
import { joinFacts } from '../../base/text';
import { changeAmounts } from '../../data/cells';
import type { CallStatus, TurnFacts } from './facts';
import { isUnsourced, type Mention, type Source } from './mentions';

/** One line: the calls, and the rows. */
export function factsText({ calls, rows, schemaChanges, unlisted = [] }: TurnFacts): string {
  if (calls.length === 0) return t`No tool was called in this turn`;
  const amount = (fate: CallStatus): number => calls.filter((call) => call.fate === fate).length;
  const [made, refused, failed, supplied] = [amount('made'), amount('refused'), amount('failed'), amount('supplied')];
  const [stopped, imported] = [amount('stopped'), amount('imported')];
  return joinFacts([
    made > 0 && counted(made, 'call made', 'calls made'),
    refused > 0 && counted(refused, 'call refused', 'calls refused'),
    failed > 0 && counted(failed, 'call failed', 'calls failed'),
    stopped > 0 && counted(stopped, 'call stopped', 'calls stopped'),
    supplied > 0 && counted(supplied, 'result written by you', 'results written by you'),
    imported > 0 && counted(imported, 'result imported', 'results imported'),
    ...changeAmounts(rows, schemaChanges, unlisted),
  ]);
}

function sourceText({ tool, cell }: Source): string {
  return cell ? t`From ${tool}, row ${cell.row + 1}, column ${cell.name}` : t`From the result of ${tool}`;
}

/** It says where a value was seen, and never whether it is true. */
export function originText({ origin, source }: Mention): string {
  if (origin === 'user') return t`From your own words`;
  if (origin === 'prompt') return t`From the system prompt or a tool's definition`;
  if (!source) return t`Not found in any tool result`;
  if (origin === 'argument')
    return t`Not found in any tool result, except as the model's own argument to ${source.tool}`;
  return origin === 'supplied' ? t`From what you wrote as the result of ${source.tool}` : sourceText(source);
}

/** Each value once. */
export function unsourcedValues(mentions: Mention[]): string[] {
  return [...new Set(mentions.filter(isUnsourced).map(({ text }) => text))];
}
