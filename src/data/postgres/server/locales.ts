import { quoteLiteral } from '../values';
import type { Locale } from './copy-server';

/** For data that has no source. It is the same on every server, so a case gives the same rows everywhere. */
export const plainLocale: Locale = { encoding: 'UTF8', collate: 'C', ctype: 'C.UTF-8', provider: 'libc' };

/** What a server says to a locale or a provider that it lacks, or that does not suit the encoding. */
export const localeRefusals = ['42809', '22023', '0A000', '42P17', '42601'];

/** Options for CREATE DATABASE, from the exact locale to the furthest from it. The encoding is always kept. */
export function localeOptions({ encoding, collate, ctype, provider, name = '' }: Locale): string[] {
  const libc = (sort: string, letters: string): string =>
    `LC_COLLATE ${quoteLiteral(sort)} LC_CTYPE ${quoteLiteral(letters)}`;
  // Under C itself, upper() and ILIKE know no letter outside ASCII.
  const byCodePoint = [ctype, 'C.UTF-8', 'en_US.UTF-8', 'C'].map((letters) => libc('C', letters));
  const from = (own: string, options: string[]): string[] => options.map((each) => `LOCALE_PROVIDER ${own} ${each}`);
  const [exact, icu] = [libc(collate, ctype), (tag: string) => `icu ICU_LOCALE ${quoteLiteral(tag)}`];
  const nearest = {
    libc: () => [
      ...from('libc', [exact]),
      ...(/^(C|POSIX)\b/.test(collate) ? [] : from(icu(tagOf(collate)), byCodePoint)),
    ],
    icu: () => [...from(icu(name), [exact, ...byCodePoint]), ...from('libc', [exact])],
    builtin: () => from(`builtin BUILTIN_LOCALE ${quoteLiteral(name)}`, [exact, ...byCodePoint]),
  }[provider]();
  const all = new Set([...nearest, ...from('libc', byCodePoint)]);
  return [...all].map((options) => `ENCODING ${quoteLiteral(encoding)} ${options}`);
}

/** `es_MX.UTF-8` is `es-MX`. Windows spells languages out, and those get the order that most of them share. */
function tagOf(locale: string): string {
  return /^[a-z]{2,3}([_-][A-Z]{2})?(?=$|[.@])/.exec(locale)?.[0].replace('_', '-') ?? 'und';
}
