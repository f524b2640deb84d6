import * as v from 'valibot';
import { isObject, type Json, type JsonObject } from '../../../base/json';
import { type Block, ImageBlock, type Message, type OpaqueBlock, type ToolResult } from '../../../core/log/messages';
import { parseArguments } from '../../../core/loop/replies';
import type { ToolSpec } from '../../../core/ports/model';
import type { ProgramRequest } from '../../../core/ports/program';
import { stringIn } from './fields';

export type Api = OpaqueBlock['opaque']['api'];
/** What a message's content, or a result's, can hold. */
export type Part = ToolResult['content'][number] | OpaqueBlock;
/** A result, then those of its parts that a result has no shape for. */
export type ResultBlocks = [{ toolResult: ToolResult }, ...OpaqueBlock[]];

interface RequestParts extends Omit<ProgramRequest, 'system' | 'outputSchema'> {
  system: string[];
  outputSchema: Json | undefined;
}

export function requestOf({ system: texts, outputSchema, ...rest }: RequestParts): ProgramRequest {
  const system = texts.filter(Boolean).join('\n\n');
  return { ...rest, ...(system && { system }), ...(isObject(outputSchema) && { outputSchema }) };
}

/** Adds blocks to the last message if that has this role, and otherwise as a new message. */
export function append(messages: Message[], role: Message['role'], blocks: Block[]): void {
  const content = blocks.filter((block) => !('text' in block) || block.text);
  const last = messages.at(-1);
  if (last?.role === role) last.content.push(...content);
  else messages.push({ role, content });
}

export function opaque(api: Api, block: JsonObject): OpaqueBlock {
  return { opaque: { api, block } };
}

/** Undefined unless the image has its bytes with it, in a format that the log knows. */
export function imageOf(format: Json | undefined, bytes: Json | undefined): ImageBlock | undefined {
  const block = { image: { format: stringIn(format).replace(/^image\//, ''), source: { bytes } } };
  return v.is(ImageBlock, block) ? block : undefined;
}

export function imageAt(url: Json | undefined): ImageBlock | undefined {
  const [head, format] = /^data:(image\/\w+);base64,/.exec(stringIn(url)) ?? [];
  return head === undefined ? undefined : imageOf(format, stringIn(url).slice(head.length));
}

export function toolUseOf(id: Json | undefined, name: Json | undefined, input: Json | undefined): Block {
  return { toolUse: { toolUseId: stringIn(id), name: stringIn(name), input: input ?? {} } };
}

/** Text that is not JSON counts as no arguments, as it does in a logged reply. */
export function inputOf(json: Json | undefined): Json | undefined {
  if (typeof json !== 'string') return json;
  const parsed = parseArguments(json);
  return 'input' in parsed ? parsed.input : undefined;
}

export function resultOf(id: Json | undefined, isError: boolean, parts: Part[]): ResultBlocks {
  const content = parts.flatMap((part) => ('opaque' in part ? [] : [part]));
  const toolResult: ToolResult = { toolUseId: stringIn(id), status: isError ? 'error' : 'success', content };
  return [{ toolResult }, ...parts.filter((part) => 'opaque' in part)];
}

export function toolOf({ name, description }: JsonObject, schema: Json | undefined): ToolSpec {
  return {
    name: stringIn(name),
    ...(stringIn(description) && { description: stringIn(description) }),
    input: isObject(schema) ? schema : { type: 'object', properties: {} },
  };
}
