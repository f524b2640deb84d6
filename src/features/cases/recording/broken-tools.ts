import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import { type Outcome, succeeded, textWithImages } from '../../../core/log/calls';
import { canRewind } from '../../../core/log/setup';
import { callsIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { dialectOf } from '../../../data/dialects';
import { keywordOf } from '../../../data/sql/tokens';
import type { Failure } from '../case';
import { outcomeMessage, outcomeOf } from '../judge/outcomes';
import { anyText, fits, hasMask } from '../masks';
import { type RecordedCall, type RecordedConversation, type Recording, recordedCalls } from './recording';
import { columnsOf, digestsOf, digestTogether, shownColumnsOf, templateOf, writesDigestOf } from './result-values';

const errorOutcomes: Outcome[] = ['failed', 'timeout', 'invalid_output'];

/**
 * The first call of a replay whose tool behaves differently from the recording. `isSameStart` says that the data, the
 * context and the time are unchanged, so that only the tool can have caused different rows.
 */
export function findBrokenTool(
  recording: RecordedConversation,
  turns: Turn[],
  isSameStart: boolean,
): Failure | undefined {
  const before = recordedCalls(recording);
  let isSameData = isSameStart;
  for (const [index, step] of callsIn(turns).entries()) {
    const [was, outcome, { name }] = [before[index], outcomeOf(step), step.call];
    if (!was?.outcome || was.tool !== name || !step.record || step.record.unseen) break;
    const [expected, actual] = [was.result ?? '', textWithImages(step.record)];
    const found = { expected, actual, key: step.key };
    if (succeeded(was.outcome) && errorOutcomes.includes(outcome))
      return { ...found, stage: 'execution', message: outcomeMessage(step) };
    const outcomes = [was.outcome, outcome];
    if (isSameData && outcomes.includes('unauthorized') && outcomes.some(succeeded))
      return { ...found, stage: 'authorization', message: outcomeMessage(step) };
    if (was.asked && succeeded(outcome) && step.tool?.approval === 'never')
      return { ...found, stage: 'authorization', message: t`${name} needed an approval, and now runs without one.` };
    const actsOutside = step.tool !== undefined && !canRewind(step.tool);
    // A mask can hide more than the random values, so a masked result must match the digests too.
    const isAsItWas = fits(actual, expected) ? !hasMask(expected) || hasDigestsOf(was, step) : isReworded(was, step);
    if (isSameData && !actsOutside && outcomes.every(succeeded) && !isAsItWas)
      return {
        ...found,
        stage: 'execution',
        message: t`${name} gives other rows than it did. It now returns: ${summarize(actual, 300)}`,
      };
    if (step.record.stoodIn && mayHaveWritten(was)) break;
    if (succeeded(was.outcome) !== succeeded(outcome)) isSameData = false;
  }
  return undefined;
}

/** A format 1 recording has no digests, so it cannot tell. */
export function mayHaveWritten({ outcome, wrote, rows }: RecordedCall): boolean {
  return wrote !== undefined || (outcome === 'ok' && rows === undefined);
}

/** Whether a changed result still has the values that it had. A column may be new, or have a new name. */
function isReworded(was: RecordedCall, step: ToolStep): boolean {
  if (step.tool?.kind === 'schema') return true;
  if (was.outcome !== 'ok' || outcomeOf(step) !== 'ok') return was.outcome === outcomeOf(step);
  const columns = columnsOf(step);
  // With no rows, a template shows only arguments, so it may be reworded. Any change to a count or code's text counts.
  if (!columns) return templateOf(step) !== undefined && Object.keys(was.rows ?? {}).length === 0;
  return was.rows ? hasDigestsOf(was, step) : hasValuesOf(was.result ?? '', step);
}

/**
 * Whether a result has only its rows in another order, where its SQL asks for none. On PostgreSQL that order depends on
 * what other runs have written to the copy.
 */
export function isOnlyReordered(was: RecordedCall, step: ToolStep | undefined): boolean {
  const { tool, record } = step ?? {};
  if (!step || !tool || !('engine' in tool) || tool.engine !== 'postgres' || !record?.sql || !was.rows) return false;
  const tokens = record.sql.statements.flatMap(dialectOf(tool.engine).tokenize);
  const lettersOf = (text = ''): string => [...text].sort().join('');
  return (
    !tokens.some((token) => keywordOf(token) === 'ORDER') &&
    (record.rows?.rows.length ?? 0) > 1 &&
    hasDigestsOf(was, step) &&
    lettersOf(was.result) === lettersOf(record.text)
  );
}

function hasDigestsOf({ rows = {}, together }: RecordedCall, step: ToolStep): boolean {
  const columns = columnsOf(step) ?? new Map();
  const now = digestsOf(columns);
  const names = Object.entries(rows).flatMap(
    ([name, digest]) =>
      (Object.hasOwn(now, name) ? [name] : Object.keys(now)).find((each) => now[each] === digest) ?? [],
  );
  return names.length === Object.keys(rows).length && (!together || together === digestTogether(columns, names));
}

/** For a recording with no digests: whether it has as many lines as today's result, and today's values in order. */
function hasValuesOf(recorded: string, step: ToolStep): boolean {
  const columns = [...shownColumnsOf(step).values()];
  const values = (columns[0] ?? []).flatMap((_, row) => columns.map((column) => column[row] ?? ''));
  let from = 0;
  const comesNext = (value: string): boolean => {
    from = recorded.indexOf(value, from) + 1;
    return from > 0;
  };
  return recorded.split('\n').length === step.record?.text.split('\n').length && values.every(comesNext);
}

/** In a replay of a run that passed, the first call whose writes differ from the recording's. */
export function firstOtherWrite(recording: Recording, turns: Turn[]): ToolStep | undefined {
  const before = recording.passedOn ? recordedCalls(recording) : [];
  return callsIn(turns).find((step, index) => {
    const was = before[index];
    return was && was.wrote !== anyText && was.wrote !== writesDigestOf(step);
  });
}
