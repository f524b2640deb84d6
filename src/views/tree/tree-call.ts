import { t } from '../../base/l10n';
import { formatBytes, formatDuration, joinFacts, summarize } from '../../base/text';
import { argumentSummary, type Call, type CallRecord } from '../../core/log/calls';
import { bytesIn, mediaTypeOf } from '../../core/log/images';
import type { ImageBlock } from '../../core/log/messages';
import type { ToolStep } from '../../core/log/turns';
import { answersAt } from '../../core/loop/gate';
import { rowCount, shownChanges } from '../../data/cells';
import { changesView, rowText } from '../../data/display/row-changes';
import { type CheckView, editLabels, inputText, resultView } from '../call-details';
import { callLabel } from '../call-label';
import { callState, repeatWarning, setText } from '../labels';
import type { RunConversation } from '../program-run';
import { programCallNotes } from '../program-words';
import { toneIcons } from '../tone';
import { shownEvent, shownRecord } from './shown-json';
import { type TreeNode, tooltipOf } from './tree-node';

const checkIcons = { ...toneIcons, plain: 'dash' };
const maxRowsOpen = 8;
const rowIcons = { added: 'diff-added', changed: 'diff-modified', deleted: 'diff-removed' };

/** Ids are relative to the parent, and the branch and key are inherited unless a branch is given. */
type Detail = Omit<TreeNode, 'tags' | 'children'> & { children?: Detail[] };
type OptionalDetail = Detail | false | undefined;

function detailNodes(parent: TreeNode, details: OptionalDetail[]): TreeNode[] {
  const present = details.filter((detail) => typeof detail === 'object');
  return present.map(({ children, ...detail }) => {
    const node: TreeNode = {
      ...detail,
      id: `${parent.id}/${detail.id}`,
      tags: ['detail'],
      ...(!detail.branch && { branch: parent.branch, key: parent.key }),
    };
    return children?.length ? { ...node, children: () => detailNodes(node, children) } : node;
  });
}

function textDetail(id: string, label: string, icon: string, text: string, value: unknown): Detail {
  return { id, label, icon, description: summarize(text, 200), tooltip: tooltipOf(text), json: () => value };
}

interface CallContext {
  /** The calls of its turn. */
  calls: Call[];
  stale: boolean;
  breakpoint: boolean;
  subAgents?: RunConversation[];
  /** It came with a program's own history, so there is no run of it to take again. */
  isHistory: boolean;
}

/** The icon has the state, so that the width is left to the tool and its arguments. */
function callIcon(toolStep: ToolStep, { stale, breakpoint }: CallContext): Pick<TreeNode, 'icon' | 'tone'> {
  const { tone } = callState(toolStep);
  if (toolStep.held) return { icon: 'debug-stackframe', tone };
  if (stale) return { icon: 'history', tone: 'warning' };
  if (!toolStep.record && !toolStep.skipped)
    return breakpoint ? { icon: 'debug-breakpoint', tone: 'error' } : { icon: 'watch', tone };
  if (tone === 'good' && toolStep.repeats > 0) return { icon: 'sync', tone: 'warning' };
  return { icon: toolStep.record?.imported ? 'inbox' : toneIcons[tone], tone };
}

export function callNode(parent: TreeNode, toolStep: ToolStep, context: CallContext): TreeNode {
  const { key, call, record, step, held } = toolStep;
  const state = callState(toolStep);
  const marks = [
    repeatWarning(toolStep),
    ...editLabels(toolStep),
    step && record && setText(record),
    record?.notRewound && toolStep.tool?.kind !== 'program' && t`not rewound`,
    context.stale && t`tool changed since`,
    context.breakpoint && t`breakpoint`,
  ];
  const { name, values } = callLabel(call, context.calls);
  const title = `toolUse ${summarize(call.name, 64)}`;
  const summary = joinFacts([state.text, ...marks]);
  const isPlainSuccess =
    record?.outcome === 'ok' && !(held || record.unseen || record.supplied || record.imported || record.stoodIn);
  const node: TreeNode = {
    id: `${parent.id}/${key}`,
    label: name,
    description: joinFacts([values, !isPlainSuccess && state.text, ...marks]),
    spoken: `${title}, ${joinFacts([summary, argumentSummary(call)])}`,
    tooltip: tooltipOf(`${title}\n${summary}\n${inputText(call)}`),
    ...callIcon(toolStep, context),
    held: held?.stop.at,
    tags: [
      'call',
      ...(step && !context.isHistory ? ['rerun'] : []),
      ...(context.stale ? ['stale'] : []),
      ...(held ? answersAt(held.stop) : []),
    ],
    branch: parent.branch,
    key,
    step,
    stop: held?.id,
    tool: call.name,
    json: () => (record ? shownRecord(record) : call),
    children: () => {
      const { proposed, broken, input } = call;
      return detailNodes(node, [
        held && { id: 'stop', label: state.text, icon: 'debug-pause', tone: state.tone, json: () => shownEvent(held) },
        textDetail('arguments', t`Arguments`, 'json', inputText(call), broken?.json ?? input),
        proposed !== undefined &&
          textDetail('proposed', t`Proposed by the model`, 'sparkle', JSON.stringify(proposed), proposed),
        ...(context.subAgents ?? []).map(subAgentDetail),
        ...(record ? recordDetails(record, held?.stop.at === 'approval', step) : []),
      ]);
    },
  };
  return node;
}

