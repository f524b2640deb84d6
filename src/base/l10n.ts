export type Translations = Record<string, string>;

export interface Language {
  tag: string;
  bundle: Translations;
}

const english: Language = { tag: 'en', bundle: {} };

// Each bundle that is loaded on demand has its own copy of this module, and all must speak one language.
const slot = Symbol.for('spotter.language');
const shared = globalThis as { [slot]?: Language };

/** Called once, before any other module has built a label. */
export function useLanguage(tag: string, bundle: Translations): void {
  shared[slot] = { tag, bundle };
}

/** What a page or a worker needs in order to speak the same language. */
export function currentLanguage(): Language {
  return shared[slot] ?? english;
}

/** Runs `write` with translation off, for text that goes to a model or a stored file. `write` must be synchronous. */
export function inEnglish<T>(write: () => T): T {
  const language = shared[slot];
  shared[slot] = english;
  try {
    return write();
  } finally {
    shared[slot] = language;
  }
}

/** For a text that is not written in the source, such as a description in a schema. */
export function translated(message: string): string {
  const { bundle } = currentLanguage();
  return (Object.hasOwn(bundle, message) && bundle[message]) || message;
}

/** Only {0}, {1} and so on are placeholders, so a message can show other braces. */
function format(message: string, ...values: (string | number)[]): string {
  return message.replace(/\{(\d+)\}/g, (placeholder, index: string) => String(values[Number(index)] ?? placeholder));
}

/** Text for the user. What a model is sent is never translated, so a recording holds in every language. */
export function t(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return format(translated(parts.reduce((message, part, index) => `${message}{${index - 1}}${part}`)), ...values);
}

export function formatNumber(amount: number): string {
  return amount.toLocaleString(currentLanguage().tag);
}

/** An amount and its noun, for the user: `counted(2, 'row')` translates "{0} rows". */
export function counted(amount: number, noun: string, plural = `${noun}s`): string {
  return format(translated(`{0} ${amount === 1 ? noun : plural}`), formatNumber(amount));
}
