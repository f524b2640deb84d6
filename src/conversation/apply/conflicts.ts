import { counted, t } from '../../base/l10n';
import type { Cell } from '../../core/log/rows';
import type { Conflict, Refusal } from '../../core/ports/engine';
import { type RowVersions, rowVersions, versionLines } from '../../data/display/row-versions';

export function conflictView(conflict: Conflict, isServer = false): RowVersions {
  const { tool = '', call = tool, table, reason, columns, found, wanted, now, instead } = conflict;
  const all: [string, Cell[] | undefined][] = [
    [t`The branch found`, found],
    [t`The branch left`, wanted],
    [isServer ? t`The database has` : t`The file has`, now],
  ];
  if (instead) all.push([t`The step would now leave`, instead]);
  const title = table ? t`${call}: a row of ${table} ${reason}` : `${call} ${reason}`;
  // Highlight what the other program changed, in preference to what the step changes.
  return rowVersions(title, columns, all, instead ? [wanted ?? now, instead] : [found ?? wanted, now]);
}

export function conflictSummary(refusal: Refusal): string {
  const amount = counted(refusal.conflicts.length + refusal.more, 'conflict');
  if (refusal.isSetUp)
    return t`The setup script has made the tables, but the branch's rows were not written: ${amount}. ${remedyOnServer(refusal)}`;
  return refusal.isServer
    ? t`Nothing was written: ${amount} with the database. ${remedyOnServer(refusal)}`
    : t`Nothing was written: ${amount} with the database file. ${remedyForFile(refusal)}`;
}

function remedyOnServer({ isOwn, remedy }: Refusal): string {
  if (remedy === 'rowsOnly') return rowsOnlyRemedy();
  if (remedy === 'redoThenRowsOnly')
    return t`Checking a step uses up the ids that its triggers draw. Redo the branch, then apply the new one with --rows-only, which leaves that check out.`;
  if (remedy === 'byHand')
    return t`A redo would end the same way. Change the tool's SQL and rerun its step, or make this change with your own program.`;
  return isOwn
    ? t`The database has not changed: the branch's own rows break its rules, or time has passed that its SQL depends on. Redo the branch, or correct the tool and rerun its step.`
    : t`Redo the branch on today's data, or save it as a SQL script.`;
}

function rowsOnlyRemedy(): string {
  return t`If what the step read does not matter, apply its rows only (--rows-only). That checks the rows themselves, and the database's own constraints and guards.`;
}

function remedyForFile({ isOwn, remedy }: Refusal): string {
  if (remedy === 'rowsOnly') return rowsOnlyRemedy();
  return isOwn
    ? t`The file has not changed: the branch's own rows break its rules, or time has passed that its SQL depends on. Redo the branch, correct the tool and rerun its step, or save this branch as a new file.`
    : t`Redo the branch on today's data, or save it as a new file.`;
}

/** For the command line, where a step is rerun by its id. */
export function conflictText(outcome: Refusal): string {
  const views = outcome.conflicts.map(({ tool, call = tool, step, ...rest }) =>
    conflictView({ ...rest, call: step ? `${call} [${step}]` : call }, outcome.isServer),
  );
  return [conflictSummary(outcome), ...views.flatMap(versionLines)].join('\n');
}
