import { counted, t } from '../../base/l10n';
import type { Cell } from '../../core/log/rows';
import type { Conflict, Refusal } from '../../core/ports/engine';
import { type RowVersions, rowVersions, versionLines } from '../../data/display/row-versions';

export function conflictView(conflict: Conflict): RowVersions {
  const { tool = '', call = tool, table, reason, columns, found, wanted, now, instead } = conflict;
  const all: [string, Cell[] | undefined][] = [
    [t`The branch found`, found],
    [t`The branch left`, wanted],
    [t`The file has`, now],
  ];
  if (instead) all.push([t`The step would now leave`, instead]);
  const title = table ? t`${call}: a row of ${table} ${reason}` : `${call} ${reason}`;
  // Highlight what the other program changed, in preference to what the step changes.
  return rowVersions(title, columns, all, instead ? [wanted ?? now, instead] : [found ?? wanted, now]);
}

export function conflictSummary({ conflicts, more, isOwn }: Refusal): string {
  const remedy = isOwn
    ? t`The file has not changed: the branch's own rows break its rules, or time has passed that its SQL depends on. Redo the branch, correct the tool and rerun its step, or save this branch as a new file.`
    : t`Redo the branch on today's data, or save it as a new file.`;
  return t`Nothing was written: ${counted(conflicts.length + more, 'conflict')} with the database file. ${remedy}`;
}

/** For the command line, where a step is rerun by its id. */
export function conflictText(outcome: Refusal): string {
  const views = outcome.conflicts.map(({ tool, call = tool, step, ...rest }) =>
    conflictView({ ...rest, call: step ? `${call} [${step}]` : call }),
  );
  return [conflictSummary(outcome), ...views.flatMap(versionLines)].join('\n');
}
