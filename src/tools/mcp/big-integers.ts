import { type Json, replaceBigIntegers } from '../../base/json';

/* The SDK parses results with JSON.parse, which would round a 64-bit id. So it gets each as a marked string. */

export function markBigIntegers(json: string): string {
  return replaceBigIntegers(json, (digits) => `"\\u0000${digits}"`);
}

/** The JSON text of a marked value, with the server's own digits. */
export function exactText(value: Json): string {
  return JSON.stringify(value).replace(/(?<!\\)"\\u0000(-?\d+)"/g, '$1');
}

/** For a response's body, which is JSON or server-sent events. No JSON string spans two lines. */
export function markBigIntegersInStream(): TransformStream<string, string> {
  const marked = (line: string): string => (/^(id|retry):/.test(line) ? line : markBigIntegers(line));
  let unfinished = '';
  return new TransformStream({
    transform(text, controller) {
      const lines = text.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      for (const line of lines) controller.enqueue(`${marked(line)}\n`);
    },
    flush: (controller) => controller.enqueue(marked(unfinished)),
  });
}
