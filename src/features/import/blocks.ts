import { isObject, type Json, type JsonObject, own } from '../../base/json';
import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { Call } from '../../core/log/calls';
import type { Reasoning } from '../../core/log/messages';
import { parseArguments } from '../../core/loop/replies';

/** A piece of a message, whichever format it came in. `node` is where it was read from. */
export type Part = { node: Json } & (
  | { kind: 'text'; text: string }
  | { kind: 'reasoning'; reasoning: Reasoning }
  | { kind: 'call'; call: Call }
  | { kind: 'result'; id: string; text: string; isError: boolean }
);

export interface Reporter {
  problem(node: Json | undefined, message: string): void;
  /** Content that a conversation cannot hold, such as an image. */
  leftOut(kind: string): void;
}

/** Each kind of block by its key in Converse and Strands, or its `type` in Strands TS, OpenAI and Anthropic. */
const kinds: Record<string, string[]> = {
  call: ['toolUse', 'toolUseBlock', 'tool_use'],
  result: ['toolResult', 'toolResultBlock', 'tool_result'],
  reasoning: ['reasoningContent', 'reasoning', 'reasoningBlock', 'thinking', 'redacted_thinking'],
  text: ['text', 'textBlock', 'input_text', 'output_text', 'refusal'],
  wrappedText: ['guardContent', 'guardContentBlock', 'injected', 'summary'],
  cited: ['citationsContent', 'citations', 'citationsBlock', 'searchResult'],
  json: ['json', 'jsonBlock'],
  ignored: ['cachePoint', 'cachePointBlock'],
  image: ['image', 'imageBlock', 'image_url', 'input_image'],
  document: ['document', 'documentBlock', 'file', 'input_file'],
  video: ['video', 'videoBlock'],
  audio: ['audio', 'audioBlock', 'input_audio'],
};
const kindByName = Object.fromEntries(
  Object.entries(kinds).flatMap(([kind, names]) => names.map((name) => [name, kind])),
);

/** The parts of a `content`, which is a text or a list of blocks. */
export function partsOf(content: Json | undefined, parent: Json, reporter: Reporter): Part[] {
  if (content === undefined || content === null) return [];
  if (typeof content === 'string') return [{ node: parent, kind: 'text', text: content }];
  if (Array.isArray(content)) return content.flatMap((block) => partOf(block, content, reporter) ?? []);
  reporter.problem(parent, t`"content" must be a text or a list of blocks. Put it between [ and ].`);
  return [];
}

function partOf(node: Json, parent: Json, reporter: Reporter): Part | undefined {
  if (typeof node === 'string') return { node: parent, kind: 'text', text: node };
  const refuse = (message: string): undefined => void reporter.problem(isObject(node) ? node : parent, message);
  if (!isObject(node)) return refuse(t`A block must be an object, such as {"text": "…"}. Correct or remove it.`);
  const isTyped = typeof node.type === 'string';
  const names = isTyped ? [String(node.type)] : Object.keys(node).filter((key) => node[key] !== null);
  const [name = '', second] = names.filter((each) => own(kindByName, each) && each !== 'cachePoint');
  if (second) return refuse(t`One block holds both "${name}" and "${second}". Make two blocks of it.`);
  if (names.length === 0) return refuse(t`A block is empty. Fill it in, or remove it.`);
  const body = isTyped ? node : node[name];
  const fields = isObject(body) ? body : {};
  const text = (value: Json | undefined): Part | undefined =>
    typeof value === 'string'
      ? { node, kind: 'text', text: value }
      : refuse(t`"text" must be a text. Put it in quotes.`);
  const kind = own(kindByName, name || (names[0] ?? ''));
  switch (kind) {
    case undefined:
      return refuse(t`A block of the kind "${summarize(names.join(', '), 60)}" is not known. Correct or remove it.`);
    case 'ignored':
      return undefined;
    case 'text':
      return text(node.text ?? node.refusal);
    case 'json':
      return text(JSON.stringify(node.json ?? null));
    case 'wrappedText':
      return fields.text ? text(isObject(fields.text) ? fields.text.text : fields.text) : undefined;
    case 'cited':
      return text(textIn(partsOf(fields.content, node, reporter), ''));
    case 'reasoning':
      return reasoningOf(node, fields);
    case 'call':
      return callOf(
        node,
        fields.toolUseId ?? fields.id,
        fields.name,
        JSON.stringify(fields.input === undefined ? {} : fields.input),
        reporter,
      );
    case 'result':
      return resultOf(node, fields.toolUseId ?? fields.tool_use_id, fields, reporter);
    default:
      reporter.leftOut(kind);
      return text(`[Left out: ${kind}]`);
  }
}

export function textIn(parts: Part[], separator: string): string {
  return parts.flatMap((part) => (part.kind === 'text' ? [part.text] : [])).join(separator);
}

function isName(value: Json | undefined): value is string {
  return typeof value === 'string' && value !== '';
}

/** Arguments that are not JSON are what the model wrote, so they are kept as a broken call. */
export function callOf(
  node: Json,
  id: Json | undefined,
  name: Json | undefined,
  json: string,
  reporter: Reporter,
): Part | undefined {
  if (typeof name !== 'string') reporter.problem(node, t`A tool call has no "name". Add the tool's name.`);
  if (!isName(id)) return void reporter.problem(node, t`A tool call has no id. Give it the id that its result has.`);
  const parsed = parseArguments(json);
  const input = 'input' in parsed ? parsed : { input: {}, broken: { json: json.slice(0, 2000), error: parsed.error } };
  return { node, kind: 'call', call: { toolUseId: id, name: typeof name === 'string' ? name : '', ...input } };
}

export function resultOf(node: Json, id: Json | undefined, fields: JsonObject, reporter: Reporter): Part | undefined {
  const { content, status } = fields;
  if (status && status !== 'success' && status !== 'error') {
    reporter.problem(node, t`A result's "status" must be "success" or "error". Correct it.`);
  }
  const parts = partsOf(isObject(content) ? JSON.stringify(content) : content, node, reporter);
  if (parts.some((part) => part.kind !== 'text')) {
    reporter.problem(node, t`A result holds a call, a result or reasoning. Move that out of it.`);
  }
  if (!isName(id)) return void reporter.problem(node, t`A result has no id. Give it the id of its tool call.`);
  return {
    node,
    kind: 'result',
    id,
    text: textIn(parts, '\n'),
    isError: status === 'error' || fields.is_error === true,
  };
}

function reasoningOf(node: Json, fields: JsonObject): Part | undefined {
  const { text = fields.thinking, signature } = isObject(fields.reasoningText) ? fields.reasoningText : fields;
  if (typeof text === 'string') {
    return { node, kind: 'reasoning', reasoning: { reasoningText: { text, ...(isName(signature) && { signature }) } } };
  }
  const hidden = fields.redactedContent ?? fields.data;
  const redactedContent = isObject(hidden) ? hidden.data : hidden;
  return isName(redactedContent) ? { node, kind: 'reasoning', reasoning: { redactedContent } } : undefined;
}
