import { messageOf } from '../../../base/errors';
import { isObject, own } from '../../../base/json';
import { counted, t } from '../../../base/l10n';
import { escapeControls } from '../../../base/plain-text';
import { numberOf } from '../../../core/log/event-tree';
import type { Reply } from '../../../core/log/events';
import { textOf, toolUsesOf } from '../../../core/log/messages';
import type { Changes, RowChange } from '../../../core/log/rows';
import type { ContextValues } from '../../../core/log/set-values';
import type { ToolStep, Turn } from '../../../core/log/turns';
import type { DataQueries } from '../../../core/ports/engine';
import { cellJson, describeChanges, shownChanges, userTables } from '../../../data/cells';
import { cellIn, describeSet, isSecretIn, secretMark } from '../../../data/context-values';
import { modelCallsIn, spendingOf } from '../../../views/spending';
import type { Position } from '../position';
import type { CallEditor } from './call-editor';
import { rowsSummary } from './console';
import { messagesValue } from './messages';
import { jsonValue, rowValue, rowValues, type Value } from './values';

const maxRowsAtOnce = 1000;

export interface Scope extends Omit<Value, 'text'> {
  /** The editor opens it only when asked. */
  expensive?: boolean;
}

/** What the Variables view shows for a step, or for its turn. */
export function scopesOf(
  position: Position,
  isStep: boolean,
  editor: CallEditor,
  database: DataQueries,
  context: ContextValues,
): Scope[] {
  const { turn } = position;
  return [
    ...(isStep
      ? stepScopes(position, editor)
      : [{ name: t`Turn`, children: () => [jsonValue('question', turn.event.text)] }]),
    ...(Object.keys(context).length > 0 ? [{ name: t`Context values`, children: () => contextValues(context) }] : []),
    { ...messagesValue(position), name: t`Messages` },
    { name: t`Usage`, children: () => usageValues(position) },
    { name: t`Database`, expensive: true, children: () => tableValues(position, database) },
  ];
}

function contextValues(context: ContextValues): Value[] {
  return Object.keys(context).map((name) => ({
    name: escapeControls(`$${name}`),
    text: isSecretIn(context, name) ? secretMark : escapeControls(cellJson(cellIn(context, name))),
  }));
}

function stepScopes(position: Position, editor: CallEditor): Scope[] {
  const {
    call,
    place: { event },
  } = position;
  if (!call) return event.type === 'reply' ? [{ name: t`Reply`, children: () => replyValues(event) }] : [];
  return [
    { name: t`Arguments`, children: () => argumentValues(call, editor) },
    { name: t`Result`, children: () => resultValues(position, call, editor) },
  ];
}

/** An argument that the model left out is listed too, so that it can be set. */
function argumentValues({ call, tool }: ToolStep, editor: CallEditor): Value[] {
  const { input, broken } = call;
  if (broken || !isObject(input)) {
    return [
      {
        name: '(JSON)',
        text: escapeControls(broken?.json ?? JSON.stringify(input)),
        set: (text) => editor.setInput(text),
      },
    ];
  }
  const names = new Set([
    ...Object.keys(input),
    ...Object.keys(isObject(tool?.input.properties) ? tool.input.properties : {}),
  ]);
  return [...names].map((name) =>
    jsonValue(name, own(input, name), (path, text) => editor.setArgument([name, ...path], text)),
  );
}

function resultValues({ hold }: Position, { record }: ToolStep, editor: CallEditor): Value[] {
  const hasRun = record !== undefined && hold?.stop.at !== 'approval';
  const text = jsonValue('text', hasRun ? record.text : undefined, (_path, typed) => editor.setResult(typed));
  if (!record || record.unrun) return [text];
  const { rows, changes, outcome, sql, returned } = record;
  return [
    text,
    ...(hasRun ? [jsonValue('outcome', outcome)] : []),
    ...(returned === undefined ? [] : [jsonValue('returned', returned)]),
    ...(sql ? [jsonValue('sql', sql.statements.join(';\n'))] : []),
    ...(rows && hasRun ? [{ name: 'rows', text: rowsSummary(rows), children: () => rowValues(rows) }] : []),
    ...(record.set ? [jsonValue('sets', describeSet(record.set).join(', '))] : []),
    ...(changes ? [changesValue(hasRun ? 'changes' : 'preview', changes)] : []),
  ];
}

function changesValue(name: string, changes: Changes): Value {
  const changeValue = (columns: string[], { before, after }: RowChange): Value => {
    if (!before || !after) return rowValue(after ? t`added` : t`deleted`, columns, after ?? before ?? []);
    const sides = [rowValue(t`before`, columns, before), rowValue(t`after`, columns, after)];
    return { ...rowValue(t`changed`, columns, after), children: () => sides };
  };
  return {
    name,
    text: describeChanges(changes),
    children: () =>
      userTables(shownChanges(changes)).map((each) => ({
        name: escapeControls(each.table),
        text: describeChanges({ tables: [each] }),
        table: each.table,
        length: each.rows.length,
        children: (start, count) => each.rows.slice(start, start + count).map((row) => changeValue(each.columns, row)),
      })),
  };
}

function replyValues({ content, stopReason }: Reply): Value[] {
  const calls = toolUsesOf(content).map(({ name, input }) => ({ name, input }));
  return [jsonValue('text', textOf(content)), jsonValue('calls', calls), jsonValue('stopReason', stopReason)];
}

/** Up to this step. */
function usageValues({ turns, turn, place }: Position): Value[] {
  const usageIn = (name: string, included: Turn[]): Value => {
    const calls = modelCallsIn(included).filter(({ event }) => numberOf(event.id) <= numberOf(place.event.id));
    const { read, cached, written, cost, isEstimate } = spendingOf(calls);
    const usage = { modelCalls: calls.length, inputTokens: read, cachedTokens: cached, outputTokens: written };
    return jsonValue(name, {
      ...usage,
      costUsd: cost === null ? null : Number(cost.toFixed(6)),
      estimated: isEstimate,
    });
  };
  return [usageIn('turn', [turn]), usageIn('branch', turns)];
}

async function tableValues(position: Position, database: DataQueries): Promise<Value[]> {
  const data = position.data();
  const tableValue = async (table: string): Promise<Value> => {
    const { total, isTotalPartial } = await database.page(data, table, 0, 0);
    return {
      name: escapeControls(table),
      text: isTotalPartial ? t`more than ${counted(total, 'row')}` : counted(total, 'row'),
      table,
      length: total,
      children: async (start, count) =>
        rowValues(await database.page(data, table, start, Math.min(count, maxRowsAtOnce)), start),
    };
  };
  const tables = (await database.tables(data)).filter(({ kind }) => kind !== 'view');
  const values: Value[] = [];
  // One at a time, since each would open a connection to a server.
  for (const { name } of tables)
    values.push(
      await tableValue(name).catch((error: unknown) => ({ name: escapeControls(name), text: messageOf(error) })),
    );
  return values;
}
