import type { CallReply } from '../../code/runner-api';
import { resultOf } from '../../code/values';

type Content = Omit<CallReply, 'failed'>;
type Fields = Record<string, unknown>;

/** Kinds of block whose bytes would be noise as text. */
const media = /^(image|file|audio|video|document|media|input_(image|file|audio))([-_]|$)/;

/** The text and images of a list of content blocks, as any of the frameworks writes them. */
export function contentOf(blocks: unknown[]): Content {
  // LangChain takes rows for blocks if they have a `type` column.
  if (!blocks.some(isBlock)) return resultOf(blocks);
  const images = blocks.map(imageIn);
  const texts = blocks.filter((_, index) => images[index] === undefined).map(textOf);
  return { text: texts.join('\n'), images: images.filter((image) => image !== undefined), mayBeJson: true };
}

/** What a module's own `run` returned. It is content only if it holds a Converse image block. */
export function contentOrValue(value: unknown): Content {
  const blocks = [value].flat();
  const isImage = (block: unknown): boolean => kindOf(block) === 'image' && Object(block).image?.source?.bytes;
  return blocks.some(isImage) ? contentOf(blocks) : resultOf(value);
}

/** A block has a `type`, or is Converse's: an object with one key. */
function kindOf(block: unknown): string {
  if (typeof block !== 'object' || block === null) return '';
  const keys = Object.keys(block);
  return 'type' in block ? String(block.type) : keys.length === 1 ? String(keys[0]) : '';
}

function isBlock(block: unknown): boolean {
  return ['text', 'json'].some((kind) => kindOf(block) === kind && kind in Object(block)) || isMedia(block);
}

function isMedia(block: unknown): boolean {
  const payload = /^(data|base64|source|url|image_url|file_?(id|data)|providerReference|image|video|document|file)$/i;
  return media.test(kindOf(block)) && Object.keys(Object(block)).some((key) => payload.test(key));
}

function textOf(block: unknown): string {
  const { text, json, data } = Object(block) as Fields;
  const kind = kindOf(block);
  if (kind === 'json' && json !== undefined) return resultOf(json).text;
  if (kind === 'text' && typeof text === 'string') return text;
  if (!isMedia(block)) return resultOf(block).text;
  return Object(data).text ?? `[Left out: ${kind} content. Only text, and images given as bytes, reach the model.]`;
}

/** In base64. Undefined for an image at an address, which is never fetched. */
function imageIn(block: unknown): string | undefined {
  if (!isMedia(block)) return undefined;
  const { image, source, data, base64, url, image_url: address, mediaType, mimeType, mime_type } = Object(block);
  if (!/image/.test(`${kindOf(block)} ${mediaType ?? mimeType ?? mime_type}`)) return undefined;
  const bytes: unknown = image?.source?.bytes ?? source?.data ?? base64 ?? data?.data ?? data;
  if (bytes instanceof Uint8Array) return Buffer.from(bytes).toString('base64');
  if (bytes instanceof ArrayBuffer) return Buffer.from(bytes).toString('base64');
  if (typeof bytes === 'string' && !/^\w+:/.test(bytes)) return bytes;
  const location = String(address?.url ?? address ?? url ?? data?.url ?? bytes);
  const header = /^data:[^,]*;base64,/.exec(location)?.[0];
  return header && location.slice(header.length);
}
