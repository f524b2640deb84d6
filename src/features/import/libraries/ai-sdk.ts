import { type Json, type JsonObject, objectIn } from '../../../base/json';
import { objectsIn, stringIn } from '../../../providers/formats/shared/fields';
import { asText, call, result, type Translated, thinking } from './translation';

const denied = 'The call was denied.';

/** A UIMessage, with its parts as its content. Version 4 repeats them in `content` and `toolInvocations`. */
export function fromUiMessage(message: JsonObject): JsonObject | undefined {
  const { parts, toolInvocations, experimental_attachments: attachments, content, ...rest } = message;
  if (Array.isArray(content) || ![parts, toolInvocations, attachments].some(Array.isArray)) return undefined;
  const given = Array.isArray(parts) ? parts : [];
  const kinds = new Set(objectsIn(given).map(({ type }) => type));
  const shown = new Set(objectsIn(given).map((part) => objectIn(part.toolInvocation ?? part).toolCallId));
  const calls = objectsIn(toolInvocations)
    .filter(({ toolCallId }) => !shown.has(toolCallId))
    .flatMap((toolInvocation, at, all): JsonObject[] => [
      ...(at > 0 && toolInvocation.step !== all[at - 1]?.step ? [{ type: 'step-start' }] : []),
      { type: 'tool-invocation', toolInvocation },
    ]);
  const text = content && !kinds.has('text') ? [content] : [];
  const files = objectsIn(attachments).map(() => ({ type: 'file' }));
  const reasoning = kinds.has('reasoning') ? null : (rest.reasoning ?? null);
  return { ...rest, reasoning, content: [...calls, ...given, ...text, ...files] };
}

/** A part of a UIMessage or of a ModelMessage. */
export function fromAiSdkPart(part: JsonObject): Translated {
  const type = stringIn(part.type);
  const { toolCallId: id, toolName, input = part.args ?? part.rawInput } = part;
  if (type === 'reasoning' && typeof part.text === 'string') return [thinking(part.text)];
  if (type === 'redacted-reasoning') return [{ ...part, type: 'redacted_thinking' }];
  if (part.toolInvocation) {
    const { toolCallId, toolName: name, args, state, result: value } = objectIn(part.toolInvocation);
    const hasResult = state === 'result' || (value !== undefined && value !== null);
    return [call(toolCallId, name, args), ...(hasResult ? [result(toolCallId, asText(value), false)] : [])];
  }
  if (part.state && (type === 'dynamic-tool' || type.startsWith('tool-'))) {
    const name = type === 'dynamic-tool' ? toolName : type.slice('tool-'.length);
    return [call(id, name, input ?? part.rawInput), ...shownResult(part)];
  }
  if (type === 'tool-call') return [call(id, toolName, input)];
  if (type === 'tool-error') return [result(id, asText(part.error), true)];
  if (type !== 'tool-result') return undefined;
  return ['output' in part ? typedResult(id, part.output) : result(id, asText(part.result), part.isError === true)];
}

function shownResult({ toolCallId: id, state, output, errorText, approval }: JsonObject): JsonObject[] {
  if (state === 'output-available') return [result(id, asText(output), false)];
  if (state === 'output-error') return [result(id, errorText, true)];
  return state === 'output-denied' ? [result(id, objectIn(approval).reason ?? denied, true)] : [];
}

function typedResult(id: Json | undefined, output: Json | undefined): JsonObject {
  const { type, value, reason } = objectIn(output);
  if (type === 'execution-denied') return result(id, reason ?? denied, true);
  if (type === 'content') return result(id, value, false);
  const isTyped = /^(error-)?(text|json)$/.test(stringIn(type)) && value !== undefined;
  return result(id, asText(isTyped ? value : output), isTyped && stringIn(type).startsWith('error-'));
}
