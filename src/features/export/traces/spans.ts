import { succeeded, textWithImages } from '../../../core/log/calls';
import type { EventOf, LogEvent } from '../../../core/log/events';
import { fold } from '../../../core/log/fold';
import { bodyOf, settingsOf } from '../../../core/log/sent-request';
import { findTool, type Setup } from '../../../core/log/setup';
import { type BranchState, messagesOf } from '../../../core/log/state';
import { buildRequest } from '../../../core/loop/request';
import type { ModelRequest } from '../../../core/ports/model';
import { messagesIn } from '../../../providers/formats/logged-messages';
import { discardText, endingText } from '../../../views/endings';
import {
  inputMessages,
  modelAttributes,
  modelName,
  outputMessages,
  requestAttributes,
  usageAttributes,
} from './gen-ai';
import type { Attributes, Span, SpanEvent } from './otlp-json';
import { Repeats } from './repeats';

type StepSpan = Omit<Span, 'trace' | 'key' | 'parent'>;

/** The events that take part in a turn. The others lie between turns, and would stretch its time. */
const turnEventTypes = new Set<LogEvent['type']>(['question', 'reply', 'result', 'summary', 'retry', 'hold', 'ending']);
const timeOf = (event: LogEvent): number => Date.parse(event.at);

/** One trace for each turn of a branch: an invoke_agent span, over a span for each model call and tool call. */
export function* buildSpans(
  path: LogEvent[],
  branch: string,
  agentName: string,
  conversation: string,
  isProgram = false,
): Generator<Span> {
  const starts = path.flatMap((event, at) => (event.type === 'question' ? [at] : []));
  const repeats = new Repeats();
  let order = 0;
  for (const [number, from] of starts.entries()) {
    const turn = path.slice(from, starts[number + 1]).filter(({ type }) => turnEventTypes.has(type));
    const question = path[from] as EventOf<'question'>;
    const trace = `${branch} ${question.id}`;
    const shared = { 'gen_ai.conversation.id': conversation, 'spotter.branch': branch };
    const events: SpanEvent[] = [];
    let [start, end] = [timeOf(question), timeOf(turn.at(-1) ?? question)];
    const first = order;
    for (const event of turn) {
      const place = { 'spotter.step': event.id, 'spotter.order': order++ };
      const spanEvent = toSpanEvent(event);
      if (spanEvent)
        events.push({ ...spanEvent, at: timeOf(event), attributes: { ...spanEvent.attributes, ...place } });
      const step = spanEvent ? undefined : toStepSpan(event, path, isProgram, repeats);
      if (!step) continue;
      [start, end] = [Math.min(start, step.start), Math.max(end, step.end)];
      const attributes = { ...step.attributes, ...shared, ...place };
      yield { ...step, trace, key: event.id, parent: question.id, attributes };
    }
    const ending = turn.at(-1);
    const status = ending?.type === 'ending' ? ending.status : 'unfinished';
    const hasFailed = ending?.type === 'ending' && status !== 'answered';
    yield {
      name: `invoke_agent ${agentName}`,
      kind: 'internal',
      ...{ trace, key: question.id, start, end, events },
      attributes: {
        ...turnAttributes(question, turn, path),
        'gen_ai.agent.name': agentName,
        ...shared,
        'spotter.order': first,
        'spotter.status': status,
      },
      error: hasFailed ? { type: ending.failure ?? status, message: endingText(ending) } : undefined,
    };
  }
}

function setupAt(event: LogEvent, path: LogEvent[]): Setup | undefined {
  return path.slice(0, path.indexOf(event)).findLast((each) => each.type === 'setup')?.setup;
}

function turnAttributes(question: EventOf<'question'>, turn: LogEvent[], path: LogEvent[]): Attributes {
  const calls = turn.filter((event) => event.type === 'reply' || event.type === 'summary');
  const lastCall = calls.findLast((event) => event.type === 'summary' || !event.author);
  const model = lastCall && setupAt(lastCall, path)?.model;
  const answer = calls.filter((event) => event.type === 'reply').findLast(({ discarded }) => !discarded);
  return {
    'gen_ai.operation.name': 'invoke_agent',
    ...(model && modelAttributes(model)),
    ...usageAttributes(calls.flatMap((event) => (event.type === 'reply' && event.author ? [] : (event.usage ?? [])))),
    'gen_ai.input.messages': JSON.stringify(inputMessages([{ role: 'user', content: [{ text: question.text }] }])),
    'gen_ai.output.messages': answer && outputMessages(answer.content, answer.stopReason),
    'spotter.author': answer?.author,
  };
}

