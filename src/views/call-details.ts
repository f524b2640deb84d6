import type { Json } from '../base/json';
import { t } from '../base/l10n';
import { memoByObject } from '../base/memo';
import { type Approver, type Call, type CallRecord, type Check, type CheckName, textForModel } from '../core/log/calls';
import { dataUrlOf } from '../core/log/images';
import type { ToolStep } from '../core/log/turns';
import { cellJson } from '../data/cells';
import { describeSet } from '../data/context-values';
import { type ChangesView, changesView } from '../data/display/row-changes';
import { cutText } from './labels';
import type { Tone } from './tone';

/* A call's arguments, checks and result, as the chat, the tree and the form that tries a tool all show them. */

/** A call's result, ready to be drawn. */
export interface ResultView {
  checks: CheckView[];
  sql?: string;
  parameters?: string;
  /** As the model gets it. */
  text: string;
  /** Without the note about the user's changes: what an edit starts from. */
  editable: string;
  returned?: string;
  /** As data URLs. */
  images?: string[];
  /** The context values that it sets, one a line. */
  set?: string;
  cut?: string;
  log?: string;
  changes?: ChangesView;
}

export interface CheckView {
  label: string;
  text: string;
  tone: Tone;
}

const checkLabels: Record<CheckName, string> = {
  exists: t`Tool exists`,
  enabled: t`Enabled`,
  input: t`Arguments valid`,
  authenticated: t`Authenticated`,
  authorized: t`Authorized`,
  approved: t`Approval`,
  ran: t`Ran`,
  output: t`Output valid`,
};

const checkStates: Record<Check['state'], { text: string; tone: Tone }> = {
  passed: { text: t`passed`, tone: 'good' },
  failed: { text: t`failed`, tone: 'error' },
  pending: { text: t`waiting`, tone: 'held' },
  not_needed: { text: t`not needed`, tone: 'plain' },
};

const approvalNotes: Partial<Record<Approver, string>> = {
  user: t`by the user`,
  user_always: t`by the user, for this conversation`,
  standing: t`earlier, for this conversation`,
  redo: t`earlier, for the call that it repeats`,
  advance: t`in advance, for the whole run`,
};

export function prettyJson(value: Json): string {
  return JSON.stringify(value, null, 2);
}

export function inputText({ input, broken }: Call): string {
  return broken?.json ?? prettyJson(input);
}

/** Memoized, since the tree and the chat ask at every step. */
const imageUrl = memoByObject(dataUrlOf);

export function resultView(record: CallRecord): ResultView {
  const parameters = Object.entries(record.sql?.parameters ?? {}).map(([name, cell]) => `${name} = ${cellJson(cell)}`);
  return {
    checks: checkViews(record.checks),
    sql: record.sql?.statements.map((statement) => statement.replace(/;$/, '')).join(';\n'),
    parameters: parameters.join('\n') || undefined,
    text: textForModel(record),
    editable: record.text,
    returned: record.returned,
    images: record.images?.map(imageUrl),
    set: record.set && describeSet(record.set).join('\n'),
    cut: record.cut && cutText(record.cut),
    log: record.log,
    changes: record.changes && changesView(record.changes),
  };
}

/** What the user changed in a call. */
export function editLabels({ call, record }: ToolStep): string[] {
  return [
    ...(call.proposed === undefined ? [] : [t`arguments edited`]),
    ...(record?.returned === undefined ? [] : [t`result edited`]),
  ];
}

/** While an approval is pending, what follows it is only a preview, and is left out. */
function checkViews(checks: Check[]): CheckView[] {
  const pendingAt = checks.findIndex((check) => check.state === 'pending');
  return checks.slice(0, pendingAt < 0 ? undefined : pendingAt + 1).map(({ name, state, by }) => ({
    label: checkLabels[name],
    text: (state === 'passed' && by && approvalNotes[by]) || checkStates[state].text,
    tone: checkStates[state].tone,
  }));
}
