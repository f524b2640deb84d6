import { isObject, type Json, type JsonObject } from '../../base/json';
import { t } from '../../base/l10n';
import { maxFalseStarts } from './limits';
import { LiteralReader, ReadFailure } from './literal-reader';

export interface FoundHistory {
  messages: Json[];
  /** The request or session that held them. */
  holder?: JsonObject;
  /** How many lists of messages came before this one. */
  earlier: number;
  /** Where a list or an object begins in the text. */
  offsetOf(value: Json | undefined): number | undefined;
}

type MessageList = Pick<FoundHistory, 'messages' | 'holder'>;

const maxHolderDepth = 4;
const historyKeys = ['role', 'content', 'messages'];

/**
 * Finds the messages among whatever else a program printed: the last list of them, else those printed one by one.
 * A list that cannot be read to its end is refused, since its readable messages would pass for the whole.
 */
export function findHistory(text: string): FoundHistory | ReadFailure {
  const reader = new LiteralReader(text);
  const lists: MessageList[] = [];
  const loose: Json[] = [];
  let broken: ReadFailure | undefined;
  let atStart: ReadFailure | undefined;
  const firstCharacter = text.search(/\S/);
  // A bracket as in "[INFO]" or "[12:00]" begins no history.
  const opener = /\{|\[(?=\s*(?:[[{#/'"]|[A-Z]\w*(?:\(| \{)))/g;
  let falseStarts = 0;
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    try {
      const value = reader.read(match.index);
      opener.lastIndex = reader.at;
      const list = messageListIn(value, 0);
      if (list) {
        lists.push(list);
        broken = undefined;
      } else if (isMessage(value)) {
        loose.push(value);
        if (/^ *[,\]]/.test(text.slice(reader.at, reader.at + 20))) {
          broken ??= new ReadFailure(match.index, t`This message is in a list whose "[" is missing. Copy all of it.`);
        }
      }
    } catch (error) {
      if (!(error instanceof ReadFailure)) throw error;
      if (error.isOverLimit) return error;
      if (++falseStarts > maxFalseStarts) {
        return new ReadFailure(match.index, t`There is too much other text around the messages. Remove it.`);
      }
      if (historyKeys.some((key) => reader.keys.has(key))) broken ??= error;
      if (match.index === firstCharacter) atStart = error;
      opener.lastIndex = Math.max(reader.at, match.index + 1);
    }
  }
  const offsetOf: FoundHistory['offsetOf'] = (value) =>
    typeof value === 'object' && value ? reader.offsets.get(value) : undefined;
  const last = lists.at(-1);
  if (last && !broken) return { ...last, messages: unwrapped(last.messages), earlier: lists.length - 1, offsetOf };
  if (broken) return (!last && atStart) || broken;
  if (loose.length > 0) return { messages: unwrapped(loose), earlier: 0, offsetOf };
  const none = t`No messages were found. Give a list of messages that each have "role" and "content", as JSON or as Python prints it.`;
  return (/^\s*(\[\s*)?\{/.test(text) && atStart) || new ReadFailure(0, none);
}

function hasRole(value: Json | undefined): boolean {
  return isObject(value) && 'role' in value;
}

function isMessage(value: Json): boolean {
  return hasRole(value) || (isObject(value) && hasRole(value.message));
}

/** Printed rows of users can have a role too. */
function isWholeMessage(value: Json): boolean {
  const message = isObject(value) && !hasRole(value) ? value.message : value;
  return isObject(message) && hasRole(message) && ['content', 'tool_calls'].some((key) => key in message);
}

function messageListIn(value: Json | undefined, depth: number): MessageList | undefined {
  if (Array.isArray(value)) return value.some(isWholeMessage) ? { messages: value } : undefined;
  if (!isObject(value) || isMessage(value) || depth === maxHolderDepth) return undefined;
  if (Array.isArray(value.messages) && value.messages.length > 0) return { messages: value.messages, holder: value };
  for (const child of Object.values(value)) {
    const list = messageListIn(child, depth + 1);
    if (list) return { holder: value, ...list };
  }
  return undefined;
}

/** A Strands session wraps and numbers each message, and a shell lists message_10 before message_2. */
function unwrapped(entries: Json[]): Json[] {
  const numberOf = (entry: Json): number => (isObject(entry) ? Number(entry.message_id) : Number.NaN);
  const isNumbered = entries.every((entry) => !Number.isNaN(numberOf(entry)));
  return (isNumbered ? entries.toSorted((a, b) => numberOf(a) - numberOf(b)) : entries).map((entry) =>
    isObject(entry) && !hasRole(entry) ? (entry.redact_message ?? entry.message ?? entry) : entry,
  );
}
