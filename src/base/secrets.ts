import { isObject, type Json } from './json';
import { hasSecretShape, isCredentialName, isKeyName, isSecret, isSecretName } from './secret-values';
import { isPostgresUrl } from './server-url';
import { escapeRegExp } from './text';

export const hiddenMark = '[hidden]';

/** A shorter value is hidden only where it stands as a word, and only if it is a credential. */
const shortestAnywhere = 8;
/** Hiding a value such as `true` would only garble the text around it. */
const tooCommon = /^(.{0,2}|true|false|yes|off|none|null)$/is;
const passwordInAddress = /:\/\/[^/:@\s]*:([^\s]+)@|(?:password|pwd|token|secret|key)=([^&;\s]+)/gi;
/** A password such as `postgres` or `1234` is ordinary text too. */
const ordinaryText = /^(.{0,5}|\p{L}\p{Ll}{0,11}|\d{0,8})$/su;
const databasePassword = /^(PG|POSTGRES_|DB_|DATABASE_)PASSWORD$/;
/** What stands before a password in a URL, a setting, JSON or a printed environment. */
const beforePassword = String.raw`://[^/:@\s]*:|(?:pass(?:word|wd)?|pwd?)[\\'"]{0,4} ?(?:=>?|:) ?[\\'"]{0,4}`;

/** The values that a tool was given, and that must not reach the log, the screen or the model. */
export class Secrets {
  /** Each value, and whether it is known to be a credential. */
  private readonly values = new Map<string, boolean>();
  private readonly lengths = new Set<number>();
  private readonly ordinaryPasswords = new Set<string>();

  /** Notes a value that was set under these names. One that stands in the agent file is hidden only as a credential. */
  note(value: string, names: string[], from: 'file' | 'environment'): void {
    const isCredential = names.some(isCredentialName);
    if (isCredential || from === 'environment') this.add(value, isCredential);
    if (isCredential) this.add(value.replace(/^(bearer|basic|token)\s+/i, ''), true);
    this.notePasswordsIn(value);
  }

  /** A database's password. One that could be ordinary text is hidden only where it stands as a password. */
  notePasswords(passwords: string[]): this {
    for (const password of passwords) {
      if (!ordinaryText.test(password)) this.add(password, true);
      else if (password) this.ordinaryPasswords.add(password);
    }
    return this;
  }

  /** The credentials among the variables that code inherits. Narrow, since a wrong guess would garble results. */
  noteInherited(environment: Record<string, string>): this {
    for (const [name, value] of Object.entries(environment)) {
      const isNamed = (isSecretName(name) && !/^(OLD)?PWD$/.test(name)) || isKeyName(name);
      if (databasePassword.test(name)) this.notePasswords([value]);
      else if (isNamed) this.add(value, true);
      this.notePasswordsIn(value);
    }
    return this;
  }

  noteContext(context: Record<string, unknown>, test = isSecret): this {
    for (const [name, value] of Object.entries(context))
      if (test(name, value)) this.note(String(value), ['secret'], 'file');
    return this;
  }

  get isEmpty(): boolean {
    return this.values.size === 0 && this.ordinaryPasswords.size === 0;
  }

  /** For errors and for what the server prints. */
  hide(text: string): string {
    return hideAll(this.hideOrdinaryPasswords(text), this.valuesIn(text));
  }

  /** For results, where a folder or a region that came from a variable is data that the model needs. */
  hideCredentials(text: string): string {
    return hideAll(
      this.hideOrdinaryPasswords(text),
      this.valuesIn(text).filter((value) => this.values.get(value)),
    );
  }

  hideCredentialsIn(value: Json): Json {
    if (typeof value === 'string') return this.hideCredentials(value);
    if (this.isEmpty) return value;
    if (Array.isArray(value)) return value.map((item) => this.hideCredentialsIn(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [this.hideCredentials(key), this.hideCredentialsIn(item)]),
    );
  }

  /** Each value of a column that holds a secret is noted, so there can be far more values than parts of the text. */
  private valuesIn(text: string): string[] {
    const { values, lengths } = this;
    if (values.size <= text.length * lengths.size) return [...values.keys()].filter((value) => text.includes(value));
    const found = new Set<string>();
    for (const length of lengths)
      for (let at = 0; at + length <= text.length; at++) {
        const part = text.slice(at, at + length);
        if (values.has(part)) found.add(part);
      }
    return [...found];
  }

  private hideOrdinaryPasswords(text: string): string {
    if (this.ordinaryPasswords.size === 0) return text;
    const passwords = [...this.ordinaryPasswords].map(escapeRegExp).join('|');
    return text.replace(new RegExp(`(${beforePassword})(?:${passwords})(?![\\p{L}\\p{N}])`, 'giu'), `$1${hiddenMark}`);
  }

  private notePasswordsIn(value: string): void {
    for (const [, inAddress, inSetting] of value.matchAll(passwordInAddress)) {
      const password = inAddress ?? inSetting ?? '';
      const forms = [password, new URLSearchParams(`=${password.replaceAll('+', '%2B')}`).get('') ?? ''];
      if (inAddress && isPostgresUrl(value)) this.notePasswords(forms);
      else for (const form of forms) this.add(form, true);
    }
  }

  private add(value: string, isCredential: boolean): void {
    const plain = value.trim();
    if (tooCommon.test(plain) || (!isCredential && plain.length < 6)) return;
    // A server that repeats a value often does so inside JSON or a URL.
    for (const form of [plain, JSON.stringify(plain).slice(1, -1), `${new URLSearchParams({ '': plain })}`.slice(1)]) {
      this.values.set(form, isCredential || (this.values.get(form) ?? false));
      this.lengths.add(form.length);
    }
  }
}

function hideAll(text: string, secrets: string[]): string {
  return secrets
    .sort((left, right) => right.length - left.length)
    .reduce(
      (rest, secret) =>
        rest.replaceAll(secret.length < shortestAnywhere ? wholeWordPattern(secret) : secret, hiddenMark),
      text,
    );
}

/** Matches the text as a whole word, also after an escaped line break. */
export function wholeWordPattern(text: string): RegExp {
  return new RegExp(`(?<=^|[^\\p{L}\\p{N}]|\\\\[nrt])${escapeRegExp(text)}(?![\\p{L}\\p{N}])`, 'gu');
}

/** Some gateways and hosted servers take a key in the path of their address. */
export function withoutSecretParts(path: string): string {
  return path.replace(/[^/]+/g, (part) => (hasSecretShape(part) ? hiddenMark : part));
}
