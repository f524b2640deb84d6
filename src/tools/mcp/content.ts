import { isObject, type Json, type JsonObject, objectIn } from '../../base/json';
import type { Secrets } from '../../base/secrets';
import { countedInEnglish, summarize } from '../../base/text';
import type { CodeOutcome } from '../../core/ports/tool-host';
import { exactText, plainText } from './big-integers';

/** The tool has run, so a result in a form that the protocol lacks is passed on as JSON. */
export function outcomeOfResult(result: Json, secrets: Secrets): CodeOutcome {
  const fields: JsonObject = isObject(result) ? result : { content: result };
  const { content, structuredContent = null, isError: flag, _meta, ...others } = fields;
  const isError = flag === true || flag === 'true';
  const structured = structuredContent !== null && exactText(secrets.hideCredentialsIn(structuredContent));
  const onlyOthers = !structured && Object.values(others).some((value) => value !== null);
  const blocks = [content ?? (onlyOthers ? exactText(others) : [])]
    .flat()
    .map((block): JsonObject => (isObject(block) ? block : { type: 'text', text: block }));
  // A failure is only text, so its images are named there.
  const images = isError ? [] : blocks.flatMap((block) => imageIn(block) ?? []);
  const shown = isError ? blocks : blocks.filter((block) => imageIn(block) === undefined);
  const parts = shown.map(textOf).filter((part) => part !== '');
  // The protocol only recommends repeating a structured result as text.
  const hasText = blocks.some((block) => block.type === 'text' && textOf(block) !== '');
  if (structured && !hasText) parts.unshift(structured);
  const text = parts.join('\n');
  if (isError) return { kind: 'error', message: secrets.hide(text).trim() || 'The tool failed and gave no reason.' };
  return {
    kind: 'done',
    text: secrets.hideCredentials(text),
    ...(images.length > 0 && { images }),
    ...(structured && { structured: JSON.parse(structured), json: structured }),
  };
}

function imageIn({ type, data, resource }: JsonObject): string | undefined {
  if (type === 'image' && typeof data === 'string') return data;
  const { text, mimeType, blob } = objectIn(resource);
  return !text && plainText(mimeType).startsWith('image/') && typeof blob === 'string' ? blob : undefined;
}

function textOf(block: JsonObject): string {
  const { type, name, description } = block;
  const { text, uri, mimeType, data, blob = data } = isObject(block.resource) ? block.resource : block;
  if (type === 'resource_link')
    return `[Link to "${plainText(name ?? uri)}": ${plainText(uri)}] ${plainText(description)}`.trimEnd();
  if (plainText(text)) return plainText(text);
  if (typeof blob === 'string' && (mimeType || ['image', 'audio', 'resource'].includes(plainText(type)))) {
    const size = countedInEnglish(Buffer.byteLength(blob, 'base64'), 'byte');
    return `[Left out: ${[binaryKind(type, uri), plainText(mimeType), size].filter(Boolean).join(', ')}.]`;
  }
  const isEmptyText = text === '' || (type === 'text' && Object.values(block).filter(Boolean).length === 1);
  return isEmptyText ? '' : exactText(block);
}

function binaryKind(type: Json | undefined, uri: Json | undefined): string {
  if (type === 'resource') return `the binary resource ${summarize(plainText(uri), 200)}`;
  return type === 'image' ? 'an image' : summarize(plainText(type), 200);
}
