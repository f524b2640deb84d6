import type { Json, JsonObject } from '../../base/json';
import { formatNumber, t } from '../../base/l10n';
import { BadFile, fileProblem, type Problem } from '../../base/problems';
import type { EventBody } from '../../core/log/events';
import { toolUsesOf } from '../../core/log/messages';
import { partsOf, type Reporter, textIn } from './blocks';
import { type FoundHistory, findHistory } from './find-history';
import { HistoryEventBuilder } from './history-events';
import { maxCalls, maxImportBytes, maxMessages, maxProblems } from './limits';
import { ReadFailure } from './literal-reader';
import { readMessage } from './read-message';

/** A conversation from elsewhere, checked and ready to be logged. */
export interface History {
  events: EventBody[];
  messages: number;
  system: string;
  /** The kinds of content that a note stands in for. */
  leftOut: string[];
  /** How many lists of messages came before the one that was read. */
  earlier: number;
}

type OffsetProblem = Pick<ReadFailure, 'offset' | 'message'>;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours, which no printed value holds unescaped
const colours = /\u001b\[[\d;]*m/g;

/** Throws a BadFile with every problem. `file` names the text in them. */
export function readHistory(source: string, file: string): History {
  const refuse = (message: string): BadFile => new BadFile([fileProblem(file, message)]);
  if (source.length > maxImportBytes) {
    throw refuse(t`The text is larger than the limit of ${maxImportBytes / 2 ** 20} MB. Import a shorter history.`);
  }
  const text = source.replace(/\r\n?/g, '\n').replace(colours, '');
  const found = findHistory(text);
  if (found instanceof ReadFailure) throw new BadFile(withPositions([found], text, file));
  if (found.messages.length > maxMessages) {
    throw refuse(t`The history has over ${formatNumber(maxMessages)} messages. Import its last turns.`);
  }
  const problems: OffsetProblem[] = [];
  const history = historyOf(found, problems);
  if (problems.length > 0) throw new BadFile(withPositions(problems, text, file));
  if (history.events.length === 0) throw refuse(t`The history has no question. Add a user message.`);
  const calls = history.events.flatMap((event) => (event.type === 'reply' ? toolUsesOf(event.content) : []));
  if (calls.length > maxCalls) {
    throw refuse(t`The history has over ${formatNumber(maxCalls)} tool calls. Import its last turns.`);
  }
  return history;
}

function historyOf({ messages, holder, earlier, offsetOf }: FoundHistory, problems: OffsetProblem[]): History {
  const report = (number: number, node: Json | undefined, text: string): void => {
    const offset = offsetOf(node) ?? offsetOf(messages[number - 1]) ?? offsetOf(messages[number - 2]) ?? 0;
    problems.push({ offset, message: t`Message ${number}: ${text}` });
  };
  const events = new HistoryEventBuilder(report);
  const leftOut = new Set<string>();
  const prompts = [promptIn(holder)];
  for (const [index, node] of messages.entries()) {
    const before = problems.length;
    const message = readMessage(node, {
      problem: (at, text) => report(index + 1, at, text),
      leftOut: (kind) => leftOut.add(kind),
    });
    if (message?.role === 'user' && message.parts.length === 0 && problems.length === before) {
      report(index + 1, node, t`It is empty. Write the user's words, or remove it.`);
    }
    if (!message) events.skip();
    else if (message.role === 'system') prompts.push(textIn(message.parts, '\n'));
    else events.add(message, index + 1, node);
  }
  const system = prompts.join('\n').trim();
  return { events: events.finish(), messages: messages.length, system, leftOut: [...leftOut], earlier };
}

/** The prompt is only compared with the agent's, so what is wrong with it does not matter. */
function promptIn(holder: JsonObject = {}): string {
  const silent: Reporter = { problem: () => undefined, leftOut: () => undefined };
  return textIn(partsOf(holder.system ?? holder.system_prompt ?? holder.systemPrompt, holder, silent), '\n');
}

function withPositions(problems: OffsetProblem[], text: string, file: string): Problem[] {
  let [line, lineStart, lineEnd] = [1, 0, text.indexOf('\n')];
  const sorted = problems.toSorted((a, b) => a.offset - b.offset);
  return sorted.slice(0, maxProblems + 1).map(({ offset, message }, index) => {
    for (; lineEnd >= 0 && lineEnd < offset; lineEnd = text.indexOf('\n', lineStart)) {
      line += 1;
      lineStart = lineEnd + 1;
    }
    const more = t`${formatNumber(sorted.length - maxProblems)} more problems follow. Correct those above first.`;
    return { ...fileProblem(file, index < maxProblems ? message : more), line, column: offset - lineStart + 1 };
  });
}
