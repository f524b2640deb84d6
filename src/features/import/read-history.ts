import type { Json, JsonObject } from '../../base/json';
import { formatNumber, t } from '../../base/l10n';
import { BadFile, fileProblem, type Problem } from '../../base/problems';
import type { EventBody } from '../../core/log/events';
import { type FoundHistory, findHistory } from './find-history';
import { HistoryEventBuilder } from './history-events';
import { maxCalls, maxImportBytes, maxMessages, maxProblems } from './limits';
import { ReadFailure } from './literal-reader';
import { partsOf, type Reporter, textIn } from './parts';
import { type ParsedMessage, readMessage } from './read-message';

/** A conversation from elsewhere, checked and ready to be logged. */
export interface History {
  events: EventBody[];
  messages: number;
  system: string;
  /** The kinds of content that a note stands in for. */
  leftOut: string[];
  /** What was left out with nothing in its place. */
  skipped: string[];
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
  const history = historyOf(found, problems, refuse);
  if (problems.length > 0) throw new BadFile(withPositions(problems, text, file));
  if (history.events.length === 0) throw refuse(t`The history has no question. Add a user message.`);
  return history;
}

function historyOf(found: FoundHistory, problems: OffsetProblem[], refuse: (message: string) => BadFile): History {
  const { messages, holder, earlier, offsetOf } = found;
  const report = (number: number, node: Json | undefined, text: string): void => {
    const offset = offsetOf(node) ?? offsetOf(messages[number - 1]) ?? offsetOf(messages[number - 2]) ?? 0;
    problems.push({ offset, message: t`Message ${number}: ${text}` });
  };
  const [leftOut, skipped] = [new Set<string>(), new Set(found.skipped)];
  const read = messages.map((node, index) => {
    const before = problems.length;
    const message = readMessage(node, {
      problem: (at, text) => report(index + 1, at, text),
      leftOut: (kind) => leftOut.add(kind),
      skipped: (kind) => skipped.add(kind),
    });
    if (message?.role === 'user' && message.parts.length === 0 && problems.length === before) {
      report(index + 1, node, t`It is empty. Write the user's words, or remove it.`);
    }
    return message;
  });
  if (read.flatMap((message) => message?.parts ?? []).filter(({ kind }) => kind === 'call').length > maxCalls) {
    throw refuse(t`The history has over ${formatNumber(maxCalls)} tool calls. Import its last turns.`);
  }
  moveLateResults(read);
  const events = new HistoryEventBuilder(report);
  const prompts = [promptIn(holder)];
  const firstQuestion = read.findIndex((message) => message?.role === 'user');
  for (const [index, message] of read.entries()) {
    if (!message) events.skip();
    else if (message.role === 'system') prompts.push(textIn(message.parts, '\n'));
    else if (index < firstQuestion && isGreeting(message)) skipped.add(t`the assistant's greeting`);
    else events.add(message, index + 1);
  }
  const system = prompts.join('\n').trim();
  return {
    events: events.finish(),
    messages: messages.length,
    system,
    leftOut: [...leftOut],
    skipped: [...skipped],
    earlier,
  };
}

/** Support agents often speak first, but a turn begins with a question. */
function isGreeting({ role, parts }: ParsedMessage): boolean {
  return role === 'assistant' && parts.length > 0 && parts.every(({ kind }) => kind === 'text' || kind === 'step');
}

/** A tool that the service runs may wait on the program's own, and give its result several replies after its call. */
function moveLateResults(messages: (ParsedMessage | undefined)[]): void {
  const askedIn = new Map<string, ParsedMessage>();
  for (const message of messages) {
    if (message?.role !== 'assistant') continue;
    message.parts = message.parts.filter((part) => {
      if (part.kind === 'call') askedIn.set(part.call.toolUseId, message);
      const asking = (part.kind === 'result' && askedIn.get(part.id)) || message;
      if (asking !== message) asking.parts.push(part);
      return asking === message;
    });
  }
}

/** The prompt is only compared with the agent's, so what is wrong with it does not matter. */
function promptIn(holder: JsonObject = {}): string {
  const silent: Reporter = { problem: () => undefined, leftOut: () => undefined, skipped: () => undefined };
  const prompt = holder.system ?? holder.system_prompt ?? holder.systemPrompt ?? holder.instructions;
  return textIn(partsOf(prompt, holder, silent), '\n');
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
