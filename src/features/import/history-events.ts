import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { Call, CallRecord } from '../../core/log/calls';
import { stopped } from '../../core/log/endings';
import type { EventBody, Reply } from '../../core/log/events';
import { textOf } from '../../core/log/messages';
import { legalName } from '../../core/loop/request';
import { noResult } from './libraries/translation';
import { type Part, textIn } from './parts';
import type { ParsedMessage } from './read-message';

type ReportProblem = (message: number, node: Json | undefined, text: string) => void;

interface OpenCall {
  /** As the file has it. */
  id: string;
  call: Call;
  message: number;
  node: Json;
  record?: CallRecord;
}

const quoted = (text: string): string => summarize(text, 70);

/** Turns messages into events, pairing each call with its result. They are valid only if no problem is reported. */
export class HistoryEventBuilder {
  private readonly events: EventBody[] = [];
  /** The last reply's calls. */
  private open: OpenCall[] = [];
  /** Those without a result, by the file's ids. Calls that share an id get their results in order, unless a result names its tool. */
  private readonly waiting = new Map<string, OpenCall[]>();
  /** The last reply, while more may be added to it. */
  private reply: Reply | undefined;
  private readonly askedIn = new Map<string, number>();
  private readonly takenIds = new Set<string>();
  private hasBegun = false;
  private last: ParsedMessage | undefined;

  constructor(private readonly report: ReportProblem) {}

  /** A message that could not be read may have been the question. */
  skip(): void {
    this.hasBegun = true;
  }

  add(message: ParsedMessage, number: number): void {
    const { role, parts, isItem } = message;
    if (isItem && parts.length === 0) return;
    if (role !== 'assistant' || !(isItem || this.last?.isItem)) this.reply = undefined;
    if (role === 'assistant' && !this.hasBegun)
      this.report(number, undefined, t`The history begins with the assistant. Add the user's question before it.`);
    for (const part of parts) {
      const problem = role === 'assistant' ? this.takeReplyPart(part, number) : this.takeUserPart(part);
      if (problem) this.report(number, part.node, problem);
    }
    if (role === 'assistant' && parts.length === 0) this.reply ??= this.beginReply();
    const question = role === 'user' ? textIn(parts, '\n\n') : '';
    if (question) {
      this.closeCalls(false);
      if (this.events.length > 0) this.events.push(this.endingOfReply() ?? stopped);
      this.events.push({ type: 'question', text: question });
    }
    this.hasBegun = true;
    this.last = message;
  }

  /** The last turn may be unfinished. It is then left open, to be continued. */
  finish(): EventBody[] {
    // One user message must answer all of a reply's calls, whereas tool messages come one at a time.
    this.closeCalls(this.last?.role !== 'user');
    const ending = this.endingOfReply();
    return ending ? [...this.events, ending] : this.events;
  }

  private beginReply(): Reply {
    this.closeCalls(false);
    const reply: Reply = { type: 'reply', content: [], stopReason: 'end_turn', ms: 0, author: 'import' };
    this.events.push(reply);
    return reply;
  }

  /** One message may hold calls, their results and what the model said next, which is then a reply of its own. */
  private takeReplyPart(part: Part, number: number): string | undefined {
    if (part.kind === 'result') {
      return this.askedIn.has(part.id)
        ? this.pair(part)
        : t`An assistant message holds a result. Move it to a user message.`;
    }
    const followsResults = part.kind !== 'call' && this.open.length > 0 && this.waiting.size === 0;
    if (part.kind === 'step' || followsResults) this.reply = undefined;
    if (part.kind === 'step') return undefined;
    this.reply ??= this.beginReply();
    if (part.kind === 'call') this.addCall(this.reply, part, number);
    else this.reply.content.push(part.kind === 'text' ? { text: part.text } : { reasoningContent: part.reasoning });
    return undefined;
  }

  private addCall(reply: Reply, { call, node }: Extract<Part, { kind: 'call' }>, message: number): void {
    const { toolUseId: id, name, input, broken } = call;
    const toolUseId = this.freeId(id);
    const open = { id, call: { ...call, toolUseId }, message, node };
    const queue = this.waiting.get(id) ?? [];
    queue.push(open);
    this.waiting.set(id, queue);
    this.open.push(open);
    this.askedIn.set(id, message);
    reply.content.push({ toolUse: { toolUseId, name, input } });
    reply.stopReason = 'tool_use';
    if (broken) reply.broken = { ...reply.broken, [toolUseId]: broken };
  }

  /** Some servers number each reply's calls afresh, or use characters that Bedrock refuses. */
  private freeId(id: string): string {
    let free = legalName(id);
    for (let number = this.takenIds.size + 1; this.takenIds.has(free); number++) free = `tooluse_${number}`;
    this.takenIds.add(free);
    return free;
  }

  private takeUserPart(part: Part): string | undefined {
    if (part.kind === 'result') return this.pair(part);
    if (part.kind === 'text' || part.kind === 'step') return undefined;
    return t`A user message holds a tool call or reasoning. Move it to an assistant message.`;
  }

  /** Gives a result to its call, or returns why it cannot. */
  private pair({ id, tool, text, isError }: Extract<Part, { kind: 'result' }>): string | undefined {
    const queue = this.waiting.get(id) ?? [];
    const named = queue.findIndex(({ call }) => call.name === tool);
    const [open] = queue.splice(Math.max(named, 0), 1);
    if (!open) {
      const askedIn = this.askedIn.get(id);
      if (!askedIn) return t`The result for "${quoted(id)}" answers no tool call. Correct its id, or remove it.`;
      return this.open.some((each) => each.id === id)
        ? t`The call "${quoted(id)}" has a second result. Remove one.`
        : t`The result for "${quoted(id)}" comes too late. Move it to just after message ${askedIn}.`;
    }
    if (queue.length === 0) this.waiting.delete(id);
    open.record = { ...open.call, outcome: isError ? 'failed' : 'ok', text, checks: [], imported: true };
    return undefined;
  }

  /** Results are logged in the order of their calls, whatever order they came in. */
  private closeCalls(mayWait: boolean): void {
    const lastAnswered = this.open.findLastIndex(({ record }) => record);
    for (const [index, { id, call, message, node, record }] of this.open.entries()) {
      if (record) this.events.push({ type: 'result', call: record });
      else if (!mayWait) {
        const text = t`The call "${quoted(id)}" to ${quoted(call.name)} has no result. Add one in the next message, or remove the call.`;
        this.report(message, node, text);
      } else if (index < lastAnswered) {
        this.events.push({
          type: 'result',
          call: { ...call, outcome: 'cancelled', text: noResult, checks: [], imported: true },
        });
      }
    }
    this.open = [];
    this.waiting.clear();
  }

  private endingOfReply(): EventBody | undefined {
    const last = this.events.at(-1);
    if (last?.type !== 'reply' || last.stopReason === 'tool_use') return undefined;
    if (textOf(last.content)) return { type: 'ending', status: 'answered' };
    return { type: 'ending', status: 'failed', cause: { code: 'imported_no_answer' } };
  }
}
