import { currentLanguage, inEnglish } from './l10n';

/** A failure whose message is written for the user: it names the cause and the next step. */
export class UserError extends Error {
  override name = 'UserError';
  /** Present when the message is in another language. */
  declare readonly english?: string;

  /** A message that can also end up in a tool's result is given as a function, so that it can be had in English. */
  constructor(message: string | (() => string), options?: ErrorOptions) {
    super(typeof message === 'string' ? message : message(), options);
    const english = typeof message === 'string' ? message : inEnglish(message);
    if (english !== this.message) this.english = english;
  }
}

/** An error as it crosses from another thread or process. */
export interface SentError {
  error: string;
  english?: string;
}

export function receivedError({ error, english = error }: SentError): UserError {
  return new UserError(() => (currentLanguage().tag === 'en' ? english : error));
}

/** An apply was cut off, and may or may not have been committed. */
export class ApplyInDoubt extends UserError {}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (currentLanguage().tag === 'en' && (error as UserError).english) || error.message;
}

/** The message for a model. */
export function englishOf(error: unknown): string {
  return inEnglish(() => messageOf(error));
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** Undefined if the action throws. */
export function unlessFailing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
