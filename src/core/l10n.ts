import { config, t as translate } from '@vscode/l10n';

export type Translations = Record<string, string>;

let language = 'en';
let translations: Translations = {};

/** Called once, before any other module has built a label. */
export function useLanguage(tag: string, bundle: Translations): void {
  language = tag;
  translations = bundle;
  config({ contents: bundle });
}

/** What a page or a worker needs in order to speak the same language. */
export function currentLanguage(): { tag: string; bundle: Translations } {
  return { tag: language, bundle: translations };
}

/** Text for the user. What a model is sent is never translated, so a recording holds in every language. */
export function t(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return translate(parts, ...values);
}

export function formatNumber(amount: number): string {
  return amount.toLocaleString(language);
}

/** An amount and its noun, for the user: `counted(2, 'row')` translates "{0} rows". */
export function counted(amount: number, noun: string, plural = `${noun}s`): string {
  return translate(`{0} ${amount === 1 ? noun : plural}`, formatNumber(amount));
}
