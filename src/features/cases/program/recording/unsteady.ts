/* Finds the ids, times and secrets in the texts of a program, by their shape alone. */

import { isSecret } from '../../../../base/secret-values';
import { hiddenMark, type Secrets } from '../../../../base/secrets';
import { numberOf } from '../../../../core/log/event-tree';
import type { LogEvent } from '../../../../core/log/events';
import { textOf, toolUsesOf } from '../../../../core/log/messages';
import { maskTimes } from '../../masks';
import { idMaskOf, type NewIds, secretMask } from './templates';

const uuid = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const word = /(?<![\w{-]|\d\.)\w+(?:-\w+)*/g;
const hexRun = /(?<![a-z\d])(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8,}(?![a-z\d])/i;
const timestamp = /\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?/g;
const timeOfDay = /(?<![\d:+-]|\d{4}-\d\d-\d\d[ T])\d\d?:\d\d(:\d\d(?:\.\d+)?)?(?![\d:])/g;
const epoch = /(?<![\w.-])(\d{10})(?:\d{3}){0,3}(?:\.\d+)?(?![\w-])/g;
const minuteMs = 60_000;

/** A uuid, or a run of hexadecimal digits. */
export function looksRandom(id: string): boolean {
  return hexRun.test(id) || id.search(uuid) >= 0;
}

/** Replaces each word that could be an id. */
export function replaceIds(text: string, change: (id: string) => string): string {
  const isId = (each: string): boolean => /\d/.test(each) && each.length >= 6 && each.search(timestamp) < 0;
  return text
    .split(new RegExp(`(${uuid.source})`, 'i'))
    .map((part, at) => (at % 2 ? change(part) : part.replace(word, (each) => (isId(each) ? change(each) : each))))
    .join('');
}

export function idsIn(text: string): string[] {
  const ids: string[] = [];
  replaceIds(text, (id) => {
    ids.push(id);
    return id;
  });
  return ids;
}

/** A mask for each id that the program sent before its model, or the questions that it was given, had it. */
export function idsSentIn(paths: LogEvent[][]): NewIds {
  const given = paths.flat().flatMap((event) => (event.type === 'launch' ? (event.questions ?? []) : []));
  const seen = new Set(given.flatMap(idsIn));
  const ids: NewIds = new Map();
  for (const event of paths.flat().sort((a, b) => numberOf(a.id) - numberOf(b.id))) {
    const isModels = event.type === 'reply' && event.author !== 'program';
    for (const id of textsIn(event).flatMap(idsIn)) {
      if (!seen.has(id) && !isModels) ids.set(idMaskOf(ids.size + 1), id);
      seen.add(id);
    }
  }
  return ids;
}

function textsIn(event: LogEvent): string[] {
  if (event.type === 'setup') return [event.setup.system ?? '', JSON.stringify(event.setup.tools)];
  if (event.type === 'question') return [event.text];
  if (event.type === 'result') return [event.call.text];
  if (event.type !== 'reply') return [];
  return [textOf(event.content), ...toolUsesOf(event.content).map(({ input }) => JSON.stringify(input))];
}

/** Masks what a clock showed while a run lasted. */
export class RunClock {
  private readonly shown = new Set<string>();
  private readonly span: [from: number, to: number];

  constructor(paths: LogEvent[][]) {
    const times = paths
      .flat()
      .map(({ at }) => Date.parse(at))
      .sort((a, b) => a - b);
    this.span = [(times[0] ?? 0) - minuteMs, (times.at(-1) ?? 0) + minuteMs];
    for (const time of [...times, ...this.span]) {
      for (const zone of [0, new Date(time).getTimezoneOffset()]) {
        const text = new Date(time - zone * minuteMs).toISOString();
        this.shown.add(text.slice(0, 10)).add(text.slice(11, 16));
      }
    }
  }

  /** With `isKnown`, any other time of day that it does not know is masked too. */
  mask(text: string, isKnown: (text: string) => boolean = () => true): string {
    const maskTimestamp = (each: string): string =>
      this.shown.has(each.slice(0, 10)) ? '{{date}}' : isKnown(each) ? each : maskTimes(each);
    const maskTimeOfDay = (each: string, seconds: string | undefined): string =>
      this.shown.has(each.padStart(5, '0').slice(0, 5)) || (seconds && !isKnown(each))
        ? each.replace(/[\d.]+/g, '{{value}}')
        : each;
    return this.maskUnixTimes(text.replace(timeOfDay, maskTimeOfDay).replace(timestamp, maskTimestamp));
  }

  maskUnixTimes(text: string): string {
    const [from, to] = this.span;
    return text.replace(epoch, (each, seconds) =>
      seconds * 1000 >= from && seconds * 1000 <= to ? '{{value}}' : each,
    );
  }
}

/** Masks the credentials that the program was given, and any word that begins as a well-known key does. */
export function maskSecrets(text: string, secrets: Secrets): string {
  return text
    .split(hiddenMark)
    .map((part) => secrets.hideCredentials(part).replaceAll(hiddenMark, secretMask))
    .join(hiddenMark)
    .replace(/[\w-]+(?:\.[\w-]+)*/g, (each) => (each.length >= 16 && isSecret('', each) ? secretMask : each));
}
