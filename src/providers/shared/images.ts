import { bytesIn, imagesIn } from '../../core/log/images';
import type { Block, ImageBlock, Message, ToolResult } from '../../core/log/messages';
import type { ModelFailure } from '../../core/ports/model';

/** Claude takes only small images once a request has over 20, and the services refuse a body of 20 to 32 MB. */
const maxImages = 20;
const maxBytes = 12_000_000;

/** For a model that reads only text: a line takes the place of each image. */
export function withoutImages(messages: Message[]): Message[] {
  return leaveOutImages(messages, 'this model takes no images', () => true);
}

export function leaveOutImages(messages: Message[], reason: string, test: (image: ImageBlock) => boolean): Message[] {
  const line = { text: `[An image was left out, because ${reason}.]` };
  const replaced = <T extends Block>(block: T) => ('image' in block && test(block as ImageBlock) ? line : block);
  return messages.map((message) => {
    if (!imagesIn(message.content).some(test)) return message;
    const content = message.content.map((block) =>
      'toolResult' in block
        ? { toolResult: { ...block.toolResult, content: block.toolResult.content.map(replaced) } }
        : replaced(block),
    );
    return { ...message, content };
  });
}

/** Leaves out the oldest images that a request has no room for. Half go at once, so that caches stay warm a while. */
export function withNewestImages(messages: Message[]): Message[] {
  const kept: ImageBlock[] = [];
  const exceeds = (share: number): boolean =>
    kept.length > maxImages * share || kept.reduce((sum, image) => sum + bytesIn(image), 0) > maxBytes * share;
  for (const { content } of messages) {
    const added = imagesIn(content);
    kept.push(...added);
    if (exceeds(1)) while (exceeds(kept.length > added.length ? 0.5 : 1)) kept.shift();
  }
  return leaveOutImages(messages, 'the request has no room for it', (image) => !kept.includes(image));
}

/** For a model that takes no image inside a result: each result's images follow all the results, under a caption. */
export function imagesAfterResults(blocks: Block[]): Block[] {
  const results = blocks.flatMap((block) => ('toolResult' in block ? [block.toolResult] : []));
  if (results.every(({ content }) => imagesIn(content).length === 0)) return blocks;
  const moved: Block[] = [];
  const pointers = results.map((result): Block => {
    if (imagesIn(result.content).length === 0) return { toolResult: result };
    const content = filledParts(result).map((part): ToolResult['content'][number] => {
      if (!('image' in part)) return part;
      // Numbered, since many chat templates drop the calls' ids.
      const name = `Image ${imagesIn(moved).length + 1}`;
      moved.push({ text: `[${name} of the tool results:]` }, part);
      return { text: `[${name} follows the tool results.]` };
    });
    return { toolResult: { ...result, content } };
  });
  return [...pointers, ...moved, ...blocks.filter((block) => !('toolResult' in block))];
}

/** A result's parts without blank text, which the services refuse beside an image. */
export function filledParts({ content }: ToolResult): ToolResult['content'] {
  return content.filter((part) => 'image' in part || part.text.trim());
}

/** Whether the service's own words blame an image. Some servers answer that with status 404 or 500. */
export function refusesImages({ kind, message }: ModelFailure, modelId = ''): boolean {
  const said = modelId ? message.replaceAll(modelId, '') : message;
  if (kind === 'refused_request') return /image|multi-?modal|\bvision\b/i.test(said);
  return (kind === 'provider_error' || kind === 'wrong_model') && /image input/i.test(said);
}
