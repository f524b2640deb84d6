import { isObject, own, sameJson } from '../base/json';
import { summarize } from '../base/text';
import type { Call } from '../core/log/calls';

/** A row has room for about 30 characters, and the arguments need some of them. */
const maxSharedName = 20;
const maxSharedStart = 6;

/** A call in few characters, beginning with the arguments that differ from other calls of its tool. */
export function callLabel(call: Call, calls: Call[]): { name: string; values: string } {
  const others = calls.filter((other) => other.name === call.name && !sameJson(other.input, call.input));
  const name = summarize(call.name, others.length > 0 ? maxSharedName : 64);
  const { input, broken } = call;
  if (broken || !isObject(input)) return { name, values: summarize(broken?.json ?? JSON.stringify(input), 120) };
  const values = Object.entries(input).map(([key, value]) => {
    const text = textOf(value);
    const otherValues = others
      .map((other) => textOf(isObject(other.input) ? own(other.input, key) : undefined))
      .filter((otherValue) => otherValue !== text);
    return { text: withoutSharedStart(text, otherValues), differsFrom: otherValues.length };
  });
  const texts = values.sort((a, b) => b.differsFrom - a.differsFrom).map(({ text }) => text);
  return { name, values: summarize(texts.join(', '), 120) };
}

function textOf(value: unknown): string {
  return summarize(typeof value === 'string' && value.trim() ? value : (JSON.stringify(value) ?? ''), 500);
}

/** Drops the words at its start that it shares with the most similar of the other values. */
function withoutSharedStart(text: string, otherValues: string[]): string {
  const shared = otherValues.reduce((most, otherValue) => Math.max(most, sharedLength(text, otherValue)), 0);
  if (shared <= maxSharedStart) return text;
  const letters = [...text];
  const at = Math.min(shared, letters.length - 1);
  const wordStart = /[\p{L}\p{N}]*$/u.exec(letters.slice(at - maxSharedStart, at).join(''))?.[0] ?? '';
  const rest = letters.slice(at).join('');
  return `…${rest.startsWith(' ') ? rest.trimStart() : wordStart + rest}`;
}

function sharedLength(one: string, other: string): number {
  const [letters, others] = [[...one], [...other]];
  const at = letters.findIndex((letter, index) => letter !== others[index]);
  return at < 0 ? letters.length : at;
}
