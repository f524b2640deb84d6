import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import type { Json } from '../../base/json';
import type { Secrets } from '../../base/secrets';
import { countedInEnglish, summarize } from '../../base/text';
import type { CodeOutcome } from '../../core/ports/tool-host';
import { exactText } from './big-integers';

export function outcomeOfResult(
  { content, structuredContent, isError }: CallToolResult,
  secrets: Secrets,
): CodeOutcome {
  const structured = structuredContent && exactText(secrets.hideCredentialsIn(structuredContent as Json));
  // A failure is only text, so its images are named there.
  const images = isError ? [] : content.flatMap((block) => imageIn(block) ?? []);
  const others = isError ? content : content.filter((block) => imageIn(block) === undefined);
  const parts = others.map(textOf).filter((part) => part !== '');
  // The protocol only recommends repeating a structured result as text.
  const hasText = content.some((block) => block.type === 'text' && block.text !== '');
  if (structured && !hasText) parts.unshift(structured);
  const text = parts.join('\n');
  if (isError) return { kind: 'error', message: secrets.hide(text).trim() || 'The tool failed and gave no reason.' };
  return {
    kind: 'done',
    text: secrets.hideCredentials(text),
    ...(images.length > 0 && { images }),
    ...(structured && { structured: JSON.parse(structured) }),
  };
}

function imageIn(block: ContentBlock): string | undefined {
  if (block.type === 'image') return block.data;
  if (block.type !== 'resource' || 'text' in block.resource) return undefined;
  return block.resource.mimeType?.startsWith('image/') ? block.resource.blob : undefined;
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
      return describeOmitted('an image', block.mimeType, block.data);
    case 'audio':
      return describeOmitted('audio', block.mimeType, block.data);
    case 'resource_link':
      return `[Link to "${block.name}": ${block.uri}]${block.description ? ` ${block.description}` : ''}`;
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return resource.text;
      return describeOmitted(`the binary resource ${summarize(resource.uri, 200)}`, resource.mimeType, resource.blob);
    }
  }
}

function describeOmitted(what: string, mimeType: string | undefined, base64: string): string {
  return `[Left out: ${what}, ${mimeType ? `${mimeType}, ` : ''}${countedInEnglish(Buffer.byteLength(base64, 'base64'), 'byte')}.]`;
}
