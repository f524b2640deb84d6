import { isObject, type Json } from '../../base/json';
import { t } from '../../base/l10n';
import { isForeignTrace } from './libraries/otlp';
import { maxFalseStarts } from './limits';
import { LiteralReader, ReadFailure } from './literal-reader';
import { hasRole, isMessage, type MessageList, MessageLists } from './message-lists';
import { holdsCalls, isItem } from './read-message';

export interface FoundHistory extends MessageList {
  /** How many lists of messages came before this one. */
  earlier: number;
  /** Where a list or an object begins in the text. */
  offsetOf(value: Json | undefined): number | undefined;
}

const historyKeys = ['role', 'content', 'messages', 'call_id', 'callId', 'kwargs', 'resourceSpans'];

/**
 * Finds the messages among whatever else a program printed: the last list of them, else those printed one by one.
 * A list that cannot be read to its end is refused, since its readable messages would pass for the whole.
 */
export function findHistory(text: string): FoundHistory | ReadFailure {
  const reader = new LiteralReader(text);
  const lists = new MessageLists();
  let loose: Json[] = [];
  let strays: string[] = [];
  let broken: ReadFailure | undefined;
  let atStart: ReadFailure | undefined;
  const firstCharacter = text.search(/\S/);
  // A bracket as in "[INFO]" or "[12:00]" begins no history.
  const opener =
    /\{|\[(?=\s*(?:[[{#/'"]|[A-Z]\w*(?:\(| \{)))|\b(?:[A-Z]\w{0,40}Message(?:Chunk)?|Message|Response\w{0,40}|ChatCompletion)(?=\(\s*\w+=| \{)/g;
  let falseStarts = 0;
  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    try {
      const value = reader.read(match.index);
      opener.lastIndex = reader.at;
      if (isForeignTrace(value)) {
        return new ReadFailure(
          match.index,
          t`Spotter did not export this trace. Import the program's messages instead.`,
        );
      }
      if (isMessage(value) && /^ *[,\]]/.test(text.slice(reader.at, reader.at + 20))) {
        broken ??= new ReadFailure(match.index, t`This message is in a list whose "[" is missing. Copy all of it.`);
      }
      const before = loose.length;
      const taken = lists.take(value, loose);
      if (taken === 'list') [broken, strays] = [undefined, []];
      if (taken) loose = [];
      else if (isMessage(value) || isItem(value)) loose.push(value);
      else if (loose.length === before && holdsCalls(['', value])) strays = [t`tool calls that are in no message`];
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
  const { last, earlier } = lists;
  if (broken) return (!last && atStart) || broken;
  if (last) {
    const skipped = [...last.skipped, ...strays, ...(loose.length > 0 ? [t`the messages that follow the list`] : [])];
    return { ...last, messages: unwrapped(last.messages), skipped, earlier, offsetOf };
  }
  if (loose.length > 0) return { messages: unwrapped(loose), skipped: strays, earlier, offsetOf };
  const none = t`No messages were found. Give a list of messages that each have "role" and "content", as JSON or as Python prints it.`;
  return (/^\s*(\[\s*)?\{/.test(text) && atStart) || new ReadFailure(0, none);
}

/** A Strands session wraps and numbers each message, and a shell lists message_10 before message_2. */
function unwrapped(entries: Json[]): Json[] {
  const numberOf = (entry: Json): number => (isObject(entry) ? Number(entry.message_id) : Number.NaN);
  const isNumbered = entries.every((entry) => !Number.isNaN(numberOf(entry)));
  return (isNumbered ? entries.toSorted((a, b) => numberOf(a) - numberOf(b)) : entries).map((entry) =>
    isObject(entry) && !hasRole(entry) && !isItem(entry) ? (entry.redact_message ?? entry.message ?? entry) : entry,
  );
}
