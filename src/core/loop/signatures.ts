import { hash } from '../../base/hash';
import { memoByObject } from '../../base/memo';
import type { Block } from '../log/messages';
import type { ModelRequest } from '../ports/model';

/*
 * Claude signs its reasoning over the prompt, the tools and all earlier messages, and refuses it once any of those has
 * changed. So a reply notes a digest of its request, and its reasoning is sent back only after that same beginning.
 */

export function isSigned(block: Block): boolean {
  if (!('reasoningContent' in block)) return false;
  return 'redactedContent' in block.reasoningContent || Boolean(block.reasoningContent.reasoningText.signature);
}

export function digestOf({ messages, ...opening }: ModelRequest): string {
  return messages.reduce((digest, { content }) => digestAfter(digest, content), openingDigest(opening));
}

export function openingDigest({ system, tools, toolChoice }: Omit<ModelRequest, 'messages'>): string {
  return hash(JSON.stringify([system, tools, toolChoice === 'none']));
}

/** Block by block, so that it does not matter where messages were merged. */
export function digestAfter(digest: string, content: Block[]): string {
  return content.reduce((earlier, block) => hash(earlier + blockDigest(block)), digest);
}

const blockDigest = memoByObject((block: Block) => hash(JSON.stringify(block)));