/** A retry, and a reply or result that the user wrote or imported, is an event of the turn's span. */
function toSpanEvent(event: LogEvent): Omit<SpanEvent, 'at'> | undefined {
  if (event.type === 'retry')
    return {
      name: 'spotter.retry',
      attributes: { 'spotter.attempt': event.attempt, 'spotter.message': event.message },
    };
  if (event.type === 'reply' && event.author) {
    const messages = outputMessages(event.content, event.stopReason);
    return {
      name: 'spotter.reply',
      attributes: { 'spotter.author': event.author, 'gen_ai.output.messages': messages },
    };
  }
  if (event.type !== 'result') return undefined;
  const author = event.call.imported ? 'import' : event.call.supplied && 'user';
  return author && { name: 'spotter.result', attributes: { 'spotter.author': author, ...callAttributes(event) } };
}

/** A program may trim or rewrite its history, so its messages are those that it sent. */
function programRequest(state: BranchState, { model, system, tools, toolChoice }: Setup): ModelRequest {
  return { model, system, tools, toolChoice, messages: messagesIn(bodyOf(state.sent)) ?? messagesOf(state) };
}

function toStepSpan(event: LogEvent, path: LogEvent[], isProgram: boolean, repeats: Repeats): StepSpan | undefined {
  if (event.type === 'result') return toToolSpan(event, path, repeats);
  if (event.type !== 'reply' && event.type !== 'summary') return undefined;
  const state = fold(path.slice(0, path.indexOf(event)));
  if (!state.setup) return undefined;
  const request = isProgram
    ? programRequest(state, state.setup)
    : buildRequest(state, { ...state.setup, model: settingsOf(state.sent, state.setup.model) });
  const { content, stopReason } =
    event.type === 'reply'
      ? event
      : { content: [{ text: event.text }], stopReason: event.cut ? 'max_tokens' : 'end_turn' };
  return {
    name: `chat ${modelName(request.model)}`,
    kind: 'client',
    start: timeOf(event) - event.ms,
    end: timeOf(event),
    attributes: {
      'gen_ai.operation.name': 'chat',
      ...requestAttributes(request, event.id, repeats),
      // A request for a summary is not one that the next goes on from.
      ...(event.type === 'reply' ? repeats : new Repeats()).newMessages(inputMessages(request.messages)),
      ...usageAttributes(event.usage ? [event.usage] : []),
      'gen_ai.response.finish_reasons': [stopReason],
      'gen_ai.output.messages': outputMessages(content, stopReason),
      ...(event.type === 'reply'
        ? { 'spotter.discarded': event.discarded && discardText(event.discarded) }
        : { 'spotter.summary': true }),
    },
  };
}

function toToolSpan(event: EventOf<'result'>, path: LogEvent[], repeats: Repeats): StepSpan {
  const { call } = event;
  // A previewed call ran before it was held, and its span leaves out the wait.
  let ran: LogEvent = event;
  for (let at = path.indexOf(event) - 1; at > 0; at--) {
    const before = path[at];
    if (before?.type !== 'hold' || (before.stop.at !== 'approval' && before.stop.at !== 'result')) break;
    if (call.ms === undefined || before.stop.call.ms !== call.ms) break;
    ran = before;
  }
  return {
    name: `execute_tool ${call.name}`,
    kind: 'internal',
    start: timeOf(ran) - (call.ms ?? 0),
    end: timeOf(ran),
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.type': 'function',
      ...repeats.once(event.id, { 'gen_ai.tool.description': findTool(setupAt(event, path), call.name)?.description }),
      ...callAttributes(event),
      'spotter.result_edited': call.returned !== undefined || undefined,
    },
    error: succeeded(call.outcome) ? undefined : { type: call.outcome, message: call.text },
  };
}

function callAttributes({ call }: EventOf<'result'>): Attributes {
  return {
    'gen_ai.tool.name': call.name,
    'gen_ai.tool.call.id': call.toolUseId,
    'gen_ai.tool.call.arguments': call.broken?.json ?? JSON.stringify(call.input),
    'gen_ai.tool.call.result': call.unseen ? undefined : textWithImages(call),
    'spotter.outcome': call.outcome,
  };
}
