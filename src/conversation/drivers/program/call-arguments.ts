import { randomUUID } from 'node:crypto';
import { hasFragileNumber, isBigInteger, parseJson } from '../../../base/json';
import type { Call } from '../../../core/log/calls';
import type { Reply } from '../../../core/log/events';
import type { RawReply } from '../../../core/ports/model';

/* The log holds a big integer as a string, and `1.0` as `1`. A program's code can tell them apart. */

export function writtenIn({ blocks }: RawReply): Pick<Reply, 'written'> {
  const written = blocks.flatMap((block) => ('toolCall' in block ? block.toolCall.json : []));
  return written.some(hasFragileNumber) ? { written } : {};
}

/** After an edit, a big integer is a number under each key where the model wrote a number. */
export function argumentsToGive({ input, broken, proposed }: Call, written: string | undefined): string {
  if (proposed === undefined) return written ?? broken?.json ?? JSON.stringify(input);
  const numeric = new Set<string>();
  JSON.stringify(written ? parseJson(written) : proposed, (key, value) => {
    if (typeof value === 'number') numeric.add(key);
    return value;
  });
  const mark = randomUUID();
  const marked = JSON.stringify(input, (key, value) =>
    numeric.has(key) && isBigInteger(value) ? mark + value : value,
  );
  return marked.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}
