import { hash } from '../../base/hash';
import { memoByObject } from '../../base/memo';
import { countedInEnglish } from '../../base/text';
import type { Block, ImageBlock } from './messages';

/** In order, with those inside results. */
export function imagesIn(content: readonly Block[]): ImageBlock[] {
  return content.flatMap((block) => {
    if ('toolResult' in block) return imagesIn(block.toolResult.content);
    return 'image' in block ? [block] : [];
  });
}

export function mediaTypeOf({ image }: ImageBlock): string {
  return `image/${image.format}`;
}

export function dataUrlOf(block: ImageBlock): string {
  return `data:${mediaTypeOf(block)};base64,${block.image.source.bytes}`;
}

export function bytesIn({ image: { source } }: ImageBlock): number {
  return Math.floor(((source.bytes.length - (source.bytes.slice(-2).split('=').length - 1)) * 3) / 4);
}

/** What stands for an image where only text can. The digest tells two images of one size apart. */
export const imageLine = memoByObject((block: ImageBlock): string => {
  const size = countedInEnglish(bytesIn(block), 'byte');
  return `[Image: ${mediaTypeOf(block)}, ${size}, digest ${hash(block.image.source.bytes)}]`;
});
