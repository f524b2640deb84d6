import { countedInEnglish } from '../../base/text';
import type { ImageBlock } from '../../core/log/messages';

/** Bedrock's limits for an image, which are the strictest. The size holds for all of a result's images together. */
const maxBytes = 3_750_000;
const maxPixels = 8000;
const maxImages = 20;

/** Services refuse an image whose declared format is wrong, so the bytes decide. */
const signatures: [ImageBlock['image']['format'], RegExp][] = [
  ['png', /^89504e470d0a1a0a.{32}/],
  ['jpeg', /^ffd8ff/],
  ['gif', /^47494638/],
  ['webp', /^52494646.{8}57454250/],
];

/** The images that a model can be sent, from their base64, and a line about each of the others. */
export function admitImages(given: string[]): { images: ImageBlock[]; notes: string[] } {
  const images: ImageBlock[] = [];
  const notes = new Set<string>();
  let room = maxBytes;
  for (const base64 of given) {
    const bytes = Buffer.from(base64, 'base64');
    const format = signatures.find(([, signature]) => signature.test(bytes.toString('hex', 0, 24)))?.[0];
    const image = `an image of ${countedInEnglish(bytes.length, 'byte')}`;
    if (images.length === maxImages) notes.add(`[Left out: the images after the first ${maxImages}. Return fewer.]`);
    else if (!format) notes.add(`[Left out: ${image} that is not PNG, JPEG, GIF or WebP. Return one of those.]`);
    else if (bytes.length > room) {
      notes.add(`[Left out: ${image}. A result's images may come to ${maxBytes / 1e6} MB. Return a smaller one.]`);
    } else if (format === 'png' && Math.max(bytes.readUInt32BE(16), bytes.readUInt32BE(20)) > maxPixels) {
      notes.add(`[Left out: ${image} with a side of over ${maxPixels} pixels. Return a smaller one.]`);
    } else {
      room -= bytes.length;
      images.push({ image: { format, source: { bytes: bytes.toString('base64') } } });
    }
  }
  return { images, notes: [...notes].slice(0, maxImages) };
}
