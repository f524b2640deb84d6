import { basename } from 'node:path';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { isObject } from '../../base/json';
import { t } from '../../base/l10n';
import type { Path } from '../../base/problems';
import { summarize } from '../../base/text';
import { argumentSummary, type Call } from '../../core/log/calls';
import type { ToolStep } from '../../core/log/turns';
import { authorLabel, callState, statusLabels } from '../../views/labels';
import type { AgentLines } from './breakpoints/agent-lines';
import type { Position } from './position';

export const stepFrame = 1;
export const turnFrame = 2;

/** The turn has ended, and the selection is at its end. */
export function isAtEnd({ isLast, turn }: Position): boolean {
  return isLast && turn.ending !== undefined;
}

function isCut({ place: { event } }: Position): boolean {
  return event.type === 'reply' && event.stopReason === 'max_tokens';
}

/** The step, then its turn. */
export function framesOf(position: Position, lines: AgentLines, file: string): DebugProtocol.StackFrame[] {
  const { turn, turns, place } = position;
  const at = (line: number): Omit<DebugProtocol.StackFrame, 'id' | 'name'> => ({
    source: { name: basename(file), path: file },
    line,
    column: 1,
  });
  const name = t`Turn ${turns.indexOf(turn) + 1}: ${summarize(turn.event.text, 80)}`;
  const frames = [{ id: turnFrame, name, ...at(lines.promptLine()) }];
  return place === turn
    ? frames
    : [{ id: stepFrame, name: stepName(position), ...at(stepLine(position, lines)) }, ...frames];
}

/** The reason and description of a stop that no breakpoint caused. */
export function describeStop(position: Position): { reason: string; description: string } {
  const { hold, call, turn, index, places } = position;
  if (isAtEnd(position) && turn.ending) return { reason: 'end', description: statusLabels[turn.ending.status] };
  if (!hold) return { reason: 'step', description: t`Step ${index + 1} of ${places.length}` };
  const description = call ? callState(call).text : t`held before the model call`;
  return { reason: hold.stop.at === 'approval' ? 'approval' : 'step', description };
}

function stepName({ call, place, turn }: Position): string {
  if (call) return `${summarize(call.call.name, 64)}(${argumentValues(call.call)})`;
  const calls = turn.items.filter(({ event }) => event.type === 'reply' || event.type === 'hold');
  const number = calls.findIndex(({ key }) => key === place.key) + 1;
  const { event, setup } = calls[number - 1] ?? {};
  if (event?.type !== 'reply') return t`Model call ${number}`;
  const author = authorLabel(event);
  if (author) return t`Reply ${number}, ${author}`;
  return setup?.model.provider === 'script'
    ? t`Scripted reply ${number}: ${event.stopReason}`
    : t`Model reply ${number}: ${event.stopReason}`;
}

/** Without their names, which the Call Stack has no room for and Variables has. */
function argumentValues(call: Call): string {
  if (call.broken || !isObject(call.input)) return argumentSummary(call);
  const values = Object.values(call.input).map((value) => JSON.stringify(value));
  return summarize(values.join(', '), 120);
}

/** The line moves through the tool's entry as the call does: its name, its SQL, then what shaped its result. */
function stepLine(position: Position, lines: AgentLines): number {
  const { call, hold } = position;
  if (!call) return lines.line(isCut(position) ? ['model', 'maxTokens'] : ['model']);
  const keysByOutcome: Partial<Record<string, string[]>> = {
    ok: ['result', 'sql'],
    empty: ['empty', 'sql'],
    invalid_input: ['input'],
    disabled: ['enabled'],
    unauthenticated: ['authorize', 'sql'],
    unauthorized: ['authorize'],
    denied: ['approval'],
    failed: ['sql'],
    timeout: ['sql'],
    invalid_output: ['output'],
  };
  const keys = hold?.stop.at === 'approval' ? ['approval', 'sql'] : (keysByOutcome[call.record?.outcome ?? ''] ?? []);
  const places = [...(hold?.stop.at === 'approval' ? [] : placesInLists(call)), ...keys.map((key) => [key])];
  return lines.lineOfTool(call.call.name, ...places) ?? lines.line(['tools']);
}

/** The rule that refused the call, or the statement that stopped it. */
function placesInLists({ record, tool }: ToolStep): Path[] {
  const statements = record?.sql?.statements ?? [];
  if (record?.rolledBack) return [['sql', statements.length - 1, 'orElse']];
  const rule = tool?.authorize?.findIndex(({ sql }) => sql === statements[0]) ?? -1;
  return record?.outcome === 'unauthorized' && rule >= 0 ? [['authorize', rule, 'sql']] : [];
}