function subAgentDetail({ branch, question }: RunConversation): Detail {
  return { ...textDetail(`sub-agent-${branch}`, t`Sub-agent`, 'type-hierarchy-sub', question, { branch }), branch };
}

function imageDetail(image: ImageBlock, at: number): Detail {
  const facts = joinFacts([mediaTypeOf(image), formatBytes(bytesIn(image))]);
  return textDetail(`image-${at}`, t`Image`, 'file-media', facts, image);
}

function recordDetails(record: CallRecord, isPreview: boolean, step: string | undefined): OptionalDetail[] {
  const view = resultView(record);
  const recorded: CheckView[] = step ? [{ label: t`Recorded`, text: t`as step ${step}`, tone: 'good' }] : [];
  const failed = view.checks.find((check) => check.tone === 'error' || check.tone === 'held');
  const checks: Detail = {
    id: 'checks',
    label: t`Checks`,
    description: failed
      ? `${failed.label}: ${failed.text}`
      : record.outcome === 'cancelled'
        ? t`stopped`
        : t`all passed`,
    icon: 'checklist',
    tone: failed?.tone,
    expanded: failed?.tone === 'error',
    json: () => record.checks,
    children: [...view.checks, ...recorded].map(({ label, text, tone }, index) => ({
      id: String(index),
      label,
      description: text,
      icon: checkIcons[tone],
      tone,
      json: () => record.checks[index] ?? { step },
    })),
  };
  const sqlLabel = record.ms === undefined ? 'SQL' : `SQL (${formatDuration(record.ms)})`;
  const sqlText = [view.sql, view.parameters].filter(Boolean).join('\n\n');
  const resultLabel = record.supplied ? t`Result, by you` : isPreview ? t`Result, if approved` : t`Result`;
  if (record.unrun) return [checks];
  return [
    view.checks.length > 0 && checks,
    record.sql && textDetail('sql', sqlLabel, 'database', sqlText, { ...record.sql, ...record.rows }),
    !record.unseen &&
      textDetail('result', resultLabel, 'output', view.text, { outcome: record.outcome, text: view.text }),
    ...(record.images ?? []).map(imageDetail),
    view.returned !== undefined &&
      textDetail('returned', t`Returned by the tool`, 'output', view.returned, view.returned),
    view.set !== undefined &&
      textDetail('set', t`Sets for later calls`, 'symbol-variable', view.set, view.set.split('\n')),
    view.cut !== undefined && {
      ...textDetail('cut', t`Result cut`, 'warning', view.cut, view.cut),
      tone: 'warning',
    },
    view.log !== undefined && textDetail('log', t`Printed`, 'terminal', view.log, view.log.split('\n')),
    record.changes && changesDetail(record, isPreview),
    ...programCallNotes(record).map((note, at) => textDetail(`note-${at}`, t`Note`, 'info', note, note)),
  ];
}

/** The rows of a note that has some. */
export function changedRowNodes(parent: TreeNode, changes: CallRecord['changes']): TreeNode[] {
  return detailNodes(parent, changesDetail({ changes }, false).children ?? []);
}

function changesDetail({ changes }: Pick<CallRecord, 'changes'>, isPreview: boolean): Detail {
  const { summary, tables } = changesView(changes);
  const shown = changes && shownChanges(changes);
  return {
    id: 'changes',
    label: isPreview ? t`Rows, if approved` : t`Rows`,
    description: summary,
    icon: 'diff',
    expanded: isPreview && rowCount(changes) <= maxRowsOpen,
    json: () => shown,
    children: tables.flatMap(({ table, columns, rows }, tableIndex) =>
      rows.map((row, index) => {
        const value = shown?.tables.find((each) => each.table === table)?.rows[index];
        return textDetail(`${tableIndex}.${index}`, table, rowIcons[row.change ?? 'changed'], rowText(columns, row), {
          table,
          columns,
          ...value,
        });
      }),
    ),
  };
}
