import { UserError } from '../../../base/errors';
import { isObject, type Json, own } from '../../../base/json';
import { counted, t } from '../../../base/l10n';
import { escapeControls } from '../../../base/plain-text';
import { summarize } from '../../../base/text';
import { fold } from '../../../core/log/fold';
import type { Message } from '../../../core/log/messages';
import { resultText } from '../../../core/log/messages';
import { messagesOf } from '../../../core/log/state';
import type { Position } from '../position';
import { jsonValue, type Value } from './values';

/** `.name`, `[0]`, `[-1]` or `["name"]`. */
const pathStep = /\.([\p{L}\p{N}_]+)|\[\s*(-?\d+)\s*\]|\[\s*["']([^"']*)["']\s*\]/gu;

function messagesAt({ tree, place }: Position): Message[] {
  return messagesOf(fold(tree.pathTo(place.event)));
}

/** `agent.messages`, up to this step. */
export function messagesValue(position: Position): Value {
  const messages = messagesAt(position);
  return {
    name: 'agent.messages',
    text: counted(messages.length, 'message'),
    length: messages.length,
    children: (start, count) =>
      messages.slice(start, start + count).map((message, index) => messageValue(start + index, message)),
  };
}

/** `agent.messages` or a path into it, as JavaScript or Python writes one. Undefined for any other expression. */
export function agentValue(expression: string, position: Position): Value | undefined {
  const text = expression
    .trim()
    .replace(/;$/, '')
    .replace(/^len\((.*)\)$/, '$1.length');
  const path = /^agent\.messages\b(.*)$/s.exec(text)?.[1];
  if (path === undefined) return undefined;
  if (path === '') return messagesValue(position);
  if (path.replace(pathStep, '') !== '')
    throw new UserError(t`agent.messages can be followed only by a path, as in agent.messages[-1].content[0].`);
  let [reached, json] = ['agent.messages', messagesAt(position) as unknown as Json];
  for (const [step, name, index, quoted] of path.matchAll(pathStep)) {
    const inner = childOf(json, index === undefined ? (name ?? quoted ?? '') : Number(index));
    if (inner === undefined) throw new UserError(missingPathMessage(reached, step, json));
    [reached, json] = [reached + step, inner];
  }
  return jsonValue(text, json);
}

function childOf(json: Json, key: string | number): Json | undefined {
  if (isObject(json)) return own(json, String(key));
  if (!Array.isArray(json) && typeof json !== 'string') return undefined;
  if (typeof key === 'number') return json.at(key);
  return key === 'length' ? json.length : undefined;
}

function missingPathMessage(reached: string, step: string, json: Json): string {
  const missing = t`There is no ${reached + step} at this step.`;
  if (Array.isArray(json)) return `${missing} ${t`The length of ${reached} is ${json.length}.`}`;
  return isObject(json) ? `${missing} ${t`${reached} has: ${Object.keys(json).join(', ')}.`}` : missing;
}

function messageValue(index: number, message: Message): Value {
  return {
    ...jsonValue(String(index), message as unknown as Json),
    text: summarize(escapeControls(`${message.role}: ${message.content.map(blockSummary).join(', ')}`), 120),
  };
}

function blockSummary(block: Message['content'][number]): string {
  if ('toolUse' in block) return `toolUse ${block.toolUse.name}`;
  if ('toolResult' in block) return `toolResult ${resultText(block.toolResult)}`;
  if ('text' in block) return block.text;
  return 'reasoningContent' in block ? 'reasoning' : Object.keys(block).join();
}
