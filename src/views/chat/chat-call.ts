import { t } from '../../base/l10n';
import { argumentSummary, type CallRecord } from '../../core/log/calls';
import type { EventOf, Stop } from '../../core/log/events';
import { canRewind, type Setup } from '../../core/log/setup';
import type { ToolStep } from '../../core/log/turns';
import { type Answer, answersAt } from '../../core/loop/gate';
import { type GridView, plainRow } from '../../data/display/row-changes';
import { editLabels, inputText, prettyJson, type ResultView, resultView } from '../call-details';
import { callState, notYetRunNotice, reapprovalReason, repeatWarning, setText } from '../labels';
import type { RunConversation } from '../program-run';
import { programCallNotes } from '../program-words';
import { isStale } from '../staleness';
import type { Tone } from '../tone';
import type { Variants } from '../variants';

export interface StopView {
  id: string;
  at: Stop['at'];
  answers: Answer['action'][];
}

export interface ChatCall {
  kind: 'call';
  key: string;
  step?: string;
  variants?: Variants;
  name: string;
  summary: string;
  state: { text: string; tone: Tone };
  input: string;
  proposed?: string;
  result?: ResultView;
  /** The rows that it returned, when it is selected or a shown answer links to one of them. */
  rows?: GridView;
  /** What the user changed in it. */
  edits: string[];
  /** What it has set for later calls. */
  set?: string;
  notRewound: boolean;
  /** What the user is agreeing to, when there is no preview or the tool has run already. */
  caution?: string;
  /** Why its approval is, or will be, asked for again. */
  change?: string;
  /** Says that the call changes no row, when its result does not make that clear. */
  noChange?: string;
  isWaiting: boolean;
  isImported: boolean;
  stale: boolean;
  repeated?: string;
  stop?: StopView;
  /** What cannot be known about a program's call. */
  notes: string[];
  /** It came with a program's own history, so there is no run of it to take again. */
  isHistory?: boolean;
  /** The program's conversations that ran inside it. */
  subAgents?: RunConversation[];
}

export function stopView({ id, stop }: EventOf<'hold'>): StopView {
  return { id, at: stop.at, answers: answersAt(stop) };
}

function approvalCaution({ unrun, notRewound }: CallRecord): string | undefined {
  if (unrun) return notYetRunNotice;
  return notRewound && t`The tool has run. Denying drops these rows, and undoes nothing else.`;
}

function noChangeText({ record, held, tool }: ToolStep): string | undefined {
  if (!record || record.changes || record.unrun) return undefined;
  const isPreview = held?.stop.at === 'approval';
  // SQLite counts a row as changed when it is set to the values that it has, and so does the result.
  const isRewrite = tool?.kind === 'sql' && tool.writes && record.outcome === 'ok' && !record.rows?.rows.length;
  if (!isRewrite) return isPreview ? t`No row would change.` : undefined;
  return isPreview
    ? t`If you approve, the data stays the same: what this call writes is there already.`
    : t`The data stayed the same: what this call wrote was there already.`;
}

function returnedRows({ name, rows }: CallRecord): GridView | undefined {
  return rows && { table: name, columns: rows.columns, rows: rows.rows.map(plainRow), omitted: 0 };
}

/** It is true of all of a program's calls, so it is said once, before a rerun. */
function isNotRewound({ record, step, skipped, tool }: ToolStep): boolean {
  if (tool?.kind === 'program') return false;
  return record?.notRewound ?? (!step && !skipped && tool !== undefined && !canRewind(tool));
}

export function chatCall(toolStep: ToolStep, today: Setup | undefined, isCited = false): ChatCall {
  const { key, step, call, record, held } = toolStep;
  const { proposed } = call;
  return {
    kind: 'call',
    key,
    step,
    name: call.name,
    summary: argumentSummary(call),
    state: callState(toolStep),
    input: inputText(call),
    proposed: proposed === undefined || typeof proposed === 'string' ? proposed : prettyJson(proposed),
    result: record && !record.unrun ? resultView(record) : undefined,
    rows: record && isCited ? returnedRows(record) : undefined,
    set: step && record && setText(record, 24),
    notRewound: isNotRewound(toolStep),
    caution: held?.stop.at === 'approval' ? approvalCaution(held.stop.call) : undefined,
    change: reapprovalReason(toolStep, today),
    noChange: noChangeText(toolStep),
    edits: editLabels(toolStep),
    isWaiting: !held && !record && !toolStep.skipped,
    isImported: Boolean(record?.imported),
    stale: isStale(toolStep, today),
    repeated: repeatWarning(toolStep),
    stop: held && stopView(held),
    notes: record ? programCallNotes(record) : [],
  };
}
