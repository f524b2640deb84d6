import { type Json, type JsonObject, objectIn, parseExactJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { objectsIn, stringIn } from '../../../providers/formats/shared/fields';
import { call, noResult, result, thinking } from './translation';

/** A span's or an event's attributes, with its end as `at`. */
type Step = JsonObject;

export function isForeignTrace(value: Json): boolean {
  const request = objectIn(value);
  return Array.isArray(request.resourceSpans) && !spansIn(request).some((span) => stepOf(span)['spotter.status']);
}

/** The conversation in traces that Spotter exported. A collector may have put their spans in any order. */
export function fromTrace(request: JsonObject): { messages: Json[]; holder: JsonObject; skipped: string[] } {
  const traces = new Map<Json | undefined, Step[]>();
  const branches = spansIn(request).map((span) => stepOf(span)['spotter.branch']);
  const branch = branches.findLast(Boolean);
  for (const span of spansIn(request).filter((_, at) => branches[at] === branch)) {
    const steps = traces.get(span.traceId) ?? [];
    for (const each of [span, ...objectsIn(span.events)]) steps.push(stepOf(each));
    traces.set(span.traceId, steps);
  }
  const turns = [...traces.values()].map((steps) => steps.sort(inOrder));
  turns.sort(([left = {}], [right = {}]) => inOrder(left, right));
  const [all, prompt] = [turns.flat(), 'gen_ai.system_instructions'];
  const system = objectsIn(parsed(all.findLast((step) => step[prompt] && !step['spotter.summary'])?.[prompt]));
  const skipped = [
    branches.some((each) => each !== branch) && t`the spans of other conversations`,
    all.some((step) => step['spotter.discarded']) && t`the replies that were discarded`,
    all.some((step) => step['spotter.summary']) && t`the summaries`,
  ];
  return {
    messages: turns.flatMap((steps, at) => messagesOf(steps, at === turns.length - 1)),
    holder: { system: stringIn(system[0]?.content) },
    skipped: skipped.flatMap((each) => each || []),
  };
}

function messagesOf(steps: Step[], isLast: boolean): Json[] {
  const turn = steps.find((step) => step['spotter.status']);
  const messages: Json[] = turn ? [{ role: 'user', content: partsIn(turn['gen_ai.input.messages']).map(blockOf) }] : [];
  let waiting: JsonObject[] = [];
  const close = (): void => {
    for (const { call_id: id } of waiting) messages.push({ role: 'tool', content: [result(id, noResult, true)] });
  };
  for (const step of steps) {
    const { 'gen_ai.tool.call.id': id, 'gen_ai.tool.call.result': text, 'spotter.outcome': outcome } = step;
    if (outcome && text !== undefined) {
      const at = waiting.findIndex(({ call_id }) => call_id === id);
      const [asked] = at < 0 ? [] : waiting.splice(at, 1);
      // These are the arguments that ran, or the broken text that the model wrote.
      if (asked) asked.arguments = step['gen_ai.tool.call.arguments'] ?? null;
      messages.push({ role: 'tool', content: [result(id, text, outcome !== 'ok' && outcome !== 'empty')] });
    } else if (
      step !== turn &&
      step['gen_ai.output.messages'] &&
      !step['spotter.discarded'] &&
      !step['spotter.summary']
    ) {
      close();
      const content = partsIn(step['gen_ai.output.messages']).map(blockOf);
      waiting = content.filter(({ type }) => type === 'function_call');
      messages.push({ role: 'assistant', content });
    }
  }
  if (!isLast || turn?.['spotter.status'] !== 'unfinished') close();
  return messages;
}

function blockOf(part: JsonObject): JsonObject {
  if (part.type === 'tool_call') return call(part.id, part.name, JSON.stringify(part.arguments));
  return part.type === 'reasoning' ? thinking(part.content) : { ...part, text: part.content ?? null };
}

function spansIn({ resourceSpans }: JsonObject): JsonObject[] {
  return objectsIn(resourceSpans).flatMap(({ scopeSpans }) =>
    objectsIn(scopeSpans).flatMap(({ spans }) => objectsIn(spans)),
  );
}

function stepOf({ attributes, endTimeUnixNano, timeUnixNano }: JsonObject): Step {
  const entries = objectsIn(attributes).map(({ key, value }) => [stringIn(key), Object.values(objectIn(value))[0]]);
  return { ...Object.fromEntries(entries), at: endTimeUnixNano ?? timeUnixNano ?? 0 };
}

/** Steps often share a millisecond, so the time counts only in an export that does not number them. */
function inOrder(left: Step, right: Step): number {
  return Number(left['spotter.order'] ?? left.at) - Number(right['spotter.order'] ?? right.at);
}

function parsed(json: Json | undefined): Json | undefined {
  return parseExactJson(stringIn(json));
}

/** Messages that cannot be read become a block that is refused. */
function partsIn(json: Json | undefined): JsonObject[] {
  const messages = parsed(json);
  return Array.isArray(messages) ? objectsIn(messages).flatMap(({ parts }) => objectsIn(parts)) : [{}];
}
