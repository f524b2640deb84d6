import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { Call, CallRecord } from '../../core/log/calls';
import { stopped } from '../../core/log/endings';
import type { EventBody, Reply } from '../../core/log/events';
import { type ReplyBlock, textOf } from '../../core/log/messages';
import { legalName } from '../../core/loop/request';
import { type Part, textIn } from './blocks';
import type { ParsedMessage } from './read-message';

type ReportProblem = (message: number, node: Json, text: string) => void;

interface OpenCall {
  call: Call;
  message: number;
  node: Json;
  record?: CallRecord;
}

const quoted = (text: string): string => summarize(text, 70);

/** Turns messages into events, pairing each call with its result. They are valid only if no problem is reported. */
export class HistoryEventBuilder {
  private readonly events: EventBody[] = [];
  /** The last reply's calls, by the ids that the file gave them. */
  private readonly open = new Map<string, OpenCall>();
  private readonly askedIn = new Map<string, number>();
  private readonly takenIds = new Set<string>();
  private hasBegun = false;
  private lastRole: ParsedMessage['role'] | undefined;

  constructor(private readonly report: ReportProblem) {}

  /** A message that could not be read may have been the question. */
  skip(): void {
    this.hasBegun = true;
  }

  add({ role, parts }: ParsedMessage, number: number, node: Json): void {
    for (const part of parts) {
      const problem = this.takePart(part, role);
      if (problem) this.report(number, part.node, problem);
    }
    const question = role === 'user' ? textIn(parts, '\n\n') : '';
    if (role === 'assistant' || question) this.closeCalls(false);
    if (role === 'assistant') {
      if (!this.hasBegun)
        this.report(number, node, t`The history begins with the assistant. Add the user's question before it.`);
      this.addReply(parts, number);
    } else if (question) {
      if (this.events.length > 0) this.events.push(this.endingOfReply() ?? stopped);
      this.events.push({ type: 'question', text: question });
    }
    this.hasBegun = true;
    this.lastRole = role;
  }

  /** The last turn may be unfinished. It is then left open, to be continued. */
  finish(): EventBody[] {
    // One user message must answer all of a reply's calls, whereas tool messages come one at a time.
    this.closeCalls(this.lastRole !== 'user');
    const ending = this.endingOfReply();
    return ending ? [...this.events, ending] : this.events;
  }

  private addReply(parts: Part[], number: number): void {
    const broken: [string, NonNullable<Call['broken']>][] = [];
    const content = parts.flatMap((part): ReplyBlock[] => {
      if (part.kind === 'text') return [{ text: part.text }];
      if (part.kind === 'reasoning') return [{ reasoningContent: part.reasoning }];
      if (part.kind === 'result') return [];
      const { toolUseId: id, name, input } = part.call;
      if (this.open.has(id)) {
        this.report(number, part.node, t`Two tool calls have the id "${quoted(id)}". Give each its own.`);
      }
      const toolUseId = this.freeId(id);
      this.open.set(id, { call: { ...part.call, toolUseId }, message: number, node: part.node });
      this.askedIn.set(id, number);
      if (part.call.broken) broken.push([toolUseId, part.call.broken]);
      return [{ toolUse: { toolUseId, name, input } }];
    });
    const stopReason = this.open.size > 0 ? 'tool_use' : 'end_turn';
    const reply: Reply = { type: 'reply', content, stopReason, ms: 0, author: 'import' };
    this.events.push(broken.length > 0 ? { ...reply, broken: Object.fromEntries(broken) } : reply);
  }

  /** Some servers number each reply's calls afresh, or use characters that Bedrock refuses. */
  private freeId(id: string): string {
    let free = legalName(id);
    for (let number = this.takenIds.size + 1; this.takenIds.has(free); number++) free = `tooluse_${number}`;
    this.takenIds.add(free);
    return free;
  }

  /** Pairs a result with its call. Returns the problem with a part that is out of place. */
  private takePart(part: Part, role: ParsedMessage['role']): string | undefined {
    if (role === 'assistant')
      return part.kind === 'result' ? t`An assistant message holds a result. Move it to a user message.` : undefined;
    if (part.kind === 'text') return undefined;
    if (part.kind !== 'result')
      return t`A user message holds a tool call or reasoning. Move it to an assistant message.`;
    const { id, text, isError } = part;
    const open = this.open.get(id);
    if (!open) {
      const askedIn = this.askedIn.get(id);
      return askedIn
        ? t`The result for "${quoted(id)}" comes too late. Move it to just after message ${askedIn}.`
        : t`The result for "${quoted(id)}" answers no tool call. Correct its id, or remove it.`;
    }
    if (open.record) return t`The call "${quoted(id)}" has a second result. Remove one.`;
    open.record = { ...open.call, outcome: isError ? 'failed' : 'ok', text, checks: [], imported: true };
    return undefined;
  }

  /** Results are logged in the order of their calls, whatever order they came in. */
  private closeCalls(mayWait: boolean): void {
    const lastAnswered = [...this.open.values()].findLastIndex(({ record }) => record);
    for (const [index, [id, { call, message, node, record }]] of [...this.open].entries()) {
      if (record) this.events.push({ type: 'result', call: record });
      else if (!mayWait) {
        const text = t`The call "${quoted(id)}" to ${quoted(call.name)} has no result. Add one in the next message, or remove the call.`;
        this.report(message, node, text);
      } else if (index < lastAnswered) {
        const text = 'This call had no result when the conversation was imported.';
        this.events.push({ type: 'result', call: { ...call, outcome: 'cancelled', text, checks: [], imported: true } });
      }
    }
    this.open.clear();
  }

  private endingOfReply(): EventBody | undefined {
    const last = this.events.at(-1);
    if (last?.type !== 'reply' || last.stopReason === 'tool_use') return undefined;
    if (textOf(last.content)) return { type: 'ending', status: 'answered' };
    return { type: 'ending', status: 'failed', cause: { code: 'imported_no_answer' } };
  }
}
