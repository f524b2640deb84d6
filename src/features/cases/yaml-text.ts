import { Document, isCollection, isMap, isScalar, isSeq, parse, visit } from 'yaml';
import { sameJson } from '../../base/json';

/** YAML with the values of `inline` keys, or the items of `key[]`, on one line each.
 * A text is never folded, so a diff shows just what changed. */
export function yamlText(value: unknown, inline: string[] = []): string {
  const plain: unknown = JSON.parse(JSON.stringify(value));
  const document = new Document(plain, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, pair) {
      if (!isScalar(pair.key) || !isCollection(pair.value)) return;
      const key = String(pair.key.value);
      if (inline.includes(key)) pair.value.flow = true;
      else if (inline.includes(`${key}[]`))
        for (const item of isSeq(pair.value) ? pair.value.items : [pair.value])
          if (isMap(item) && !item.items.some((each) => isSeq(each.value) && inline.includes(`${each.key}[]`)))
            item.flow = true;
    },
    Scalar(_, scalar) {
      // Quoted: a bare `<<` is read as a merge, and a block ending in blank lines would absorb the blank lines after
      // it.
      if (typeof scalar.value === 'string' && /^<<$|(^|\n)\s*\n\s*$/.test(scalar.value.slice(-100)))
        scalar.type = 'QUOTE_DOUBLE';
    },
  });
  const text = document.toString({ lineWidth: 0 });
  // Some texts of only spaces and line breaks read back differently from a block.
  if (readsAs(text, plain)) return text;
  return document.toString({ lineWidth: 0, defaultStringType: 'QUOTE_DOUBLE', doubleQuotedAsJSON: true });
}

function readsAs(text: string, value: unknown): boolean {
  try {
    return sameJson(parse(text, { merge: true, logLevel: 'error' }), value);
  } catch {
    return false;
  }
}
