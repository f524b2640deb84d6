import { isObject, type JsonObject, objectIn } from '../../../base/json';
import { objectsIn, stringIn } from '../../../providers/formats/shared/fields';
import { type Translated, thinking } from './translation';

const kinds = ['reasoning', 'guardContent', 'injected', 'summary', 'citations', 'searchResult', 'toolUse'];

/** Strands for TypeScript saves blocks under keys of its own, and prints them with a `type`. */
export function fromStrandsBlock(block: JsonObject): Translated {
  const printed = /^(\w+)Block$/.exec(stringIn(block.type))?.[1];
  const kind = printed ?? (block.type === undefined ? kinds.find((key) => block[key]) : undefined);
  const fields = printed ? block : objectIn(block[kind ?? '']);
  const { text, signature, redactedContent: hidden, content } = fields;
  switch (kind) {
    case 'text':
    case 'json':
      return [{ [kind]: block[kind] ?? null }];
    case 'toolResult':
      return [{ toolResult: fields }];
    case 'toolUse':
      // Its `type` marks a call that Bedrock ran, which is kept like any other.
      return [{ ...(!printed && block), toolUse: { ...fields, type: null } }];
    case 'reasoning':
      if (typeof text === 'string') return [thinking(text, signature)];
      return [{ type: 'redacted_thinking', data: (isObject(hidden) ? hidden.data : hidden) ?? null }];
    case 'guardContent':
    case 'injected':
    case 'summary':
      return text ? [{ text: isObject(text) ? (text.text ?? null) : text }] : [];
    case 'citations':
    case 'searchResult':
      return [{ citationsContent: { content: objectsIn(content) } }];
    default:
      return undefined;
  }
}
